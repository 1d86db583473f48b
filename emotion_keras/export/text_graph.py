"""The TensorFlow graph from raw text to the result fields, in core ops only."""

import tensorflow as tf

from emotion_keras.networks.network import Network
from emotion_keras.networks.scoring import score_windows
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.results import EMPTY, OK, TRUNCATED, UNFAMILIAR, result_columns
from emotion_keras.text.graph_runner import GraphRunner
from emotion_keras.text.ids import PADDING_ID
from emotion_keras.text.tokenizer import Tokenizer

_TEXTS_IN_A_SHARD = 10_000  # Bounds the memory that tokenising takes.
# What the network reads at a time, padding included. It also bounds a batch's memory.
_IDS_IN_A_STEP = 2048
_PADDING_IN_A_STEP = 256  # More would cost more than another step does.


class TextGraph:
    """Builds what `Predictor` computes from tensor ops. No text makes it raise."""

    def __init__(self, network: Network, tokenizer: Tokenizer, card: Card) -> None:
        self.network = network
        self.card = card
        self.runner = GraphRunner(tokenizer)

    def results(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        """Maps a batch of byte strings to the result fields, each `[batch]`."""
        text = tf.ensure_shape(text, [None])

        def step(index: tf.Tensor, *parts: tf.TensorArray) -> tuple:
            shard = text[index * _TEXTS_IN_A_SHARD : (index + 1) * _TEXTS_IN_A_SHARD]
            # The halves run side by side, which the steps of a loop do not.
            middle = tf.size(shard) // 2
            found = zip(parts, self._read(shard[:middle]), self._read(shard[middle:]), strict=True)
            return index + 1, *(part.write(index, tf.concat(halves, 0)) for part, *halves in found)

        _, *parts = tf.while_loop(
            lambda index, *_: index * _TEXTS_IN_A_SHARD < tf.size(text),
            step,
            (0, _parts(tf.string), _parts(tf.float32, len(self.card.labels)), _parts(tf.string)),
        )
        predicted, scores, status = (part.concat() for part in parts)
        columns = [predicted, *tf.unstack(scores, axis=1), status]
        return dict(zip(result_columns(self.card.labels), columns, strict=True))

    def _read(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns each text's labels, its scores and its status."""
        ids, truncated, unfamiliar = self.runner(texts)
        lengths = tf.cast(ids.row_lengths(), tf.int32)
        status = tf.where(truncated, TRUNCATED, tf.where(lengths == 0, EMPTY, OK))
        scores = self._score_texts(ids.values, lengths)
        predicted = tf.where(unfamiliar, "", predicted_labels(scores, self.card))
        return predicted, scores, tf.where(unfamiliar, UNFAMILIAR, status)

    def _score_texts(self, ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """Returns the mean score of each text's windows, cut as `TokenIds.windows` cuts them."""
        counts = -(-lengths // self.card.window_length)
        splits, place = tf.raw_ops.RaggedRange(starts=0, limits=counts, deltas=1)
        text = tf.ragged.row_splits_to_segment_ids(splits)
        length, count = tf.gather(lengths, text), tf.gather(counts, text)
        first = place * length // count
        starts = tf.gather(tf.cumsum(lengths, exclusive=True), text) + first
        sizes, order = tf.math.top_k((place + 1) * length // count - first, tf.size(text))

        scores = self._score_windows(ids, tf.gather(starts, order), sizes)
        totals = tf.math.unsorted_segment_sum(scores, tf.gather(text, order), tf.size(lengths))
        return totals / tf.cast(tf.maximum(counts, 1), tf.float32)[:, None]

    def _score_windows(self, ids: tf.Tensor, starts: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
        """Scores windows that come longest first, in steps that are each padded to their own."""

        def step(done: tf.Tensor, parts: tf.TensorArray, index: tf.Tensor) -> tuple:
            width = sizes[done]
            padding = tf.cumsum(width - sizes[done : done + _IDS_IN_A_STEP // width + 1])
            end = done + tf.math.count_nonzero(padding <= _PADDING_IN_A_STEP, dtype=tf.int32)
            columns = tf.range(width)
            real = columns < sizes[done:end, None]
            positions = tf.where(real, starts[done:end, None] + columns, 0)
            windows = tf.where(real, tf.gather(ids, positions), PADDING_ID)
            scores = score_windows(self.network, windows, self.card.single_label)
            return end, parts.write(index, scores), index + 1

        count, parts = tf.size(sizes), _parts(tf.float32, len(self.card.labels))
        return tf.while_loop(lambda done, *_: done < count, step, (0, parts, 0))[1].concat()


def _parts(dtype: tf.DType, *row_shape: int) -> tf.TensorArray:
    """Returns an empty list for tensors that will be joined along their first axis."""
    return tf.TensorArray(
        dtype, size=0, dynamic_size=True, infer_shape=False, element_shape=(None, *row_shape)
    )


def predicted_labels(scores: tf.Tensor, card: Card) -> tf.Tensor:
    """Returns the `predicted` field that `runtime.results.ResultFields` gives for these scores."""
    # Among equal scores `top_k` puts the earlier label first.
    ranked, order = tf.math.top_k(scores, 1 if card.single_label else len(card.labels))
    given = ranked[:, :1] > 0
    if not card.single_label:
        given &= ranked >= tf.gather(tf.constant(list(card.thresholds.values()), tf.float32), order)
    names = tf.where(given, tf.gather([f",{label}" for label in card.labels], order), "")
    return tf.strings.regex_replace(tf.strings.reduce_join(names, axis=1), "^,", "")
