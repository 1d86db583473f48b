"""Corrects a share for a model's errors, by prediction-powered inference.

The estimate is that of PPI++ (Angelopoulos, Duchi and Zrnic, 2023), written for checked rows that
are among the scored ones.
"""

import numpy as np

from emotion_keras.evaluation.intervals import wilson


def corrected_share(
    answers: np.ndarray, scores: np.ndarray, mean_score: float, rows: int
) -> tuple[float, float, float]:
    """Returns one label's true share, as estimated, and the ends of its 95% interval.

    Args:
        answers: 0 or 1 for each row of a random sample.
        scores: The model's scores for the same rows.
        mean_score: Its mean score over all `rows`.
    """
    answers, scores = answers.astype(float), scores.astype(float)
    checked = len(answers)
    answer_gaps, score_gaps = answers - answers.mean(), scores - scores.mean()
    variation = answer_gaps @ answer_gaps

    # The scores count for as much as they foretell the answers: not at all for a useless model.
    weight = np.clip(answer_gaps @ score_gaps / max(score_gaps @ score_gaps, 1e-12), 0, 1)
    residuals = answer_gaps - weight * score_gaps
    # One imagined mistake keeps a few lucky rows from passing for a perfect model.
    unexplained = (residuals @ residuals + 1) / max(variation, 1)
    if unexplained >= 1:
        weight, unexplained = 0, 1

    share = np.clip(answers.mean() + weight * (mean_score - scores.mean()), 0, 1)
    # How many checked rows would be as informative with no model.
    worth = 1 / (unexplained / checked + (1 - unexplained) / rows)
    low, high = wilson(share, worth)
    return float(share), float(low), float(high)
