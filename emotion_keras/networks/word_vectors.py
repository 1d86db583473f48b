"""Sets of word vectors, as one table for a network to project from."""

from collections.abc import Sequence

import numpy as np

_SPREAD = 0.35  # About that of GloVe, which the AttnConvnet paper's settings were chosen for.


def side_by_side(
    channels: Sequence[tuple[np.ndarray, np.ndarray]], equal_lengths: bool
) -> np.ndarray:
    return np.hstack([_scaled(rows, found, equal_lengths) for rows, found in channels])


def _scaled(rows: np.ndarray, found: np.ndarray, equal_lengths: bool) -> np.ndarray:
    """Brings a set of vectors to the usual scale. Sets differ tenfold in length."""
    if not equal_lengths:
        return rows * (_SPREAD / rows[found].std())
    centred = np.where(rows.any(axis=1, keepdims=True), rows - rows[found].mean(axis=0), 0)
    spread = np.sqrt(np.mean(centred**2, axis=1, keepdims=True))
    return _SPREAD * centred / np.maximum(spread, 1e-12)
