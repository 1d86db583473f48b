import json

import pandas as pd
import pytest
from sklearn import metrics

from emotion_keras import Predictor


def test_figures_come_with_intervals_and_a_page(corpus, labels, model_folder, tmp_path, run):
    frame = pd.DataFrame(corpus[1], columns=labels).assign(text=corpus[0], fear=0)
    frame.loc[0] = [0, 1, 0, "i am furious about the <exam>"]
    frame.to_csv(tmp_path / "test.csv", index=False)
    command = ["evaluate", tmp_path / "test.csv", "-m", model_folder]
    status, out, _ = run(*command, "--json", "-o", tmp_path / "page.html")
    found = json.loads(out, parse_constant=pytest.fail)

    given = Predictor(model_folder).predict(frame["text"])["predicted"].str.get_dummies(",")[labels]
    assert status == 0
    assert found["micro_f1"] == pytest.approx(
        metrics.f1_score(frame[labels], given, average="micro")
    )
    for name in ("jaccard", "micro_f1", "macro_f1"):
        assert found["intervals"][name]["low"] < found[name] < found["intervals"][name]["high"]
    assert found["intervals"]["labels"]["fear"]["recall"] == {"low": None, "high": None}

    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("<img") == 2
    assert page.count("i am furious about the &lt;exam&gt;") == 2  # Wrongly anger; joy missed.
    assert f"{found['jaccard']:.3f} (" in run(*command)[1]
