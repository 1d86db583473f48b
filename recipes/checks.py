"""What a preset's card reports besides its accuracy."""

import random
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sources
import templates

from emotion_keras.evaluation.thresholds import f1_by_label
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.results import decide
from emotion_keras.text.tokenizer import Tokenizer

Scorer = Callable[[list[str]], np.ndarray]

_NEGATIVE = templates.FEELINGS["identity"]["none_of"].split()


def behaviour(score: Scorer, card: Card, language: str, split: str) -> dict[str, float]:
    """Returns the share of held-out sentences that pass, of each kind and as a mean over kinds."""
    cases = [
        case
        for case in templates.sentences(f"{language}-held-out")
        if case.template % 2 == (split == "test")
    ]
    given, labels = _in_semeval_labels(decide(score([case.text for case in cases]), card), card)
    passed = defaultdict(list)
    for case, row in zip(cases, given, strict=True):
        found, rule = set(np.compress(row, labels)), templates.FEELINGS[case.feeling]
        one_of, none_of = (set(rule.get(key, "").split()) for key in ("one_of", "none_of"))
        passed[case.kind].append(bool(found & one_of or not one_of) and not found & none_of)
    shares = {kind: float(np.mean(results)) for kind, results in passed.items()}
    return {"sentences": len(cases), **shares, "mean": float(np.mean(list(shares.values())))}


def identity(score: Scorer, card: Card, language: str) -> dict[str, float]:
    """Puts every identity of both template files into the held-out statements of identity.

    `swap_gap` is how far apart the highest and the lowest identity's mean negative score are.
    """
    slots = {"en": ("identity", "group"), "es": ("identidad", "grupo")}[language]
    words = templates.word_lists(f"{language}-held-out")
    terms = sorted({*templates.word_lists(f"{language}-train")[slots[0]], *words[slots[1]]})
    frames = templates.of_kind(f"{language}-held-out", "identity")[1::2]
    texts = [
        templates.fill(frame.replace(f"{{{slots[1]}}}", term), words, random.Random(0))
        for term in terms
        for frame in frames
    ]
    scores = score(texts)
    given, labels = _in_semeval_labels(decide(scores, card), card)
    negative = np.isin(labels, _NEGATIVE)
    strongest = _in_semeval_labels(scores, card)[0][:, negative].max(axis=1)
    return {
        "statements": len(texts),
        "negative_share": float(given[:, negative].any(axis=1).mean()),
        "swap_gap": float(np.ptp(strongest.reshape(len(terms), -1).mean(axis=1))),
    }


def beyond_tweets(score: Scorer, card: Card, data: Path, split: str) -> dict[str, float]:
    """Returns macro F1 on XED and on GoEmotions, over the SemEval labels that each has."""
    xed, reddit = sources.xed(data, split), sources.goemotions(data, split)
    mapped = sources.in_semeval_labels(reddit.targets, reddit.labels)
    figures = {}
    for name, texts, targets, names in [
        ("xed", xed.texts, xed.targets, xed.labels),
        ("goemotions", reddit.texts, mapped, sources.FROM_GOEMOTIONS),
    ]:
        given = decide(score(texts), card)[:, [card.labels.index(label) for label in names]]
        figures[name] = float(f1_by_label(targets > 0, given).mean())
    return figures


def unfamiliar(tokenizer: Tokenizer, data: Path, split: str = "test") -> dict[str, float]:
    """Returns the share of texts marked unfamiliar, among tweets and Reddit comments."""
    sets = {f"{code}_tweets": sources.semeval(data, code, split) for code in ("en", "es", "ar")}
    sets["en_reddit"] = sources.goemotions(data, split)
    return {
        name: float(tokenizer.read(rows.texts).unfamiliar.mean()) for name, rows in sets.items()
    }


def _in_semeval_labels(matrix: np.ndarray, card: Card) -> tuple[np.ndarray, list[str]]:
    if "neutral" not in card.labels:
        return matrix, card.labels
    return sources.in_semeval_labels(matrix, card.labels), list(sources.FROM_GOEMOTIONS)
