import json
import lzma
import os
import random
from dataclasses import replace
from pathlib import Path

import emoji
import numpy as np
import pytest

import emotion_keras as ek
from emotion_keras.runtime.store import read_lite_model


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def reference(repository):
    lines = (repository / "export" / "reference.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(scope="session")
def preset():
    return ek.Predictor("tweets-en")


@pytest.fixture(scope="session")
def hard_texts(reference, preset):
    """Every emoji, every character in the table, long runs, and random joins of awkward parts.

    The first 50,000 lines of the `.txt.xz` file named by EMOTION_KERAS_TEXTS are added.
    """
    short = [case["text"] for case in reference if len(case["text"]) < 200]
    parts = [part for text in short for part in [*text, *text.split()]]
    choose = random.Random(0)
    texts = [
        *(f"so{picture}{picture} good" for picture in emoji.EMOJI_DATA),
        *(f"a{character}B {character}" for character in preset.tokenizer.rules.characters),
        *("".join(choose.choices(parts, k=choose.randint(1, 12))) for _ in range(5_000)),
        *(run * 30_000 for run in ["a", "ab", "a'", "a.", "1", "!", "#", "#aB", "😀\u200d"]),
        "&" + "amp;" * 20_000,
    ]
    if path := os.environ.get("EMOTION_KERAS_TEXTS"):
        texts += lzma.decompress(Path(path).read_bytes()).decode().split("\n")[:50_000]
    return texts


@pytest.fixture(scope="session")
def assert_same_results():
    """Compares results as JSON objects: scores to within .001, and all else exactly."""

    def compare(results, expected):
        for result, wanted in zip(results, expected, strict=True):
            fields = {name: value for name, value in wanted.items() if name not in ("text", "ids")}
            assert {name: result[name] for name in fields} == pytest.approx(fields, abs=0.001)

    return compare


@pytest.fixture(scope="session")
def edited_preset():
    """Returns the preset's `.tflite` content with changes to its card."""
    model = read_lite_model("tweets-en")
    return lambda **changes: replace(model, card=replace(model.card, **changes)).to_bytes()


@pytest.fixture(scope="session")
def bad_files(edited_preset):
    """Model files that must be refused, each with words that the error must hold."""
    whole = edited_preset()
    flipped = np.frombuffer(whole, np.uint8).copy()
    flipped[len(whole) // 3] ^= 1
    return [
        (whole[:-1000], "damaged"),
        (flipped.tobytes(), "damaged"),
        (b"<!doctype html>", "not an emotion-keras model"),
        (edited_preset(format_version=99), "format version 99"),
    ]
