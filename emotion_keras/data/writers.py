"""Writes rows as CSV, TSV, JSON Lines, Parquet or xlsx. No text ever becomes a formula."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.data.cells import as_json, as_text, is_number, without_controls
from emotion_keras.errors import InputError

SHEET_ROWS = 1_048_575
SHEET_COLUMNS = 16_384
SHEET_CELL_CHARACTERS = 32_767

# A mention alone is harmless; a function call or a DDE command is not.
FORMULA = r"[=+-]|@[^(|]*[(|]"
_NUMBER = r"^[+-]?(\d+([.,]\d+)*\.?|[.,]\d+)([eE][+-]?\d+)?%?$"

Write = Callable[[pa.RecordBatch], None]


def delimited_lines(
    batch: pa.RecordBatch, separator: str, *, verbatim: bool = False, terminal: bool = False
) -> bytes:
    """The rows as CSV or TSV, quoted only where needed.

    Args:
        verbatim: Leaves out the apostrophe that keeps a spreadsheet from running a cell.
        terminal: Replaces the control characters.
    """
    columns = []
    for column in batch.columns:
        cells = as_text(column).fill_null("")
        if not is_number(column.type):
            if terminal:
                cells = without_controls(cells)
            if not verbatim:
                cells = _defused(cells)
            # Both other separators too: a spreadsheet splits at the one its locale prefers.
            cells = _wrap_where(cells, pc.match_substring_regex(cells, '[",;\t\r\n]'), _quoted)
        columns.append(cells)
    return joined_lines(pc.binary_join_element_wise(*columns, separator))


def json_lines(batch: pa.RecordBatch) -> bytes:
    parts: list[Any] = []
    for name, column in zip(distinct(batch.schema.names), batch.columns, strict=True):
        parts += [
            f"{', ' if parts else '{'}{json.dumps(name)}: ",
            as_json(column).fill_null("null"),
        ]
    return joined_lines(pc.binary_join_element_wise(*parts, "}", ""))


def distinct(names: list[str]) -> list[str]:
    """Numbers repeated names as pandas does, for formats that find a column by its name."""
    taken, result = set(names), {}
    for name in names:
        unique, number = name, 0
        while unique in result or (number and unique in taken):
            number += 1
            unique = f"{name}.{number}"
        result[unique] = name
    return list(result)


@contextmanager
def parquet_writer(path: Path, schema: pa.Schema) -> Iterator[Write]:
    import pyarrow.parquet as pq

    names = distinct(schema.names)
    schema = pa.schema(field.with_name(name) for field, name in zip(schema, names, strict=True))
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        yield lambda batch: writer.write_batch(pa.record_batch(batch.columns, schema=schema))


def check_fits_sheet(batches: Iterable[pa.RecordBatch], name: str) -> None:
    """Refuses rows that a sheet would cut off."""
    fix = "Write .csv or .parquet instead."
    rows = 0
    for batch in batches:
        rows += len(batch)
        if rows > SHEET_ROWS:
            raise InputError(
                f"{name} has more than the {SHEET_ROWS:,} rows that fit a sheet. {fix}"
            )
        for column_name, column in zip(batch.schema.names, batch.columns, strict=True):
            longest = pc.max(pc.utf8_length(as_text(column))).as_py() or 0
            if longest > SHEET_CELL_CHARACTERS:
                raise InputError(
                    f"{name} has a cell of {longest:,} characters in column {column_name!r}, and "
                    f"a sheet's cell holds {SHEET_CELL_CHARACTERS:,}. {fix}"
                )


@contextmanager
def sheet_writer(path: Path, schema: pa.Schema) -> Iterator[Write]:
    import xlsxwriter

    if len(schema) > SHEET_COLUMNS:
        raise InputError(f"A sheet holds {SHEET_COLUMNS:,} columns. Write .csv instead.")
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    book = xlsxwriter.Workbook(path, options)
    sheet = book.add_worksheet("predictions")
    sheet.freeze_panes(1, 0)
    date = book.add_format({"num_format": "yyyy-mm-dd"})
    moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    rows_written = 1

    def write_cell(row: int, column: int, value: Any) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float):
            sheet.write_number(row, column, value)
        elif not isinstance(value, str):
            sheet.write_datetime(row, column, value, moment if hasattr(value, "hour") else date)
        elif value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would take this for its own rich-text markup and not escape it.
            sheet.write_rich_string(row, column, "<", "r", value[2:])
        elif value:
            sheet.write_string(row, column, value)

    def write(batch: pa.RecordBatch) -> None:
        nonlocal rows_written
        for values in zip(*map(_sheet_values, batch.columns), strict=True):
            for column, value in enumerate(values):
                if value is not None:
                    write_cell(rows_written, column, value)
            rows_written += 1

    for index, name in enumerate(schema.names):
        write_cell(0, index, name)
        sheet.set_column(index, index, min(max(len(name) + 2, 20), 50))
    yield write
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from None


def _sheet_values(column: pa.Array) -> list[Any]:
    """Python values where a cell can hold them exactly, and text elsewhere."""
    kind = column.type
    if pa.types.is_floating(kind):
        # By way of text, so that a float32 shows no digits that it does not have.
        return as_json(column).cast(pa.float64()).to_pylist()
    if pa.types.is_integer(kind):
        # A spreadsheet keeps 15 digits.
        return [n if n is None or abs(n) < 10**15 else str(n) for n in column.to_pylist()]
    is_local_time = pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None)
    if pa.types.is_boolean(kind) or (
        is_local_time and (pc.min(pc.year(column)).as_py() or 0) > 1900
    ):
        return column.to_pylist()
    return as_text(column).to_pylist()


def _defused(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, f"^(?:{FORMULA})")
    return _wrap_where(
        cells,
        risky,
        lambda found: pc.if_else(
            pc.match_substring_regex(found, _NUMBER),
            found,
            pc.binary_join_element_wise("'", found, ""),
        ),
    )


def _quoted(cells: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")


def _wrap_where(cells: pa.Array, mask: pa.Array, wrap: Callable[[pa.Array], pa.Array]) -> pa.Array:
    return pc.replace_with_mask(cells, mask, wrap(cells.filter(mask))) if mask.true_count else cells


def joined_lines(rows: pa.Array) -> bytes:
    if not len(rows):
        return b""
    joined = pc.binary_join(pa.ListArray.from_arrays(np.array([0, len(rows)], "int32"), rows), "\n")
    return joined[0].as_buffer().to_pybytes() + b"\n"
