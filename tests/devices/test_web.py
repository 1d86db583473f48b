"""The web export's guards. test_browser.py runs the site itself."""

import pytest

import emotion_keras as ek
from emotion_keras.export.web import export_web


@pytest.mark.parametrize(
    "files", [["index.html"], ["lib/emotion-keras/index.js", "index.html", "lib/mine.js"]]
)
def test_a_folder_with_other_files_is_left_alone(files, tmp_path):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")

    with pytest.raises(ek.InputError, match=f"holds {files[-1]}"):
        export_web(tmp_path)

    assert [(tmp_path / name).read_text() for name in files] == ["mine"] * len(files)


def test_a_missing_or_failing_npm_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ek.InputError, match=r"Install Node\.js"):
        export_web(tmp_path / "site")

    (tmp_path / "npm").write_text("#!/bin/sh\necho 'npm error code ENOTFOUND' >&2; exit 1")
    (tmp_path / "npm").chmod(0o755)
    with pytest.raises(ek.InputError, match="ENOTFOUND"):
        export_web(tmp_path / "site")
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
def test_an_earlier_export_is_replaced(model_folder, labels, tmp_path):
    export_web(tmp_path)

    export_web(tmp_path, model_folder / "model.tflite")

    assert ek.Predictor(tmp_path / "model.tflite").labels == labels
