from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np

from emotion_keras.networks.network import Network
from emotion_keras.networks.optimizers import LazyAdam

_SPREAD = 0.35  # About that of GloVe, which the AttnConvnet paper's settings were chosen for.


class ProjectingNetwork(Network):
    """A network whose one table, `embedding`, is trained or projected from frozen word vectors."""

    @classmethod
    def from_vectors(
        cls,
        vocabulary_size: int,
        num_labels: int,
        channels: Sequence[tuple[np.ndarray, np.ndarray]],
        equal_lengths: bool = True,
        **settings: Any,
    ) -> Self:
        """Makes a new network that projects the sets of word vectors, side by side and frozen.

        Args:
            equal_lengths: Centre the vectors and give them all one length. Without this, fastText
                vectors train unsteadily; GloVe-like ones do slightly better.
        """
        if not channels:
            return cls(vocabulary_size, num_labels, **settings)
        table = np.hstack([_scaled(rows, found, equal_lengths) for rows, found in channels])
        network = cls(vocabulary_size, num_labels, vector_width=table.shape[1], **settings)
        network.embedding.table.assign(table)
        return network

    def default_optimizer(self) -> keras.optimizers.Optimizer:
        return LazyAdam(2e-3)

    def _folded_config(self, config: dict[str, Any], new_labels: bool) -> dict[str, Any]:
        return config | {"vector_width": None}


def _scaled(rows: np.ndarray, found: np.ndarray, equal_lengths: bool) -> np.ndarray:
    """Brings a set of vectors to the usual scale. Sets differ tenfold in length."""
    if not equal_lengths:
        return rows * (_SPREAD / rows[found].std())
    centred = np.where(rows.any(axis=1, keepdims=True), rows - rows[found].mean(axis=0), 0)
    spread = np.sqrt(np.mean(centred**2, axis=1, keepdims=True))
    return _SPREAD * centred / np.maximum(spread, 1e-12)
