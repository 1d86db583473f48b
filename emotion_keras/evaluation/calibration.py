"""Whether a score of 0.7 comes true seven times in ten."""

import numpy as np
import pandas as pd

from emotion_keras.evaluation.intervals import proportion

_BINS = 10


def calibration_curve(targets: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """For each tenth of one label's score range that has rows: their mean score and true share."""
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    grouped = pd.DataFrame({"score": scores, "present": targets.astype(int)}).groupby(bins)
    rows = grouped.size()
    share, low, high = proportion(grouped["present"].sum(), rows)
    return pd.DataFrame(
        {"rows": rows, "score": grouped["score"].mean(), "share": share, "low": low, "high": high}
    )


def calibration_error(curve: pd.DataFrame) -> float:
    """The mean gap between score and true share, over rows."""
    return float(np.average(abs(curve["score"] - curve["share"]), weights=curve["rows"]))
