"""Aliases for the ways in which people misspell the words that matter most to a model."""

import numpy as np

from emotion_keras.classifier.examples import encode
from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.text.strings import Texts
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.training.noise import typos

_COMMON_WORDS, _TELLING_WORDS = 20_000, 800
_MIN_LENGTH = 5  # A shorter misspelling is too likely another word.
_MIN_PAIRS = 5


def with_misspellings(model: TextClassifier, texts: Texts) -> Tokenizer:
    """Returns a tokenizer that reads `furoius` as `furious`, and `sosad` as `so sad`."""
    tokenizer, telling = model.tokenizer, _telling_ids(model)
    words = tokenizer.words
    meanings = [
        (typo, [id_])
        for id_, spelling in zip(
            telling, tokenizer.respell([words[i] for i in telling]), strict=True
        )
        if len(spelling) >= _MIN_LENGTH
        for typo in typos(spelling)
    ]

    # A word too short to be a piece would spoil the pieces of whatever is joined to it.
    ids = encode(tokenizer, texts)[0].values.astype(np.int64)
    is_short = np.array([w.isalpha() and len(w) < tokenizer.rules.min_piece_length for w in words])
    starts = np.flatnonzero(is_short[ids[:-1]] & np.isin(ids[1:], telling))
    pairs, counts = np.unique(ids[starts] * len(words) + ids[starts + 1], return_counts=True)
    for pair in pairs[counts >= _MIN_PAIRS].tolist():
        first, second = divmod(pair, len(words))
        meanings.append((words[first] + words[second], [first, second]))

    aliases = dict(tokenizer.aliases)
    spellings = tokenizer.respell([spelling for spelling, _ in meanings])
    for spelling, (_, meaning) in zip(spellings, meanings, strict=True):
        if len(spelling) >= _MIN_LENGTH and spelling not in tokenizer.table:
            aliases.setdefault(spelling, meaning)
    return Tokenizer(tokenizer.rules, words, aliases, tokenizer.language)


def _telling_ids(model: TextClassifier) -> list[int]:
    """Returns the common words that, as a text by themselves, move a score furthest."""
    ids = np.flatnonzero([word.isalpha() for word in model.tokenizer.words[:_COMMON_WORDS]])
    scores = model.predict(ids[:, None], batch_size=len(ids), verbose=0)
    effects = abs(scores - np.median(scores, axis=0)).max(axis=1)
    return sorted(ids[np.argsort(-effects, kind="stable")[:_TELLING_WORDS]].tolist())
