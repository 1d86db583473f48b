import numpy as np
import pytest
from sklearn.metrics import f1_score, jaccard_score

from emotion_keras.evaluation.metrics import measure
from emotion_keras.evaluation.thresholds import f1_by_label, tune_thresholds


def test_figures_match_scikit_learn():
    truth, given = np.random.default_rng(0).random((2, 200, 3)) < 0.3
    figures = measure(truth, given, ["a", "b", "c"])
    assert figures["jaccard"] == pytest.approx(
        jaccard_score(truth, given, average="samples", zero_division=1)
    )
    assert figures["micro_f1"] == pytest.approx(f1_score(truth, given, average="micro"))
    assert figures["macro_f1"] == pytest.approx(f1_score(truth, given, average="macro"))
    np.testing.assert_allclose(f1_by_label(truth, given), f1_score(truth, given, average=None))


def test_a_lone_label_is_measured_on_its_positive_rows():
    figures = measure(np.array([[1], [1], [0], [0]]), np.array([[1], [0], [0], [0]]), ["spam"])
    assert figures["labels"] == {
        "spam": {"precision": 1, "recall": 0.5, "f1": pytest.approx(2 / 3), "support": 2}
    }


def test_f1_gives_each_label_the_threshold_that_separates_it():
    truth = np.random.default_rng(0).random((300, 2)) < 0.3
    scores = np.where(truth, [0.3, 0.9], [0.1, 0.6])
    np.testing.assert_allclose(tune_thresholds(truth, scores, "f1"), [0.2, 0.75], atol=0.02)


def test_jaccard_gives_all_labels_one_threshold():
    truth = np.random.default_rng(0).random((300, 2)) < 0.3
    scores = np.where(truth, [0.5, 0.9], [0.1, 0.3])
    np.testing.assert_allclose(tune_thresholds(truth, scores, "jaccard"), [0.4, 0.4], atol=0.02)
