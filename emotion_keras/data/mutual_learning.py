"""Mutual learning: sets of word vectors fill one another's gaps."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emotion_keras.data.vectors import VectorSource, WordVectors, read_vectors
from emotion_keras.errors import InputError

logger = logging.getLogger(__name__)

Channel = tuple[np.ndarray, np.ndarray]  # A vector for each word, and which words have a real one.

_HELD_OUT_SHARE = 0.1
# With fewer shared words for each dimension, a projection errs more than a random vector does.
_WORDS_FOR_A_DIMENSION = 2


@dataclass(frozen=True)
class FillError:
    """Mean squared distances from held-out words' true vectors, over the set's own variance.

    Attributes:
        random: For random vectors with the set's mean and spread.
        mean: For the set's mean vector, the best guess that ignores the word.
    """

    words: int
    projected: float
    random: float
    mean: float


def fill_vectors(vectors: VectorSource, others: Sequence[VectorSource]) -> WordVectors:
    """Returns `vectors`, followed by a projected vector for each word that only `others` have."""
    words, channels = _lined_up([vectors, *others])
    rows, found = _filled(channels, 0)
    if found.sum() == channels[0][1].sum() < len(words):
        raise InputError(
            "The sets of vectors share too few words to learn a projection. It takes "
            f"{_WORDS_FOR_A_DIMENSION} for each dimension of the other set."
        )
    return WordVectors([words[row] for row in np.flatnonzero(found)], rows[found])


def fill_error(vectors: VectorSource, others: Sequence[VectorSource]) -> FillError | None:
    """Hides a tenth of the shared words from `vectors`, fills them, and measures the error.

    Returns None if too few words are shared to spare any.
    """
    _, ((rows, found), *sources) = _lined_up([vectors, *others])
    random = np.random.default_rng(0)
    hidden = found & (random.random(len(found)) < _HELD_OUT_SHARE)
    guesses, filled = _filled([(rows, found & ~hidden), *sources], 0)
    if not (tested := hidden & filled).any():
        return None
    truth, known = rows[tested], rows[found & ~hidden]
    mean, spread = known.mean(axis=0), known.std(axis=0)
    errors = [
        float(np.mean((guess - truth) ** 2) / np.mean(spread**2))
        for guess in (guesses[tested], random.normal(mean, spread, truth.shape), mean)
    ]
    return FillError(len(truth), *errors)


def fill_channels(channels: Sequence[Channel]) -> list[Channel]:
    """Fills every channel's gaps from the others. Row `i` of each is the same word."""
    return [_filled(channels, index) for index in range(len(channels))]


def _filled(channels: Sequence[Channel], index: int) -> Channel:
    """Gives each word that one channel lacks the mean of its projections from the others."""
    rows, found = channels[index]
    totals, counts = np.zeros_like(rows), np.zeros(len(rows), np.int32)
    for source, has in channels:
        shared, gaps = has & found, has & ~found
        if not gaps.any():
            continue
        if shared.sum() < _WORDS_FOR_A_DIMENSION * source.shape[1]:
            logger.info(
                f"Two sets of vectors share {shared.sum():,} words, too few to learn a projection "
                f"from {source.shape[1]} dimensions."
            )
            continue
        totals[gaps] += _project(source[shared], rows[shared], source[gaps])
        counts += gaps
    projected = counts > 0
    totals[projected] /= counts[projected, None]
    totals[~projected] = rows[~projected]
    return totals, found | projected


def _project(sources: np.ndarray, targets: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Applies to `new` the affine map from `sources` to `targets` with the least squared error."""
    centre = sources.mean(axis=0)
    centred = (sources - centre).astype(np.float64)
    weights = np.linalg.lstsq(centred.T @ centred, centred.T @ targets, rcond=1e-10)[0]
    return (new - centre) @ weights.astype(np.float32) + targets.mean(axis=0)


def _lined_up(sources: Sequence[VectorSource]) -> tuple[list[str], list[Channel]]:
    sets = [read_vectors(source) for source in sources]
    words = list(dict.fromkeys(word for vectors in sets for word in vectors.words))
    return words, [vectors.rows_for(words) for vectors in sets]
