import csv
import errno
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from emotion_keras.data import tables, writers
from emotion_keras.errors import InputError
from emotion_keras.runtime import drafts
from emotion_keras.runtime.bulk import predict_file
from emotion_keras.runtime.predictor import Predictor

TEXTS = ["Best day ever 🎉", 'You said "soon".\nLiar', "", "=2+2 terrified of exams", "NA"]
IDS = ["1800000000000000011", "007", "3", "4", "5"]


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return path


@pytest.fixture
def source(tmp_path):
    return write_csv(tmp_path / "in.csv", [("id", "text"), *zip(IDS, TEXTS, strict=True)])


@pytest.fixture
def long_source(tmp_path, monkeypatch):
    """Ten batches of ten rows."""
    monkeypatch.setattr(tables, "BATCH_ROWS", 10)
    rows = [(number, TEXTS[number % 5]) for number in range(100)]
    return write_csv(tmp_path / "in.csv", [("id", "text"), *rows])


def read_back(path):
    as_typed = {"dtype": {"id": str}, "keep_default_na": False}
    return {
        ".csv": lambda: pd.read_csv(path, **as_typed),
        ".tsv": lambda: pd.read_csv(path, sep="\t", **as_typed),
        ".xlsx": lambda: pd.read_excel(path, engine="openpyxl", **as_typed),
        ".parquet": lambda: pd.read_parquet(path),
        ".jsonl": lambda: pd.DataFrame(map(json.loads, path.read_bytes().splitlines())),
    }[path.suffix]()


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_each_format_holds_the_input_and_the_predictors_results(source, predictor, suffix):
    output = source.with_name(f"out{suffix}")
    summary = predict_file(source, output, model=predictor)

    found, expected = read_back(output), predictor.predict(TEXTS)
    guard = "'" if suffix in (".csv", ".tsv") else ""
    assert list(found.columns) == ["id", "text", *expected.columns]
    assert list(found["id"]) == IDS
    assert list(found["text"]) == [*TEXTS[:3], guard + TEXTS[3], TEXTS[4]]
    assert list(found["predicted"]) == list(expected["predicted"])
    scores = expected.filter(like="score_")
    np.testing.assert_allclose(found[scores.columns].astype(float), scores, atol=1e-6)
    assert summary.statuses == expected["text_status"].value_counts().to_dict()
    assert files_in(source.parent) == ["in.csv", output.name]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_scoring_a_scored_file_changes_nothing(source, predictor, suffix):
    once, twice = source.with_name(f"once{suffix}"), source.with_name(f"twice{suffix}")
    predict_file(source, once, model=predictor)
    predict_file(once, twice, model=predictor)
    pd.testing.assert_frame_equal(read_back(once), read_back(twice), check_exact=True)


def test_another_models_results_go_and_the_users_own_columns_stay(tmp_path, predictor):
    stale = ["text", "score_mine", "predicted", "score_bug", "text_status"]
    predict_file(
        write_csv(tmp_path / "a.csv", [stale, "a1b0c"]), tmp_path / "b.csv", model=predictor
    )
    columns = list(read_back(tmp_path / "b.csv").columns)
    assert columns == ["text", "score_mine", *predictor.predict([]).columns]

    own = write_csv(tmp_path / "c.csv", [["text", "predicted"], ["hello", "rain"]])
    predict_file(own, tmp_path / "d.csv", model=predictor)
    assert list(read_back(tmp_path / "d.csv")["input_predicted"]) == ["rain"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_no_rows_give_only_the_header(tmp_path, predictor, suffix):
    output = tmp_path / f"out{suffix}"
    predict_file(write_csv(tmp_path / "in.csv", [["id", "text"]]), output, model=predictor)
    assert read_back(output).shape == (0, len(predictor.labels) + 4)


def test_the_input_is_never_overwritten(source, predictor):
    before = source.read_bytes()
    source.with_name("link.csv").symlink_to(source)
    for output in (source, source.with_name("link.csv")):
        with pytest.raises(InputError, match="overwrite the input"):
            predict_file(source, output, model=predictor)
    assert source.read_bytes() == before


def test_a_bad_row_leaves_the_old_output_and_nothing_else(long_source, predictor, monkeypatch):
    monkeypatch.setattr("emotion_keras.data.formats.source.BLOCK_CHARACTERS", 200)
    with long_source.open("a") as stream:
        stream.write("100,one,too many\n")
    output = long_source.with_name("out.csv")
    output.write_text("earlier work")
    with pytest.raises(InputError, match="3 cells"):
        predict_file(long_source, output, model=predictor)
    assert output.read_text() == "earlier work"
    assert files_in(output.parent) == ["in.csv", "out.csv"]


def test_too_many_rows_for_a_sheet_are_refused_before_scoring(long_source, monkeypatch):
    monkeypatch.setattr(writers, "SHEET_ROWS", 99)
    predictor = Predictor()
    predictor.predict_table = None
    with pytest.raises(InputError, match="99 rows"):
        predict_file(long_source, long_source.with_name("out.xlsx"), model=predictor)


def test_two_runs_cannot_write_one_output(source, predictor):
    output = source.with_name("out.csv")
    with drafts.draft_of(output, "other") as draft:
        draft.append(b"theirs", draft.statuses)
        with pytest.raises(InputError, match="Another run"):
            predict_file(source, output, model=predictor)
    assert output.read_text() == "theirs"


def fill_the_disk(source, output, predictor, after_appends):
    """Breaks a run off in the middle of one write. Later writes would succeed."""
    append, calls = drafts.Draft.append, iter(range(1000))

    def failing_append(self, data, statuses):
        if next(calls) != after_appends:
            return append(self, data, statuses)
        with self.path.open("ab") as stream:
            stream.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drafts.Draft, "append", failing_append)
        with pytest.raises(OSError, match=r"No space.*resume"):
            predict_file(source, output, model=predictor)
    assert not output.exists()


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
@pytest.mark.parametrize("appends", [0, 1, 4, 10])
def test_a_run_resumes_after_a_full_disk(long_source, predictor, suffix, appends):
    whole, output = long_source.with_name(f"whole{suffix}"), long_source.with_name(f"out{suffix}")
    unbroken = predict_file(long_source, whole, model=predictor)
    fill_the_disk(long_source, output, predictor, appends)

    resumed = predict_file(long_source, output, model=predictor)

    assert resumed.resumed_rows == 10 * max(appends - 1, 0)
    assert resumed.statuses == unbroken.statuses
    assert output.read_bytes() == whole.read_bytes()
    assert files_in(output.parent) == ["in.csv", output.name, whole.name]


@pytest.mark.parametrize("change", ["input", "thresholds", "options", "draft"])
def test_a_run_starts_afresh_after_any_change(long_source, predictor, change):
    output, options = long_source.with_name("out.csv"), {"model": predictor}
    fill_the_disk(long_source, output, predictor, 4)
    if change == "input":
        times = long_source.stat()
        long_source.write_bytes(long_source.read_bytes().replace(b"Best", b"Vile"))
        os.utime(long_source, ns=(times.st_atime_ns, times.st_mtime_ns))
    elif change == "thresholds":
        options["model"] = Predictor(thresholds=0.01)
    elif change == "options":
        options["verbatim"] = True
    else:
        with (output.parent / ".out.csv.partial/output").open("r+b") as stream:
            stream.write(b"\0")

    assert predict_file(long_source, output, **options).resumed_rows == 0
    predict_file(long_source, output.with_name("whole.csv"), **options)
    assert output.read_bytes() == output.with_name("whole.csv").read_bytes()


KILLED_AT_THE_FIFTH_CHECKPOINT = """
import os, pathlib, signal, sys
from emotion_keras.data import tables
from emotion_keras.runtime.bulk import predict_file

tables.BATCH_ROWS, replace, calls = 10, pathlib.Path.replace, iter(range(1, 99))
pathlib.Path.replace = lambda *paths: (
    os.kill(os.getpid(), signal.SIGKILL) if next(calls) == 5 else replace(*paths)
)
predict_file(*sys.argv[1:])
"""


def test_a_killed_run_resumes_to_the_same_bytes(long_source, predictor):
    output, whole = long_source.with_name("out.csv"), long_source.with_name("whole.csv")
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_AT_THE_FIFTH_CHECKPOINT, long_source, output]
    )
    assert killed.returncode == -signal.SIGKILL and not output.exists()

    assert predict_file(long_source, output, model=predictor).resumed_rows == 30
    predict_file(long_source, whole, model=predictor)
    assert output.read_bytes() == whole.read_bytes()
