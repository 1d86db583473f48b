"""Opens a file of texts, whatever its format. Every command reads through here."""

import logging
import os
import sys
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.data.cells import as_text, is_string
from emotion_keras.data.columns import (
    find_column,
    find_text_column,
    fold,
    is_text_name,
    result_columns,
)
from emotion_keras.data.formats import BATCH_ROWS, Rows, delimited, json_records
from emotion_keras.data.formats.header import Header
from emotion_keras.data.formats.source import Source
from emotion_keras.data.writers import FORMULA
from emotion_keras.errors import InputError

logger = logging.getLogger(__name__)

InputFormat = Literal["csv", "json", "text"]
_REDDIT_COLUMNS = ("body", "selftext")


class Table:
    """The rows of one input, with its columns unchanged. Made by `open_table`.

    Attributes:
        columns: The column names, as the file spells them.
        text_column: The one that holds the text.
        has_header: False if the file names no columns, which are then `column_1` and so on.
        bad_lines: The numbers of the JSON lines that could not be read.
    """

    def __init__(
        self, source: Source, rows: Rows, text_column: str | None, has_header: bool = True
    ) -> None:
        self.source = source
        self.schema = rows.schema
        self.columns: list[str] = rows.schema.names
        self.has_header = has_header
        self.bad_lines = rows.bad_lines
        self._rows = rows

        # The first batch is read once and kept, because a pipe cannot give it again.
        unread = self._read()
        first = next(unread, None)
        self._started = (first, unread) if first else None
        self._is_empty = first is None
        sample = first[1] if first else pa.RecordBatch.from_pylist([], schema=self.schema)

        self._joins_title = text_column is None and {"title", "selftext"} <= set(self.columns)
        if text_column is None and not self._joins_title:
            self.text_index = find_text_column(sample, rows.free_text, source.name)
        else:
            self.text_index = find_column(self.columns, text_column or "title", source.name)
        self.text_column = self.columns[self.text_index]

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yields every row in order. A file can be read again; a pipe cannot."""
        return (batch for _, batch in self.numbered_batches())

    def numbered_batches(self) -> Iterator[tuple[np.ndarray, pa.RecordBatch]]:
        """Yields each batch with its rows' numbers, as a spreadsheet would show them."""
        started, self._started = self._started, None
        if started:
            yield started[0]
            yield from started[1]
        elif not self._is_empty:
            yield from self._read()

    def texts(self, batch: pa.RecordBatch) -> pa.Array:
        """The strings to score. Null or empty where a row has nothing to read."""
        texts = texts_in(batch.column(self.text_index), self.text_column)
        if self._joins_title:
            body = texts_in(batch.column("selftext"), "selftext")
            joined = pc.binary_join_element_wise(texts, body, "\n", null_handling="replace")
            texts = pc.utf8_trim(joined, "\n")
        if result_columns(self.columns):
            # Undo the apostrophe with which a scored CSV keeps its texts from being formulas.
            texts = pc.replace_substring_regex(texts, f"^'({FORMULA})", r"\1")
        return texts

    def _read(self) -> Iterator[tuple[np.ndarray, pa.RecordBatch]]:
        number = self._rows.first_row
        for block in self._rows.read():
            pieces = -(-len(block) // BATCH_ROWS)
            for indices in np.array_split(np.arange(len(block)), pieces) if pieces else ():
                batch, numbers = block.slice(indices[0], len(indices)), indices + number
                if self._rows.drop_blank and (blank := _blank_rows(batch)).any():
                    batch, numbers = batch.filter(~blank), numbers[~blank]
                if len(batch):
                    yield numbers, batch
            number += len(block)

    def _announce_text_column(self) -> None:
        """Outside a terminal, speaks only where there was a real choice."""
        if self._joins_title:
            logger.info(f"{self.source.name}: the text is 'title' followed by 'selftext'.")
        elif len(self.columns) == 1:
            if self.has_header and not is_text_name(self.text_column):
                logger.info(
                    f"{self.source.name}: taking the first row, {self.text_column!r}, as the "
                    "column's name. If it is a text, put a row with the word text above it."
                )
        elif sys.stderr.isatty() or fold(self.text_column) != "text":
            logger.info(f"{self.source.name}: the text is in column {self.text_column!r}.")


def open_table(
    path: str | os.PathLike[str],
    *,
    text_column: str | None = None,
    encoding: str | None = None,
    input_format: InputFormat | None = None,
    rereadable: bool = False,
) -> Table:
    """Opens CSV, TSV, xlsx, Parquet, JSON, JSON Lines or plain text, compressed or not.

    Args:
        path: A file, or `-` for standard input.
        text_column: Found from the names and the contents if not given.
        encoding: UTF-8, UTF-16 and Windows-1252 are told apart if not given.
        input_format: For text files whose extension and contents mislead. `csv` covers every
            separator, and `text` is one text a line.
        rereadable: Copies a pipe to a temporary file, so that its rows can be read twice.
    """
    source = Source(path, encoding)
    if rereadable:
        source.keep()
    rows, header = _read_rows(source, text_column, input_format)
    table = Table(source, rows, text_column, has_header=not (header and header.invented))

    if header and header.title_rows:
        logger.info(f"{source.name}: skipped {header.title_rows} title row(s) above the table.")
    if not table.has_header:
        logger.info(f"{source.name}: found no column names, so the first row is read as data.")
    if text_column is None:
        table._announce_text_column()
    if table.bad_lines:
        lines = ", ".join(map(str, table.bad_lines[:10])) + ", ..." * (len(table.bad_lines) > 10)
        logger.warning(
            f"{source.name}: skipped {len(table.bad_lines):,} bad line(s) that hold no readable "
            f"JSON record: line {lines}."
        )
    return table


def texts_in(column: pa.Array, name: str) -> pa.Array:
    """A column as strings to score. Reddit's stand-ins for deleted posts become null."""
    if column.type in (pa.binary(), pa.large_binary()):
        column = pa.array([(cell or b"").decode(errors="replace") for cell in column.to_pylist()])
    texts = as_text(column)
    if fold(name) in _REDDIT_COLUMNS:
        return pc.if_else(pc.is_in(texts, pa.array(["[deleted]", "[removed]"])), None, texts)
    return texts


def _read_rows(
    source: Source, text_column: str | None, input_format: InputFormat | None
) -> tuple[Rows, Header | None]:
    if source.head.startswith(b"PAR1\x15") or (source.suffix == ".parquet" and source.head):
        from emotion_keras.data.formats.parquet import read_parquet

        return read_parquet(source), None
    if source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from emotion_keras.data.formats.sheets import read_sheet

        return read_sheet(source, text_column)

    if not source.head_text.strip():
        raise InputError(f"{source.name} is empty. Check the export or the command that made it.")
    if source.encoding == "windows-1252" and not source.encoding_given:
        logger.info(f"{source.name}: reading it as Windows-1252. Pass --encoding if it is not.")
    if input_format is None and source.suffix in (".csv", ".tsv", ".tab"):
        input_format = "csv"
    if input_format == "json" or (input_format is None and json_records.looks_like_json(source)):
        return json_records.read_json(source), None
    if input_format != "text":
        layout = delimited.find_layout(source, text_column)
        if input_format == "csv" or layout.is_clearly_a_table or (text_column and layout.named):
            return delimited.read_delimited(source, layout), layout.header
    return delimited.read_lines(source), None


def _blank_rows(batch: pa.RecordBatch) -> np.ndarray:
    blank = np.ones(len(batch), bool)
    for column in batch.columns:
        empty = pc.match_substring_regex(column, r"^\s*$") if is_string(column.type) else None
        blank &= np.asarray(column.is_null() if empty is None else empty.fill_null(True))
        if not blank.any():
            break
    return blank
