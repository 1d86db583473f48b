"""Measuring a model on a labelled file."""

import os
from typing import Any

import numpy as np

from emotion_keras.data.labelled import read_labelled
from emotion_keras.evaluation.metrics import measure
from emotion_keras.runtime.predictor import Predictor
from emotion_keras.runtime.results import SCORE_PREFIX, decide
from emotion_keras.runtime.store import DEFAULT_MODEL, ModelSource


def evaluate(
    path: str | os.PathLike[str],
    model: ModelSource = DEFAULT_MODEL,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Returns Jaccard, micro and macro F1, and each label's precision, recall, F1 and support."""
    predictor = Predictor(model)
    labels = predictor.labels
    rows = read_labelled(
        path, text_column=text_column, labels=labels, label_column=label_column, encoding=encoding
    )
    results = predictor.predict_table(rows.texts)
    scores = np.column_stack([results[SCORE_PREFIX + label].to_numpy() for label in labels])
    return measure(rows.targets, decide(scores, predictor.card), labels)
