from typing import Any

import keras
from keras import ops

from emotion_keras.layers.tensor import Tensor

_BELOW_ANY_VALUE = -3e38


@keras.saving.register_keras_serializable(package="emotion_keras")
class DynamicKMaxPooling(keras.layers.Layer):
    """Keeps each map's k largest values, in their order, with a k for each sentence.

    For a sentence of `s` tokens, `k = max(k_top, ceil((num_layers - layer) / num_layers * s))`.
    Maps `(batch, positions, maps)` to `(batch, slots, maps)`, where `slots` is the k of a sentence
    with no padding. A masked value is never kept, and of equal values the earlier is. Slots left
    over hold zeros, and the mask that is passed on marks those that no map filled.

    `s` counts the unmasked positions. A wide convolution or an earlier pooling changes that count,
    so after either call the layer on `[maps, tokens]`. `tokens` is `(batch, tokens)`, and nonzero
    at each token of the sentence, as its ids are.

    Args:
        layer: The number of the convolution below, counted from 1 at the bottom.
        num_layers: How many convolutions the network has. By default this is the top one.
    """

    def __init__(self, k_top: int = 4, layer: int = 1, num_layers: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if k_top < 1 or not 1 <= layer <= num_layers:
            raise ValueError(
                "Expected `k_top` from 1 up and `layer` from 1 to `num_layers`, but got "
                f"k_top={k_top}, layer={layer} and num_layers={num_layers}."
            )
        self.k_top = k_top
        self.layer = layer
        self.num_layers = num_layers

    def call(self, inputs: Any, mask: Any = None) -> Tensor:
        maps, real, filled = self._plan(inputs, mask)
        # A row for each map of each sentence, lengthened so that it has k_top places and ends in 0.
        margin = [(0, 0), (0, 0), (0, self.k_top)]
        values = ops.pad(ops.transpose(maps, (0, 2, 1)), margin)
        keys = ops.where(real, ops.cast(ops.stop_gradient(maps), "float32"), _BELOW_ANY_VALUE)
        keys = ops.pad(ops.transpose(keys, (0, 2, 1)), margin, constant_values=_BELOW_ANY_VALUE)
        batch, num_maps, length = ops.shape(values)
        slots = ops.shape(filled)[-1]

        places = ops.where(filled, ops.top_k(keys, slots)[1], length - 1)
        in_order = -ops.top_k(-places, slots)[0]
        starts = ops.reshape(
            ops.arange(batch * num_maps, dtype="int32") * length, (-1, num_maps, 1)
        )
        kept = ops.take(ops.reshape(values, (-1,)), starts + in_order, axis=0)
        return ops.transpose(kept, (0, 2, 1))

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Tensor | None:
        if keras.backend.is_keras_tensor(keras.tree.flatten(inputs)[0]):
            return None  # Its length is not known until the model runs, and it is made then.
        return ops.any(self._plan(inputs, previous_mask)[2], axis=1)

    def _plan(self, inputs: Any, mask: Any) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the maps, which of their values are real, and which slots each map fills."""
        maps, tokens = inputs if isinstance(inputs, list | tuple) else (inputs, None)
        mask = mask[0] if isinstance(mask, list | tuple) else mask
        real = ops.cast(ops.ones_like(maps) if mask is None else mask, "bool")
        if len(real.shape) == 2:
            real = ops.expand_dims(real, -1)
        tokens = ops.any(real, axis=-1) if tokens is None else ops.cast(tokens, "bool")

        k = self._k(ops.sum(ops.cast(tokens, "int32"), axis=1, keepdims=True))
        counts = ops.minimum(ops.sum(ops.cast(real, "int32"), axis=1), k)
        slots = ops.arange(self._k(ops.shape(tokens)[1]), dtype="int32")
        return maps, real, slots < ops.expand_dims(counts, -1)

    def _k(self, length: Any) -> Any:
        """Takes a plain integer or a tensor of them, and returns the same kind."""
        layers_above = self.num_layers - self.layer
        if not layers_above:
            return self.k_top
        share = (layers_above * length + self.num_layers - 1) // self.num_layers
        return max(share, self.k_top) if isinstance(share, int) else ops.maximum(share, self.k_top)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        paired = isinstance(input_shape[0], list | tuple)
        maps, tokens = input_shape if paired else (input_shape, input_shape)
        known = tokens[1] is not None or self.layer == self.num_layers
        return (maps[0], self._k(tokens[1]) if known else None, maps[2])

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "k_top": self.k_top,
            "layer": self.layer,
            "num_layers": self.num_layers,
        }
