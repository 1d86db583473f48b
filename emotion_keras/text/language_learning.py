"""Working out, from texts in a language, which tokens speak for it and which against."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from emotion_keras.text.language import Language
from emotion_keras.text.strings import Texts, as_strings
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import count_tokens

MIN_TEXTS = 5_000  # With fewer, a language's own words are too often new.

_SCRIPTS = ["[a-z]", "[\u00c0-\u1fff\u3040-\ud7a3]"]
_LETTER = re.compile("|".join(_SCRIPTS))
_FALSE_ALARMS = 0.005  # Not all are false: most collections hold a few foreign texts.
_MIN_LIMIT = 6  # Two misspelt words alone do not pass it.
_MAX_WEIGHT = 5
_MIN_COUNT = 4
# Of the words in another language, the share that a vocabulary lacks and the share borrowed.
_NEW_IN_ANOTHER, _BORROWED = 0.4, 0.03
# How often a word of one, two or three letters is by chance a common word in another language.
_BY_CHANCE = {1: 5e-3, 2: 1e-3, 3: 2e-5}


def with_language(tokenizer: Tokenizer, texts: Texts, others: Texts = ()) -> Tokenizer:
    """Returns the tokenizer, set to find one in 200 texts like `texts` unfamiliar, or fewer.

    A weight is the logarithm of how much likelier a token is in another language.

    Args:
        others: Texts in other languages. Without them, only unknown words speak for those.
    """
    strings, table = as_strings(texts), tokenizer.table
    own, foreign = (_words(sample, tokenizer) for sample in (strings, others))
    own_total, foreign_total = max(own.total(), 1), max(foreign.total(), 1)

    weights = {}
    for token in sorted(own | foreign):
        if token in table and max(own[token], foreign[token]) >= _MIN_COUNT:
            here = (own[token] + 1) / own_total
            seen = foreign[token] / foreign_total
            elsewhere = seen + _BORROWED * here + _BY_CHANCE.get(len(token), 0) * (here > 1e-3)
            # A rare word, such as a name, says little for either side.
            if max(here, seen) > 2e-5 and (weight := _weight(elsewhere / here)):
                weights[token] = weight

    # A word seen once stands for those that a new text will bring.
    new = [token for token, count in own.items() if count == 1 or token not in table]
    unknown = []
    for script in _SCRIPTS:
        count = sum(own[token] for token in filter(re.compile(script).match, new))
        unknown.append((script, max(0, _weight(_NEW_IN_ANOTHER * own_total / (count + 1)))))

    language = Language(weights, unknown)
    evidence = _with(tokenizer, language).read(strings[:: 1 + len(strings) // 50_000]).evidence
    limit = max(_MIN_LIMIT, int(np.quantile(evidence, 1 - _FALSE_ALARMS, method="higher")))
    return _with(tokenizer, replace(language, limit=limit))


def without_language(tokenizer: Tokenizer) -> Tokenizer:
    return _with(tokenizer, Language())


def _with(tokenizer: Tokenizer, language: Language) -> Tokenizer:
    return Tokenizer(tokenizer.rules, tokenizer.words, tokenizer.aliases, language)


def _words(texts: Texts, tokenizer: Tokenizer) -> Counter[str]:
    counts = count_tokens(texts, tokenizer.rules)
    return Counter({token: count for token, count in counts.items() if _LETTER.match(token)})


def _weight(ratio: float) -> int:
    return int(np.clip(np.round(np.log(ratio)), -_MAX_WEIGHT, _MAX_WEIGHT))
