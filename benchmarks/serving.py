"""Loads the local server with wrk on loopback, beside the rates of the same model in process.

Usage: python benchmarks/serving.py DATA [--model M] [--seconds 8]
       python benchmarks/serving.py DATA --soak 300 [--rate 20]

With --soak it sends good and bad requests for that many seconds, and follows the server's memory.
Needs Linux and wrk.
"""

import argparse
import itertools
import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timing
import urllib3

import emotion_keras as ek
from emotion_keras.serving.protocol import MAX_REQUEST_BYTES

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

PATH = "/v1/models/emotion:predict"
WRK_SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
        latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Server(NamedTuple):
    pid: int
    port: int
    grpc_port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}{PATH}"

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextmanager
def serving(version: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, grpc_port = a.getsockname()[1], b.getsockname()[1]
    command = [sys.executable, "-m", "emotion_keras", "serve", "--model", version]
    command += ["--host", "127.0.0.1", "--port", str(port), "--grpc-port", str(grpc_port)]
    with subprocess.Popen(command) as process:
        try:
            ek.Client(f"http://127.0.0.1:{port}", retries=15).predict("Ready?")
            yield Server(process.pid, port, grpc_port)
        finally:
            process.terminate()


def in_batches(texts: list, size: int) -> list[list]:
    return [texts[start : start + size] for start in range(0, len(texts) - size + 1, size)]


def texts_per_second(score: Callable, batches: list[list], seconds: float) -> float:
    score(batches[0])
    start, count = time.perf_counter(), 0
    for batch in itertools.cycle(batches):
        score(batch)
        count += len(batch)
        if (elapsed := time.perf_counter() - start) > seconds:
            break
    return count / elapsed


def load(texts: list[str], version: Path, seconds: int) -> None:
    from emotion_keras.export.session import ModelSession

    session, encoded = ModelSession(version), [text.encode() for text in texts]
    rates = {
        size: texts_per_second(session.run, in_batches(encoded, size), seconds / 2)
        for size in (len(texts), 64, 1)
    }
    script, bodies = version.parent / "load.lua", version.parent / "bodies.jsonl"
    script.write_text(WRK_SCRIPT)
    with serving(version) as server:
        print(
            "\n| Connections | Texts a request | Texts/s | p50 ms | p99 ms | Failed "
            "| Of the SavedModel's rate at that size | Of its best rate |"
        )
        print("| --- " * 8 + "|")
        for size, connections in itertools.product((1, 64), (1, 64)):
            lines = [json.dumps({"instances": batch}) for batch in in_batches(texts, size)]
            bodies.write_text("\n".join(lines))
            command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s"]
            printed = subprocess.check_output([*command, "-s", script, server.url, "--", bodies])
            requests, p50, p99, failed = map(float, printed.splitlines()[-1].split())
            rate = requests * size
            print(
                f"| {connections} | {size} | {rate:,.0f} | {p50:.1f} | {p99:.1f} | {failed:.0f} "
                f"| {rate / rates[size]:.2f} | {rate / max(rates.values()):.2f} |",
                flush=True,
            )


def soak_mix(server: Server, texts: list[str], model: str) -> dict[str, tuple[int, Callable]]:
    """Returns each kind of request: its share, and a function that says if it went as it should."""
    pool, predictor = urllib3.PoolManager(maxsize=8, retries=False), ek.Predictor(model)
    over_grpc = ek.Client(f"grpc://127.0.0.1:{server.grpc_port}", retries=0)
    column = f"score_{predictor.labels[0]}"

    def post(body: object, url: str = server.url) -> urllib3.BaseHTTPResponse:
        data = body if isinstance(body, bytes) else json.dumps(body)
        return pool.request("POST", url, body=data, timeout=30)

    def over_rest(batch: list[str]) -> list[float]:
        return [row[column] for row in post({"instances": batch}).json()["predictions"]]

    def agrees(score: Callable, batch: list[str]) -> bool:
        return np.allclose(score(batch), predictor.predict(batch)[column], atol=0.001, rtol=0)

    def hang_up() -> bool:
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(f"POST {PATH} HTTP/1.1\r\nContent-Length: 99\r\n\r\n{{".encode())
        return True

    def some(count: int) -> list[str]:
        return random.sample(texts, count)

    return {
        "1 text": (160, lambda: agrees(over_rest, some(1))),
        "64 texts": (40, lambda: agrees(over_rest, some(64))),
        "gRPC": (40, lambda: agrees(lambda batch: over_grpc.predict(batch)[column], some(8))),
        "empty, NUL": (20, lambda: agrees(over_rest, ["", "a\0b", *some(1)])),
        "invalid UTF-8": (20, lambda: post(b'{"inputs": ["\xff\xfe glad"]}').status == 200),
        "a 1 MB text": (2, lambda: agrees(over_rest, [(" ".join(some(100)) * 500)[: 10**6]])),
        "broken JSON": (20, lambda: post(b'{"instances": [').status == 400),
        "wrong type": (20, lambda: post({"instances": ["a", 5]}).status == 400),
        "wrong model": (10, lambda: post({}, server.url.replace("emotion", "x")).status == 404),
        "too large": (1, lambda: post(bytes(MAX_REQUEST_BYTES + 1)).status == 413),
        "hang-up": (10, hang_up),
    }


def soak(texts: list[str], model: str, version: Path, seconds: int, rate: int) -> None:
    with serving(version) as server, ThreadPoolExecutor(8) as pool:
        mix = soak_mix(server, texts, model)
        kinds = random.choices(list(mix), [share for share, _ in mix.values()], k=seconds * rate)
        start, results, memory = time.monotonic(), [], []
        for second, burst in enumerate(in_batches(kinds, rate), 1):
            results += [pool.submit(mix[kind][1]) for kind in burst]
            time.sleep(max(0, start + second - time.monotonic()))
            memory.append(server.megabytes())
        failed = Counter(
            kind
            for kind, result in zip(kinds, results, strict=True)
            if result.exception() or not result.result()
        )
    for error in filter(None, (result.exception() for result in results)):
        print(repr(error), file=sys.stderr)
    print("| Request | Sent | Failed |\n| --- | --- | --- |")
    for kind in mix:
        print(f"| {kind} | {kinds.count(kind):,} | {failed[kind]} |")
    peaks = ", ".join(f"{part.max():.0f}" for part in np.array_split(memory, 10))
    print(f"\nThe server's peak memory in each tenth of the run, in MB: {peaks}")
    sys.exit(bool(failed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="tweets-en")
    parser.add_argument("--seconds", type=int, default=8, help="For each row of the table.")
    parser.add_argument("--soak", type=int, metavar="SECONDS")
    parser.add_argument("--rate", type=int, default=20, help="Requests a second, with --soak.")
    given = parser.parse_args()
    texts = timing.tweets(given.data)[:10_000]

    with tempfile.TemporaryDirectory() as scratch:
        version = ek.TextClassifier.from_preset(given.model).export(scratch)
        if given.soak:
            soak(texts, given.model, version, given.soak, given.rate)
        else:
            load(texts, version, given.seconds)


if __name__ == "__main__":
    main()
