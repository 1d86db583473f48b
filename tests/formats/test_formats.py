"""Each numbered folder holds a model saved in that format version, and the results it gave then."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import emotion_keras as ek
from emotion_keras.runtime.card import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_a_model_of_an_earlier_version_opens_whole(version, tmp_path):
    folder = Path(__file__).parent / str(version)
    saved = json.loads((folder / "model" / "card.json").read_text())
    expected = pd.read_json(folder / "results.json")
    texts = expected.pop("text")
    assert saved["format_version"] == version

    model = ek.TextClassifier.from_preset(folder / "model")
    model.save_to_preset(tmp_path / "again")

    scores = expected.filter(like="score_")
    np.testing.assert_allclose(model.predict(texts, verbose=0), scores, atol=1e-5)
    for source in (folder / "model", folder / "model" / "model.tflite", tmp_path / "again"):
        predictor = ek.Predictor(source)
        results = predictor.predict(texts)
        pd.testing.assert_frame_equal(results, expected, check_dtype=False, atol=1e-5)
        assert (predictor.card.thresholds, predictor.card.data) == (
            saved["thresholds"],
            saved["data"],
        )
    assert f'"format_version": {FORMAT_VERSION}' in (tmp_path / "again" / "card.json").read_text()
