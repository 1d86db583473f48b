import contextlib
import csv
import io
import json
import os
import pty
import subprocess
import sys

import pytest

from emotion_keras.cli import main
from emotion_keras.runtime.predictor import Predictor

COMMAND = [sys.executable, "-m", "emotion_keras", "predict"]
HAPPY = "I am so happy today"


@pytest.fixture
def predict(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(f"id,text\n1,{HAPPY}\n2,=so angry at you\n")
    return lambda *arguments: (main(["predict", *arguments]), *capsys.readouterr())


def test_texts_give_a_table_of_labels_and_scores(predict):
    expected = Predictor().predict([HAPPY]).iloc[0]
    status, out, err = predict(HAPPY, " ", "--threshold", "joy=0")
    assert (status, err) == (0, "")
    assert HAPPY in out and f"joy {expected['score_joy']:.2f}" in out and "(empty)" in out


def test_texts_as_json_lines_have_the_result_fields(predict):
    expected = Predictor().predict([HAPPY]).iloc[0].to_dict()
    found = json.loads(predict(HAPPY, "--format", "jsonl")[1])
    assert found == pytest.approx({"text": HAPPY, **expected})


def test_the_main_job_says_nothing(predict, tmp_path):
    assert predict("-i", "in.csv", "-o", "out.csv") == (0, "", "")
    assert predict("-i", "in.csv") == (0, (tmp_path / "out.csv").read_text(), "")


def test_a_choice_of_column_and_rows_that_are_not_ok_are_reported(predict, tmp_path):
    (tmp_path / "in.jsonl").write_text(f'{{"id": 1, "body": "{HAPPY}"}}\n{{"id"\n{{"id": 3}}\n')
    status, out, err = predict("-i", "in.jsonl")
    assert status == 0 and len(out.splitlines()) == 3
    assert "'body'" in err and "line 2" in err
    assert err.splitlines()[-1] == "Scored 2 row(s): 1 ok, 1 empty. Skipped 1 bad line(s)."


def test_verbatim_turns_the_apostrophe_off(predict):
    assert "2,'=so" in predict("-i", "in.csv")[1]
    assert "2,=so" in predict("-i", "in.csv", "--verbatim")[1]


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        (["--threshold", "1"], set()),
        (["--threshold", "fear=0", "--threshold", "1"], {"fear"}),
        (["--threshold", "1", "fear=0", "anger=0.0"], {"fear", "anger"}),
    ],
)
def test_thresholds(predict, settings, labels):
    (row,) = csv.DictReader(io.StringIO(predict(HAPPY, "--format", "csv", *settings)[1]))
    assert set(row["predicted"].split(",")) - {""} == labels


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "-i FILE"),
        (["hello", "-i", "in.csv"], "either"),
        (["-i", "absent.csv"], "absent.csv does not exist"),
        (["-i", "in.csv", "--text-column", "tweet"], "no column 'tweet'"),
        (["-i", "in.csv", "-o", "in.csv"], "overwrite"),
        (["-i", "in.csv", "-o", "out.doc"], ".parquet"),
        (["-i", "in.csv", "-o", "."], "is a folder"),
        (["-i", "in.csv", "-o", "in.csv/out.csv"], "Cannot write"),
        (["-i", "in.csv", "-o", "out.xlsx", "--format", "csv"], "--format"),
        (["hello", "--threshold", "high"], "not a probability"),
        (["hello", "--threshold", "glee=0.5"], "glee"),
        (["hello", "--model", "absent"], "absent"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(predict, tmp_path, arguments, cause):
    status, out, err = predict(*arguments)
    assert (status, out) == (2, "")
    assert cause in err and len(err.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_reader_that_stops_early_ends_the_run_quietly(tmp_path):
    (tmp_path / "in.txt").write_text(f"{HAPPY}\n" * 5000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        (tmp_path / "in.txt").open() as texts,
        subprocess.Popen([*COMMAND, "-i", "-"], stdin=texts, **pipes) as process,
    ):
        assert process.stdout.readline().startswith(b"text,predicted,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_terminal_gets_the_column_and_a_summary_but_no_escapes(tmp_path):
    (tmp_path / "in.csv").write_text("i\x1bd,text\n1,so \x1b]0;title\x07happy\n")
    screen, terminal = pty.openpty()
    subprocess.run(
        [*COMMAND, "-i", tmp_path / "in.csv"], stdout=terminal, stderr=terminal, check=True
    )
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            shown += chunk
    assert b"column 'text'" in shown and b"title" in shown and b"Scored 1 row" in shown
    assert b"\x1b" not in shown and b"\x07" not in shown
