"""Runs export/android's platform-free code on the JVM. .ci/suites/kotlin compiles it first."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import emotion_keras as ek
from emotion_keras.text.arrow_runner import _rewrite
from emotion_keras.text.strings import as_strings

pytestmark = pytest.mark.slow


@pytest.fixture
def model_file(edited_preset, tmp_path):
    path = tmp_path / "model.tflite"
    path.write_bytes(edited_preset())
    return path


def run_kotlin(model_file, requests):
    run = subprocess.run(
        ["java", "-cp", os.environ["KOTLIN_CLASSPATH"], "emotionkeras.MainKt", model_file],
        input="".join(json.dumps(request) + "\n" for request in requests).encode(),
        capture_output=True,
    )
    if run.returncode:
        raise RuntimeError(run.stderr.decode())
    return [json.loads(line) for line in run.stdout.splitlines()]


def with_window_scores(predictor, text, scores=None):
    length = predictor.card.window_length
    windows, _ = predictor.tokenizer.encode([text])[0].windows(length)
    names = [" ".join(map(str, row)) for row in windows.padded(length)]
    scores = scores or predictor.score_ids(windows).tolist()
    return {"text": text, "windows": dict(zip(names, scores, strict=True))}


def test_kotlin_matches_the_reference(model_file, reference, preset, assert_same_results):
    requests = [with_window_scores(preset, case["text"]) for case in reference]

    replies = run_kotlin(model_file, requests)

    assert [reply["ids"] for reply in replies] == [case["ids"] for case in reference]
    assert_same_results(replies, reference)


def test_kotlin_gives_pythons_ids(model_file, hard_texts, preset):
    replies = run_kotlin(model_file, [{"text": text} for text in hard_texts])

    expected = preset.tokenizer.encode(hard_texts)[0].to_lists()
    rows = zip(hard_texts, replies, expected, strict=True)
    assert [text for text, reply, ids in rows if reply["ids"] != ids] == []


@pytest.mark.parametrize(
    ("single_label", "predicted"), [(False, "fear,anger,disgust"), (True, "fear")]
)
def test_the_decision_rule(single_label, predicted, model_file, edited_preset, preset):
    thresholds = {} if single_label else dict.fromkeys(preset.labels, 0.7)
    model_file.write_bytes(edited_preset(single_label=single_label, thresholds=thresholds))
    at_threshold = float(np.float32(0.7))  # Just under 0.7 as a double.
    scores = [at_threshold, 0.69, at_threshold, 0.9] + [0.0] * 7
    predictor = ek.Predictor(model_file)
    requests = [with_window_scores(predictor, "hi", [scores]), with_window_scores(predictor, "")]

    assert [reply["predicted"] for reply in run_kotlin(model_file, requests)] == [predicted, ""]


def test_bad_files_are_refused(model_file, bad_files):
    for content, message in bad_files:
        model_file.write_bytes(content)
        with pytest.raises(RuntimeError, match=f"IOException: .*{message}"):
            run_kotlin(model_file, [])


def test_androids_regex_engine_reads_the_rules_as_re2_does(hard_texts, reference, preset):
    rules = preset.tokenizer.rules
    rewrites = [*rules.cased, *rules.lowered, *rules.respelling]
    raw = as_strings([*hard_texts, *(case["text"] for case in reference)]).to_pylist()
    table = str.maketrans(rules.characters)
    texts = [text.translate(table) for text in raw]

    output = subprocess.check_output(
        ["/usr/bin/python3", "-I", Path(__file__).with_name("icu_rewrite.py")],
        input=json.dumps([rewrites, texts]).encode(),
    )

    expected = _rewrite(as_strings(texts), rewrites).to_pylist()
    rows = zip(texts, json.loads(output), expected, strict=True)
    assert [text for text, by_icu, by_re2 in rows if by_icu != by_re2] == []
