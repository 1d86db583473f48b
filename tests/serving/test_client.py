"""The client against a scripted server. test_contract.py has it against a real one."""

import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import emotion_keras as ek
from emotion_keras.serving import client as client_module


class Handler(BaseHTTPRequestHandler):
    """Takes the next step of `server.script`, or else scores each text by its length."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        texts, labels = request["inputs"], self.server.labels
        self.server.requests.append((self.path, texts))
        step = self.server.script.pop(0) if self.server.script else 200
        if step == "hang":
            time.sleep(0.5)
            return
        outputs = {f"score_{label}": [len(text) for text in texts] for label in sorted(labels)}
        outputs |= {"text_status": ["ok"] * len(texts), "predicted": [""] * len(texts)}
        if request["signature_name"] == "labels":
            outputs = [",".join(labels)]
        self.send_response(step)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        body = {"outputs": outputs} if step == 200 else {"error": "the cause"}
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.setattr(client_module, "_FIRST_PAUSE", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.labels, server.script, server.requests = ["Zorn", "añil b"], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_texts_are_chunked_by_number_and_by_size(scripted):
    texts = ["a", "bb", "ccc", "d" * 600_000, "e" * 600_000, "f"]

    frame = ek.Client(scripted.url, batch_size=2).predict(texts)

    assert frame["score_Zorn"].tolist() == [len(text) for text in texts]
    assert [len(texts) for _, texts in scripted.requests if texts != [""]] == [2, 2, 2]
    scripted.requests.clear()
    ek.Client(scripted.url).predict(texts)
    assert [len(texts) for _, texts in scripted.requests if texts != [""]] == [4, 2]


def test_columns_follow_the_labels_of_the_version_that_answers(scripted):
    client = ek.Client(scripted.url)
    client.predict(["a"])
    scripted.labels = ["z", "a", "m"]

    columns = client.predict(["a"]).columns.tolist()

    assert columns == ["predicted", "score_z", "score_a", "score_m", "text_status"]


def test_a_busy_or_late_server_is_tried_again(scripted):
    scripted.script = [503, "hang", 429]

    assert len(ek.Client(scripted.url, timeout=0.25).predict(["a"])) == 1
    assert scripted.script == []


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (400, 1), (404, 1), (307, 1)])
def test_tries_are_bounded_and_the_error_gives_the_cause(scripted, status, tries):
    scripted.script = [status] * 10

    with pytest.raises(ek.ServingError, match=f"HTTP {status}, the cause"):
        ek.Client(scripted.url, retries=2).predict(["a"])
    assert len(scripted.requests) == tries


@pytest.mark.parametrize("scheme", ["http", "grpc"])
def test_an_unreachable_server_is_named(free_ports, scheme):
    url = f"{scheme}://127.0.0.1:{free_ports()[0]}"

    with pytest.raises(ek.ServingError, match=f"{url} after 2 tries"):
        ek.Client(url, retries=1).predict(["a"])


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("/", "/v1/models/emotion:predict"),
        ("/v1/models/mine:predict", "/v1/models/mine:predict"),
        ("/team/a/v1/models/mine/versions/2", "/team/a/v1/models/mine/versions/2:predict"),
        ("/team", "/team/v1/models/emotion:predict"),
    ],
)
def test_a_url_may_name_the_model(scripted, given, path):
    ek.Client(scripted.url + given).predict(["a"])

    assert scripted.requests[0][0] == path


def test_an_address_needs_its_protocol():
    with pytest.raises(ek.InputError, match="http://localhost:8501 or grpc://"):
        ek.Client("localhost:8501")


def test_rest_needs_no_tensorflow(scripted):
    code = (
        "import sys, emotion_keras as ek; ek.Client(sys.argv[1]).predict('a'); print(*sys.modules)"
    )

    modules = subprocess.check_output([sys.executable, "-c", code, scripted.url], text=True)

    assert "tensorflow" not in modules.split()
