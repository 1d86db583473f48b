from typing import Any

import keras
from keras import ops

from emotion_keras.layers.tensor import Tensor


@keras.saving.register_keras_serializable(package="emotion_keras")
class LabelHeads(keras.layers.Layer):
    """One independent CNN for each label: convolution, ReLU, max-pooling and a linear read-out.

    Maps `(batch, tokens, width)` to `(batch, num_labels)`. The CNNs run as one convolution, of
    which each label reads only its own filters. Masked tokens count as zeros in the convolution
    and are left out of the pooling. The mask ends here.

    Args:
        num_filters: Filters for each label.
        num_features: The width of `features`, a per-text input that joins every pooled vector.
        dropout: The rate for the pooled vectors.
        activation: `"sigmoid"` gives probabilities, and the default gives logits.
    """

    def __init__(
        self,
        num_labels: int,
        num_filters: int = 32,
        kernel_size: int = 3,
        num_features: int = 0,
        dropout: float = 0.0,
        activation: Any = None,
        kernel_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_labels = num_labels
        self.num_filters = num_filters
        self.kernel_size = kernel_size
        self.num_features = num_features
        self.dropout = dropout
        self.activation = keras.activations.get(activation)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)

    def build(self, inputs_shape: tuple[int | None, ...]) -> None:
        self.convolution = keras.layers.Conv1D(
            self.num_labels * self.num_filters,
            self.kernel_size,
            padding="same",
            activation="relu",
            kernel_regularizer=self.kernel_regularizer,
            dtype=self.dtype_policy,
        )
        self.convolution.build(inputs_shape)
        self.drop = keras.layers.Dropout(self.dropout, dtype=self.dtype_policy)
        self.read_out = self.add_weight(
            (self.num_labels, self.num_filters),
            "glorot_uniform",
            regularizer=self.kernel_regularizer,
            name="read_out",
        )
        if self.num_features:
            self.feature_read_out = self.add_weight(
                (self.num_features, self.num_labels),
                "zeros",
                regularizer=self.kernel_regularizer,
                name="feature_read_out",
            )
        self.bias = self.add_weight((self.num_labels,), "zeros", name="bias")

    def call(
        self,
        inputs: Tensor,
        features: Tensor | None = None,
        mask: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        real = 1 if mask is None else ops.expand_dims(ops.cast(mask, inputs.dtype), -1)
        # After ReLU nothing is below zero, so a zeroed position cannot change the maximum.
        pooled = ops.max(self.convolution(inputs * real) * real, axis=1)
        pooled = ops.reshape(
            self.drop(pooled, training=training), (-1, self.num_labels, self.num_filters)
        )
        logits = ops.sum(pooled * self.read_out, axis=-1) + self.bias
        if self.num_features:
            logits += ops.matmul(features, self.feature_read_out)
        return self.activation(logits)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, inputs_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (inputs_shape[0], self.num_labels)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "num_labels": self.num_labels,
            "num_filters": self.num_filters,
            "kernel_size": self.kernel_size,
            "num_features": self.num_features,
            "dropout": self.dropout,
            "activation": keras.activations.serialize(self.activation),
            "kernel_regularizer": keras.regularizers.serialize(self.kernel_regularizer),
        }
