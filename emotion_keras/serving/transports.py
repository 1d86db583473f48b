"""One predict call, over REST or over gRPC."""

import re
from collections.abc import Sequence
from typing import Any, Protocol

import grpc
import orjson
import urllib3

from emotion_keras.errors import InputError
from emotion_keras.export.signatures import INPUT, LABELS_OUTPUT
from emotion_keras.serving.protocol import MODEL_NAME

_URL = re.compile(
    r"(?P<scheme>http|grpc)(?P<secure>s?)://(?P<server>[^/\s@?#]+)(?P<prefix>(?:/[^/\s?#]+)*?)"
    r"(?P<route>/v1/models/(?P<name>[^/:\s]+)(?:/versions/(?P<version>[0-9]+)|/labels/(?P<label>\w+))?)?"
    r"(?::predict|/)?"
)
_PASSING_STATUSES = {429, 502, 503, 504}
_PASSING_CODES = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED}
_CONNECTIONS = 16  # Kept open for threads that share a client.

Columns = dict[str, Sequence[Any]]


class ServingError(OSError):
    """A server refused a request, could not be reached, or gave something other than results."""


class PassingError(ServingError):
    """A failure that the next try may not meet."""


class Transport(Protocol):
    def call(self, texts: list[str], signature: str, timeout: float) -> Columns: ...

    def close(self) -> None: ...


def connect(url: str) -> Transport:
    """Returns the transport for a URL. Nothing is sent until its first call."""
    parts = _URL.fullmatch(url)
    if not parts or (parts["scheme"] == "grpc" and parts["prefix"]):
        raise InputError(
            f"{url!r} is not a server's address. "
            "Give one like http://localhost:8501 or grpc://localhost:8500."
        )
    return _Rest(parts) if parts["scheme"] == "http" else _Grpc(parts)


class _Rest:
    def __init__(self, parts: re.Match[str]) -> None:
        route = parts["route"] or f"/v1/models/{MODEL_NAME}"
        self._url = parts.expand(r"http\g<secure>://\g<server>\g<prefix>") + f"{route}:predict"
        # With retries off it follows no redirect either, so texts go only where the URL says.
        self._pool = urllib3.PoolManager(maxsize=_CONNECTIONS, retries=False)

    def call(self, texts: list[str], signature: str, timeout: float) -> Columns:
        try:
            reply = self._pool.request(
                "POST",
                self._url,
                body=orjson.dumps({"signature_name": signature, "inputs": texts}),
                headers={"Content-Type": "application/json"},
                timeout=urllib3.Timeout(total=timeout),
            )
        except urllib3.exceptions.HTTPError as error:
            raise PassingError(str(error.__cause__ or error)) from error
        try:
            content = dict(orjson.loads(reply.data))
        except (ValueError, TypeError):
            content = {}  # A proxy's own page, say.
        if reply.status != 200 or "outputs" not in content:
            kind = PassingError if reply.status in _PASSING_STATUSES else ServingError
            raise kind(f"HTTP {reply.status}, {content.get('error', 'with no results')}")
        outputs = content["outputs"]
        return outputs if isinstance(outputs, dict) else {LABELS_OUTPUT: outputs}

    def close(self) -> None:
        self._pool.clear()


class _Grpc:
    def __init__(self, parts: re.Match[str]) -> None:
        # These import TensorFlow, which a REST client does without.
        from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 1000),
        ]
        self._channel = (
            grpc.secure_channel(parts["server"], grpc.ssl_channel_credentials(), options)
            if parts["secure"]
            else grpc.insecure_channel(parts["server"], options)
        )
        self._stub = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)
        self._request = predict_pb2.PredictRequest
        self._model: dict[str, Any] = {"name": parts["name"] or MODEL_NAME}
        if parts["version"]:
            self._model["version"] = {"value": int(parts["version"])}
        if parts["label"]:
            self._model["version_label"] = parts["label"]

    def call(self, texts: list[str], signature: str, timeout: float) -> Columns:
        import tensorflow as tf

        request = self._request(model_spec={**self._model, "signature_name": signature})
        tensor = request.inputs[INPUT]
        tensor.dtype = tf.string.as_datatype_enum
        tensor.tensor_shape.dim.add(size=len(texts))
        tensor.string_val.extend(map(str.encode, texts))
        try:
            reply = self._stub.Predict(request, timeout)
        except grpc.RpcError as error:
            kind = PassingError if error.code() in _PASSING_CODES else ServingError
            raise kind(f"{error.code().name}, {error.details()}") from error
        return {name: tf.make_ndarray(output) for name, output in reply.outputs.items()}

    def close(self) -> None:
        self._channel.close()
