"""Emotion lexicons, from a file that the user supplies."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emotion_keras.data.columns import fold
from emotion_keras.data.formats.source import Source
from emotion_keras.errors import InputError
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import as_tokens

_FLAGS = {"0": False, "0.0": False, "false": False, "": False, "1": True, "1.0": True, "true": True}

Row = tuple[int, list[str]]  # A line's number and its cells.


@dataclass(frozen=True)
class Lexicon:
    """The words of each label that the lexicon has."""

    name: str
    words: dict[str, list[str]]

    def flags(self, tokenizer: Tokenizer, labels: Sequence[str]) -> np.ndarray:
        """Returns 0 or 1 for each id and label. Entries of several words are passed over."""
        ids = {word: id_ for id_, word in enumerate(tokenizer.words)}
        flags = np.zeros((tokenizer.vocabulary_size, len(labels)), np.float32)
        for column, label in enumerate(labels):
            tokens = as_tokens(self.words.get(label, []), tokenizer.rules)
            flags[[ids[token] for token in tokens if token in ids], column] = 1
        return flags

    def vocabulary_texts(self) -> list[str]:
        """Returns texts that, added to the training texts, give every word here an id."""
        return [f"{word} {word}" for words in self.words.values() for word in words]


def read_lexicon(path: str | os.PathLike[str], labels: Sequence[str]) -> Lexicon:
    """Reads the words of `labels` from a lexicon in one of three layouts.

    They are `word, label`; NRC's word-level `word, label, 0 or 1`; and NRC's translated one, with
    a 0/1 column for each label and the words in the last of the other columns.
    """
    wanted = {fold(label): label for label in labels}
    words: dict[str, list[str]] = {}
    for word, category in _entries(_rows(path), set(wanted), path):
        if fold(category) in wanted:
            words.setdefault(wanted[fold(category)], []).append(word)
    if not words:
        raise InputError(
            f"{path} has no word for any of the labels {', '.join(labels)}. Expected rows of "
            "word and label, or one of the NRC Emotion Lexicon's files."
        )
    return Lexicon(Path(path).name, words)


def _rows(path: str | os.PathLike[str]) -> list[Row]:
    source = Source(path, None)
    with source.open_text() as stream:
        text = stream.read()
    # A comma may also join a word's labels, so it is the separator only when there is no other.
    lines = text.strip().count("\n") + 1
    separator = next((mark for mark in "\t;|" if text.count(mark) > 0.6 * lines), ",")
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        rows = [(reader.line_num, [_trimmed(cell) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Mend its quotes.") from error
    used = sorted({column for _, cells in rows for column, cell in enumerate(cells) if cell})
    rows = [
        (line, [cells[column] if column < len(cells) else "" for column in used])
        for line, cells in rows
    ]
    return [(line, cells) for line, cells in rows if sum(map(bool, cells)) > 1]


def _trimmed(cell: str) -> str:
    """People end a typed word with a full stop at times, and pad cells with spaces."""
    return cell.strip().removesuffix(".")


def _entries(
    rows: list[Row], labels: set[str], path: str | os.PathLike[str]
) -> Iterator[tuple[str, str]]:
    """Yields each word with each category that it has."""

    def is_set(line: int, cell: str) -> bool:
        if fold(cell) not in _FLAGS:
            raise InputError(f"{path}, line {line}: expected 0 or 1, not {cell[:40]!r}.")
        return _FLAGS[fold(cell)]

    def names(cell: str) -> list[str]:
        return re.split("[,;|]", cell)

    def has_label(cell: str) -> bool:
        return not labels.isdisjoint(map(fold, names(cell)))

    # Titles, and any header that names no label, come before the first row that does.
    first = next(
        (place for place, (_, cells) in enumerate(rows) if any(map(has_label, cells))), None
    )
    if first is None:
        return
    rows = rows[first:]
    columns = list(zip(*(cells for _, cells in rows[1:] or rows), strict=True))
    numeric = [
        sum(cell[:1].isdigit() or fold(cell) in _FLAGS for cell in column) > len(column) / 2
        for column in columns
    ]
    textual = [column for column, is_number in enumerate(numeric) if not is_number]
    header = rows[0][1]

    if textual and any(
        is_number and fold(name) in labels for name, is_number in zip(header, numeric, strict=True)
    ):
        if len(textual) > 2:
            raise InputError(
                f"{path} has {len(textual)} columns of words. Keep only the one for your language."
            )
        for line, cells in rows[1:]:
            for name, cell in zip(header, cells, strict=True):
                if fold(name) in labels and is_set(line, cell):
                    yield cells[textual[-1]], name
        return
    if len(textual) != 2 or len(columns) > 3:
        raise InputError(
            f"{path} is in no known layout. Expected rows of word and label, "
            "with or without a 0 or 1."
        )
    word, label = sorted(textual, key=lambda column: sum(map(has_label, columns[column])))
    flag = (
        numeric.index(True)
        if any(cell for _, cells in rows for cell in cells[2:]) and any(numeric)
        else None
    )
    for line, cells in rows:
        if flag is None or is_set(line, cells[flag]):
            yield from ((cells[word], name) for name in names(cells[label]))
