from typing import Any

import keras
import numpy as np
from keras import ops

from emotion_keras.layers.tensor import Tensor
from emotion_keras.text.ids import PADDING_ID

_INT8_MAX = 127
_TINY = 1e-20  # Keeps the scale of an all-zero row above zero.


@keras.saving.register_keras_serializable(package="emotion_keras")
class TokenEmbedding(keras.layers.Layer):
    """Looks up a vector for each id, and masks the padding id, 0.

    Maps `(batch, tokens)` to `(batch, tokens, width)`. Outside training each vector is rounded to
    the int8 form that exports store, so a model scores the same before and after it is saved.

    Args:
        vector_width: Keep a frozen table of word vectors this wide, and train only their linear
            projection to `width`. Fill the table with `layer.table.assign`.
        int8: Hold the table as int8 rows and their scales. It is then not trained.
    """

    def __init__(
        self,
        vocabulary_size: int,
        width: int,
        vector_width: int | None = None,
        int8: bool = False,
        projection_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"autocast": False, **kwargs})
        if int8 and vector_width:
            raise ValueError(
                "An int8 table has its projection folded in. Leave out `vector_width`."
            )
        self.vocabulary_size = vocabulary_size
        self.width = width
        self.vector_width = vector_width
        self.int8 = int8
        self.projection_regularizer = keras.regularizers.get(projection_regularizer)

        shape = (vocabulary_size, vector_width or width)
        if int8:
            self.table = self.add_weight(
                shape, "zeros", dtype="int8", trainable=False, autocast=False, name="table"
            )
            self.scales = self.add_weight(
                (vocabulary_size, 1), "ones", trainable=False, autocast=False, name="scales"
            )
        else:
            initializer = "zeros" if vector_width else "uniform"
            self.table = self.add_weight(
                shape, initializer, trainable=not vector_width, autocast=False, name="table"
            )
        if vector_width:
            self.projection = self.add_weight(
                (vector_width, width),
                "glorot_uniform",
                regularizer=self.projection_regularizer,
                autocast=False,
                name="projection",
            )
        self.built = True

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        vectors = _gather(self.table, ids)
        if self.int8:
            vectors = ops.cast(vectors, "float32") * _gather(self.scales, ids)
        else:
            if self.vector_width:
                vectors = ops.matmul(vectors, self.projection)
            if not training:
                steps, scales = _to_int8(vectors)
                # Written so that gradients pass through the rounding.
                vectors = steps * scales + (vectors - ops.stop_gradient(vectors))
        return ops.cast(vectors, self.compute_dtype)

    def rows(self) -> np.ndarray:
        """Returns each id's vector, with any projection folded in."""
        table = ops.convert_to_numpy(self.table)
        if self.int8:
            return table * ops.convert_to_numpy(self.scales)
        return (
            ops.convert_to_numpy(ops.matmul(table, self.projection)) if self.vector_width else table
        )

    def assign_rows(self, rows: np.ndarray) -> None:
        """Sets the first ids' vectors, one for each row. The layer must have no projection."""
        if len(rows) < self.vocabulary_size:
            rows = np.concatenate([rows, self.rows()[len(rows) :]])
        if self.int8:
            steps, scales = _to_int8(ops.convert_to_tensor(rows, "float32"))
            self.table.assign(ops.cast(steps, "int8"))
            self.scales.assign(scales)
        else:
            self.table.assign(rows)

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor:
        return ops.not_equal(ids, PADDING_ID)

    def compute_output_spec(self, ids: Tensor, training: bool = False) -> keras.KerasTensor:
        return keras.KerasTensor((*ids.shape, self.width), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "vocabulary_size": self.vocabulary_size,
            "width": self.width,
            "vector_width": self.vector_width,
            "int8": self.int8,
            "projection_regularizer": keras.regularizers.serialize(self.projection_regularizer),
        }


def _gather(table: keras.Variable, ids: Tensor) -> Tensor:
    # Given the variable rather than its value, TensorFlow would copy the table at every step.
    return ops.take(table.value, ops.cast(ids, "int32"), axis=0)


def _to_int8(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Returns whole numbers from -127 to 127, and the scale that turns each vector back."""
    vectors = ops.stop_gradient(vectors)
    scales = ops.maximum(ops.max(ops.abs(vectors), axis=-1, keepdims=True) / _INT8_MAX, _TINY)
    return ops.round(vectors / scales), scales
