import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

import emotion_keras as ek
from emotion_keras.cli import main
from emotion_keras.errors import DriftError
from emotion_keras.export import litert
from emotion_keras.export.pruning import Pruner
from emotion_keras.networks.ensemble import Ensemble
from emotion_keras.networks.lexicon_boost import LexiconBoost
from emotion_keras.runtime.store import read_lite_model


def scores(model_file, texts):
    return ek.predict(texts, model_file).filter(like="score_").to_numpy()


@pytest.fixture(scope="module")
def exported(classifier, tmp_path_factory):
    return classifier.export(tmp_path_factory.mktemp("lite") / "tiny.tflite", format="litert")


def test_the_file_alone_scores_as_keras_does(exported, classifier, corpus):
    expected = classifier.predict(corpus[0], verbose=0)

    np.testing.assert_allclose(scores(exported.path, corpus[0]), expected, atol=0.001)
    assert ek.Predictor(exported.path).card.thresholds == classifier.thresholds
    assert f"{exported.path.stat().st_size / 1e6:.2f} MB" in str(exported)


def test_the_first_signature_is_fixed_and_needs_only_built_in_ops(exported, classifier):
    interpreter = Interpreter(model_path=str(exported.path))
    flatbuffer = schema.ModelT.InitFromPackedBuf(exported.path.read_bytes())

    (ids,) = interpreter.get_input_details()
    assert (ids["dtype"], ids["shape_signature"].tolist()) == (np.int32, [1, 64])
    assert flatbuffer.signatureDefs[0].signatureKey == b"serving_default"
    assert [code.customCode for code in flatbuffer.operatorCodes if code.customCode] == []
    table = [classifier.tokenizer.vocabulary_size, classifier.network.width]
    tensors = interpreter.get_tensor_details()
    assert [tensor["dtype"] for tensor in tensors if list(tensor["shape"]) == table] == [np.int8]


def test_drift_leaves_the_old_file(classifier, tmp_path, monkeypatch):
    score = litert.score_windows
    monkeypatch.setattr(litert, "score_windows", lambda *arguments: score(*arguments) * 0.99)
    path = tmp_path / "model.tflite"
    path.write_bytes(b"old")

    with pytest.raises(DriftError):
        classifier.export(path, format="litert")

    assert path.read_bytes() == b"old"


def test_a_size_limit_keeps_the_words_of_the_sample(
    exported, model_folder, corpus, tmp_path, capsys
):
    limit, small, sample = exported.size - 10_000, tmp_path / "small.tflite", tmp_path / "texts.txt"
    sample.write_text("\n".join(corpus[0]))
    options = ["--max-mb", str(limit / 1e6), "--texts", str(sample)]

    assert main(["export", "tflite", "-m", str(model_folder), "-o", str(small), *options]) == 0

    assert limit - 5_000 < small.stat().st_size <= limit
    assert "differ from the full model's" in capsys.readouterr().out
    np.testing.assert_allclose(
        scores(small, corpus[0]), scores(exported.path, corpus[0]), atol=1e-5
    )
    assert ek.Predictor(small).card.metrics == {}


def test_a_dropped_word_reads_as_the_nearest_kept_one(tiny):
    words = ["[ padding ]", "[ unknown ]", "glad", "sad", "gloomy", "rare"]
    tokenizer = ek.Tokenizer(ek.token_rules(), words, {"🙂": [5]})
    member = ek.AttnConvnet(len(words), 2, **tiny)
    member.embedding.assign_rows(np.outer([0, 0, 1, -1, -0.8, 0.9], np.ones(8)).astype("float32"))
    network = LexiconBoost(Ensemble([member])).folded()

    pruner = Pruner(network, tokenizer, ["sad sad glad"])

    assert pruner.tokenizer(4).words[2:] == ["sad", "glad"]
    assert pruner.tokenizer(4).encode("gloomy 🙂")[0].to_lists() == [[2, 3]]
    np.testing.assert_allclose(
        pruner.network(4)(np.array([[2, 3]])), network(np.array([[3, 2]])), atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("reviews.csv", {}, "not the name of a .tflite file"),
        ("model.tflite", {}, "part of a model folder"),
        ("my.tflite", {"texts": ["glad"]}, "give a size limit"),
        ("my.tflite", {"max_mb": float("nan")}, "above 0"),
        ("my.tflite", {"max_mb": 0.01}, "alone take"),
    ],
)
def test_mistakes_are_refused(name, options, message, classifier, tmp_path):
    (tmp_path / "card.json").touch()

    with pytest.raises(ek.InputError, match=message):
        classifier.export(tmp_path / name, format="litert", **options)

    assert not (tmp_path / name).exists()


def test_the_default_preset_fits_in_five_megabytes():
    assert len(read_lite_model("tweets-en").to_bytes()) <= 5_000_000
