"""The tiny model's export, and a server for it.

To test a server that is running already, set EMOTION_REST_URL, EMOTION_GRPC_URL if gRPC is open,
and EMOTION_MODEL if the export was not made from the default preset.
"""

import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import emotion_keras as ek


@pytest.fixture(scope="session")
def texts():
    return [
        "i am furious about the train",
        "So DELIGHTED &amp; thrilled!!!! 🎉 #BestDayEver @friend http://example.com",
        "",
        " \t\n",
        "scared\x00and livid",
        "ñandú 猫 🇪🇸 terrifed",
        "so cheerful after that dinner , " * 30 + "then anxious " * 9,
        "livid " * 10_001,
        "@only_a_mention",
    ]


@pytest.fixture(scope="session")
def assert_same_results():
    def check(columns, expected):
        assert sorted(columns) == sorted(expected.columns)
        for name, values in expected.items():
            if name.startswith("score_"):
                np.testing.assert_allclose(columns[name], values, atol=0.001, rtol=0)
            else:
                strings = [v.decode() if isinstance(v, bytes) else v for v in columns[name]]
                assert strings == values.tolist()

    return check


@pytest.fixture(scope="session")
def export(classifier, tmp_path_factory):
    """The first version's folder. It is shared: do not change it."""
    return classifier.export(tmp_path_factory.mktemp("exports") / "emotion")


@pytest.fixture(scope="session")
def free_ports():
    def find():
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            return a.getsockname()[1], b.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def local_server(export, model_folder, free_ports):
    port, grpc_port = free_ports()
    command = [sys.executable, "-m", "emotion_keras", "serve", "--model", export.parent]
    command += ["--port", str(port), "--grpc-port", str(grpc_port)]
    # With no PATH it cannot find TF Serving.
    environment = os.environ | {"PATH": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            greeting = process.stderr.readline()
            assert greeting.startswith(f"Serving at http://127.0.0.1:{port}/")
            yield SimpleNamespace(
                rest=f"http://127.0.0.1:{port}",
                grpc=f"grpc://127.0.0.1:{grpc_port}",
                predictor=ek.Predictor(model_folder),
            )
        finally:
            process.terminate()
        # No request may have caused a traceback.
        assert (process.stderr.read(), process.wait(30)) == ("", 0)


@pytest.fixture(scope="session")
def server(request):
    if "EMOTION_REST_URL" not in os.environ:
        return request.getfixturevalue("local_server")
    return SimpleNamespace(
        rest=os.environ["EMOTION_REST_URL"].rstrip("/"),
        grpc=os.environ.get("EMOTION_GRPC_URL"),
        predictor=ek.Predictor(os.environ.get("EMOTION_MODEL", "tweets-en")),
    )
