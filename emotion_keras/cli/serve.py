import contextlib
import signal
from typing import Annotated

import typer


def command(
    model: Annotated[
        str,
        typer.Option(
            "--model", "-m", help="A preset's name, a model folder or an exported SavedModel."
        ),
    ] = "tweets-en",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The REST port.")] = 8501,
    grpc_port: Annotated[int, typer.Option(min=1, max=65535, help="The gRPC port.")] = 8500,
    host: Annotated[
        str | None,
        typer.Option(help="Run the local server on this address, even if TF Serving is on PATH."),
    ] = None,
) -> None:
    """Serve a model over TF Serving's REST and gRPC APIs.

    Runs tensorflow_model_server if it is on PATH, or else a local server on 127.0.0.1.
    """
    from emotion_keras.serving.launch import serve

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Either signal ends it tidily.
    with contextlib.suppress(KeyboardInterrupt):
        serve(model, port=port, grpc_port=grpc_port, host=host)
