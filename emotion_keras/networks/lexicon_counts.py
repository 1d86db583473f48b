"""Counting the words of each label that a lexicon finds in a text."""

import numpy as np
from keras import ops

from emotion_keras.layers.tensor import Tensor
from emotion_keras.layers.token_embedding import TokenEmbedding


def lexicon_layer(vocabulary_size: int, num_labels: int, int8: bool) -> TokenEmbedding:
    """Returns a frozen table, all zeros, that can flag each id for each label."""
    layer = TokenEmbedding(
        vocabulary_size, num_labels, int8=int8, trainable=False, dtype="float32", name="lexicon"
    )
    layer.assign_rows(np.zeros((vocabulary_size, num_labels), np.float32))
    return layer


def lexicon_counts(layer: TokenEmbedding, ids: Tensor) -> Tensor:
    """Returns `(batch, num_labels)`. The padding id has no flags, so it adds nothing."""
    return ops.sum(layer(ids), axis=1)
