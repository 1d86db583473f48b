"""Runs the README's and the manual's examples on the notebooks' sample data.

Each `python` block runs, and so does each `emotion-keras` line of an `sh` block. A block that needs
a server, a cluster, a GPU or a public corpus has `<!-- not run -->` above it.
"""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import emotion_keras as ek
from emotion_keras.cli import main
from emotion_keras.data.vector_writer import write_vectors

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LABELS = ["praise", "complaint", "bug"]


@pytest.fixture
def sample(tmp_path, monkeypatch):
    """Makes the files that the examples name, and returns the variables that they take as given."""
    monkeypatch.chdir(tmp_path)
    frame = pd.read_csv(shutil.copy(ROOT / "notebooks/data/messages.csv", "."))
    shutil.copy(ROOT / "notebooks/data/checked.csv", ".")
    frame[["text"]].to_csv("tweets.csv", index=False)
    frame.rename(columns={"text": "Q7"}).to_excel("survey.xlsx", index=False)
    frame[["text", *LABELS]][:150].to_csv("labelled.csv", index=False)
    frame[["text", *LABELS]][150:].to_csv("held-out.csv", index=False)
    vectors = ek.learn_vectors(frame["text"], width=8, min_count=1)
    for name in ("vectors.txt", "web.bin", "tweets.bin", "encoder.bin"):
        write_vectors(vectors, name)
    return {
        "ek": ek,
        "frame": frame,
        "texts": frame["text"],
        "targets": frame[LABELS],
        "labels": LABELS,
        "unlabelled_texts": frame["text"],
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run(page, sample):
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, sample)
            continue
        for words in (
            shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()
        ):
            if words[:1] == ["emotion-keras"]:
                assert main(words[1:]) == 0, shlex.join(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
