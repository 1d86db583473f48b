"""Simulates checking 300 random rows, and counts how often the intervals hold the true share.

Usage: python benchmarks/interval_coverage.py DATA [MODEL]

DATA holds semeval2018-ec/2018-E-c-En-test-gold.txt and xed/en-annotated.tsv. The exit status is 1
if a label above 5% is covered less than 92% or more than 98% of the time, or if its corrected
intervals are on average wider than those from the checked rows alone.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import emotion_keras as ek
from emotion_keras.analysis.scored import score
from emotion_keras.evaluation.correction import corrected_share
from emotion_keras.evaluation.intervals import wilson

DRAWS, CHECKED = 2_000, 300
XED_LABELS = ["anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust"]


def read_semeval(data):
    rows = ek.read_labelled(data / "semeval2018-ec/2018-E-c-En-test-gold.txt")
    return rows.texts, pd.DataFrame(rows.targets, columns=rows.labels)


def read_xed(data):
    lines = (data / "xed/en-annotated.tsv").read_text("utf-8").strip().split("\n")
    texts, numbers = zip(*(line.rsplit("\t", 1) for line in lines), strict=True)
    targets = [[str(number) in cell for number in range(1, 9)] for cell in numbers]
    return texts, pd.DataFrame(targets, columns=XED_LABELS)


def simulate(answers, scores, draws):
    """Returns the coverage, the mean width, and the mean width with no model."""
    mean_score = scores.mean()
    _, low, high = np.transpose(
        [corrected_share(answers[rows], scores[rows], mean_score, len(scores)) for rows in draws]
    )
    alone_low, alone_high = wilson(answers[draws].mean(axis=1), CHECKED)
    covered = (low <= answers.mean()) & (answers.mean() <= high)
    return covered.mean(), np.mean(high - low), np.mean(alone_high - alone_low)


def main(data, model="tweets-en"):
    predictor, random, passed = ek.Predictor(model), np.random.default_rng(0), True
    print(
        "| Data | Label | True share | Model alone | Coverage | Width | Width, checked rows alone |"
    )
    print("| --- | --- | --: | --: | --: | --: | --: |")
    for name, read in [("SemEval test", read_semeval), ("XED", read_xed)]:
        texts, targets = read(Path(data))
        results = score(predictor, texts)
        counted = results.counted
        draws = np.array([random.choice(counted.sum(), CHECKED, False) for _ in range(DRAWS)])
        for label in targets:
            column, answers = predictor.labels.index(label), targets[label].to_numpy()[counted]
            coverage, width, alone = simulate(answers, results.scores[counted, column], draws)
            figures = (
                answers.mean(),
                results.given[counted, column].mean(),
                coverage,
                width,
                alone,
            )
            print(f"| {name} | {label} | {' | '.join(map('{:.1%}'.format, figures))} |")
            if answers.mean() > 0.05:
                passed &= 0.92 <= coverage <= 0.98 and width <= alone
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
