import json
import os
import subprocess
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import kernels
from tensorflow_serving.apis import prediction_log_pb2

import emotion_keras as ek
from emotion_keras.errors import DriftError
from emotion_keras.export import text_graph, versions
from emotion_keras.export.session import ModelSession
from emotion_keras.networks.ensemble import Ensemble
from emotion_keras.networks.lexicon_boost import LexiconBoost
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.results import ResultFields

ODD_LABELS = ["Very Angry", "très 😀", "raw_bytes", "very angry", "a/b:0", 'say "1"', " 1"]
SMALL = {"width": 8, "num_layers": 1, "feed_forward_width": 8, "num_filters": 4}


def boosted(size, count):
    network = LexiconBoost(ek.AttnConvnet(size, count, lexicon_features=True, **SMALL))
    flags = np.random.default_rng(0).integers(0, 2, (size, count)).astype("float32")
    flags[0] = 0  # Padding.
    network.lexicon.assign_rows(flags)
    return network


# Add a line for each new kind of network: it takes the vocabulary's size and the number of labels.
NETWORKS = {
    "attnconvnet": lambda *sizes: ek.AttnConvnet(*sizes, **SMALL),
    "mvcnn": lambda *sizes: ek.MVCNN(*sizes, num_channels=2, width=6, filter_sizes=(3, 5)),
    "ensemble": lambda *sizes: Ensemble([ek.AttnConvnet(*sizes, **SMALL) for _ in range(2)]),
    "lexicon": boosted,
}
SLOW = {"ensemble", "lexicon"}
each_network = pytest.mark.parametrize(
    "kind",
    [pytest.param(kind, marks=[pytest.mark.slow] * (kind in SLOW)) for kind in NETWORKS],
    scope="module",
)


@pytest.fixture(scope="module")
def model(kind, classifier):
    keras.utils.set_random_seed(0)
    network = NETWORKS[kind](classifier.tokenizer.vocabulary_size, len(ODD_LABELS))
    return ek.TextClassifier(classifier.tokenizer, network, ODD_LABELS, kind == "mvcnn")


@pytest.fixture(scope="module")
def version(model, tmp_path_factory):
    return model.export(tmp_path_factory.mktemp("export"))


@pytest.fixture(scope="module")
def session(export):
    return ModelSession(export)


def keras_results(model, texts):
    reading = model.tokenizer.read(texts)
    return ResultFields.of(model.predict_ids(reading.ids), reading, model.card).to_frame()


@each_network
def test_every_network_exports_under_any_label_names(model, version, texts, assert_same_results):
    outputs = ModelSession(version).run([text.encode() for text in texts])

    assert_same_results(outputs, keras_results(model, texts))


@pytest.mark.slow
@each_network
def test_the_servers_own_tensorflow_runs_the_export(model, version, texts, assert_same_results):
    python = os.environ.get("TF_SERVING_PYTHON") or pytest.skip("TF_SERVING_PYTHON is not set")
    raw = [*(text.encode() for text in texts), b"so \xff livid", b"a" * 10**6]

    printed = subprocess.check_output(
        [python, "-I", Path(__file__).with_name("run_in_session.py"), version],
        input=json.dumps([text.hex() for text in raw]).encode(),
    )

    assert_same_results(json.loads(printed), keras_results(model, raw))


@each_network
def test_the_networks_ops_have_gpu_kernels(model):
    if not tf.test.is_built_with_cuda():
        pytest.skip("This TensorFlow has no GPU kernels")

    def fits(kernel, op):
        return kernel.device_type in ("GPU", "DEFAULT") and all(
            op.get_attr(limit.name).as_datatype_enum in limit.allowed_values.list.type
            for limit in kernel.constraint
        )

    for network in (model.network, model.network.folded()):
        traced = tf.function(network.call, autograph=False)
        ops = traced.get_concrete_function(tf.TensorSpec((None, None), "int32")).graph
        lacking = {
            (op.type, op.outputs[0].dtype.name)
            for op in ops.get_operations()
            if op.type != "Placeholder"
            and not any(fits(k, op) for k in kernels.get_registered_kernels_for_op(op.type).kernel)
        }
        assert not lacking


def test_it_matches_the_predictor_in_any_batch(session, model_folder, corpus, assert_same_results):
    texts = [text.encode() for text in corpus[0] * 5] + [b"", b"\xc3", b"scared " * 200_000]
    predictor = ek.Predictor(model_folder)

    for batch in (texts, texts[:-1] * 12, texts[:1], [b""], []):
        assert_same_results(session.run(batch), predictor.predict(batch))


def test_a_long_text_does_not_pad_the_others(export):
    def ids_read(texts):
        trace = tf.compat.v1.RunMetadata()
        options = tf.compat.v1.RunOptions(trace_level=tf.compat.v1.RunOptions.SOFTWARE_TRACE)
        feed = {signature.inputs["text"].name: texts}
        session.run(signature.outputs["predicted"].name, feed, options, trace)
        shapes = [
            [dimension.size for dimension in output.tensor_description.shape.dim]
            for node in trace.step_stats.dev_stats[0].node_stats
            for output in node.output
            if output.tensor_description.dtype == tf.int8.as_datatype_enum
        ]
        return sum(shape[0] * shape[1] for shape in shapes if len(shape) == 3)

    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(export))
        signature = graph.signature_def["serving_default"]
        assert 13_000 <= ids_read(["i am livid"] * 1000 + ["livid " * 10_000]) < 20_000


@pytest.mark.parametrize("single_label", [False, True])
@pytest.mark.parametrize("count", [1, 7, 40])
def test_the_decision_rule_is_the_predictors(single_label, count):
    random = np.random.default_rng(0)
    # Few values, so that ties with each other and with the thresholds abound.
    values = [0.0, 0.1, 0.3, 0.7, 1.0]
    scores = random.choice(values, (300, count)).astype("float32")
    scores[:5] = 0
    labels = [f"label {number}" for number in random.permutation(count)]
    thresholds = {} if single_label else {label: random.choice(values) for label in labels}
    card = Card(labels, thresholds, single_label)
    reading = ek.Tokenizer(ek.token_rules(), [], {}).read(["text"] * len(scores))

    predicted = text_graph.predicted_labels(tf.constant(scores), card).numpy()

    expected = ResultFields.of(scores, reading, card).predicted.to_pylist()
    assert [names.decode() for names in predicted] == expected


def test_weights_are_stored_once_and_no_op_needs_python_or_xla(export, classifier):
    saved = saved_model_pb2.SavedModel.FromString((export / "saved_model.pb").read_bytes())
    (graph,) = saved.meta_graphs
    stored = tf.train.list_variables(str(export / "variables" / "variables"))

    weights = classifier.network.folded().weights
    assert sorted(shape for _, shape in stored if shape) == sorted(list(w.shape) for w in weights)
    ops = [op.name for op in graph.meta_info_def.stripped_op_list.op]
    assert not [op for op in ops if "PyFunc" in op or "Xla" in op or ">" in op]
    assert not any(f.attr["_XlaMustCompile"].b for f in graph.graph_def.library.function)


def test_the_card_and_a_warm_up_request_come_with_it(export, classifier, session):
    extras = export / "assets.extra"

    (record,) = tf.data.TFRecordDataset(str(extras / "tf_serving_warmup_requests"))

    request = prediction_log_pb2.PredictionLog.FromString(record.numpy()).predict_log.request
    outputs = session.run(request.inputs["text"].string_val, request.model_spec.signature_name)
    assert b"ok" in outputs["text_status"]
    assert Card.from_json((extras / "card.json").read_bytes()) == classifier.card


def test_an_export_that_drifts_is_not_published(classifier, tmp_path, monkeypatch):
    score = text_graph.score_windows
    monkeypatch.setattr(text_graph, "score_windows", lambda *given: score(*given) + 0.002)

    with pytest.raises(DriftError):
        classifier.export(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_version_takes_the_next_number_once_it_is_whole(tmp_path):
    for name in ("9", "10", "notes", "11.old"):
        (tmp_path / name).mkdir()

    def write(draft):
        draft.mkdir()
        assert sorted(versions.versions(tmp_path)) == [9, 10]

    assert versions.add_version(tmp_path, write) == tmp_path / "11"
    assert len(list(tmp_path.iterdir())) == 5


def test_two_exports_at_once_each_get_a_version(tmp_path, monkeypatch):
    (tmp_path / "1").mkdir()
    (tmp_path / "1" / "theirs").touch()
    views = [{}, versions.versions(tmp_path)]  # The other export lands just after the first look.
    monkeypatch.setattr(versions, "versions", lambda base: views.pop(0))

    assert versions.add_version(tmp_path, Path.mkdir) == tmp_path / "2"
    assert (tmp_path / "1" / "theirs").exists()


def test_a_wrong_destination_is_refused(classifier, export):
    for path, cause in [
        (export, "SavedModel itself"),
        (export / "saved_model.pb", "is a file"),
        ("gs://bucket/emotion", "not a local folder"),
    ]:
        with pytest.raises(ek.InputError, match=cause):
            classifier.export(path)
