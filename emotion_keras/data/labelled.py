"""Reads texts with their labels, as people type them."""

import json
import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.data import corpora
from emotion_keras.data.cells import as_text
from emotion_keras.data.columns import find_column, fold, listing, result_columns
from emotion_keras.data.tables import Table, open_table
from emotion_keras.errors import InputError

logger = logging.getLogger(__name__)

MAX_LABELS = 1_000

_FLAGS = dict.fromkeys(("true", "yes", "y", "x", "✓", "✔"), 1) | dict.fromkeys(
    ("false", "no", "n", ""), 0
)
_LABEL_NAMES = {"label", "labels", "emotion", "emotions"}
# These may as well describe the row, so a set of 0/1 columns wins over them.
_WEAK_LABEL_NAMES = {"class", "category", "categories", "sentiment", "tag", "tags", "target"} | {
    "topic", "intent", "polarity", "etiqueta",
}  # fmt: skip
_NOT_A_LABEL = re.compile(
    r"|#|index|unnamed: \d+|(.*[\s_.])?(id|count)|is_(retweet|quote|reply).*|__.*"
)


@dataclass
class LabelledTexts:
    """Texts with a 0/1 target for each label, one-hot if `single_label`."""

    texts: list[str]
    targets: np.ndarray
    labels: list[str]
    single_label: bool

    def __getitem__(self, rows: Sequence[int] | np.ndarray) -> "LabelledTexts":
        return replace(self, texts=[self.texts[row] for row in rows], targets=self.targets[rows])


def joined(first: LabelledTexts, *others: LabelledTexts | None) -> LabelledTexts:
    """Returns the rows of all that are not None."""
    parts = [first, *(part for part in others if part is not None)]
    if any(part.labels != first.labels for part in parts):
        raise InputError(
            f"All the rows need the same labels, in this order: {listing(first.labels)}."
        )
    texts = [text for part in parts for text in part.texts]
    return replace(first, texts=texts, targets=np.vstack([part.targets for part in parts]))


def read_labelled(
    path: str | os.PathLike[str],
    *,
    text_column: str | None = None,
    labels: Sequence[str] | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    phrases: bool = False,
) -> LabelledTexts:
    """Reads a file with one 0/1 column per label, or with one column of label names.

    SemEval-2018 E-c, GoEmotions, SST, Sentiment140 and the folder of Subj are read as published.
    Rows with no text are left out, with a notice.

    Args:
        labels: The labels to read, in the order of the targets. Found if not given. For SST and
            Sentiment140, `negative` and `positive` give two classes and leave out neutral rows.
        label_column: The column of label names. Found if not given.
        phrases: For SST, gives every distinct labelled phrase instead of only the sentences.
    """
    if labels is not None:
        labels = [label.strip() for label in labels]
        if len(set(map(fold, labels))) != len(labels) or not all(labels):
            raise InputError(f"Each label needs a name of its own, but got {listing(labels)}.")
    if Path(path).is_dir():
        return _from_corpus(corpora.read_subj(Path(path)), labels, os.fspath(path))

    table = open_table(path, text_column=text_column, encoding=encoding)
    name = table.source.name
    chosen = None if label_column is None else find_column(table.columns, label_column, name)
    texts, cells, rows = _collect(table, labels, chosen)
    if chosen is None and (corpus := corpora.recognise(table, texts, cells, rows, labels, phrases)):
        return _from_corpus(corpus, labels, name)

    columns = chosen if chosen is not None else _find_label_columns(table, cells, labels)
    if isinstance(columns, int):
        refuse = _refusal(name, rows, table.columns[columns])
        targets, found = _read_names(cells[columns], labels, refuse)
        counts = targets.sum(axis=1, dtype=np.uint16)
        if labels is None and counts.max() == 1 and (blank := rows[counts == 0]).size:
            logger.warning(
                f"{name}: {blank.size:,} row(s) have no label, the first being row {blank[0]}, so "
                "each label is read as a yes or no of its own. Fill them in for one label a text."
            )
        return LabelledTexts(texts, targets, found, len(found) > 1 and bool((counts == 1).all()))

    found = list(labels or (table.columns[index].strip() for index in columns))
    targets = np.empty((len(texts), len(columns)), np.uint8)
    for position, index in enumerate(columns):
        targets[:, position] = _read_flags(cells[index], _refusal(name, rows, table.columns[index]))
    return LabelledTexts(texts, targets, found, single_label=False)


def _collect(
    table: Table, labels: Sequence[str] | None, chosen: int | None
) -> tuple[list[str], dict[int, pa.Array], np.ndarray]:
    """Reads the texts, the columns that may hold labels, and the rows' numbers."""
    results = result_columns(table.columns)
    named = {*map(fold, labels or ()), *_LABEL_NAMES, *_WEAK_LABEL_NAMES}
    chunks: dict[int, list[pa.Array]] = {
        index: []
        for index, name in enumerate(table.columns)
        if (
            index != table.text_index and name not in results if chosen is None else index == chosen
        )
    }
    texts: list[str] = []
    rows, without_text = [], 0
    for numbers, batch in table.numbered_batches():
        strings = table.texts(batch)
        has_text = pc.match_substring_regex(strings, r"\S").fill_null(False)
        without_text += has_text.false_count
        texts += strings.filter(has_text).to_pylist()
        rows.append(numbers[np.asarray(has_text)])
        for index in list(chunks):
            column = as_text(batch.column(index)).filter(has_text).fill_null("").dictionary_encode()
            # Ids, dates and other prose would only fill memory.
            varied = len(column.dictionary) > max(MAX_LABELS, len(column) / 2)
            if varied and chosen is None and fold(table.columns[index]) not in named:
                del chunks[index]
            else:
                chunks[index].append(column)

    if not texts:
        raise InputError(
            f"{table.source.name} has no text in column {table.text_column!r}. "
            "Check the file, or choose another column with --text-column."
        )
    if without_text:
        logger.warning(f"{table.source.name}: left out {without_text:,} row(s) with no text.")
    cells = {index: pa.chunked_array(chunks[index]).combine_chunks() for index in chunks}
    return texts, cells, np.concatenate(rows)


def _find_label_columns(
    table: Table, cells: dict[int, pa.Array], labels: Sequence[str] | None
) -> int | list[int]:
    """One index for a column of names, or a list of them for 0/1 columns."""
    name = table.source.name
    names = {index: fold(table.columns[index]) for index in cells}
    missing = [label for label in labels or () if fold(label) not in names.values()]
    if labels and not missing:
        return [find_column(table.columns, label, name) for label in labels]

    others = [index for index in cells if not _NOT_A_LABEL.fullmatch(names[index])]
    filled = [index for index in others if any(map(str.strip, _values(cells[index])))]
    flags = [index for index in filled if _is_mostly_flags(cells[index])]
    strong = [index for index in filled if names[index] in _LABEL_NAMES]
    weak = [index for index in filled if names[index] in _WEAK_LABEL_NAMES]
    if labels and len(flags) > 1 and not strong and not weak:
        raise InputError(
            f"{name} has no column for the label(s) {listing(missing)}; it has "
            f"{listing([table.columns[index] for index in flags])}. Add them, or use other labels."
        )

    candidates = strong or (weak if labels or len(flags) < 2 else [])
    if not candidates and flags and not labels:
        for index in flags:
            find_column([names[other] for other in flags], names[index], name)
        if unused := [table.columns[index] for index in others if index not in flags]:
            logger.info(
                f"{name}: the labels are {listing([table.columns[index] for index in flags])}, "
                f"and not {listing(unused)}. Choose others with --labels."
            )
        return flags
    if len(candidates := candidates or filled) != 1:
        raise InputError(
            f"{name} has no clear labels among {listing(table.columns)}. Name its 0/1 columns "
            "with --labels, or its column of label names with --label-column."
        )
    if len(filled) > 1:
        logger.info(f"{name}: the labels are in column {table.columns[candidates[0]]!r}.")
    return candidates[0]


def _values(column: pa.Array) -> list[str]:
    return column.dictionary.to_pylist()


def parse_flag(cell: str) -> int | None:
    """1 or 0 for each way of typing yes or no, and None for anything else."""
    cell = fold(cell).removesuffix(".")
    try:
        return {0.0: 0, 1.0: 1}.get(float(cell.replace(",", ".")))
    except ValueError:
        return _FLAGS.get(cell)


def _is_mostly_flags(column: pa.Array) -> bool:
    """A slip must not hide a label: the column is taken, and the slip is then reported."""
    values = _values(column)
    counts = np.bincount(column.indices, minlength=len(values))
    filled = np.array([bool(value.strip()) for value in values])
    flags = np.array([parse_flag(value) is not None for value in values])
    return 2 * counts[filled & flags].sum() >= counts[filled].sum()


_Refuse = Callable[[pa.Array, int, str], NoReturn]


def _refusal(file_name: str, rows: np.ndarray, column_name: str) -> _Refuse:
    """Makes the function that reports a column's distinct value, at its first row."""

    def refuse(column: pa.Array, value_index: int, reason: str) -> NoReturn:
        row = rows[np.argmax(np.asarray(column.indices) == value_index)]
        raise InputError(f"{file_name}, row {row}, column {column_name!r}: {reason}")

    return refuse


def _read_flags(column: pa.Array, refuse: _Refuse) -> np.ndarray:
    values = _values(column)
    flags = [parse_flag(value) for value in values]
    if None in flags:
        unknown = flags.index(None)
        refuse(
            column,
            unknown,
            f"{values[unknown][:60]!r} is not 1 or 0, true or false, yes or no, x or blank. "
            "Correct it, or name the label columns with --labels.",
        )
    return np.array(flags, np.uint8)[np.asarray(column.indices)]


def _split_names(cell: str) -> list[str]:
    """Splits `joy, love`, `joy|love`, and lists as JSON or Python writes them."""
    parts = re.split("[,;|]", cell)
    if cell.startswith("[") and cell.endswith("]"):
        try:
            parts = [name for item in json.loads(cell) for name in re.split("[,;|]", str(item))]
        except ValueError:
            parts = re.split(r"[,;|]|'\s+'", cell[1:-1])
    names = (" ".join(part.split()).strip("'\"").removesuffix(".") for part in parts)
    return [re.sub(r"^(-?\d+)\.0$", r"\1", name) for name in names if name]


def _read_names(
    column: pa.Array, labels: Sequence[str] | None, refuse: _Refuse
) -> tuple[np.ndarray, list[str]]:
    cells = [_split_names(value) for value in _values(column)]
    if labels is None:
        spellings: dict[str, str] = {}
        for index, cell in enumerate(cells):
            for name in cell:
                # A label keeps its capitals only if they are typed the same way throughout.
                if spellings.setdefault(fold(name), name) != name:
                    spellings[fold(name)] = fold(name)
            if len(spellings) > MAX_LABELS:
                refuse(column, index, f"more than {MAX_LABELS:,} labels. Choose another column.")
        if not spellings:
            refuse(column, 0, "no row has a label. Fill the column, or choose another.")
        labels = [spellings[key] for key in sorted(spellings)]

    positions = {fold(label): position for position, label in enumerate(labels)}
    targets = np.zeros((len(cells), len(labels)), np.uint8)
    for index, cell in enumerate(cells):
        for name in cell:
            if fold(name) not in positions:
                refuse(column, index, f"{name[:60]!r} is not one of {listing(labels)}. Correct it.")
            targets[index, positions[fold(name)]] = 1
    return targets[np.asarray(column.indices)], list(labels)


def _from_corpus(corpus: corpora.Corpus, labels: Sequence[str] | None, name: str) -> LabelledTexts:
    refuse = _refusal(name, corpus.rows, "label")
    targets, found = _read_names(corpus.names.dictionary_encode(), labels or corpus.labels, refuse)
    return LabelledTexts(corpus.texts, targets, found, corpus.single_label)
