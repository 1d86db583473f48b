"""95% intervals for shares and for the metrics."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)
_RESAMPLES = 1_000


def wilson(share: ArrayLike, rows: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ends of Wilson's interval, which holds up near 0 and 1. NaN for no rows."""
    share, rows = np.asarray(share, float), np.asarray(rows, float)
    pull = _Z**2 / np.where(rows > 0, rows, np.nan)
    middle = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(middle - reach, 0, share), np.clip(middle + reach, share, 1)


def proportion(count: ArrayLike, rows: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns `count / rows` and the ends of its interval."""
    rows = np.asarray(rows, float)
    share = np.asarray(count) / np.where(rows > 0, rows, np.nan)
    return share, *wilson(share, rows)


def label_metrics(targets: np.ndarray, given: np.ndarray, labels: Sequence[str]) -> pd.DataFrame:
    """Returns each label's precision, recall and F1, each with its `_low` and `_high`.

    A target of NaN is passed over. A figure that no row bears on is NaN.
    """
    present = targets == 1
    hits, support = (present & given).sum(axis=0), present.sum(axis=0)
    claims = (given & ~np.isnan(targets)).sum(axis=0)
    # F1 is a rising function of a plain proportion, so it can take that one's interval.
    overlap = proportion(hits, support + claims - hits)
    figures = {
        "precision": proportion(hits, claims),
        "recall": proportion(hits, support),
        "f1": tuple(2 * value / (1 + value) for value in overlap),
    }
    columns = {
        name + end: value
        for name, values in figures.items()
        for end, value in zip(("", "_low", "_high"), values, strict=True)
    }
    return pd.DataFrame(columns | {"support": support}, pd.Index(labels, name="label"))


def bootstrap(targets: np.ndarray, given: np.ndarray) -> dict[str, dict[str, float]]:
    """Returns percentile intervals for Jaccard, micro F1 and macro F1, the same every time."""
    # Rows with the same labels and the same answers are alike, so it is enough to draw how many
    # of each kind a resample holds.
    kinds, counts = np.unique(
        targets.astype(np.uint8) + 2 * given.astype(np.uint8), axis=0, return_counts=True
    )
    hits, misses = (kinds == 3).astype(float), np.isin(kinds, (1, 2)).astype(float)
    either = (hits + misses).sum(axis=1)
    overlap = np.where(either > 0, hits.sum(axis=1) / np.maximum(either, 1), 1)

    random, rows = np.random.default_rng(0), len(targets)
    draws = []
    for _ in range(_RESAMPLES):
        weights = random.multinomial(rows, counts / rows).astype(float)
        right, wrong = 2 * weights @ hits, weights @ misses
        micro = right.sum() / max(right.sum() + wrong.sum(), 1)
        macro = np.mean(right / np.maximum(right + wrong, 1))
        draws.append((weights @ overlap / rows, micro, macro))
    ends = np.quantile(draws, [_TAIL, 1 - _TAIL], axis=0).T.tolist()
    return {
        name: {"low": low, "high": high}
        for name, (low, high) in zip(("jaccard", "micro_f1", "macro_f1"), ends, strict=True)
    }
