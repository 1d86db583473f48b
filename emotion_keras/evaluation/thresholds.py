"""Choosing decision thresholds on validation data."""

from typing import Literal, get_args

import numpy as np

from emotion_keras.errors import InputError

Metric = Literal["f1", "jaccard"]

_CANDIDATES = np.arange(2, 99) / 100
_SMOOTHING = np.hanning(11) / np.hanning(11).sum()
# With fewer positive rows, a label's own best threshold is mostly noise.
MIN_POSITIVES = 10


def check_metric(metric: str) -> None:
    if metric not in get_args(Metric):
        raise InputError(f"There is no metric {metric!r}. Choose f1 or jaccard.")


def tune_thresholds(
    targets: np.ndarray, scores: np.ndarray, metric: Metric, caution: int = 0
) -> np.ndarray:
    """Returns a threshold for each label: its own for `f1`, one for all for `jaccard`.

    Args:
        caution: A label with this many positive rows goes only half way from the threshold that
            suits all labels to its own.
    """
    if metric == "jaccard":
        curve = np.array([jaccard(targets, scores >= candidate) for candidate in _CANDIDATES])
        return np.full(targets.shape[1], _peak(curve))
    curves = np.array([f1_by_label(targets, scores >= candidate) for candidate in _CANDIDATES])
    shared = _peak(curves.mean(axis=1))
    own, positives = np.array([_peak(curve) for curve in curves.T]), targets.sum(axis=0)
    own += (shared - own) * caution / np.maximum(positives + caution, 1)
    return np.where(positives >= MIN_POSITIVES, own, shared)


# scikit-learn gives the same two figures, but is too slow to run at each candidate.
def jaccard(targets: np.ndarray, given: np.ndarray) -> float:
    """The mean over texts of shared labels over all labels, or 1 where both sets are empty."""
    both, either = (targets & given).sum(axis=1), (targets | given).sum(axis=1)
    return float(np.where(either > 0, both / np.maximum(either, 1), 1).mean())


def f1_by_label(targets: np.ndarray, given: np.ndarray) -> np.ndarray:
    return (
        2 * (targets & given).sum(axis=0) / np.maximum(targets.sum(axis=0) + given.sum(axis=0), 1)
    )


def _peak(curve: np.ndarray) -> float:
    """Returns the candidate at the top of the smoothed curve, or the middle one of a flat top."""
    smooth = np.convolve(np.pad(curve, len(_SMOOTHING) // 2, "edge"), _SMOOTHING, "valid")
    best = np.flatnonzero(smooth >= smooth.max() - 1e-9)
    return float(_CANDIDATES[best[len(best) // 2]])
