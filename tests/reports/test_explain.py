import json

import pytest
from rich.console import Console

from emotion_keras import InputError, Predictor


@pytest.fixture(scope="module")
def predictor(model_folder):
    return Predictor(model_folder)


def test_words_are_as_typed(predictor):
    words = [
        "I'm",
        "SO",
        "Café",
        "!!!",
        "👍🏽",
        "👩‍👩‍👧",
        "🇪🇸",
        "1️⃣",
        "#NeverAgain",
        "@bob",
        ":D",
        ":(",
    ]
    words += ["&amp;", "नमस्ते", "https://example.org/a?b=1"]
    text = " ".join(words).replace(" !!! 👍🏽 ", "!!!👍🏽")
    assert list(predictor.explain(text).contributions.index) == words


def test_each_cue_carries_its_own_label(predictor):
    found = predictor.explain("I am FURIOUS and delighted about the exam @bob")
    assert found.contributions[["anger", "joy"]].idxmax().tolist() == ["FURIOUS", "delighted"]
    assert found.contributions.loc["@bob"].abs().max() < 1e-6
    assert set(found.shown) == {"anger", "joy"}


def test_a_lone_version_gives_the_plain_fall(predictor, monkeypatch):
    monkeypatch.setattr("emotion_keras.runtime.explanation._VERSIONS", 1)
    before, after = predictor.predict(["so scared today", "so today"])["score_fear"]
    found = predictor.explain("so scared today").contributions.loc["scared", "fear"]
    assert found == pytest.approx(before - after, abs=1e-5)


def test_strong_words_do_not_hide_each_other(predictor):
    found = predictor.explain("i am livid furious about the exam").contributions["anger"]
    assert found[["livid", "furious"]].min() > 0.1


def test_markup_and_control_characters_stay_text(predictor):
    found = predictor.explain("livid <img src=x> [blink]a \x1b[2J \ud800")
    assert "<img" not in found._repr_html_()
    console = Console(force_terminal=True, color_system="truecolor")
    with console.capture() as capture:
        console.print(found)
    assert "\x1b[2J" not in capture.get()
    assert "blink" in capture.get()
    assert "48;2;" in capture.get()


def test_jsonl_has_a_line_a_word(run, model_folder, labels):
    status, out, _ = run("explain", "So livid 😡", "-m", model_folder, "--format", "jsonl")
    lines = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [line["word"] for line in lines] == ["So", "livid", "😡"]
    assert list(lines[0]) == ["word", *labels]
    assert run("explain", "So livid", "-m", model_folder, "--label", "glee")[0] == 2


@pytest.mark.parametrize("text", ["", "@bob"])
def test_an_empty_text_says_so(run, model_folder, text):
    assert run("explain", text, "-m", model_folder)[:2] == (0, "The text has nothing to read.\n")


@pytest.mark.parametrize("text", ["so " * 1_001, "a" * 10_001])
def test_a_long_text_is_refused(predictor, text):
    with pytest.raises(InputError, match="1,000 words"):
        predictor.explain(text)
