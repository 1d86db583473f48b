"""Training on unlabelled text that a model has labelled."""

from typing import Any

import keras
import numpy as np

from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data.targets import as_targets
from emotion_keras.runtime.results import decide
from emotion_keras.text.strings import Texts, as_strings


def learn_from_pool(
    student: TextClassifier,
    pool: Texts,
    pool_targets: np.ndarray,
    texts: Texts,
    targets: Any,
    *,
    labelled_share: float = 0.25,
    **fit_options: Any,
) -> keras.callbacks.History:
    """Fits on a model-labelled pool mixed with labelled rows.

    Args:
        pool_targets: A teacher's scores or labels, `(pool texts, labels)`.
        labelled_share: The labelled rows are repeated to make up about this much of the mix.
    """
    pool_texts, labelled = as_strings(pool).to_pylist(), as_strings(texts).to_pylist()
    repeats = max(1, round(labelled_share / (1 - labelled_share) * len(pool_texts) / len(labelled)))
    rows, _ = as_targets(targets, student.labels)
    # An empty text has no scores to learn from.
    read = (
        np.flatnonzero(pool_targets.any(axis=1))
        if student.single_label
        else np.arange(len(pool_texts))
    )
    mixed_texts = [pool_texts[row] for row in read] + labelled * repeats
    return student.fit(
        mixed_texts, np.vstack([pool_targets[read], *[rows] * repeats]), **fit_options
    )


def self_train(
    model: TextClassifier,
    pool: Texts,
    texts: Texts,
    targets: Any,
    *,
    learning_rate: float = 3e-4,
    **fit_options: Any,
) -> keras.callbacks.History:
    """Labels a pool with a trained model, and fine-tunes it on that and its own rows: "synth"."""
    pool = as_strings(pool)
    given = decide(model.predict(pool, verbose=0), model.card)
    model.compile(keras.optimizers.Adam(learning_rate))
    options = {"epochs": 1, "batch_size": 128} | fit_options
    return learn_from_pool(model, pool, given.astype(np.float32), texts, targets, **options)
