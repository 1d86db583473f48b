from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, Self

import keras
import numpy as np
from keras import ops

from emotion_keras.layers.dynamic_k_max_pooling import DynamicKMaxPooling
from emotion_keras.layers.fixed_point import to_fixed_point
from emotion_keras.layers.multichannel_embedding import MultichannelEmbedding
from emotion_keras.layers.tensor import Tensor
from emotion_keras.layers.variable_size_convolution import VariableSizeConvolution
from emotion_keras.networks.network import Network
from emotion_keras.networks.optimizers import SparseAdagrad
from emotion_keras.text.ids import PADDING_ID

_PAPER: Mapping[str, Any] = MappingProxyType(
    {"width": 50, "num_layers": 2, "filter_sizes": (3, 5, 7, 9), "num_filters": 5, "k_top": 4}
)


@keras.saving.register_keras_serializable(package="emotion_keras")
class MVCNN(Network):
    """Multichannel variable-size convolution (Yin and Schütze, CoNLL 2015).

    The default shape is the paper's, which `MVCNN.PAPER` names.

    Args:
        num_channels: Versions of each word's vector. `from_vectors` makes one for each set.
        width: The width of a channel, and of the hidden layer.
        num_layers: Pairs of convolution and pooling.
        num_filters: Filters of each size, in each layer.
        k_top: How many values of each map the top layer keeps.
        dropout: The rate for the hidden layer's output.
        input_dropout: The rate at which a word loses its whole vector in one channel.
        l2: The weight of half the sum of every weight matrix's squares in the loss.
    """

    PAPER: ClassVar[Mapping[str, Any]] = _PAPER

    def __init__(
        self,
        vocabulary_size: int,
        num_labels: int,
        num_channels: int = 1,
        width: int = _PAPER["width"],
        num_layers: int = _PAPER["num_layers"],
        filter_sizes: Sequence[int] = _PAPER["filter_sizes"],
        num_filters: int = _PAPER["num_filters"],
        k_top: int = _PAPER["k_top"],
        dropout: float = 0.2,
        input_dropout: float = 0.2,
        l2: float = 1e-4,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary_size, num_labels, **kwargs)
        if num_layers < 1:
            raise ValueError(f"An MVCNN needs at least one layer, not {num_layers}.")
        self.num_channels = num_channels
        self.width = width
        self.num_layers = num_layers
        self.filter_sizes = tuple(filter_sizes)
        self.num_filters = num_filters
        self.k_top = k_top
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.l2 = l2

        policy = {"dtype": self.dtype_policy}
        weighted = {"kernel_regularizer": keras.regularizers.L2(l2 / 2) if l2 else None, **policy}
        self.embedding = MultichannelEmbedding(
            vocabulary_size, num_channels, width, self.int8, name="embedding", **policy
        )
        self.drop_input = keras.layers.Dropout(
            input_dropout, noise_shape=(None, None, None, 1), name="input_dropout", **policy
        )
        self.convolutions = [
            VariableSizeConvolution(
                filter_sizes,
                num_filters,
                activation=None,
                fixed_point=True,
                name=f"convolution_{layer}",
                **weighted,
            )
            for layer in range(1, num_layers + 1)
        ]
        self.poolings = [
            DynamicKMaxPooling(k_top, layer, num_layers, name=f"pooling_{layer}", **policy)
            for layer in range(1, num_layers + 1)
        ]
        self.hidden = keras.layers.Dense(width, "tanh", name="hidden", **weighted)
        self.drop = keras.layers.Dropout(dropout, name="dropout", **policy)
        self.head = keras.layers.Dense(num_labels, name="head", **weighted)
        self.build()

    @classmethod
    def from_vectors(
        cls,
        vocabulary_size: int,
        num_labels: int,
        channels: Sequence[tuple[np.ndarray, np.ndarray]],
        mutual_learning: bool = True,
        **settings: Any,
    ) -> Self:
        """Makes a new network with a channel for each set of word vectors.

        Args:
            mutual_learning: Project a word into the channels that lack it, from those that have
                it. Otherwise it starts random there.
        """
        if not channels:
            return cls(vocabulary_size, num_labels, **settings)
        # A word that no set has keeps the row that it came with, such as the mean of its pieces.
        nowhere = ~np.any([found for _, found in channels], axis=0)
        guessed = [nowhere & rows.any(axis=1) for rows, _ in channels]
        channels = [(_unit_length(rows), found) for rows, found in channels]
        if mutual_learning:
            # Imported here so that the network itself needs only Keras.
            from emotion_keras.data.mutual_learning import fill_channels

            channels = fill_channels(channels)
        network = cls(vocabulary_size, num_labels, len(channels), **settings)
        network.embedding.assign_channels(
            [(rows, found | more) for (rows, found), more in zip(channels, guessed, strict=True)]
        )
        return network

    def default_optimizer(self) -> keras.optimizers.Optimizer:
        return SparseAdagrad(0.04, initial_accumulator_value=1e-5)

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        sentences = self.drop(self.sentence_vectors(ids, training), training=training)
        return ops.cast(self.head(sentences), "float32")

    def sentence_vectors(self, ids: Tensor, training: bool = False) -> Tensor:
        """Returns the hidden layer's output, `(batch, width)`."""
        mask = tokens = ops.not_equal(ids, PADDING_ID)
        maps = self.drop_input(self.embedding(ids, training=training), training=training)
        for convolution, pooling in zip(self.convolutions, self.poolings, strict=True):
            inputs = [convolution(maps, mask=mask, training=training), tokens]
            mask = convolution.compute_mask(maps, mask)
            maps = pooling(inputs, mask=mask)
            mask = pooling.compute_mask(inputs, mask)
            # tanh keeps the values' ranks, so it can follow the pooling, where they are fewer.
            # A near tie in k-max turns on the last bit, and runtimes differ in tanh's last bit.
            # From a fixed-point input they agree again once the next convolution has rounded.
            maps = ops.tanh(maps if training else to_fixed_point(maps))
        return self.hidden(ops.reshape(maps, (-1, self.k_top * maps.shape[-1])))

    def get_config(self) -> dict[str, Any]:
        names = ["num_channels", *_PAPER, "dropout", "input_dropout", "l2"]
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def _unit_length(rows: np.ndarray) -> np.ndarray:
    """A vector's length mostly tells its word's frequency, and differently in each set."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
