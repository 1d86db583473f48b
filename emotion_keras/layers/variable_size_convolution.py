import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from emotion_keras.layers.fixed_point import WEIGHT_PLACES, to_fixed_point
from emotion_keras.layers.tensor import Tensor


@keras.saving.register_keras_serializable(package="emotion_keras")
class VariableSizeConvolution(keras.layers.Layer):
    """Wide convolution with filters of several sizes, each summed over all the maps below.

    Maps `(batch, tokens, maps)` or `(batch, tokens, channels, width)` to
    `(batch, tokens + max(filter_sizes) - 1, len(filter_sizes) * num_filters)`. At position `p` a
    filter of size `l` reads tokens `p - l + 1` to `p`, with zeros for any that are masked or
    past either end. So `s` tokens give it `s + l - 1` values, and the mask that is passed on has
    the outputs' whole shape to say which they are. The rest are zero.

    Args:
        num_filters: Filters of each size.
        fixed_point: Outside training, round the inputs and the weights so that every sum is
            exact, and so the same to the last bit in any runtime and any batch.
    """

    def __init__(
        self,
        filter_sizes: Sequence[int] = (3, 5, 7, 9),
        num_filters: int = 5,
        activation: Any = "tanh",
        kernel_regularizer: Any = None,
        fixed_point: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(filter_sizes, default=0) < 1:
            raise ValueError(f"Expected one or more filter sizes from 1 up, not {filter_sizes}.")
        self.filter_sizes = tuple(filter_sizes)
        self.num_filters = num_filters
        self.activation = keras.activations.get(activation)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.fixed_point = fixed_point
        self._longest = max(filter_sizes)

    def build(self, input_shape: tuple[Any, ...]) -> None:
        self._depth = math.prod(input_shape[2:])
        self.kernels = [
            self.add_weight(
                (size, self._depth, self.num_filters),
                "glorot_uniform",
                regularizer=self.kernel_regularizer,
                name=f"kernel_{index}",
            )
            for index, size in enumerate(self.filter_sizes)
        ]
        self.bias = self.add_weight(
            (len(self.filter_sizes) * self.num_filters,), "zeros", name="bias"
        )

    def call(self, inputs: Tensor, mask: Tensor | None = None, training: bool = False) -> Tensor:
        maps = ops.reshape(inputs, (*ops.shape(inputs)[:2], self._depth))
        if mask is not None:
            maps *= ops.expand_dims(ops.cast(mask, maps.dtype), -1)
        # Led by zeros, the shorter filters join the longest in one convolution.
        kernel = ops.concatenate(
            [
                ops.pad(kernel, [(self._longest - size, 0), (0, 0), (0, 0)])
                for size, kernel in zip(self.filter_sizes, self.kernels, strict=True)
            ],
            axis=-1,
        )
        bias = self.bias
        if self.fixed_point and not training:
            maps = to_fixed_point(maps)
            kernel = to_fixed_point(kernel, WEIGHT_PLACES)
            bias = to_fixed_point(bias, WEIGHT_PLACES)
        outputs = self.activation(self._convolve(maps, kernel) + bias)
        return outputs * ops.cast(self.compute_mask(inputs, mask), outputs.dtype)

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        if previous_mask is None:
            previous_mask = ops.ones_like(ops.max(inputs, axis=tuple(range(2, len(inputs.shape)))))
        sizes = np.repeat(self.filter_sizes, self.num_filters)
        reach = np.arange(self._longest, 0, -1).reshape(-1, 1, 1) <= sizes
        real = ops.expand_dims(ops.cast(previous_mask, "float32"), -1)
        return self._convolve(real, reach.astype("float32")) > 0.5

    def _convolve(self, maps: Tensor, kernel: Tensor) -> Tensor:
        """Multiplies by every tap at once, then shifts and adds: thrice as fast as `ops.conv`."""
        taps = ops.reshape(ops.transpose(kernel, (1, 0, 2)), (kernel.shape[1], -1))
        parts = ops.split(ops.matmul(maps, taps), self._longest, axis=-1)
        shifted = [
            ops.pad(part, [(0, 0), (self._longest - 1 - tap, tap), (0, 0)])
            for tap, part in enumerate(parts)
        ]
        return sum(shifted[1:], shifted[0])

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> tuple[int | None, ...]:
        batch, tokens = input_shape[:2]
        positions = None if tokens is None else tokens + self._longest - 1
        return (batch, positions, len(self.filter_sizes) * self.num_filters)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "filter_sizes": list(self.filter_sizes),
            "num_filters": self.num_filters,
            "activation": keras.activations.serialize(self.activation),
            "kernel_regularizer": keras.regularizers.serialize(self.kernel_regularizer),
            "fixed_point": self.fixed_point,
        }
