"""From a network's logits to a text's scores."""

from keras import ops

from emotion_keras.layers.tensor import Tensor
from emotion_keras.networks.network import Network
from emotion_keras.text.ids import PADDING_ID, WINDOW_LENGTH


def score_windows(
    network: Network, ids: Tensor, single_label: bool, training: bool = False
) -> Tensor:
    """Returns each label's probability, for rows that each fit one window."""
    logits = network(ids, training=training)
    return ops.softmax(logits) if single_label else ops.sigmoid(logits)


def score_texts(
    network: Network, ids: Tensor, single_label: bool, training: bool = False
) -> Tensor:
    """Returns the mean score of each row's windows, or zeros for an empty row.

    The windows are those of `TokenIds.windows`, cut here with tensor ops so that `fit` and
    `evaluate` read a long text as every other route does.
    """
    ids = ops.cast(ids, "int32")
    padded_length = ops.shape(ids)[1]
    slots = (padded_length + WINDOW_LENGTH - 1) // WINDOW_LENGTH
    width = (
        min(padded_length, WINDOW_LENGTH)
        if isinstance(padded_length, int)
        else ops.minimum(padded_length, WINDOW_LENGTH)
    )

    lengths = ops.sum(ops.cast(ids != PADDING_ID, "int32"), axis=1, keepdims=True)
    counts = (lengths + WINDOW_LENGTH - 1) // WINDOW_LENGTH
    divisors = ops.maximum(counts, 1)
    places = ops.expand_dims(ops.arange(slots, dtype="int32"), 0)
    positions = ops.expand_dims(places * lengths // divisors, -1) + ops.arange(width, dtype="int32")
    ends = ops.expand_dims(ops.minimum((places + 1) * lengths // divisors, lengths), -1)
    row_starts = ops.reshape(
        ops.arange(ops.shape(ids)[0], dtype="int32") * padded_length, (-1, 1, 1)
    )
    gathered = ops.take(
        ops.reshape(ids, (-1,)), row_starts + ops.minimum(positions, padded_length - 1), axis=0
    )
    windows = ops.reshape(ops.where(positions < ends, gathered, PADDING_ID), (-1, width))

    scores = score_windows(network, windows, single_label, training)
    scores = ops.reshape(scores, (-1, slots, network.num_labels))
    shares = ops.cast(places < counts, "float32") / ops.cast(divisors, "float32")
    return ops.sum(scores * ops.expand_dims(shares, -1), axis=1)
