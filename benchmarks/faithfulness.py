"""Deletes the words that `explain` ranks highest, and as many at random, and compares the falls.

Usage: python benchmarks/faithfulness.py DATA [MODEL]

DATA holds semeval2018-ec/2018-E-c-En-test-gold.txt.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import emotion_keras as ek

TWEETS, MIN_WORDS = 1_000, 6


def without(explanation, words):
    text = explanation.text
    for start, end in sorted((explanation.spans[word] for word in words), reverse=True):
        text = f"{text[:start]} {text[end:]}"
    return text


def main(data, model="tweets-en"):
    predictor, random = ek.Predictor(model), np.random.default_rng(0)
    trials = []
    texts = ek.read_labelled(Path(data, "semeval2018-ec/2018-E-c-En-test-gold.txt")).texts
    for text in texts[:TWEETS]:
        explanation = predictor.explain(text)
        if not explanation.predicted or len(explanation.spans) < MIN_WORDS:
            continue
        label = explanation.predicted[0]
        top = np.argsort(-explanation.contributions[label].to_numpy())
        for choice, order in [("top", top), ("random", random.permutation(top))]:
            trials += [
                (
                    count,
                    choice,
                    label,
                    explanation.scores[label],
                    without(explanation, order[:count]),
                )
                for count in (1, 3)
            ]
    table = pd.DataFrame(trials, columns=["count", "choice", "label", "before", "text"])
    after = predictor.predict(table["text"])
    table["fall"] = table["before"] - [
        after.at[row, f"score_{label}"] for row, label in table["label"].items()
    ]
    table["lost"] = table["before"] - table["fall"] < table["label"].map(predictor.card.thresholds)

    print(f"{len(table) // 4:,} tweets that have a label and at least {MIN_WORDS} words.\n")
    print("| Words deleted | Mean fall in the strongest label's score | Label lost |")
    print("| --- | --: | --: |")
    for (count, choice), rows in table.groupby(["count", "choice"], sort=False):
        print(f"| {count} {choice} | {rows['fall'].mean():.3f} | {rows['lost'].mean():.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
