"""Choosing and making the texts that a teacher labels."""

import random
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

_CONTRAST_TEXTS = 60_000
_FACES_AND_HEARTS = [(0x1F600, 0x1F64F), (0x1F910, 0x1F92F), (0x1F970, 0x1F97A), (0x1F493, 0x1F49F)]
_AFFIRMATION = re.compile(
    r"\b(?:(am|is|are|was|were|i'?m|it's|we're|you're) (?=(?:so|very|really|too|feeling) )"
    r"|(i|we) (?=(?:really )?(?:love|like|hate|miss|feel|enjoy|fear)\b))",
    re.IGNORECASE,
)


def most_alike(pool: Sequence[str], examples: Sequence[str]) -> list[str]:
    """Sorts a pool by how easily a word model mistakes each text for one of the examples."""
    vectorizer = TfidfVectorizer(token_pattern=r"(?<![@\w])[^\W\d]+|#", min_df=5, binary=True)
    features = vectorizer.fit_transform([*examples, *pool[:_CONTRAST_TEXTS]])
    is_example = np.arange(features.shape[0]) < len(examples)
    model = LogisticRegression(C=0.5, class_weight="balanced").fit(features, is_example)
    likeness = model.decision_function(vectorizer.transform(pool))
    return [pool[row] for row in np.argsort(-likeness, kind="stable")]


def remixed(texts: Sequence[str], count: int) -> list[str]:
    """Makes new texts by turns from a part of one text, and from the halves of two."""
    generator = random.Random(0)
    made = []
    for number in range(count):
        words, others = texts[number % len(texts)].split(), generator.choice(texts).split()
        if generator.random() < 0.5:
            words = words[: round(len(words) * generator.uniform(0.3, 0.7))]
            words += others[round(len(others) * generator.uniform(0.3, 0.7)) :]
        else:
            size = max(1, round(len(words) * generator.uniform(0.4, 0.85)))
            start = generator.randint(0, len(words) - size)
            words = words[start : start + size]
        made.append(" ".join(words))
    return made


def single_words(texts: Sequence[str], count: int) -> list[str]:
    """Returns the commonest words, each as a text, so that the teacher says what each means."""
    counts = Counter(re.findall(r"(?<![@\w/.])[^\W\d_]{3,}", " ".join(texts).lower()))
    return [word for word, _ in counts.most_common(count)]


def with_emoji(texts: Sequence[str], count: int) -> list[str]:
    """Ends the starts of texts with a face or a heart, so that the teacher says what each means."""
    generator = random.Random(0)
    pictures = [chr(code) for first, last in _FACES_AND_HEARTS for code in range(first, last + 1)]
    return [
        " ".join([*generator.choice(texts).split()[: generator.randint(0, 6)], picture])
        for picture in generator.choices(pictures, k=count)
    ]


def negated(texts: Sequence[str], count: int) -> list[str]:
    """Returns short English texts with a statement of feeling, each followed by its denial."""
    pairs = []
    for text in texts:
        if len(text) < 80 and not re.search(r"n[o']t\b|never", text) and text.isascii():
            denial = _AFFIRMATION.sub(lambda m: m[0] + ("not " if m[1] else "don't "), text, 1)
            pairs += [text, denial] if denial != text else []
    return pairs[:count]
