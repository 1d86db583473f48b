import numpy as np
import pytest
from scipy import stats
from sklearn import calibration, metrics

from emotion_keras.evaluation.calibration import calibration_curve
from emotion_keras.evaluation.correction import corrected_share
from emotion_keras.evaluation.intervals import bootstrap, label_metrics, proportion, wilson


@pytest.mark.parametrize(("count", "rows"), [(0, 10), (10, 10), (3, 7), (15, 300)])
def test_proportion_matches_scipy(count, rows):
    expected = stats.binomtest(count, rows).proportion_ci(method="wilson")
    assert proportion(count, rows) == pytest.approx((count / rows, *expected))


def test_label_metrics_pass_over_unchecked_cells():
    targets = np.array([[1, np.nan], [1, 0], [0, 0], [np.nan, 0]])
    given = np.array([[1, 1], [0, 0], [0, 0], [1, 0]], bool)
    table = label_metrics(targets, given, ["a", "b"])
    assert table.loc["a", ["precision", "recall", "f1"]].tolist() == pytest.approx([1, 0.5, 2 / 3])
    assert table.loc["a", "precision_low"] < 0.25
    assert table.loc["b", ["precision", "recall", "f1"]].isna().all()


def test_bootstrap_matches_resampling_the_rows():
    random = np.random.default_rng(1)
    targets = random.random((300, 3)) < [0.5, 0.3, 0.15]
    given = targets ^ (random.random(targets.shape) < 0.2)
    measures = {
        "jaccard": lambda *pair: metrics.jaccard_score(*pair, average="samples", zero_division=1),
        "micro_f1": lambda *pair: metrics.f1_score(*pair, average="micro"),
        "macro_f1": lambda *pair: metrics.f1_score(*pair, average="macro"),
    }
    found = bootstrap(targets, given)
    for name, measure in measures.items():
        draws = [
            measure(targets[rows], given[rows]) for rows in random.integers(0, 300, (150, 300))
        ]
        ends = np.mean(draws) + np.array([-1.96, 1.96]) * np.std(draws)
        assert list(found[name].values()) == pytest.approx(ends, abs=0.012)


@pytest.mark.parametrize(
    ("share", "signal", "most_width"),
    [(0.3, 0.5, 0.75), (0.06, 0.5, 1), (0.3, 0, 1), (0.3, -0.3, 1)],
)
def test_corrected_intervals_cover_the_true_share_however_good_the_model(share, signal, most_width):
    random = np.random.default_rng(0)
    answers = random.random(50_000) < share
    scores = np.clip(0.35 + signal * answers + random.normal(0, 0.2, len(answers)), 0, 1)
    draws, mean = random.integers(0, len(answers), (1_000, 300)), scores.mean()
    found, low, high = np.transpose(
        [corrected_share(answers[rows], scores[rows], mean, len(answers)) for rows in draws]
    )
    alone_low, alone_high = wilson(answers[draws].mean(axis=1), 300)
    assert found.mean() == pytest.approx(answers.mean(), abs=0.003)
    assert 0.92 <= np.mean((low <= answers.mean()) & (answers.mean() <= high)) <= 0.98
    assert np.mean(high - low) <= most_width * np.mean(alone_high - alone_low) + 1e-9


def test_a_few_lucky_rows_do_not_make_a_narrow_interval():
    answers = np.array([1, 0, 0, 1, 0, 0])
    _, low, high = corrected_share(answers, answers, 0.3, 1_000_000)
    assert high - low > 0.4


def test_checking_every_row_gives_the_plain_share():
    answers, scores = np.tile([1, 0, 0, 0], 50), np.tile([0.9, 0.6, 0.1, 0.2], 50)
    assert corrected_share(answers, scores, 0.45, 200) == pytest.approx(proportion(50, 200))


def test_calibration_matches_scikit_learn():
    random = np.random.default_rng(0)
    scores = random.random(500)
    targets = random.random(500) < scores**2
    curve = calibration_curve(targets, scores)
    expected = calibration.calibration_curve(targets, scores, n_bins=10)
    np.testing.assert_allclose([curve["share"], curve["score"]], expected)
