"""tf.data pipelines that batch texts of like length, so that little of a batch is padding."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from emotion_keras.data.targets import as_targets, check_one_label_each
from emotion_keras.text.graph_runner import GraphRunner
from emotion_keras.text.ids import WINDOW_LENGTH, TokenIds
from emotion_keras.text.tokenizer import Tokenizer

_BATCHES_SORTED_TOGETHER = 50
# Longer rows come in smaller batches, so that one long text cannot multiply the memory needed.
_LONG_ROW = 2 * WINDOW_LENGTH
_BUCKET_BOUNDARIES = [
    9,
    13,
    17,
    22,
    28,
    36,
    48,
    *(WINDOW_LENGTH * 2**power + 1 for power in range(8)),
]


def shuffled_batches(
    ids: TokenIds, columns: Sequence[np.ndarray], batch_size: int
) -> tf.data.Dataset:
    """Batches ids with their rows of `columns`, in a new order each epoch."""
    generator = np.random.default_rng(
        random.getrandbits(64)
    )  # Follows keras.utils.set_random_seed.

    short, long = np.flatnonzero(ids.lengths <= _LONG_ROW), np.flatnonzero(ids.lengths > _LONG_ROW)
    long_batches = _within_budget(ids, long, batch_size)

    def plan() -> list[np.ndarray]:
        order, batches = generator.permutation(short), list(long_batches)
        for pool in _runs(order, batch_size * _BATCHES_SORTED_TOGETHER):
            batches += _runs(pool[np.argsort(ids.lengths[pool], kind="stable")], batch_size)
        return [batches[index] for index in generator.permutation(len(batches))]

    return _dataset(ids, columns, plan, count=-(-len(short) // batch_size) + len(long_batches))


def fixed_batches(
    ids: TokenIds, columns: Sequence[np.ndarray], batches: list[np.ndarray]
) -> tf.data.Dataset:
    """Batches ids with their rows of `columns`, as the given row numbers say."""
    return _dataset(ids, columns, lambda: batches, count=len(batches))


def ordered_batches(
    ids: TokenIds, columns: Sequence[np.ndarray], batch_size: int
) -> tf.data.Dataset:
    runs = _runs(np.arange(len(ids)), batch_size)
    return fixed_batches(
        ids, columns, [batch for run in runs for batch in _within_budget(ids, run, batch_size)]
    )


def streamed_batches(
    dataset: tf.data.Dataset, tokenizer: Tokenizer, batch_size: int | None, counted: bool
) -> tf.data.Dataset:
    """Tokenises a dataset of `(text, target, ...)` as it flows, and regroups it by length.

    Args:
        batch_size: By default the dataset's own, or 32 if it is not batched.
        counted: Read the dataset once to count its batches, so that Keras knows an epoch's length.
    """
    if batch_size is None:
        batch_size = len(next(iter(dataset))[0]) if _is_batched(dataset) else 32
    runner = GraphRunner(tokenizer)
    rows = (
        _in_batches(dataset)
        .map(lambda texts, *rest: (runner(tf.reshape(texts, [-1]))[0], *rest))
        .unbatch()
        .map(lambda ids, *rest: (tf.pad(ids, [[0, tf.maximum(0, 1 - tf.size(ids))]]), *rest))
    )
    batches = rows.bucket_by_sequence_length(
        lambda ids, *rest: tf.size(ids),
        _BUCKET_BOUNDARIES,
        [
            int(np.clip(batch_size * _LONG_ROW // (top - 1), 1, batch_size))
            for top in _BUCKET_BOUNDARIES
        ]
        + [1],
    )
    if counted and dataset.cardinality() != tf.data.INFINITE_CARDINALITY:
        count = batches.reduce(np.int64(0), lambda total, _: total + 1)
        # A random filter or augmentation may give another count next time, so this one is imposed.
        batches = batches.repeat().take(count).apply(tf.data.experimental.assert_cardinality(count))
    return batches.prefetch(2)


def with_target_rows(
    batches: tf.data.Dataset, labels: Sequence[str], single_label: bool
) -> tf.data.Dataset:
    """Reads each batch's targets as `as_targets` does, so that a wrong one stops the training."""

    def read(targets: np.ndarray) -> np.ndarray:
        rows, _ = as_targets(targets, labels)
        if single_label:
            check_one_label_each(rows)
        return rows

    def convert(ids: tf.Tensor, targets: tf.Tensor, *rest: tf.Tensor) -> tuple[tf.Tensor, ...]:
        rows = tf.numpy_function(read, [targets], tf.float32)
        return (ids, tf.ensure_shape(rows, (None, len(labels))), *rest)

    return batches.map(convert)


def with_label_weights(
    batches: tf.data.Dataset, by_label: np.ndarray, single_label: bool
) -> tf.data.Dataset:
    """Weights each label where it is present, on top of any weight that a text has already."""

    def weigh(ids: tf.Tensor, targets: tf.Tensor, by_text: Any = 1.0) -> tuple[tf.Tensor, ...]:
        by_text = tf.cast(by_text, tf.float32)
        by_text = by_text if by_text.shape.rank == 2 else tf.reshape(by_text, (-1, 1))
        present = tf.cast(targets, tf.float32)
        if single_label:
            return ids, targets, tf.reduce_sum(by_text * present * by_label, axis=1)
        return ids, targets, by_text * (present * by_label + 1 - present)

    return batches.map(weigh)


def traced_for_dataset(step: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Has a Keras step traced for its dataset's open shapes, a trace that then fits every batch."""
    specs = []

    def run(batches: Any) -> Any:
        if isinstance(batches, tf.data.Iterator) and batches.element_spec not in specs:
            specs.append(batches.element_spec)
            on_next = tf.function(lambda source: step([next(source)]), autograph=False)
            on_next.get_concrete_function(batches)
        return step(batches)

    return run


def is_dataset(inputs: Any) -> bool:
    return isinstance(inputs, tf.data.Dataset)


def holds_ids(inputs: Any) -> bool:
    """Tells input that is tokenised already from raw text."""
    if is_dataset(inputs):
        return tf.nest.flatten(inputs.element_spec)[0].dtype != tf.string
    return (
        isinstance(inputs, np.ndarray | tf.Tensor)
        and inputs.ndim == 2
        and "int" in str(inputs.dtype)
    )


def collect(dataset: tf.data.Dataset, steps: int | None = None) -> list[np.ndarray]:
    """Reads a dataset of texts, or of `(text, target, ...)`, into an array for each part."""
    if steps is None and dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise ValueError("The dataset never ends. Say how many steps to read.")
    batches = _in_batches(dataset if steps is None else dataset.take(steps))
    parts = zip(*(tf.nest.flatten(batch) for batch in batches.as_numpy_iterator()), strict=True)
    return [np.concatenate(part) for part in parts] or [np.array([], object)]


def first_rows(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Returns enough of a dataset to tell what its targets are like."""
    return (dataset.unbatch() if _is_batched(dataset) else dataset).take(4096)


def text_column(texts: Any, steps: int | None = None) -> Any:
    """Reads the texts out of a dataset. Any other input is returned as it is."""
    return collect(texts, steps)[0] if is_dataset(texts) else texts


def _is_batched(dataset: tf.data.Dataset) -> bool:
    return tf.nest.flatten(dataset.element_spec)[0].shape.rank != 0


def _in_batches(dataset: tf.data.Dataset) -> tf.data.Dataset:
    return dataset if _is_batched(dataset) else dataset.batch(256)


def _within_budget(ids: TokenIds, rows: np.ndarray, batch_size: int) -> list[np.ndarray]:
    return [rows[batch] for batch in ids[rows].batches(batch_size * _LONG_ROW, batch_size)]


def _runs(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _dataset(
    ids: TokenIds,
    columns: Sequence[np.ndarray],
    plan: Callable[[], Iterable[np.ndarray]],
    count: int,
) -> tf.data.Dataset:
    def batches() -> Iterator[tuple[np.ndarray, ...]]:
        for rows in plan():
            yield (ids[rows].padded(), *(column[rows] for column in columns))

    signature = (
        tf.TensorSpec((None, None), tf.int32),
        *(tf.TensorSpec((None, *column.shape[1:]), tf.float32) for column in columns),
    )
    dataset = tf.data.Dataset.from_generator(batches, output_signature=signature)
    options = tf.data.Options()
    options.autotune.enabled = False  # Stopping its thread can take a second, after each epoch.
    options.experimental_optimization.apply_default_optimizations = False
    dataset = dataset.apply(tf.data.experimental.assert_cardinality(count))
    return dataset.prefetch(2).with_options(options)
