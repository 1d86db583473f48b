"""Finds the column names among the first rows of a sheet or a delimited file."""

import re
from dataclasses import dataclass, field

from emotion_keras.data.columns import is_text_name

MAX_TITLE_ROWS = 30
# Numbers, lists of numbers, dates and times.
_VALUE = re.compile(r"[-+]?\d[\d\s.,:/+TZ-]*")


@dataclass
class Header:
    """The column names, and the index of the first row of data."""

    names: list[str]
    data_start: int
    title_rows: int = 0
    invented: bool = False
    free_text: list[str] = field(default_factory=list)


def find_header(rows: list[list[str]], text_column: str | None) -> Header:
    """Skips title rows and a survey's extra header rows, or names the columns if nothing does."""
    start = 0
    while start < len(rows) - 1 and _is_title(rows, start, text_column):
        start += 1
    names, below = rows[start], rows[start + 1 :]
    title_rows = sum(_filled(row) > 0 for row in rows[:start])

    # Qualtrics puts the questions' wording under the names, and then a row of JSON.
    next_two = [(offset, row) for offset, row in enumerate(below) if _filled(row)][:2]
    for offset, row in next_two:
        if any(cell.lstrip().startswith('{"ImportId"') for cell in row):
            typed = [name for name, cell in zip(names, row, strict=False) if '_TEXT"' in cell]
            return Header(names, start + offset + 2, title_rows, free_text=typed)
    if next_two and _is_survey_wording(names, next_two[0][1]):
        return Header(names, start + next_two[0][0] + 2, title_rows)

    if not names_text(names, text_column) and _is_data(names, below):
        numbered = [f"column_{number + 1}" for number in range(len(names))]
        return Header(numbered, start, title_rows, invented=True)
    return Header(names, start + 1, title_rows)


def names_text(row: list[str], text_column: str | None) -> bool:
    """Whether a cell holds the name of a text column."""
    return any(is_text_name(cell, text_column) for cell in row)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_values(row: list[str]) -> bool:
    return any(_VALUE.fullmatch(cell.strip()) for cell in row)


def _is_title(rows: list[list[str]], index: int, text_column: str | None) -> bool:
    row = rows[index]
    if not _filled(row) or (index == 0 and re.fullmatch(r"```\w*", row[0])):
        return True
    if _filled(row) > 2 and names_text(row, text_column):
        return False
    return any(
        _is_header_under(row, rows, later, text_column)
        for later in range(index + 1, min(len(rows), MAX_TITLE_ROWS + 1))
    )


def _is_header_under(
    title: list[str], rows: list[list[str]], index: int, text_column: str | None
) -> bool:
    """Whether `rows[index]` makes a better header than a row above it.

    A wrong yes loses rows, so each kind of title asks for its own evidence.
    """
    row, below = rows[index], rows[index + 1 :]
    filled, width = _filled(title), _filled(row)
    if width < filled or _has_values(row):
        return False
    named = names_text(row, text_column)
    is_caption = title[0].rstrip().endswith(":") or title[0].startswith("#")
    set_apart = filled <= 2 and (is_caption or not _filled(rows[index - 1]))
    # A header that lacks only the name of an index column is less full than its data.
    lacks_index_name = not title[0].strip() and width == filled + 1
    values_follow = filled <= 2 and any(map(_has_values, below[:1]))

    if names_text(title, text_column):
        return named and width > filled and (filled == 1 or set_apart) and not lacks_index_name
    if named:
        fuller = width > filled and not (lacks_index_name and filled > 1)
        return fuller or set_apart or values_follow
    sparse = filled < width and filled <= max(2, width / 2) and not lacks_index_name
    return (sparse or (set_apart and values_follow and width > 1)) and not _is_data(row, below)


def _is_survey_wording(names: list[str], row: list[str]) -> bool:
    pairs = {
        (name.strip().lower(), cell.lower().replace(" ", ""))
        for name, cell in zip(names, row, strict=False)
    }
    return bool(pairs & {("v1", "responseid"), ("responseid",) * 2, ("startdate",) * 2})


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether a first row reads like those below it, rather than like their names."""
    if len(row) == 1:
        return len(row[0].split()) > 2
    for index, cell in enumerate(cell.strip() for cell in row):
        column = [other[index].strip() for other in below if len(other) > index]
        if _VALUE.fullmatch(cell) and (not column or _has_values(column[:1])):
            return True
        if cell and cell in column and row not in below:
            return True
    return False
