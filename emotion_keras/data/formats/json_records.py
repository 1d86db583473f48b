"""JSON Lines, JSON and an X archive's `tweets.js`.

A field may first appear in the last record, so one pass finds the columns and another reads them.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from emotion_keras.data.formats import BATCH_ROWS, Rows, x_posts
from emotion_keras.data.formats.source import HEAD_BYTES, Source
from emotion_keras.data.formats.x_posts import Record
from emotion_keras.errors import InputError
from emotion_keras.progress import progress_bar

MAX_DOCUMENT_BYTES = 500_000_000
MAX_DEPTH = 100
MAX_FIELDS = 2_000

_ARCHIVE_PREFIX = re.compile(r"\s*(?:window\.YTD\.[\w.]+|Grailbird\.data\.\w+)\s*=")
_LINE_SUFFIXES = (".jsonl", ".ndjson")
_SURROGATE = re.compile("[\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False).encode
# Not strict: a raw tab inside a string is no reason to lose the row.
_decode = json.JSONDecoder(strict=False).decode


def looks_like_json(source: Source) -> bool:
    text = source.head_text
    lines = _first_lines(text)
    mostly_objects = 2 * sum(line.startswith('{"') for line in lines) >= len(lines)
    return (
        mostly_objects
        or source.suffix in (".json", ".js", *_LINE_SUFFIXES)
        or bool(
            _ARCHIVE_PREFIX.match(text)
            or re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"', text)
        )
    )


def read_json(source: Source) -> Rows:
    bad_lines: list[int] = []
    chunks: Callable[[], Iterator[list[Record]]]
    if _has_a_record_a_line(source):
        source.keep()

        def chunks() -> Iterator[list[Record]]:
            return _line_records(source, bad_lines)
    else:
        records = _document_records(source)

        def chunks() -> Iterator[list[Record]]:
            for start in range(0, len(records), BATCH_ROWS):
                source.fraction_read = min((start + BATCH_ROWS) / len(records), 1)
                yield records[start : start + BATCH_ROWS]

    schema = _find_schema(source, chunks())
    if not schema.names:
        raise InputError(f"{source.name} holds no JSON records. Expected one object for each text.")

    def read() -> Iterator[pa.RecordBatch]:
        for chunk in chunks():
            columns = [_array([row.get(key) for row in chunk], kind) for key, kind in fields]
            yield pa.record_batch(columns, schema=schema)

    fields = list(zip(schema.names, schema.types, strict=True))
    return Rows(schema, read, bad_lines=list(bad_lines))


def _has_a_record_a_line(source: Source) -> bool:
    text = source.head_text.strip()
    if re.match(r"\[\s*[{\"\]]", text) or _ARCHIVE_PREFIX.match(text):
        return False
    lines = _first_lines(text)
    return source.suffix in _LINE_SUFFIXES or (
        len(lines) > 1 and any(line[:1] == "{" and _parse_line(line) is not None for line in lines)
    )


def _first_lines(text: str) -> list[str]:
    return re.split(r"[\r\n]+", text.strip(), maxsplit=20)[:20]


def _parse_line(line: str) -> list[Record] | None:
    """The rows on one line, or None if the line is bad."""
    try:
        value = _decode(line)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, str):
        return [{"text": value}]
    if not isinstance(value, dict) or x_posts.is_api_error(value):
        return None
    if line.count("{") + line.count("[") > MAX_DEPTH and _is_too_deep(value):
        return None
    return x_posts.unwrap(value)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)


def _line_records(source: Source, bad_lines: list[int]) -> Iterator[list[Record]]:
    bad_lines.clear()
    number = 0
    # Bytes that are not text become surrogates, so that they spoil only their own line.
    with source.open_text(errors="surrogateescape") as stream:
        while block := source.read_block(stream):
            records: list[Record] = []
            spoilt = not block.isascii() and _SURROGATE.search(block)
            lines = block.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
            for line in lines.split("\n"):
                number += 1
                rows = None if spoilt and _SURROGATE.search(line) else _parse_line(line)
                if rows is not None:
                    records += rows
                elif line.strip():
                    bad_lines.append(number)
            yield records


def _document_records(source: Source) -> list[Record]:
    source.keep(MAX_DOCUMENT_BYTES)
    size = 0
    with source.open_bytes() as stream:
        while size <= MAX_DOCUMENT_BYTES and (chunk := stream.read(HEAD_BYTES)):
            size += len(chunk)
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{source.name} is one JSON document past the limit of "
            f"{MAX_DOCUMENT_BYTES // 10**6} MB. Convert it to JSON Lines, which has no limit."
        )
    with source.open_text() as text_stream:
        text = text_stream.read()
    if prefix := _ARCHIVE_PREFIX.match(text):
        text = text[prefix.end() :].rstrip().removesuffix(";")
    try:
        document = _decode(text)
        too_deep = isinstance(document, dict | list) and _is_too_deep(document)
    except RecursionError:
        too_deep = True
    except ValueError as error:
        raise InputError(
            f"{source.name} is not valid JSON ({error}). Mend it there, or, if it has "
            "one record a line, end its name in .jsonl."
        ) from None
    if too_deep:
        raise InputError(f"{source.name} nests past the limit of {MAX_DEPTH} levels. Flatten it.")

    records = []
    for number, item in enumerate(_items(document), 1):
        if item is None or isinstance(item, str):
            records.append({"text": item})
        elif isinstance(item, dict):
            records += x_posts.unwrap(item)
        else:
            raise InputError(f"{source.name}, item {number}: expected an object or a string.")
    return records


def _items(document: Any) -> list[Any]:
    """Finds the list of records in a JSON document."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if (posts := x_posts.unwrap(document)) != [document]:
        return posts
    values = list(document.values())
    # pandas writes one object a column, each keyed by the row's index.
    if values and all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        if all(key.isdigit() for key in values[0]):
            return [{name: document[name][key] for name in document} for key in values[0]]
        return values
    lists = [value for value in values if isinstance(value, list) and value]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if len(lists) == 1 and not isinstance(document.get("text"), str):
        return lists[0]
    return [document]


def _find_schema(source: Source, chunks: Iterator[list[Record]]) -> pa.Schema:
    kinds: dict[str, set[type]] = {}
    largest: dict[str, int] = {}
    with progress_bar("Finding the fields", 1) as advance:
        shown = 0.0
        for chunk in chunks:
            for keys in dict.fromkeys(map(tuple, chunk)):
                kinds.update({key: set() for key in keys if key not in kinds})
            if len(kinds) > MAX_FIELDS:
                raise InputError(
                    f"{source.name} has more than the limit of {MAX_FIELDS:,} different fields. "
                    "Expected one object for each text, with the same few keys."
                )
            for key, seen in kinds.items():
                values = [row.get(key) for row in chunk]
                seen.update(found := set(map(type, values)))
                if int in found:
                    most = max(abs(value) for value in values if type(value) is int)
                    largest[key] = max(largest.get(key, 0), most)
            advance(source.fraction_read - shown)
            shown = source.fraction_read
    if any(map(_SURROGATE.search, kinds)):
        raise InputError(f"{source.name} has a field whose name is not valid text. Rename it.")
    return pa.schema((key, _type(kinds[key], largest.get(key, 0))) for key in kinds)


def _type(kinds: set[type], largest_integer: int) -> pa.DataType:
    """The Arrow type that holds every value exactly. Nested and mixed values stay JSON."""
    kinds = kinds - {type(None)}
    if kinds <= {str}:
        return pa.string()
    if kinds == {bool}:
        return pa.bool_()
    if kinds == {int} and largest_integer < 2**63:
        return pa.int64()
    if kinds <= {int, float} and largest_integer < 2**53:
        return pa.float64()
    return pa.json_()


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.json_():
        encoded = [None if value is None else _encode(value) for value in values]
        return pa.ExtensionArray.from_storage(kind, _array(encoded, pa.string()))
    try:
        return pa.array(values, kind)
    except UnicodeEncodeError:
        # A text that was cut in the middle of an emoji holds half of a surrogate pair.
        return pa.array([value and _SURROGATE.sub("\ufffd", value) for value in values], kind)
