"""Holds Python and tf.strings to export/reference.jsonl. The other runners have their own tests."""

import tensorflow as tf

from emotion_keras.text.graph_runner import GraphRunner

STALE = "If the preset was retrained, run: python export/make_reference.py"


def test_python_matches_the_reference(reference, preset, assert_same_results):
    texts = [case["text"] for case in reference]

    ids, _ = preset.tokenizer.encode(texts)

    assert ids.to_lists() == [case["ids"] for case in reference], STALE
    assert_same_results(preset.predict_table(texts).to_pylist(), reference)


def test_tf_strings_matches_the_reference(reference, preset):
    texts = [case["text"].encode("utf-8", "surrogatepass") for case in reference]

    ids, truncated, unfamiliar = GraphRunner(preset.tokenizer)(tf.constant(texts))

    assert ids.to_list() == [case["ids"] for case in reference], STALE
    assert truncated.numpy().tolist() == [case["text_status"] == "truncated" for case in reference]
    assert unfamiliar.numpy().tolist() == [c["text_status"] == "unfamiliar" for c in reference]


def test_the_reference_holds_every_status_and_a_text_of_several_windows(reference, preset):
    assert {case["text_status"] for case in reference} == {"ok", "empty", "truncated", "unfamiliar"}
    assert 2 * preset.card.window_length + 1 in {len(case["ids"]) for case in reference}
