"""Labelled texts, tokenised and checked, as `fit` and `evaluate` use them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from emotion_keras.data.targets import as_targets
from emotion_keras.errors import InputError
from emotion_keras.text.ids import TokenIds
from emotion_keras.text.strings import Texts, as_strings
from emotion_keras.text.tokenizer import Tokenizer

_TEXTS_AT_ONCE = 50_000  # Bounds the memory that tokenising takes.


@dataclass(frozen=True)
class Examples:
    ids: TokenIds
    targets: np.ndarray
    weights: np.ndarray | None
    one_class_each: bool
    unfamiliar_share: float

    @classmethod
    def read(
        cls,
        tokenizer: Tokenizer,
        labels: Sequence[str],
        texts: Texts,
        targets: Any = None,
        weights: Any = None,
    ) -> "Examples":
        ids, unfamiliar = encode(tokenizer, texts)
        if not len(ids):
            raise InputError("There are no texts. Pass at least one.")
        matrix, one_class_each = as_targets(targets, labels)
        weights = None if weights is None else np.asarray(weights, np.float32)
        for name, column in [("targets", matrix), ("sample weights", weights)]:
            if column is not None and len(column) != len(ids):
                raise InputError(
                    f"There are {len(ids)} texts but {len(column)} {name}. Give one for each."
                )
        return cls(ids, matrix, weights, one_class_each, unfamiliar.mean())

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, ids=self.ids[rows], targets=self.targets[rows], weights=weights)

    @property
    def columns(self) -> list[np.ndarray]:
        """What goes into a batch after the ids."""
        return [self.targets] if self.weights is None else [self.targets, self.weights]


def encode(tokenizer: Tokenizer, texts: Texts) -> tuple[TokenIds, np.ndarray]:
    """Returns the texts' ids, and which of the texts are unfamiliar."""
    strings = as_strings(texts)
    starts = range(0, max(len(strings), 1), _TEXTS_AT_ONCE)
    parts = [tokenizer.read(strings[start : start + _TEXTS_AT_ONCE]) for start in starts]
    unfamiliar = np.concatenate([part.unfamiliar for part in parts])
    return TokenIds.joined([part.ids for part in parts]), unfamiliar


def label_weights(class_weight: Mapping[Any, float], labels: Sequence[str]) -> np.ndarray:
    """Returns a weight for each label, from a mapping by name or by number."""
    weights = np.ones(len(labels), np.float32)
    for key, weight in class_weight.items():
        if key not in labels and key not in range(len(labels)):
            raise InputError(
                f"`class_weight` names {key!r}, which is not one of {', '.join(labels)}."
            )
        weights[labels.index(key) if key in labels else key] = weight
    return weights
