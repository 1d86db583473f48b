from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from emotion_keras.layers.tensor import Tensor
from emotion_keras.layers.token_embedding import TokenEmbedding
from emotion_keras.networks.projecting import ProjectingNetwork
from emotion_keras.text.ids import PADDING_ID


@keras.saving.register_keras_serializable(package="emotion_keras")
class PhraseNet(ProjectingNetwork):
    """Convolutions find phrases, and a dense layer weighs what they found in the whole text.

    It is the student of `distill`. Unlike AttnConvnet it shares its filters among the labels, and
    does its widest work once for each text rather than once for each token.

    Args:
        width: The width of a token's vector.
        filters: How many each convolution has. Each reads three neighbouring positions.
        summary_width: The width of the layer between the pooled filters and the labels.
        dropout: The rate for the pooled filters.
        vector_width: The width of frozen word vectors to project from. Without it, the table
            itself is trained.
    """

    def __init__(
        self,
        vocabulary_size: int,
        num_labels: int,
        width: int = 48,
        filters: Sequence[int] = (48, 48),
        summary_width: int = 128,
        dropout: float = 0.1,
        vector_width: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary_size, num_labels, **kwargs)
        self.width = width
        self.filters = list(filters)
        self.summary_width = summary_width
        self.dropout = dropout
        self.vector_width = vector_width

        policy = {"dtype": self.dtype_policy}
        self.embedding = TokenEmbedding(
            vocabulary_size, width, vector_width, self.int8, name="embedding", **policy
        )
        self.convolutions = [
            keras.layers.Conv1D(
                count, 3, padding="same", activation="relu", name=f"phrases_{index}", **policy
            )
            for index, count in enumerate(filters)
        ]
        self.summary_layer = keras.layers.Dense(summary_width, "relu", name="summary", **policy)
        self.drop = keras.layers.Dropout(dropout, name="dropout", **policy)
        self.head = keras.layers.Dense(num_labels, name="head", **policy)
        self.build()

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        real = ops.expand_dims(ops.cast(ops.not_equal(ids, PADDING_ID), self.compute_dtype), -1)
        states = self.embedding(ids, training=training) * real
        # Dividing by the root lets evidence add up, but not without bound.
        share = ops.rsqrt(ops.maximum(ops.sum(real, axis=1), 1))
        pooled = [ops.sum(states, axis=1) * share]
        for convolution in self.convolutions:
            # After ReLU nothing is below zero, so a zeroed position cannot change the maximum.
            states = convolution(states) * real
            pooled += [ops.max(states, axis=1), ops.sum(states, axis=1) * share]
        summary = self.summary_layer(self.drop(ops.concatenate(pooled, -1), training=training))
        return ops.cast(self.head(summary), "float32")

    def get_config(self) -> dict[str, Any]:
        names = ["width", "filters", "summary_width", "dropout", "vector_width"]
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}
