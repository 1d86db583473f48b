import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from emotion_keras import InputError, Predictor, report
from emotion_keras.analysis import reporting
from emotion_keras.data import tables


@pytest.fixture(scope="module")
def findings(survey):
    return report(survey[0], by="shop", time="day", period="week")


def test_tables_match_pandas(survey, findings):
    frame = survey[0]
    given = frame["predicted"].str.get_dummies(",")[["cross", "glad"]]
    interval = stats.binomtest(given["cross"].sum(), len(frame)).proportion_ci(method="wilson")
    assert findings.shares["share"].to_dict() == pytest.approx(given.mean().to_dict())
    assert findings.shares.loc["cross", ["low", "high"]].tolist() == pytest.approx(interval)
    np.testing.assert_array_equal(findings.cooccurrence, given.T @ given)
    np.testing.assert_allclose(
        findings.by_group["share"].unstack(), given.groupby(frame["shop"]).mean()
    )
    weeks = given.groupby(frame["day"].dt.isocalendar().week).mean()
    np.testing.assert_allclose(findings.over_time["share"].unstack(), weeks)
    assert findings.over_time.index[0] == (pd.Timestamp("2026-03-02"), "cross")


def test_words_and_examples_belong_to_their_label(survey, findings):
    assert findings.words.groupby("label")["word"].agg(list).to_dict() == {
        "cross": ["dreadful"],
        "glad": ["🎉"],
    }
    examples = findings.examples.query("label == 'glad'")
    assert examples["text"].str.contains("🎉").all()
    assert examples["score"].iloc[0] == pytest.approx(survey[0]["score_glad"].max())


def test_a_reposted_text_does_not_supply_the_words(scored):
    texts = ["buy widgets"] * 50 + [f"so glad {row}" for row in range(20)]
    texts += [f"so what {row}" for row in range(50)]
    assert list(report(scored(["glad"] * 70 + [""] * 50, text=texts)).words["word"]) == ["glad"]


def test_empty_and_unfamiliar_rows_count_in_no_share(scored):
    frame = scored(
        ["glad", "", "", "", "glad"],
        status=["ok", "ok", "empty", "unfamiliar", "truncated"],
        day=["2026-01-01", "", "junk", "2026-01-01", "2026-01-01"],
    )
    found = report(frame, time="day")
    assert found.shares.loc["glad", "share"] == pytest.approx(2 / 3)
    assert (found.rows, found.counted_rows, found.undated_rows) == (5, 3, 1)
    assert "1 empty, and 1 unfamiliar" in found.to_html()


@pytest.mark.parametrize("form", ["csv", "european", "jsonl", "parquet"])
def test_a_file_read_in_small_batches_gives_the_same_report(
    survey, findings, form, tmp_path, monkeypatch, run
):
    frame, path = survey[0], tmp_path / f"scored.{form.replace('european', 'csv')}"
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "european": lambda: frame.to_csv(path, index=False, sep=";", decimal=","),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True, date_format="iso"),
        "parquet": lambda: frame.to_parquet(path),
    }[form]()
    monkeypatch.setattr(tables, "BATCH_ROWS", 300)
    status, out, _ = run("report", path, "--by=shop", "--time=day", "--period=week", "--json")
    assert status == 0
    assert json.loads(out) == findings.to_dict()
    assert set(json.loads(out)["shares"]["glad"]) == {"share", "low", "high"}


def test_only_a_bounded_sample_of_texts_is_kept(survey, monkeypatch):
    monkeypatch.setattr(reporting, "SAMPLED_TEXTS", 200)
    monkeypatch.setattr(tables, "BATCH_ROWS", 150)
    found = report(survey[0])
    assert (found.sampled_rows, found.counted_rows) == (200, 2_000)
    assert 70 < found.words.set_index("word").loc["🎉", "texts"] < 130


def test_raw_and_scored_texts_agree_and_name_the_model(corpus, model_folder, caplog):
    raw = pd.DataFrame({"text": [*corpus[0], None]})
    predictor = Predictor(model_folder)
    stored = raw.join(predictor.predict(raw["text"]))
    found = report(raw, model=model_folder)
    assert found.to_dict() == report(stored, model=model_folder).to_dict()
    assert (found.model["name"], found.statuses["empty"]) == ("tiny", 1)
    assert predictor.fingerprint in found.to_html()
    assert report(stored).model is None

    strict = Predictor(model_folder, thresholds=1)
    assert report(stored, model=strict).shares.equals(found.shares)
    assert "other thresholds" in caplog.text
    assert report(stored, model=strict, rescore=True).shares["share"].max() == 0
    with pytest.raises(InputError, match="not this model's"):
        report(stored.assign(score_joy=0.5), model=model_folder)


def test_plots_show_the_tables(findings):
    bars = findings.plot_shares().axes[0].patches
    assert [bar.get_width() for bar in bars] == sorted(findings.shares["share"], reverse=True)
    line = findings.plot_over_time("glad").axes[0].lines[0]
    assert list(line.get_ydata()) == list(findings.over_time.xs("glad", level="label")["share"])
    assert len(findings.plot_by_group().axes) == 2
    assert findings.plot_cooccurrence()._repr_png_().startswith(b"\x89PNG")


def test_one_row_with_no_label_makes_a_report(scored):
    found = report(scored([""], shop=None, day="2026-01-01"), by="shop", time="day")
    assert found.to_dict()["by_group"][""]["rows"] == 1
    assert "(blank)" in found.to_html()


def test_markup_is_escaped(scored):
    label = "<i>$\\bad{$"
    frame = scored(
        [label, ""], [label], text=["<script>a b</script>", "c d"], shop="<u>\x00", day="2026-01-01"
    )
    page = report(frame, by="shop", time="day").to_html()
    assert "&lt;script&gt;a b" in page
    assert not any(markup in page for markup in ("<script", "<i>$", "<u>", "\x00"))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"score_glad": "high"}, {}, "'high' under 'score_glad'"),
        ({"score_glad": None}, {}, "'' under 'score_glad'"),
        ({"text_status": "fine"}, {}, "'fine' under 'text_status'"),
        ({"predicted": "bored"}, {}, "'bored'"),
        ({"text_status": "empty"}, {}, "no text that the model reads"),
        ({}, {"by": "town"}, "no column 'town'"),
        ({}, {"by": "text"}, "more than 2 values"),
        ({}, {"period": "day"}, "--time"),
    ],
)
def test_a_mistake_names_its_cause(scored, change, options, message, monkeypatch):
    monkeypatch.setattr(reporting, "MAX_GROUPS", 2)
    with pytest.raises(InputError, match=message):
        report(scored(["glad", "", ""]).assign(**change), **options)


def test_the_page_never_replaces_data(scored, tmp_path, run):
    path = tmp_path / "scored.csv"
    scored(["glad"]).to_csv(path, index=False)
    before = path.read_bytes()
    assert run("report", path, "-o", path)[0] == 2
    assert path.read_bytes() == before
    assert run("report", path, "-o", tmp_path / "page.html")[0] == 0
    assert "sampling error only" in (tmp_path / "page.html").read_text("utf-8")
