from typing import Any

import keras
from keras import ops

from emotion_keras.layers.tensor import Tensor

_MASKED_SCORE = -1e4  # Its exponential is zero, and it fits in float16.


@keras.saving.register_keras_serializable(package="emotion_keras")
class EncoderBlock(keras.layers.Layer):
    """Multi-head self-attention, then a feed-forward network, as in the AttnConvnet paper.

    Keeps the shape `(batch, tokens, width)`. Each of the two steps has a residual connection and
    then layer normalisation. As in the paper, scores are scaled by the root of the whole width,
    and the heads are joined with no output projection. No token attends to a masked one, and the
    mask is passed on.

    Args:
        num_heads: It must divide the inputs' width.
        feed_forward_width: The width of the feed-forward network's hidden layer.
        dropout: The rate for each step's output.
    """

    def __init__(
        self,
        num_heads: int = 2,
        feed_forward_width: int = 64,
        dropout: float = 0.1,
        kernel_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_heads = num_heads
        self.feed_forward_width = feed_forward_width
        self.dropout = dropout
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.supports_masking = True

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        width = input_shape[-1]
        if width is None or width % self.num_heads:
            raise ValueError(
                f"{self.num_heads} heads cannot share a width of {width}. Choose a divisor of it."
            )
        policy = {"dtype": self.dtype_policy}
        dense = {"kernel_regularizer": self.kernel_regularizer, **policy}
        self.query_key_value = keras.layers.Dense(3 * width, use_bias=False, **dense)
        self.attention_norm = keras.layers.LayerNormalization(epsilon=1e-6, **policy)
        self.expand = keras.layers.Dense(self.feed_forward_width, "relu", **dense)
        self.contract = keras.layers.Dense(width, **dense)
        self.output_norm = keras.layers.LayerNormalization(epsilon=1e-6, **policy)
        self.drop = keras.layers.Dropout(self.dropout, **policy)
        for layer in (self.query_key_value, self.attention_norm, self.expand, self.output_norm):
            layer.build(input_shape)
        self.contract.build((*input_shape[:-1], self.feed_forward_width))

    def call(self, inputs: Tensor, mask: Tensor | None = None, training: bool = False) -> Tensor:
        heads = [ops.matmul(weights, values) for weights, values in self._heads(inputs, mask)]
        attended = self.drop(ops.concatenate(heads, axis=-1), training=training)
        states = self.attention_norm(inputs + attended)
        fed = self.drop(self.contract(self.expand(states)), training=training)
        return self.output_norm(states + fed)

    def attention_weights(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """Returns `(batch, heads, tokens, tokens)`: how much each token reads of each other one."""
        return ops.stack([weights for weights, _ in self._heads(inputs, mask)], axis=1)

    def _heads(self, inputs: Tensor, mask: Tensor | None) -> list[tuple[Tensor, Tensor]]:
        """Returns each head's attention weights and values."""
        # Slicing the heads apart needs no reshape, which LiteRT runs slowly on changing shapes.
        parts = ops.split(self.query_key_value(inputs), 3 * self.num_heads, axis=-1)
        heads = []
        for head in range(self.num_heads):
            query, key, value = parts[head :: self.num_heads]
            scores = ops.matmul(query, ops.transpose(key, (0, 2, 1))) * inputs.shape[-1] ** -0.5
            if mask is not None:
                padding = 1 - ops.cast(ops.expand_dims(mask, 1), scores.dtype)
                scores += padding * _MASKED_SCORE
            heads.append((ops.softmax(scores), value))
        return heads

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "num_heads": self.num_heads,
            "feed_forward_width": self.feed_forward_width,
            "dropout": self.dropout,
            "kernel_regularizer": keras.regularizers.serialize(self.kernel_regularizer),
        }
