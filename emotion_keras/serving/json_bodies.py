"""TF Serving's JSON for predict requests and replies, for a signature that takes only text."""

import base64
import json
from typing import Any

import orjson

from emotion_keras.export.signatures import INPUT
from emotion_keras.serving.batcher import Outputs
from emotion_keras.serving.protocol import Refusal
from emotion_keras.serving.servable import NO_SCALARS, check_count

_QUOTED_LENGTH = 256
_TYPE_NAMES = {int: "Number", float: "Number", list: "Array", dict: "Object"}


def parse(body: bytes) -> dict[str, Any]:
    """Returns the request's top-level object. Invalid UTF-8 reads as it does in the graph."""
    if not body.strip():
        raise Refusal("JSON Parse error: The document is empty")
    try:
        # Unlike orjson, this takes half a surrogate pair, which is what a cut-off emoji leaves.
        request = json.loads(body.decode(errors="replace"))
    except json.JSONDecodeError as error:
        raise Refusal(f"JSON Parse error: {error.msg} at offset: {error.pos}") from error
    except (ValueError, RecursionError) as error:
        raise Refusal("JSON Parse error: A value is too large or too deeply nested") from error
    if not isinstance(request, dict):
        raise _bad(request, "Is not object")
    if not isinstance(request.get("signature_name", ""), str):
        raise _bad(request, "'signature_name' key must be a string value.")
    return request


def read_texts(request: dict[str, Any]) -> list[bytes]:
    if "instances" in request and "inputs" in request:
        raise _bad(
            request,
            "Not formatted correctly expecting only one of 'inputs' or 'instances' keys to exist ",
        )
    if "instances" in request:
        return _read_rows(request)
    if "inputs" in request:
        return _read_column(request["inputs"])
    raise Refusal("Missing 'inputs' or 'instances' key")


def write_reply(outputs: Outputs, in_rows: bool) -> bytes:
    columns = {
        name: [value.decode() for value in column] if column.dtype == object else column
        for name, column in outputs.items()
    }
    content: Any = columns
    if len(columns) == 1:
        (content,) = columns.values()  # A single output loses its name.
    elif in_rows:
        rows = zip(*columns.values(), strict=True)
        content = [dict(zip(columns, row, strict=True)) for row in rows]
    return orjson.dumps(
        {"predictions" if in_rows else "outputs": content}, option=orjson.OPT_SERIALIZE_NUMPY
    )


def _read_rows(request: dict[str, Any]) -> list[bytes]:
    rows = request["instances"]
    if not isinstance(rows, list):
        raise _bad(request, "Expecting 'instances' to be an list/array")
    if not rows:
        raise _bad(request, "No values in 'instances' array")
    check_count(len(rows))
    texts = []
    for index, row in enumerate(rows):
        named = _is_named(row)
        if named and (others := row.keys() - {INPUT}):
            raise Refusal(f"JSON object: does not have named input: {min(others)}")
        try:
            texts.append(_read_text(row.get(INPUT, row) if named else row))
        except Refusal as error:
            raise Refusal(
                f"Failed to process element: {index}{f' key: {INPUT}' if named else ''} "
                f"of 'instances' list. Error: INVALID_ARGUMENT: {error}"
            ) from error
    return texts


def _read_column(column: Any) -> list[bytes]:
    if _is_named(column):
        if INPUT not in column:
            raise Refusal(f"Missing named input: {INPUT} in 'inputs' object.")
        column = column[INPUT]
    if not isinstance(column, list):
        _read_text(column)  # A wrong type is reported before a wrong shape.
        raise Refusal(NO_SCALARS)
    check_count(len(column))
    return [_read_text(value) for value in column]


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and not _is_base64(value)


def _is_base64(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("b64"), str)


def _read_text(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if not _is_base64(value):
        # Null, True and False are each a type of their own.
        kind = _TYPE_NAMES.get(type(value)) or json.dumps(value).title()
        raise _bad(value, f"Type: {kind} is not of expected type: string")
    try:
        return base64.b64decode(value["b64"] + "=" * (-len(value["b64"]) % 4), validate=True)
    except ValueError as error:
        raise Refusal("Unable to base64 decode") from error


def _bad(value: Any, fault: str) -> Refusal:
    """Quotes the start of a value, without encoding the rest."""
    quoted = ""
    for piece in json.JSONEncoder().iterencode(value):
        quoted += piece
        if len(quoted) > _QUOTED_LENGTH:
            break
    return Refusal(f"JSON Value: {quoted[:_QUOTED_LENGTH]} {fault}")
