"""The result fields, which every interface shares, and the decision rule behind `predicted`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.internals import create_dataframe_from_blocks

from emotion_keras.runtime.card import Card
from emotion_keras.text.tokenizer import Reading

PREDICTED = "predicted"
TEXT_STATUS = "text_status"
SCORE_PREFIX = "score_"
# Of those that apply to a text, it has the last.
OK, EMPTY, TRUNCATED, UNFAMILIAR = STATUSES = ("ok", "empty", "truncated", "unfamiliar")

_STR = pd.StringDtype("pyarrow", np.nan)


def result_columns(labels: Sequence[str]) -> list[str]:
    return [PREDICTED, *(SCORE_PREFIX + label for label in labels), TEXT_STATUS]


def decide(scores: np.ndarray, card: Card) -> np.ndarray:
    """Returns which labels each row is given. A row of zeros, from an empty text, gets none."""
    if card.single_label:
        given = np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
        return given & (scores > 0)
    thresholds = np.array(list(card.thresholds.values()), np.float32)
    given = scores >= thresholds
    return given if thresholds.all() else given & scores.any(axis=1, keepdims=True)


@dataclass(frozen=True)
class ResultFields:
    """The fields of some texts. `scores` is float32, `(labels, texts)`."""

    labels: tuple[str, ...]
    predicted: pa.Array
    scores: np.ndarray
    status: pa.Array

    @classmethod
    def of(cls, scores: np.ndarray, reading: Reading, card: Card) -> Self:
        """Applies the decision rule to float32 scores, `(texts, labels)`."""
        given = decide(scores, card)
        given[reading.unfamiliar] = False
        cells = np.flatnonzero(given)
        row, label = np.divmod(cells, len(card.labels))
        # The bits of positive floats rank as the floats do.
        order = np.argsort((row << 32) - scores.take(cells).view(np.int32), kind="stable")
        offsets = np.bincount(row + 1, minlength=len(scores) + 1).cumsum(dtype=np.int32)
        labels = tuple(card.labels)
        names = pa.ListArray.from_arrays(offsets, _strings(labels).take(label[order]))

        status = (reading.ids.lengths == 0).astype(np.int8)
        status[reading.truncated] = STATUSES.index(TRUNCATED)
        status[reading.unfamiliar] = STATUSES.index(UNFAMILIAR)
        predicted = pc.binary_join(names, _strings((",",))[0])
        return cls(labels, predicted, scores.T.copy(), _strings(STATUSES).take(status))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            parts[0].labels,
            pa.concat_arrays([part.predicted for part in parts]),
            np.hstack([part.scores for part in parts]),
            pa.concat_arrays([part.status for part in parts]),
        )

    def to_table(self) -> pa.Table:
        columns = [self.predicted.cast(pa.string()), *self.scores, self.status.cast(pa.string())]
        return pa.table(columns, names=result_columns(self.labels))

    def to_frame(self, index: pd.Index | None = None) -> pd.DataFrame:
        # The ordinary constructors would take longer than scoring a text does.
        places = np.arange(len(self.labels) + 2)
        blocks = [
            (_as_str(self.predicted), places[:1]),
            (self.scores, places[1:-1]),
            (_as_str(self.status), places[-1:]),
        ]
        index = pd.RangeIndex(len(self.status)) if index is None else index
        return create_dataframe_from_blocks(blocks, index, _column_index(self.labels).view())


def _as_str(strings: pa.Array) -> pd.arrays.ArrowStringArray:
    return pd.arrays.ArrowStringArray(strings, dtype=_STR)


@cache
def _strings(values: tuple[str, ...]) -> pa.Array:
    return pa.array(values, pa.large_string())


@cache
def _column_index(labels: tuple[str, ...]) -> pd.Index:
    return pd.Index(result_columns(labels))
