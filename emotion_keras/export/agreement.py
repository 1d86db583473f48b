"""The check that an export scores as its source does."""

import numpy as np
from keras import ops

from emotion_keras.errors import DriftError
from emotion_keras.networks.network import Network
from emotion_keras.networks.scoring import score_texts
from emotion_keras.text.ids import TokenIds
from emotion_keras.text.tokenizer import Tokenizer

TOLERANCE = 0.001


def probe_texts(tokenizer: Tokenizer) -> list[str]:
    """Returns texts in the model's own words, from empty to several windows long."""
    random = np.random.default_rng(0)
    words = np.array(tokenizer.words[2:3000] or ["word"], dtype=object)
    lengths = [0, 1, 2, 3, 5, 8, 12, 17, 24, 33, 48, 64, 65, 150]
    texts = [" ".join(random.choice(words, length)) for length in lengths]
    return [
        *texts,
        "@name Sooo 𝐡𝐚𝐩𝐩𝐲 &amp; proud!!!! #BestDayEver 👍🏽 http://example.com hapyness",
    ]


def source_scores(network: Network, ids: TokenIds, single_label: bool) -> np.ndarray:
    return ops.convert_to_numpy(score_texts(network, ids.padded(), single_label))


def check_agreement(route: str, scores: np.ndarray, expected: np.ndarray) -> float:
    """Returns the largest gap between two sets of scores, or raises if it is past the tolerance."""
    gap = float(np.abs(scores - expected).max())
    if not gap <= TOLERANCE:  # Written so that NaN fails too.
        raise DriftError(
            f"The {route} scores differ from the model's by {gap:.4f}, and at most {TOLERANCE} "
            "is allowed, so nothing was written."
        )
    return gap
