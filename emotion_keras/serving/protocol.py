"""What the local server, the client and the deployment files agree on."""

from grpc import StatusCode

MODEL_NAME = "emotion"
REST_PORT = 8501
GRPC_PORT = 8500
MAX_TEXTS = 10_000  # In one request. TF Serving calls it `max_batch_size`.
MAX_REQUEST_BYTES = 16 * 2**20


class Refusal(Exception):
    """A request that gets an error for its reply. The messages are TF Serving's own."""

    def __init__(self, message: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
