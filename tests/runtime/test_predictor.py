import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import emotion_keras as ek
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.results import ResultFields
from emotion_keras.text.rules import token_rules

TEXTS = [
    "i am furious about the train",
    "",
    "so scared 😱",
    "what a storm , thrilled ! " * 40,
    None,
]


@pytest.fixture(scope="module")
def predictor(model_folder):
    return ek.Predictor(model_folder)


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "copy")


def scores(frame):
    return frame.filter(like="score_").to_numpy()


def test_litert_agrees_with_keras_before_and_after_saving(predictor, classifier, model_folder):
    for model in (classifier, ek.TextClassifier.from_preset(model_folder)):
        np.testing.assert_allclose(
            scores(predictor.predict(TEXTS)), model.predict(TEXTS, verbose=0), atol=1e-4
        )
        assert model.thresholds == predictor.card.thresholds


def test_the_result_has_the_shared_fields_and_the_series_index(predictor):
    frame = predictor.predict(pd.Series([TEXTS[0], "@someone", "livid " * 10_001], index=[7, 7, 2]))
    assert list(frame) == ["predicted", "score_anger", "score_joy", "score_fear", "text_status"]
    assert frame.index.tolist() == [7, 7, 2]
    assert frame["predicted"].tolist()[:2] == ["anger", ""]
    assert frame["text_status"].tolist() == ["ok", "empty", "truncated"]
    assert not scores(frame)[1].any()
    assert list(predictor.predict([])) == list(frame)


def test_a_result_does_not_depend_on_its_batch_or_thread(predictor):
    alone = np.vstack([scores(predictor.predict([text])) for text in TEXTS])
    with ThreadPoolExecutor(3) as pool:
        for frame in pool.map(predictor.predict, [TEXTS * 100] * 3):
            np.testing.assert_allclose(scores(frame), np.tile(alone, (100, 1)), atol=1e-5)


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        (Card(["a", "b", "c"], {"a": 0.3, "b": 0.0, "c": 0.9}), ["b,a", "a,b", "b", ""]),
        (Card(["a", "b", "c"], single_label=True), ["c", "a", "a", ""]),
    ],
)
def test_labels_at_their_thresholds_come_strongest_first(card, expected):
    rows = np.array([[0.3, 0.6, 0.8], [0.5, 0.5, 0], [0.2, 0.1, 0.1], [0, 0, 0]], "float32")
    reading = ek.Tokenizer(token_rules(), [], {}).read(["a", "b", "c", ""])
    assert ResultFields.of(rows, reading, card).predicted.to_pylist() == expected


def test_thresholds_can_be_replaced(model_folder, predictor):
    changed = ek.Predictor(model_folder, thresholds={"joy": 0})
    assert changed.predict(TEXTS[:1])["predicted"][0] == "anger,joy"
    assert changed.fingerprint != predictor.fingerprint
    for wrong in [{"glee": 0.5}, 1.5, float("nan")]:
        with pytest.raises(ek.InputError):
            ek.Predictor(model_folder, thresholds=wrong)


def test_the_tflite_file_stands_alone(predictor, model_folder, tmp_path):
    alone = ek.Predictor(shutil.copy(model_folder / "model.tflite", tmp_path))
    pd.testing.assert_frame_equal(alone.predict(TEXTS), predictor.predict(TEXTS))


@pytest.mark.parametrize("name", ["card.json", "model.keras", "model.tflite"])
@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-40])]
)
@pytest.mark.parametrize("load", ["Predictor", "from_preset"])
def test_a_damaged_folder_is_refused(folder, name, damage, load):
    damage(folder / name)
    with pytest.raises(ek.InputError, match="again"):
        ek.Predictor(folder) if load == "Predictor" else ek.TextClassifier.from_preset(folder)


def test_one_changed_byte_in_a_tflite_file_is_noticed(folder):
    content = bytearray((folder / "model.tflite").read_bytes())
    content[5000] ^= 1
    (folder / "model.tflite").write_bytes(content)
    with pytest.raises(ek.InputError, match="damaged"):
        ek.Predictor(folder / "model.tflite")


def test_a_newer_format_is_refused(folder):
    card = json.loads((folder / "card.json").read_bytes())
    (folder / "card.json").write_text(json.dumps(card | {"format_version": 99, "novelty": 1}))
    with pytest.raises(ek.InputError, match=r"format version 99.*Upgrade"):
        ek.Predictor(folder)


def test_the_default_model_answers_in_silence_without_tensorflow():
    script = (
        "import sys, emotion_keras as ek\n"
        "print(ek.predict(['Look what I got for my birthday!! 🎉'])['predicted'][0])\n"
        "assert not {'tensorflow', 'keras'} & set(sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.startswith("joy")
