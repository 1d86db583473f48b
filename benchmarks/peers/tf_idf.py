"""Logistic regression on TF-IDF of words and characters, with its penalty chosen on dev."""

from pathlib import Path

import joblib
import numpy as np
import protocol
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_union


def train(rows: protocol.Rows, dev: protocol.Rows, folder: Path) -> None:
    texts, targets = rows
    vectorizer = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
    )
    features, dev_features = vectorizer.fit_transform(texts), vectorizer.transform(dev[0])

    def fitted(inverse_penalty: float) -> tuple[np.ndarray, np.ndarray]:
        weights = np.zeros((features.shape[1], targets.shape[1]), np.float32)
        biases = np.full(targets.shape[1], -np.inf)  # For a label that no row has.
        for label in np.flatnonzero(targets.any(axis=0)):
            model = LogisticRegression(
                C=inverse_penalty, class_weight="balanced", solver="liblinear"
            )
            model.fit(features, targets[:, label])
            weights[:, label], biases[label] = model.coef_[0], model.intercept_[0]
        return weights, biases

    best = max(
        map(fitted, [0.3, 1, 3]),
        key=lambda line: average_precision_score(dev[1], expit(dev_features @ line[0] + line[1])),
    )
    joblib.dump((vectorizer, *best), folder / "model.joblib")


def load(folder: Path) -> protocol.Scorer:
    vectorizer, weights, biases = joblib.load(folder / "model.joblib")
    return protocol.on_all_cores(
        lambda texts: expit(vectorizer.transform(texts) @ weights + biases)
    )


if __name__ == "__main__":
    protocol.serve(train, load, sample_size=10_000)
