"""Which preset suits a user's texts."""

import logging
from collections.abc import Sequence

from emotion_keras.runtime.store import DEFAULT_MODEL, list_presets, read_lite_model
from emotion_keras.text.vocabulary import count_tokens

logger = logging.getLogger(__name__)

_MIN_COVERAGE = 0.85  # An English preset knows three quarters of the words in Spanish tweets.
_SAMPLE_SIZE = 5_000


def best_preset(texts: Sequence[str]) -> str | None:
    """Names the preset that knows the most of the texts' words, or None if none knows enough."""
    sample = texts[:: max(1, len(texts) // _SAMPLE_SIZE)]
    coverage = {name: _coverage(name, sample) for name in list_presets()}
    best = max(coverage, key=lambda name: (coverage[name], name == DEFAULT_MODEL))
    logger.info("The closest preset, %s, knows %.0f%% of the words.", best, 100 * coverage[best])
    return best if coverage[best] >= _MIN_COVERAGE else None


def _coverage(preset: str, texts: Sequence[str]) -> float:
    tokenizer = read_lite_model(preset).tokenizer
    known = set(tokenizer.words)
    counts = {
        token: count
        for token, count in count_tokens(texts, tokenizer.rules).items()
        if token[0].isalpha()
    }
    return sum(count for token, count in counts.items() if token in known) / max(
        1, sum(counts.values())
    )
