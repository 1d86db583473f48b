import numpy as np
import pandas as pd
import pytest

from emotion_keras.cli import main


@pytest.fixture(scope="session")
def survey():
    """2,000 invented scored rows and their true labels. The scores overstate `cross`."""
    random = np.random.default_rng(0)
    rows = 2_000
    truth = pd.DataFrame({"cross": random.random(rows) < 0.2, "glad": random.random(rows) < 0.5})
    scores = (0.5 * truth + random.random((rows, 2)) * 0.4 + [0.2, 0.05]).clip(0, 1)
    given = scores >= 0.5
    frame = pd.DataFrame(
        {
            "text": [
                f"the parcel {number} was{' dreadful' * cross}{' 🎉' * glad}"
                for number, (cross, glad) in enumerate(given.to_numpy().tolist())
            ],
            "shop": random.choice(["north", "south"], rows, p=[0.7, 0.3]),
            "day": pd.Timestamp("2026-03-02") + pd.to_timedelta(np.arange(rows) % 21, "D"),
            "predicted": [",".join(given.columns[row]) for row in given.to_numpy()],
            **scores.add_prefix("score_"),
            "text_status": "ok",
        }
    )
    return frame, truth.astype(int)


@pytest.fixture
def scored():
    """Makes a scored DataFrame from each row's `predicted`, and any other columns."""

    def make(predicted, labels=("cross", "glad"), status="ok", **columns):
        texts = [f"text number {row}" for row in range(len(predicted))]
        scores = {
            f"score_{label}": [0.9 if label in cell.split(",") else 0.1 for cell in predicted]
            for label in labels
        }
        fields = {"predicted": predicted, **scores, "text_status": status}
        return pd.DataFrame({"text": texts} | columns | fields)

    return make


@pytest.fixture
def run(capsys):
    """Runs the command line, and returns its status, its output and its notices."""

    def run(*arguments):
        capsys.readouterr()
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run
