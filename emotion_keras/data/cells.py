"""Any column's cells as plain text or as JSON."""

import base64
import json
import math
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


def is_string(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def as_text(column: pa.Array) -> pa.Array:
    """The cells as strings. Nulls stay null, and lists and objects become JSON."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_text(column.dictionary_decode())
    if isinstance(kind, pa.JsonType):
        text = column.storage.cast(pa.string())
        return _rewrite(text, '^"', json.loads)
    if pa.types.is_nested(kind):
        return as_json(column)
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.array([v if v is None else _describe(v) for v in column.to_pylist()], pa.string())


def as_json(column: pa.Array) -> pa.Array:
    """The cells as JSON values, with every control character escaped. Nulls stay null."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_json(column.dictionary_decode())
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_finite(column), column.cast(pa.string()), None)
    if is_number(kind) or pa.types.is_boolean(kind):
        return column.cast(pa.string())

    if isinstance(kind, pa.JsonType):
        encoded = _rewrite(column.storage.cast(pa.string()), r"[\x00-\x1f]|NaN|Infinity", _tidy)
    elif pa.types.is_nested(kind):
        values = column.to_pylist()
        encoded = pa.array([v if v is None else _encode(v) for v in values], pa.string())
    else:
        encoded = as_text(column)
        for character in '\\"\n\r\t':
            encoded = pc.replace_substring(encoded, character, json.dumps(character)[1:-1])
        encoded = pc.binary_join_element_wise('"', encoded, '"', "")
    # The line separators are legal in JSON, but many readers of JSON Lines split at them.
    return _rewrite(
        encoded, r"[\x00-\x1f\x7f-\x9f\x{2028}\x{2029}]", lambda text: text.translate(_ESCAPES)
    )


def without_controls(text: pa.Array) -> pa.Array:
    """Replaces the characters that could command a terminal. Tabs and line breaks stay."""
    return pc.replace_substring_regex(text, r"\r\n?|[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ")


_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), *range(127, 160), 0x2028, 0x2029)}


def _rewrite(text: pa.Array, pattern: str, function: Callable[[str], str]) -> pa.Array:
    """Applies a Python function to the few cells that match a pattern."""
    matches = pc.match_substring_regex(text, pattern).fill_null(False)
    if not matches.true_count:
        return text
    rewritten = [function(cell) for cell in text.filter(matches).to_pylist()]
    return pc.replace_with_mask(text, matches, pa.array(rewritten, pa.string()))


def _tidy(text: str) -> str:
    return _encode(json.loads(text))


def _encode(value: Any) -> str:
    return json.dumps(_finite(value), ensure_ascii=False, default=_describe)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _describe(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
