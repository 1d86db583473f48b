"""CSV, TSV and plain text. Every cell is read as a string, so none is changed."""

import csv
import io
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from emotion_keras.data.columns import fold
from emotion_keras.data.formats import BATCH_ROWS, Rows
from emotion_keras.data.formats.header import Header, find_header, names_text
from emotion_keras.data.formats.source import HEAD_BYTES, MAX_ROW_CHARACTERS, Source
from emotion_keras.errors import InputError

logger = logging.getLogger(__name__)

_SEPARATORS = "\t,;|"
# Stands in for the separator of a file with one column, whose commas are then only commas.
_NO_SEPARATOR = "\x1f"
_SEP_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*(\r\n?|\n)')
_SAMPLE_ROWS = 200
# The agreement of a file with one row: enough for a .csv, too little to tell it from prose.
_UNTESTED = 0.6


@dataclass(frozen=True)
class Layout:
    """How a delimited file is written. `agreement` is the share of sampled rows that fit it."""

    separator: str
    padded: bool
    header: Header
    skipped_lines: int
    agreement: float
    named: bool

    @property
    def is_clearly_a_table(self) -> bool:
        """Tells a table from lines of prose, in which a space follows each comma."""
        names, at_top = self.header.names, not self.header.title_rows
        if len(names) == 1:
            return at_top and fold(names[0]) == "text"
        tight = self.separator == "\t" or not any(name.startswith(" ") for name in names)
        tight = tight and not self.padded
        if self.agreement > 0.9:
            return self.named or (tight and at_top)
        return self.named and tight and (at_top or self.agreement > 0.75)


def find_layout(source: Source, text_column: str | None) -> Layout:
    text = source.head_text
    declared = _SEP_LINE.match(text)
    layouts = [
        _try_separator(text, separator, text_column, cut=len(source.head) == HEAD_BYTES)
        for separator in (declared[1] if declared else _SEPARATORS + _NO_SEPARATOR)
    ]

    def merit(layout: Layout) -> tuple[bool, bool, bool, float, int]:
        header, width = layout.header, len(layout.header.names)
        whole = layout.separator == _NO_SEPARATOR
        # Prose that happens to split at its commas is one column.
        wordy = any(len(name.split()) > 2 for name in header.names)
        prose = (
            layout.padded and not layout.named and (header.invented or header.title_rows or wordy)
        )
        fits = width > 1 and layout.agreement > 0.5 and not prose
        named = layout.named and (fits or whole or (width > 1 and not header.title_rows))
        return named, fits, whole, layout.agreement, width

    return max(layouts, key=merit)


def _try_separator(text: str, separator: str, text_column: str | None, cut: bool) -> Layout:
    _raise_field_limit()
    declared = _SEP_LINE.match(text)
    text = text[declared.end() :] if declared else text

    def sample(padded: bool) -> tuple[list[list[str]], list[int]]:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
        rows, line_ends = [], [0]
        for row in itertools.islice(reader, _SAMPLE_ROWS):
            rows.append(row)
            line_ends.append(reader.line_num)
        return (rows[:-1] if cut and len(rows) > 1 else rows) or [[""]], line_ends

    rows, line_ends = sample(padded=False)
    header = find_header(rows, text_column)
    # A space after every separator is layout, and a quote after that space opens a cell.
    top = [row for row in rows[max(header.data_start - 1, 0) :] if len(row) > 1][:2]
    padded = bool(top) and all(cell[:1] in ("", " ") for cell in top[0][1:])
    padded = padded and all(row[1].startswith(" ") for row in top)
    if padded:
        rows, line_ends = sample(padded=True)
        header = find_header(rows, text_column)
    below = rows[header.data_start + header.invented :]
    widths = Counter(len(row) for row in below if "".join(row).strip())
    return Layout(
        separator,
        padded,
        header,
        skipped_lines=line_ends[min(header.data_start, len(line_ends) - 1)] + bool(declared),
        agreement=widths[len(header.names)] / widths.total() if widths else _UNTESTED,
        named=names_text(header.names, text_column),
    )


def read_delimited(source: Source, layout: Layout) -> Rows:
    header = layout.header
    schema = pa.schema([(name, pa.string()) for name in header.names])
    return Rows(
        schema,
        lambda: _Parser(source, layout, schema).batches(),
        first_row=header.data_start + 1,
        # In a single column, a blank line is how spreadsheets save an empty text.
        drop_blank=len(schema) > 1,
        free_text=header.free_text,
    )


def read_lines(source: Source) -> Rows:
    """One text a line, blank lines included."""
    schema = pa.schema([("text", pa.string())])

    def read() -> Iterator[pa.RecordBatch]:
        with source.open_text() as stream:
            while block := source.read_block(stream):
                yield pa.record_batch([split_lines(block)], schema=schema)

    return Rows(schema, read)


def split_lines(block: str) -> pa.Array:
    """Splits only at CR and LF, where `str.splitlines` would split inside texts."""
    block = block.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    return pc.split_pattern(pa.array([block]), "\n").flatten()


def _raise_field_limit() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


class _Parser:
    """Parses with Arrow while the file is regular, and from there on with the `csv` module.

    Arrow cannot pad a short row, and it lets a stray quote swallow the rows after it.
    """

    def __init__(self, source: Source, layout: Layout, schema: pa.Schema) -> None:
        self.source = source
        self.layout = layout
        self.schema = schema
        self.quoted = True
        self.lines_before = layout.skipped_lines

    def batches(self) -> Iterator[pa.RecordBatch]:
        with self.source.open_text() as stream:
            for _ in range(self.layout.skipped_lines):
                self.source.read_line(stream)
            blocks = self._blocks(stream)
            for block in blocks:
                table = self._parse_regular(block)
                if table is None:
                    yield from self._parse_irregular(itertools.chain([block], blocks))
                    return
                self.lines_before += block.count("\n") or block.count("\r")
                yield from table.to_batches()

    def _blocks(self, stream: io.TextIOWrapper) -> Iterator[str]:
        """Yields blocks that end between rows, if the file's quotes come in pairs."""
        block = self.source.read_block(stream)
        while block:
            parts, quotes, room = [block], block.count('"'), MAX_ROW_CHARACTERS
            while self.quoted and quotes % 2 and room > 0:
                if not (line := self.source.read_line(stream)):
                    break
                parts.append(line)
                quotes, room = quotes + line.count('"'), room - len(line)
            whole, block = "".join(parts), self.source.read_block(stream)
            if not block:
                # The last line may close the code fence that the table was copied with.
                whole = whole.rstrip("\r\n")
                if whole.endswith("\n```"):
                    whole = whole[:-3].rstrip("\r\n")
            if whole:
                yield whole

    def _parse_regular(self, block: str) -> pa.Table | None:
        if self.layout.padded:
            return None
        data = block.encode() + (b"" if block.endswith(("\n", "\r")) else b"\n")
        if self.quoted and b'"' in data:
            regular = self._quotes_are_regular(data, inside='[^"]')
            if self._quotes_are_only_text(data, regular):
                self.quoted = False
            elif not regular:
                return None
        return self._arrow_table(data, quoted=self.quoted)

    def _quotes_are_regular(self, data: bytes, inside: str) -> bool:
        ends = rf"\x{ord(self.layout.separator):02x}\r\n"
        pattern = rf'^(?:(?:"(?:{inside}|"")*"|[^"{ends}]*)[{ends}])*$'
        return pc.match_substring_regex(pa.array([data], pa.binary()), pattern)[0].as_py()

    def _quotes_are_only_text(self, data: bytes, regular: bool) -> bool:
        """Many tab-separated files, SemEval's among them, have one row a line and no quoting."""
        if self.layout.separator == _NO_SEPARATOR:
            return not regular
        return (
            self.layout.separator == "\t"
            and not self._quotes_are_regular(data, inside=r'[^"\r\n]')
            and self._tabs_alone_make_rows(data)
        )

    def _tabs_alone_make_rows(self, data: bytes) -> bool:
        lines = split_lines(data.decode())
        lines = lines.filter(pc.match_substring_regex(lines, r"\S"))
        return pc.all(pc.equal(pc.count_substring(lines, "\t"), len(self.schema) - 1)).as_py()

    def _arrow_table(self, data: bytes, quoted: bool) -> pa.Table | None:
        numbers = [str(number) for number in range(len(self.schema))]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=numbers
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.layout.separator,
                    quote_char='"' if quoted else False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(numbers, pa.string())
                ),
            )
        except pa.ArrowInvalid:
            return None
        return table.rename_columns(self.schema.names)

    def _parse_irregular(self, blocks: Iterable[str]) -> Iterator[pa.RecordBatch]:
        rows: list[list[str]] = []
        size = 0
        for row in self._even_rows(blocks):
            rows.append(row)
            size += sum(map(len, row)) + 50 * len(row)
            if len(rows) == BATCH_ROWS or size > MAX_ROW_CHARACTERS:
                yield pa.record_batch(list(zip(*rows, strict=True)), schema=self.schema)
                rows, size = [], 0
        if rows:
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=self.schema)

    def _even_rows(self, blocks: Iterable[str]) -> Iterator[list[str]]:
        reader = csv.reader(
            itertools.chain.from_iterable(io.StringIO(block, newline="") for block in blocks),
            delimiter=self.layout.separator,
            skipinitialspace=self.layout.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=True,
        )
        width, name = len(self.schema), self.source.name
        line, short_rows, first_short = self.lines_before + 1, 0, 0
        try:
            for row in reader:
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"{name}, line {line}: {len(row)} cells under {width} column names. Put "
                        f"double quotes round each cell that holds {self.layout.separator!r}."
                    )
                if len(row) < width and "".join(row).strip():
                    short_rows, first_short = short_rows + 1, first_short or line
                yield row if len(row) == width else (row + [""] * width)[:width]
                line = self.lines_before + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{name}, line {line}: a quoted cell does not close where it should ({error}). "
                'Put double quotes round the whole cell, and write each quote in it as "".'
            ) from None
        if short_rows:
            logger.warning(
                f"{name}: {short_rows:,} row(s) have fewer than {width} cells, the first on line "
                f"{first_short}. The missing cells were read as empty."
            )
