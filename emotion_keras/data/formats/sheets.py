"""Excel workbooks."""

import datetime
import logging
import re
import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from emotion_keras.data.formats import Rows
from emotion_keras.data.formats.header import Header, find_header, names_text
from emotion_keras.data.formats.source import MAX_UNSTREAMED_BYTES, Source
from emotion_keras.errors import InputError

logger = logging.getLogger(__name__)

MAX_SHEET_CELLS = 50_000_000
_SAMPLE_ROWS = 200
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


def read_sheet(source: Source, text_column: str | None) -> tuple[Rows, Header]:
    """Reads the first visible sheet that names a text column, or else the first with any rows."""
    path = source.plain_file()
    try:
        _check_size(path, source.name)
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
        found = None
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if not sheet.height:
                continue
            top = sheet.to_python(nrows=_SAMPLE_ROWS)
            header = find_header([[_as_text(cell) for cell in row] for row in top], text_column)
            named = names_text(header.names, text_column)
            if named or found is None:
                found = sheet, header
            if named:
                break
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{source.name} is not a readable workbook ({error}). If it is a ZIP archive, "
            "unpack it and name one file, such as data/tweets.js."
        ) from None
    if found is None:
        raise InputError(f"{source.name} has no rows. Check the export that made it.")
    sheet, header = found
    if len(names) > 1:
        logger.info(f"{source.name}: reading only the sheet {sheet.name!r}, of {names}.")

    cells = sheet.to_python()[header.data_start :]
    columns = [_column([row[index] for row in cells]) for index in range(len(header.names))]
    batch = pa.record_batch(columns, names=header.names)
    rows = Rows(
        batch.schema,
        lambda: iter([batch]),
        first_row=(sheet.start or (0, 0))[0] + header.data_start + 1,
        drop_blank=len(columns) > 1,
        free_text=header.free_text,
    )
    return rows, header


def _check_size(path: Path, name: str) -> None:
    """A sheet is loaded whole, with room for every cell up to its furthest one."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNSTREAMED_BYTES:
            raise InputError(
                f"{name} unpacks to more than the limit of {MAX_UNSTREAMED_BYTES // 10**6:,} MB. "
                "Save its rows as CSV, which has no limit."
            )
        for part in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                continue
            with archive.open(part) as stream:
                corner = _DIMENSION.search(stream.read(4096))
            if corner:
                letters = reversed(corner[1])
                width = sum((letter - 64) * 26**place for place, letter in enumerate(letters))
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{name} reaches to cell {(corner[1] + corner[2]).decode()}, past the "
                        f"limit of {MAX_SHEET_CELLS:,} cells. Clear stray cells, or save it as CSV."
                    )


def _column(cells: list[Any]) -> pa.Array:
    """Numbers, dates and booleans keep their type, unless the column mixes kinds."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        if all(value is None or (value % 1 == 0 and abs(value) < 2**63) for value in values):
            return pa.array([value if value is None else int(value) for value in values])
        return pa.array(values, pa.float64())
    if kinds == {datetime.date, datetime.datetime}:
        midnight = datetime.time()
        return pa.array(
            datetime.datetime.combine(value, midnight) if type(value) is datetime.date else value
            for value in values
        )
    if kinds in ({bool}, {datetime.date}, {datetime.datetime}):
        return pa.array(values)
    return pa.array([_as_text(cell) for cell in cells], pa.string())


def _as_text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
