"""Fine-tuning a preset on rows too few to spare any for validation."""

import logging
from collections.abc import Collection

import numpy as np
from keras import ops
from scipy.special import expit, logit

from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data.labelled import LabelledTexts
from emotion_keras.evaluation.thresholds import Metric, tune_thresholds
from emotion_keras.layers.tensor import Tensor
from emotion_keras.networks.network import Network
from emotion_keras.networks.optimizers import LazyAdam
from emotion_keras.progress import progress_bar
from emotion_keras.runtime import store
from emotion_keras.training.callbacks import LinearDecay

logger = logging.getLogger(__name__)

_MAX_ROWS = 10_000
_FOLDS, _EPOCHS, _MIN_STEPS = 5, 16, 100
_RATE, _HEAD_RATE = 3e-3, 1e-2
_TABLE_RATE = 0.4  # For each row of a batch.
_DROPOUT = 0.3
_THRESHOLD_CAUTION = 100
_BALANCE = 0.35  # A label's positive rows weigh its odds against, to this power.


def suits(start: store.ModelSource, rows: LabelledTexts) -> bool:
    architecture = store.read_card(store.locate(start)).architecture
    return architecture == "PhraseNet" and len(rows.texts) <= _MAX_ROWS


def fit_by_folds(
    model: TextClassifier, rows: LabelledTexts, known_labels: Collection[str], metric: Metric
) -> np.ndarray:
    """Trains on four fifths of the rows, five times over, and leaves the model at the mean weights.

    Returns each row's scores from the run that left it out. The thresholds are tuned on those.

    Args:
        known_labels: Those whose part of the head is trained already.
    """
    network, count = model.network, len(rows.texts)
    shares = (rows.targets.sum(axis=0) + 0.5) / (count + 1)
    balance = _BALANCE if metric == "f1" and not model.single_label else 0
    boosts = -balance * logit(shares)
    _start_head(model, rows.texts, known_labels, expit(logit(shares) + boosts))

    if network.dropout:
        network.dropout = network.drop.rate = _DROPOUT
    batch_size = 16 if count < 500 else 32
    optimizer = _FineTuner(network, batch_size)
    optimizer.build(model.trainable_variables)
    model.compile(optimizer, metrics=[])
    start = [(variable, variable.numpy()) for variable in [*network.weights, *optimizer.variables]]

    epochs = max(_EPOCHS, min(40, _MIN_STEPS * batch_size // count))
    folds = np.random.permutation(count) % _FOLDS
    scores, trained = np.zeros(rows.targets.shape, np.float32), []
    logger.info("Training %d times, each time with another part of the rows held out.", _FOLDS)
    with progress_bar("Training", _FOLDS) as advance:
        for fold in np.unique(folds):
            for variable, value in start:
                variable.assign(value)
            kept, held = (rows[np.flatnonzero(side)] for side in (folds != fold, folds == fold))
            model.fit(
                kept.texts,
                kept.targets,
                batch_size,
                epochs,
                verbose=0,
                callbacks=[LinearDecay()],
                class_weight=dict(zip(model.labels, np.exp(boosts), strict=True)),
            )
            scores[folds == fold] = model.predict(held.texts, verbose=0)
            trained.append(network.get_weights())
            advance(1)
    network.set_weights([np.mean(values, axis=0) for values in zip(*trained, strict=True)])
    model.compile()
    if model.single_label:
        return scores

    # Taking the boosts out again turns the scores back into probabilities.
    thresholds = tune_thresholds(rows.targets > 0, scores, metric, _THRESHOLD_CAUTION)
    network.head.bias.assign_sub(boosts.astype(np.float32))
    model.thresholds = dict(zip(model.labels, expit(logit(thresholds) - boosts), strict=True))
    return expit(logit(scores) - boosts).astype(np.float32)


def _start_head(
    model: TextClassifier, texts: list[str], known_labels: Collection[str], shares: np.ndarray
) -> None:
    """Makes each label's mean score its share, with no other opinion on a new label."""
    head = model.network.head
    head.kernel.assign(head.kernel.numpy() * np.isin(model.labels, list(known_labels)))
    means = model.predict(texts, verbose=0).mean(axis=0).clip(1e-6, 1 - 1e-6)
    scale = np.log if model.single_label else logit
    head.bias.assign_add((scale(shares) - scale(means)).astype(np.float32))


class _FineTuner(LazyAdam):
    """Adam, faster for the head, which has most to learn, and plain descent for the words.

    Adam would move a word that one row happens to hold as far as a word that explains a label.
    """

    def __init__(self, network: Network, batch_size: int) -> None:
        super().__init__(_RATE, name="fine_tuner")
        self._table_path = network.embedding.table.path
        self._table_factor = _TABLE_RATE * batch_size / _RATE
        self._head_paths = [weight.path for weight in network.head.weights]

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        path = self._trainable_variables[self._get_variable_index(variable)].path
        if path == self._table_path:
            self.assign_sub(variable, ops.multiply(gradient, learning_rate * self._table_factor))
        else:
            factor = _HEAD_RATE / _RATE if path in self._head_paths else 1
            super().update_step(gradient, variable, learning_rate * factor)
