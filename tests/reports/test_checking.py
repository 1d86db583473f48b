import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from emotion_keras import InputError, Predictor, TextClassifier, report, sample, tune
from emotion_keras.data import tables

LABELS = ["cross", "glad"]


@pytest.fixture
def filled(survey):
    frame, truth = survey
    rows = sample(frame)
    rows[LABELS] = truth.to_numpy(float)[rows["row"] - 1]
    return rows


def test_a_sample_hides_the_answers_and_joins_on_row(survey):
    frame = survey[0]
    rows = sample(frame, rows=200)
    assert list(rows) == ["row", "text", "shop", "day", *LABELS]
    assert rows[LABELS].isna().all(axis=None)
    assert rows["row"].nunique() == 200
    assert list(rows["text"]) == list(frame["text"][rows["row"] - 1])
    assert abs(rows["row"].mean() - 1_000) < 120
    assert not rows["row"].is_monotonic_increasing


def test_the_seed_alone_decides_the_sample(survey, monkeypatch):
    first = sample(survey[0], rows=50)
    monkeypatch.setattr(tables, "BATCH_ROWS", 70)
    assert sample(survey[0], rows=100).head(50).equals(first)
    assert not sample(survey[0], rows=50, seed=1).equals(first)


def test_a_raw_sample_skips_empty_rows_and_renames_clashes(model_folder, tmp_path):
    frame = pd.DataFrame({"text": ["=so livid", "", "so scared"], "joy": 7, "row": list("abc")})
    sample(frame, tmp_path / "rows.csv", model=model_folder)
    rows = pd.read_csv(tmp_path / "rows.csv").sort_values("row")
    assert list(rows) == ["row", "text", "input_joy", "input_row", "anger", "joy", "fear"]
    assert list(rows["row"]) == [1, 3]
    assert rows["text"].iloc[0] == "'=so livid"
    assert report(frame, model=model_folder, checked=rows.assign(joy=0)).checked["rows"] == 2


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_a_blank_sample_may_be_drawn_again_and_has_no_answers(survey, tmp_path, suffix):
    for rows in (5, 6):
        sample(survey[0], tmp_path / f"rows.{suffix}", rows=rows)
    with pytest.raises(InputError, match="no answers yet"):
        report(survey[0], checked=tmp_path / f"rows.{suffix}")


def test_a_sample_never_replaces_answers_or_data(survey, filled, tmp_path):
    for content in (filled, survey[0]):
        content.to_csv(tmp_path / "work.csv", index=False)
        before = (tmp_path / "work.csv").read_bytes()
        with pytest.raises(InputError, match="might be lost"):
            sample(survey[0], tmp_path / "work.csv")
        assert (tmp_path / "work.csv").read_bytes() == before


def test_checked_rows_correct_the_shares(survey, filled, tmp_path, run, monkeypatch):
    frame, truth = survey
    frame.to_csv(tmp_path / "scored.csv", index=False)
    filled.to_excel(tmp_path / "checked.xlsx", index=False)
    monkeypatch.setattr(tables, "BATCH_ROWS", 170)
    _, out, _ = run(
        "report", tmp_path / "scored.csv", "--checked", tmp_path / "checked.xlsx", "--json"
    )
    found = json.loads(out)

    share, accuracy = found["shares"]["cross"], found["checked"]["labels"]["cross"]
    assert share["low"] < truth["cross"].mean() < share["high"]
    assert share["high"] < found["model_shares"]["cross"]["low"]
    pair = filled["cross"], frame["score_cross"][filled["row"] - 1] >= 0.5
    assert accuracy["precision"] == pytest.approx(metrics.precision_score(*pair))
    assert accuracy["recall"] == pytest.approx(metrics.recall_score(*pair))
    assert accuracy["precision_low"] < accuracy["precision"] < accuracy["precision_high"]


def test_blank_rows_and_labels_are_unchecked(survey, filled):
    expected = report(survey[0], checked=filled.head(200)).shares
    filled.loc[200:, "cross"] = np.nan
    found = report(survey[0], checked=filled.assign(glad=""))
    assert found.shares.loc["cross"].equals(expected.loc["cross"])
    assert found.shares.loc["glad", "share"] == found.model_shares.loc["glad", "share"]
    assert list(found.accuracy.index) == ["cross"]
    assert "100 row(s) and 1 label(s) were left blank" in found.to_html()


def test_a_column_given_up_half_way_is_unchecked_from_there(survey, filled):
    expected = report(survey[0], checked=filled.head(100)).shares.loc["glad"]
    filled.loc[100:, "glad"] = np.nan
    found = report(survey[0], checked=filled)
    assert found.shares.loc["glad"].equals(expected)
    assert found.accuracy["rows"].to_dict() == {"cross": 300, "glad": 100}


def test_a_blank_beside_a_tick_is_a_no(survey, filled, caplog):
    ticks = filled.assign(**filled[LABELS].map({1: "x", 0: ""}.get))
    report(survey[0], checked=ticks)
    assert "put a 0 in it" in caplog.text
    ticks.loc[filled[LABELS].sum(axis=1) == 0, "cross"] = "0"
    assert report(survey[0], checked=ticks).shares.equals(report(survey[0], checked=filled).shares)


def test_a_sample_may_be_sorted_stripped_or_saved_without_emoji(survey, filled):
    expected = report(survey[0], checked=filled).shares["share"].tolist()
    mangled = filled.assign(text=filled["text"].str.replace("🎉", "??"))
    for checked in (filled.sort_values("row"), filled[["row", *LABELS]], mangled):
        assert report(survey[0], checked=checked).shares["share"].tolist() == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.assign(row=rows["row"][::-1].to_numpy()), "the text is not that of row"),
        (lambda rows: rows.assign(row=rows["row"] + 2_000), "has 2,000 rows"),
        (lambda rows: rows.assign(row=7), "has 7 twice"),
        (lambda rows: rows.assign(row=0), "'0' is not a row number"),
        (lambda rows: rows.drop(columns="row"), "no column 'row'"),
        (lambda rows: rows.drop(columns=LABELS), "no column for any of the labels"),
        (lambda rows: rows.assign(glad="maybe"), "column 'glad': 'maybe'"),
    ],
)
def test_a_sample_that_does_not_fit_is_refused(survey, filled, spoil, message):
    with pytest.raises(InputError, match=message):
        report(survey[0], checked=spoil(filled))


def test_tuning_saves_a_copy_without_tensorflow(corpus, labels, model_folder, tmp_path):
    source = shutil.copytree(model_folder, tmp_path / "eager")
    card = Predictor(model_folder, thresholds={"joy": 0, "fear": 0}).card
    (source / "card.json").write_text(card.to_json())
    answers = pd.DataFrame({"text": corpus[0], "joy": corpus[1][:, labels.index("joy")]})
    answers.to_csv(tmp_path / "checked.csv", index=False)
    program = (
        "import sys; from emotion_keras.cli import main; "
        "sys.exit(main(sys.argv[1:]) or 'tensorflow' in sys.modules)"
    )
    arguments = ["tune", tmp_path / "checked.csv", "-m", source, "-o", tmp_path / "mine"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)

    tuned = Predictor(tmp_path / "mine")
    given = tuned.predict(corpus[0])["predicted"].str.contains("joy")
    assert metrics.f1_score(answers["joy"], given) > 0.95
    new = tuned.card.thresholds
    assert new | {"joy": 0} == card.thresholds == Predictor(source).card.thresholds
    assert Predictor(tmp_path / "mine" / "model.tflite").card.thresholds == new
    assert TextClassifier.from_preset(tmp_path / "mine").thresholds == new
    figures = tune(answers, model=source).loc["joy"]
    assert figures["old_f1"] == pytest.approx(metrics.f1_score(answers["joy"], [1] * len(answers)))
    assert figures["f1"] > 0.95
    with pytest.raises(InputError, match="Choose a new folder"):
        tune(answers, source, model=source)
