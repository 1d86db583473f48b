from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from emotion_keras.layers.tensor import Tensor
from emotion_keras.layers.token_embedding import TokenEmbedding

_SPREAD = 0.15  # The root mean square of every channel's starting values.


@keras.saving.register_keras_serializable(package="emotion_keras")
class MultichannelEmbedding(TokenEmbedding):
    """Looks up several versions of each word's vector, and masks the padding id, 0.

    Maps `(batch, tokens)` to `(batch, tokens, num_channels, channel_width)`. Every channel starts
    random and is trained. The channels lie side by side in one table.
    """

    def __init__(
        self,
        vocabulary_size: int,
        num_channels: int,
        channel_width: int,
        int8: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary_size, num_channels * channel_width, int8=int8, **kwargs)
        self.num_channels = num_channels
        self.channel_width = channel_width

    def assign_channels(self, channels: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
        """Starts each channel from word vectors of any width and scale.

        Wider vectors keep their first principal components, and narrower ones are padded with
        zeros. A word that a channel lacks gets a random vector there.

        Args:
            channels: For each set of vectors, a row for each id, and which ids have a real one.
        """
        if len(channels) != self.num_channels:
            raise ValueError(
                f"The layer has {self.num_channels} channels but got {len(channels)} sets of "
                "vectors. Give one for each."
            )
        shape = (self.vocabulary_size, self.num_channels, self.channel_width)
        table = np.array(ops.convert_to_numpy(keras.random.normal(shape, stddev=_SPREAD / 2)))
        for index, (rows, found) in enumerate(channels):
            vectors = _with_width(rows[found], self.channel_width)
            table[found, index] = vectors * (_SPREAD / (np.sqrt(np.mean(vectors**2)) or 1))
        self.assign_rows(table.reshape(self.vocabulary_size, -1))

    def assign_rows(self, rows: np.ndarray) -> None:
        if not self.int8:
            return super().assign_rows(rows)
        rows = np.concatenate([rows, self.rows()[len(rows) :]])
        steps, scales = _to_exact_int8(ops.convert_to_tensor(rows, "float32"))
        self.table.assign(ops.cast(steps, "int8"))
        self.scales.assign(scales)

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        vectors = super().call(ids, training=True)  # Without the parent's own rounding.
        if not (training or self.int8):
            constant = ops.stop_gradient(ops.cast(vectors, "float32"))
            steps, scales = _to_exact_int8(constant)
            vectors = ops.cast(steps * scales, vectors.dtype) + (
                vectors - ops.stop_gradient(vectors)
            )
        return ops.reshape(vectors, (*ops.shape(ids), self.num_channels, self.channel_width))

    def compute_output_spec(self, ids: Tensor, training: bool = False) -> keras.KerasTensor:
        shape = (*ids.shape, self.num_channels, self.channel_width)
        return keras.KerasTensor(shape, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **keras.layers.Layer.get_config(self),
            "vocabulary_size": self.vocabulary_size,
            "num_channels": self.num_channels,
            "channel_width": self.channel_width,
            "int8": self.int8,
        }


def _to_exact_int8(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Returns whole numbers from -127 to 127, and a scale for each vector that is a power of two.

    Any other scale can change in its last bit when a model is saved or loaded, and k-max pooling
    can turn that bit into another choice.
    """
    largest = ops.maximum(ops.max(ops.abs(vectors), axis=-1, keepdims=True), 2.0**-10)
    scales = ops.power(2.0, ops.ceil(ops.log2(largest / 127.25)))
    return ops.round(vectors / scales), scales


def _with_width(vectors: np.ndarray, width: int) -> np.ndarray:
    vectors = vectors - vectors.mean(axis=0)
    if vectors.shape[1] <= width:
        return np.pad(vectors, [(0, 0), (0, width - vectors.shape[1])])
    _, directions = np.linalg.eigh(vectors.T @ vectors)  # The widest direction comes last.
    return vectors @ directions[:, -width:]
