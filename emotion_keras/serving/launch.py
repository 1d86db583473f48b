"""Starting a server for a model."""

import logging
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from emotion_keras.errors import InputError
from emotion_keras.export.versions import GRAPH_FILE, versions
from emotion_keras.runtime.store import CARD_FILE, DEFAULT_MODEL, ModelSource, locate
from emotion_keras.serving.protocol import GRPC_PORT, MAX_TEXTS, MODEL_NAME, REST_PORT, address

logger = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"
_TF_SERVING = "tensorflow_model_server"


def serve(
    model: ModelSource = DEFAULT_MODEL,
    *,
    port: int = REST_PORT,
    grpc_port: int = GRPC_PORT,
    host: str | None = None,
) -> None:
    """Serves a model under the name `emotion`, over REST and gRPC, until interrupted.

    It runs `tensorflow_model_server` if that is on PATH, or else the local server, on loopback.

    Args:
        model: A preset's name, a model folder, an export's folder or one of its versions.
        host: The address to listen on. TF Serving has no such setting, so this picks the local one.
    """
    source = locate(model)
    if port == grpc_port:
        raise InputError(f"REST and gRPC cannot share port {port}. Give each its own.")
    for number, option in [(port, "--port"), (grpc_port, "--grpc-port")]:
        _check_free(host or _LOOPBACK, number, option)

    with tempfile.TemporaryDirectory(prefix="emotion-keras-") as scratch:
        base = _as_export(source, Path(scratch, MODEL_NAME))
        if host is None and (program := shutil.which(_TF_SERVING)):
            _run_tf_serving(program, base, port, grpc_port, Path(scratch))
            return
        from emotion_keras.serving.local_server import LocalServer

        version, folder = max(versions(base).items())
        server = LocalServer(folder, version, host or _LOOPBACK, port, grpc_port)
    server.run()


def _check_free(host: str, port: int, option: str) -> None:
    """Fails before the seconds that loading takes."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {address(host, port)}: {cause}. Choose another {option} or --host."
        ) from error


def _as_export(source: Path, spare: Path) -> Path:
    """Returns a folder of numbered versions: `source` if it is one, or else `spare`, filled."""
    if (source / GRAPH_FILE).is_file():
        number = {folder: n for n, folder in versions(source.parent).items()}.get(source, 1)
        shutil.copytree(source, spare / str(number))
    elif versions(source) and not (source / CARD_FILE).exists():
        return source
    else:
        from emotion_keras.classifier.text_classifier import TextClassifier

        TextClassifier.from_preset(source).export(spare)
    return spare


def _run_tf_serving(program: str, base: Path, port: int, grpc_port: int, scratch: Path) -> None:
    batching = scratch / "batching.config"
    batching.write_text(f"max_batch_size {{ value: {MAX_TEXTS} }}\n")
    logger.warning(
        f"Running {program}, which listens on every network interface. "
        f"To stay on this machine, use the local server: --host {_LOOPBACK}"
    )
    command = [
        program,
        f"--model_name={MODEL_NAME}",
        f"--model_base_path={base.resolve()}",
        f"--rest_api_port={port}",
        f"--port={grpc_port}",
        "--enable_batching",
        f"--batching_parameters_file={batching}",
    ]
    # The command line hides TensorFlow's log, and this server has no other.
    with subprocess.Popen(command, env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "0"}) as process:
        try:
            status = process.wait()
        finally:
            process.terminate()
            process.wait()
    if status:
        raise ChildProcessError(f"{_TF_SERVING} ended with status {status}. Its log is above.")
