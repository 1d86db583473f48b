"""The local server's REST routes: predict, status and metadata."""

import json
import re
from typing import Any

from google.protobuf.json_format import MessageToDict
from grpc import StatusCode
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from emotion_keras.export.signatures import RESULTS_SIGNATURE
from emotion_keras.serving import json_bodies
from emotion_keras.serving.protocol import MAX_REQUEST_BYTES, MODEL_NAME, Refusal
from emotion_keras.serving.servable import Servable

_ROUTE = re.compile(
    r"/v1/models/(?P<name>[^/:]+)(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>\w+))?"
    r"(?P<action>:predict|/metadata|)",
    re.IGNORECASE,
)
_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 413,
    StatusCode.INTERNAL: 500,
    StatusCode.UNAVAILABLE: 503,
}
_MAX_MESSAGE_LENGTH = 1000


class RestApi:
    """An ASGI application that answers as TF Serving does."""

    def __init__(self, servable: Servable) -> None:
        self.servable = servable

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            status, body = 200, await self._answer(Request(scope, receive))
        except Refusal as refusal:
            status = _HTTP_STATUS[refusal.code]
            body = _encode({"error": str(refusal)[:_MAX_MESSAGE_LENGTH]})
        except ClientDisconnect:
            return
        await Response(body, status, media_type="application/json")(scope, receive, send)

    async def _answer(self, request: Request) -> bytes:
        path = request.scope["path"]
        if not path.lower().startswith("/v1/"):
            raise Refusal(f"Not found. Try /v1/models/{MODEL_NAME}", StatusCode.NOT_FOUND)
        route = _ROUTE.fullmatch(path)
        action = route["action"].lower() if route else None
        if not route or request.method != ("POST" if action == ":predict" else "GET"):
            raise Refusal(f"Malformed request: {request.method} {path}")

        version = int(route["version"]) if route["version"] else None
        if not action and not route["label"]:
            return _encode(self._status(route["name"], version))
        self.servable.check_named(route["name"], version, route["label"])
        if action == "/metadata":
            return _encode(self._metadata())
        return await self._predict(json_bodies.parse(await _read_body(request)))

    async def _predict(self, request: dict[str, Any]) -> bytes:
        signature = request.get("signature_name") or RESULTS_SIGNATURE
        if signature not in self.servable.session.outputs:
            raise Refusal(f'Serving signature name: "{signature}" not found in signature def')
        outputs = await self.servable.predict(json_bodies.read_texts(request), signature)
        return json_bodies.write_reply(outputs, in_rows="instances" in request)

    def _status(self, name: str, version: int | None) -> dict[str, Any]:
        if name != MODEL_NAME or version not in (None, self.servable.version):
            wanted = "any versions" if version is None else f"version {version}"
            raise Refusal(f"Could not find {wanted} of model {name}", StatusCode.NOT_FOUND)
        status = {
            "version": str(self.servable.version),
            "state": "AVAILABLE",
            "status": {"error_code": "OK", "error_message": ""},
        }
        return {"model_version_status": [status]}

    def _metadata(self) -> dict[str, Any]:
        signatures = {
            name: MessageToDict(
                signature,
                always_print_fields_with_no_presence=True,
                preserving_proto_field_name=True,
            )
            for name, signature in self.servable.session.signatures.items()
        }
        version = str(self.servable.version)
        return {
            "model_spec": {"name": MODEL_NAME, "signature_name": "", "version": version},
            "metadata": {"signature_def": {"signature_def": signatures}},
        }


async def _read_body(request: Request) -> bytes:
    declared = int(request.headers.get("content-length", 0))
    body = bytearray()
    if declared <= MAX_REQUEST_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                break
    if max(declared, len(body)) > MAX_REQUEST_BYTES:
        raise Refusal(
            f"The request is over {MAX_REQUEST_BYTES:,} bytes. Send fewer texts at a time.",
            StatusCode.RESOURCE_EXHAUSTED,
        )
    return bytes(body)


def _encode(content: dict[str, Any]) -> bytes:
    return json.dumps(content).encode()
