"""What only the local server promises, and how `serve` starts a server."""

import asyncio
import json
import socket
import sys
import threading

import grpc
import numpy as np
import pytest
import urllib3

import emotion_keras as ek
from emotion_keras.serving.batcher import Batcher
from emotion_keras.serving.protocol import MAX_REQUEST_BYTES, Refusal


def post(server, body):
    return urllib3.request(
        "POST", f"{server.rest}/v1/models/emotion:predict", body=body, timeout=60
    )


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversize_body_is_refused(local_server, chunked):
    parts = [b'{"instances": ["', b"a" * MAX_REQUEST_BYTES, b'"]}']

    reply = post(local_server, iter(parts) if chunked else b"".join(parts))

    assert reply.status == 413
    assert "16,777,216 bytes" in reply.json()["error"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (r'{"instances": ["half an emoji \ud83d"]}', 200),
        ('{"inputs": []}', 200),
        (r'{"instances": [{"\ud83d": "a"}]}', 400),
        ('{"instances": [["a", "b"]]}', 400),
        ('{"instances": [{}]}', 400),
        ('{"instances": [NaN, true]}', 400),
        ('{"instances": [{"b64": "é"}]}', 400),
        ('{"instances": ["a"], "signature_name": []}', 400),
        ('{"instances": ["a"], "signature_name": "__saved_model_init_op"}', 400),
        pytest.param("[" * 100_000, 400, id="deep"),
        pytest.param("[" * 900 + "]" * 900, 400, id="nested"),
        pytest.param("9" * 100_000, 400, id="long number"),
    ],
)
def test_odd_bodies(local_server, body, status):
    assert post(local_server, body.encode()).status == status


def test_the_client_keeps_a_huge_text_under_the_limit(local_server):
    with ek.Client(local_server.rest) as client:
        frame = client.predict(["furious" + "\x01" * MAX_REQUEST_BYTES, "so thrilled"])

    assert frame["text_status"].tolist() == ["truncated", "ok"]


def test_waiting_requests_are_merged_and_a_full_queue_turns_more_away():
    batches, release = [], threading.Event()

    def run(texts):
        release.wait(10)
        batches.append(texts)
        return {"echo": np.array(texts)}

    async def scenario():
        batcher = Batcher(run, threads=1, capacity=450)
        requests = [[b"a"], [b"b", b"c"], [b"gone"], [b"d"], [b"e"]]
        tasks = [asyncio.create_task(batcher.submit(texts)) for texts in requests]
        await asyncio.sleep(0)
        tasks.pop(2).cancel()
        release.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    *replies, refusal = asyncio.run(scenario())

    assert batches == [[b"a"], [b"b", b"c", b"d"]]
    assert [reply["echo"].tolist() for reply in replies] == [[b"a"], [b"b", b"c"], [b"d"]]
    assert refusal.code == grpc.StatusCode.UNAVAILABLE


def test_a_failed_batch_does_not_stop_the_next():
    async def scenario():
        batcher = Batcher(lambda texts: {"number": np.array([int(texts[0])])}, threads=1)
        with pytest.raises(Refusal):
            await batcher.submit([b"x"])
        return await batcher.submit([b"7"])

    assert asyncio.run(scenario())["number"].tolist() == [7]


def test_a_busy_port_is_named(export, free_ports):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ek.InputError, match=rf"127.0.0.1:{port}: .*--grpc-port"):
            ek.serve(export, port=free_ports()[0], grpc_port=port)


def test_a_damaged_export_is_named(tmp_path, free_ports):
    (tmp_path / "3").mkdir()
    (tmp_path / "3" / "saved_model.pb").write_bytes(b"not a graph")
    port, grpc_port = free_ports()

    with pytest.raises(ek.InputError, match="3 is a damaged SavedModel"):
        ek.serve(tmp_path, port=port, grpc_port=grpc_port, host="127.0.0.1")


RECORDER = """#!{python}
import json, pathlib, sys
flags = dict(flag.partition("=")[::2] for flag in sys.argv[1:])
graphs = pathlib.Path(flags["--model_base_path"]).glob("*/saved_model.pb")
flags["versions"] = [graph.parent.name for graph in graphs]
flags["batching"] = pathlib.Path(flags["--batching_parameters_file"]).read_text()
pathlib.Path(__file__).with_name("flags.json").write_text(json.dumps(flags))
sys.exit(3)
"""


@pytest.mark.parametrize("given", ["export", "version", "model folder"])
def test_tf_serving_is_run_when_it_is_on_the_path(
    export, model_folder, free_ports, tmp_path, monkeypatch, given
):
    program = tmp_path / "tensorflow_model_server"
    program.write_text(RECORDER.format(python=sys.executable))
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    port, grpc_port = free_ports()
    model = {"export": export.parent, "version": export, "model folder": model_folder}[given]

    with pytest.raises(ChildProcessError, match="status 3"):
        ek.serve(model, port=port, grpc_port=grpc_port)

    flags = json.loads((tmp_path / "flags.json").read_text())
    assert (flags["--model_name"], flags["versions"]) == ("emotion", ["1"])
    assert (flags["--rest_api_port"], flags["--port"]) == (str(port), str(grpc_port))
    assert flags["batching"] == "max_batch_size { value: 10000 }\n"
