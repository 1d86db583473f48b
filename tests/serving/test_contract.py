"""What TF Serving and the local server must both do. conftest.py says how to choose the server."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pandas as pd
import pytest
import tensorflow as tf
import urllib3
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

import emotion_keras as ek

MODEL = "/v1/models/emotion"
PREDICT = f"{MODEL}:predict"
GOOD = {"instances": ["a"]}


@pytest.fixture
def rest(server):
    def call(path, body=None):
        method = "GET" if body is None else "POST"
        data = body if isinstance(body, bytes | None) else json.dumps(body)
        reply = urllib3.request(method, server.rest + path, body=data, retries=False, timeout=60)
        assert reply.headers["content-type"] == "application/json"
        return reply.status, reply.json()

    return call


@pytest.fixture
def grpc_url(server):
    return server.grpc or pytest.skip("EMOTION_GRPC_URL is not set")


@pytest.fixture
def rpc(grpc_url):
    def call(texts, key="text", output_filter=(), **spec):
        request = predict_pb2.PredictRequest(
            model_spec={"name": "emotion", **spec},
            inputs={key: tf.make_tensor_proto(texts)},
            output_filter=output_filter,
        )
        return prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 60)

    with grpc.insecure_channel(grpc_url.removeprefix("grpc://")) as channel:
        yield call


@pytest.mark.parametrize("named", [False, True])
def test_row_form(server, rest, texts, assert_same_results, named):
    status, reply = rest(PREDICT, {"instances": [{"text": t} for t in texts] if named else texts})

    assert status == 200
    assert_same_results(pd.DataFrame(reply["predictions"]), server.predictor.predict(texts))


@pytest.mark.parametrize("named", [False, True])
def test_column_form(server, rest, texts, assert_same_results, named):
    status, reply = rest(PREDICT, {"inputs": {"text": texts} if named else texts, "unknown": 1})

    assert status == 200
    assert_same_results(reply["outputs"], server.predictor.predict(texts))


def test_no_text_fails_a_request(server, rest, assert_same_results):
    texts = [b"so \xff\xfe delighted", b"\xf0\x9f", b"\x00", b"a" * 10**6, b"so furious " * 10**5]

    _, reply = rest(PREDICT, {"inputs": [{"b64": base64.b64encode(t).decode()} for t in texts]})
    _, raw_reply = rest(PREDICT, b'{"inputs": ["' + texts[0] + b'"]}')

    assert_same_results(reply["outputs"], server.predictor.predict(texts))
    assert_same_results(raw_reply["outputs"], server.predictor.predict(texts[:1]))


def test_a_single_output_loses_its_name(server, rest):
    joined = ",".join(server.predictor.labels)

    reply = rest(PREDICT, {"signature_name": "labels", "instances": ["", "a"]})

    assert reply == (200, {"predictions": [joined, joined]})


def test_concurrent_requests_get_their_own_rows(server, rest, corpus, assert_same_results):
    def check(start):
        texts = corpus[0][start : start + 1 + start % 5]
        assert rest(PREDICT, {"inputs": [5]})[0] == 400
        _, reply = rest(PREDICT, {"inputs": texts})
        assert_same_results(reply["outputs"], server.predictor.predict(texts))

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(check, range(64)))


def test_status_and_the_version_route(rest):
    status, reply = rest(MODEL)

    (entry,) = [e for e in reply["model_version_status"] if e["state"] == "AVAILABLE"]
    assert status == 200
    assert entry["version"].isdigit()
    assert entry["status"] == {"error_code": "OK", "error_message": ""}
    assert rest(f"{MODEL}/versions/{entry['version']}:PREDICT", GOOD)[0] == 200


def test_metadata(server, rest):
    _, reply = rest(f"{MODEL}/metadata")

    signature = reply["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert reply["model_spec"]["name"] == "emotion"
    assert signature["method_name"] == "tensorflow/serving/predict"
    assert signature["inputs"]["text"]["dtype"] == "DT_STRING"
    assert set(signature["outputs"]) == set(server.predictor.predict([]).columns)
    for tensor in [*signature["inputs"].values(), *signature["outputs"].values()]:
        assert [dimension["size"] for dimension in tensor["tensor_shape"]["dim"]] == ["-1"]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        (f"{PREDICT}/", GOOD, 400, f"Malformed request: POST {PREDICT}/"),
        (PREDICT, None, 400, "Malformed request: GET"),
        ("/v1/models/x:predict", GOOD, 404, "Servable not found for request: Latest(x)"),
        (f"{MODEL}/versions/987654:predict", GOOD, 404, "Specific(emotion, 987654)"),
        ("/v1/models/x", None, 404, "Could not find any versions of model x"),
        (f"{MODEL}/versions/987654", None, 404, "Could not find version 987654 of model emotion"),
        (PREDICT, GOOD | {"signature_name": "x"}, 400, 'name: "x" not found in signature def'),
        (PREDICT, b"", 400, "JSON Parse error: The document is empty"),
        (PREDICT, b'{"instances": [', 400, "at offset: 15"),
        (PREDICT, ["a"], 400, "Is not object"),
        (PREDICT, {}, 400, "Missing 'inputs' or 'instances' key"),
        (PREDICT, GOOD | {"inputs": ["a"]}, 400, "expecting only one of 'inputs' or 'instances'"),
        (PREDICT, {"instances": "a"}, 400, "Expecting 'instances' to be an list/array"),
        (PREDICT, {"instances": []}, 400, "No values in 'instances' array"),
        (PREDICT, {"instances": ["a", 5]}, 400, "Failed to process element: 1 of 'instances' list"),
        (PREDICT, {"inputs": [5]}, 400, "JSON Value: 5 Type: Number is not of expected type: str"),
        (PREDICT, {"inputs": [None]}, 400, "JSON Value: null Type: Null is not of expected type"),
        (PREDICT, {"instances": [{"x": "a"}]}, 400, "does not have named input: x"),
        (PREDICT, {"inputs": {"x": ["a"]}}, 400, "Missing named input: text in 'inputs' object."),
        (PREDICT, {"instances": [{"b64": "!"}]}, 400, "Unable to base64 decode"),
        (PREDICT, {"inputs": "a"}, 400, "must have at least one dimension"),
        (PREDICT, {"inputs": [""] * 10_001}, 400, "Task size 10001 is larger than maximum input"),
    ],
)
def test_rest_errors(rest, path, body, status, message):
    actual, reply = rest(path, body)

    assert (actual, list(reply)) == (status, ["error"])
    assert message in reply["error"]


def test_grpc_predict(server, rpc, texts, assert_same_results):
    raw = [*(text.encode() for text in texts), b"\xff furious"]

    reply = rpc(raw)

    columns = {name: list(t.float_val or t.string_val) for name, t in reply.outputs.items()}
    assert_same_results(columns, server.predictor.predict(raw))
    assert (reply.model_spec.name, reply.model_spec.signature_name) == (
        "emotion",
        "serving_default",
    )


def test_grpc_output_filter(rpc):
    assert list(rpc(["a"], output_filter=["predicted"]).outputs) == ["predicted"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"name": "x"}, grpc.StatusCode.NOT_FOUND),
        ({"version": {"value": 987654}}, grpc.StatusCode.NOT_FOUND),
        ({"signature_name": "x"}, grpc.StatusCode.FAILED_PRECONDITION),
        ({"output_filter": ["x"]}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"key": "x"}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"texts": "a"}, grpc.StatusCode.INVALID_ARGUMENT),
    ],
)
def test_grpc_errors(rpc, arguments, code):
    with pytest.raises(grpc.RpcError) as caught:
        rpc(**{"texts": ["a"], **arguments})

    assert caught.value.code() == code


@pytest.mark.parametrize("protocol", ["rest", "grpc"])
def test_the_client_gives_the_predictors_frame(request, server, texts, protocol):
    url = server.rest if protocol == "rest" else request.getfixturevalue("grpc_url")
    values = [*texts, None, "half an emoji \ud83d"]
    series = pd.Series(values, index=range(100, 100 + len(values)), dtype=object)

    with ek.Client(url, batch_size=4) as client:
        for given in (series, [], "so thrilled"):
            pd.testing.assert_frame_equal(
                client.predict(given), server.predictor.predict(given), atol=0.001, rtol=0
            )
