"""The result fields, which every interface shares, and the decision rule behind `predicted`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.runtime.card import Card

PREDICTED = "predicted"
TEXT_STATUS = "text_status"
SCORE_PREFIX = "score_"
OK, EMPTY, TRUNCATED = STATUSES = ("ok", "empty", "truncated")


def result_columns(labels: Sequence[str]) -> list[str]:
    return [PREDICTED, *(SCORE_PREFIX + label for label in labels), TEXT_STATUS]


def decide(scores: np.ndarray, card: Card) -> np.ndarray:
    """Returns which labels each row is given. A row of zeros, from an empty text, gets none."""
    if card.single_label:
        given = np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
    else:
        given = scores >= np.array(list(card.thresholds.values()), np.float32)
    return given & scores.any(axis=1, keepdims=True)


def result_table(
    scores: np.ndarray, empty: np.ndarray, truncated: np.ndarray, card: Card
) -> pa.Table:
    given = decide(scores, card)
    row, label = np.nonzero(given)
    strongest_first = label[np.lexsort((-scores[row, label], row))]
    offsets = np.concatenate([[0], np.cumsum(given.sum(axis=1))])
    names = pa.ListArray.from_arrays(offsets, pa.array(card.labels).take(strongest_first))
    status = np.where(
        truncated,
        STATUSES.index(TRUNCATED),
        np.where(empty, STATUSES.index(EMPTY), STATUSES.index(OK)),
    )
    columns = [
        pc.binary_join(names, ","),
        *np.ascontiguousarray(scores.T),
        pa.array(STATUSES).take(status),
    ]
    return pa.table(columns, names=result_columns(card.labels))
