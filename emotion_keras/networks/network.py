from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np

from emotion_keras.layers.token_embedding import TokenEmbedding


class Network(keras.Model):
    """A model from int32 ids, `(batch, tokens)`, to float32 logits, `(batch, num_labels)`.

    Padding, id 0, comes last in a row and never changes its logits. A subclass makes its layers
    and calls `build` in `__init__`. It looks ids up with `TokenEmbedding`, and names the one layer
    whose weights depend on the labels `head`.

    Args:
        int8: Hold each table as int8, as in a saved model.
    """

    def __init__(
        self, vocabulary_size: int, num_labels: int, int8: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = vocabulary_size
        self.num_labels = num_labels
        self.int8 = int8

    @classmethod
    def from_vectors(
        cls,
        vocabulary_size: int,
        num_labels: int,
        channels: Sequence[tuple[np.ndarray, np.ndarray]],
        **settings: Any,
    ) -> Self:
        """Makes a new network that starts from word vectors.

        Args:
            channels: For each set of vectors, a row for each id, and which ids have a real one.
        """
        raise NotImplementedError

    @property
    def architecture(self) -> str:
        """What a model's card calls this network."""
        return type(self).__name__

    def default_optimizer(self) -> keras.optimizers.Optimizer:
        """Returns what `TextClassifier` trains this network with, unless it is given another."""
        return keras.optimizers.Adam(2e-3)

    def build(self, input_shape: Any = None) -> None:
        if not self.built:
            self.call(keras.ops.ones((1, 2), "int32"))

    def folded(self) -> Self:
        """Returns a copy for export, which scores the same with its tables folded to int8."""
        return self.rebuilt(int8=True)

    def rebuilt(
        self,
        *,
        int8: bool = False,
        vocabulary_size: int | None = None,
        num_labels: int | None = None,
    ) -> Self:
        """Returns a float32 copy with any projection folded into its table.

        Args:
            vocabulary_size: A larger size adds new ids after the present ones.
            num_labels: Gives the copy a new, untrained head.
        """
        config = self.get_config() | {"int8": int8, "dtype": "float32"}
        config["vocabulary_size"] = vocabulary_size or self.vocabulary_size
        config["num_labels"] = num_labels or self.num_labels
        copy = self.from_config(self._folded_config(config, new_labels=num_labels is not None))
        for layer in copy.layers:
            source = self.get_layer(layer.name)
            if isinstance(layer, TokenEmbedding):
                layer.assign_rows(source.rows())
            elif not (layer.name == "head" and num_labels):
                layer.set_weights(source.get_weights())
        return copy

    def _folded_config(self, config: dict[str, Any], new_labels: bool) -> dict[str, Any]:
        """Lets a subclass drop the settings that do not carry over to a rebuilt copy."""
        return config

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.num_labels)

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trainable": self.trainable,
            "dtype": self.dtype_policy.name,
            "vocabulary_size": self.vocabulary_size,
            "num_labels": self.num_labels,
            "int8": self.int8,
        }
