"""What `fit` does with validation data after each epoch."""

from typing import Any

import keras
import numpy as np
from keras import ops

from emotion_keras.classifier.examples import Examples
from emotion_keras.evaluation.thresholds import Metric, f1_by_label, jaccard, tune_thresholds
from emotion_keras.layers.tensor import Tensor
from emotion_keras.runtime.results import decide


def match_name(single_label: bool) -> str:
    """Jaccard is plain accuracy when every text has one label, and is logged under that name."""
    return "accuracy" if single_label else "jaccard"


def best_thresholds(
    model: Any, targets: np.ndarray, scores: np.ndarray, metric: Metric
) -> dict[str, float]:
    if model.single_label:
        return {}
    return dict(zip(model.labels, tune_thresholds(targets >= 0.5, scores, metric), strict=True))


class LabelMatch(keras.metrics.Mean):
    """Jaccard at the model's present thresholds, or the accuracy of its top label."""

    def __init__(self, thresholds: keras.Variable, single_label: bool) -> None:
        super().__init__(name=match_name(single_label))
        self._direction = "up"  # Lets EarlyStopping and ModelCheckpoint tell which way is better.
        self._single_label = single_label
        self._thresholds = lambda: thresholds  # As an attribute, it would be reset with the mean.

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Any = None) -> None:
        bar = ops.max(y_pred, axis=1, keepdims=True) if self._single_label else self._thresholds()
        given, true = ops.logical_and(y_pred >= bar, y_pred > 0), ops.cast(y_true, "float32") >= 0.5
        both = ops.sum(ops.cast(ops.logical_and(given, true), "float32"), axis=1)
        either = ops.sum(ops.cast(ops.logical_or(given, true), "float32"), axis=1)
        super().update_state(ops.where(either > 0, both / ops.maximum(either, 1), 1.0))


class TuneThresholds(keras.callbacks.Callback):
    """Retunes the thresholds, and logs `val_f1` and `val_jaccard` as they stand with them.

    It runs before the user's callbacks, so a checkpoint holds the thresholds of its own weights.
    """

    def __init__(self, examples: Examples, metric: Metric) -> None:
        super().__init__()
        self.examples = examples
        self.metric = metric

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        targets = self.examples.targets >= 0.5
        scores = self.model.predict_ids(self.examples.ids)
        self.model.thresholds = best_thresholds(self.model, targets, scores, self.metric)
        given = decide(scores, self.model.card)
        logs["val_f1"] = float(f1_by_label(targets, given).mean())
        logs[f"val_{match_name(self.model.single_label)}"] = jaccard(targets, given)


class KeepBestEpoch(keras.callbacks.EarlyStopping):
    """Stops once the metric no longer rises, and returns to its best epoch."""

    def __init__(self, metric: Metric, single_label: bool) -> None:
        name = "f1" if metric == "f1" else match_name(single_label)
        super().__init__(f"val_{name}", min_delta=2e-4, mode="max", restore_best_weights=True)

    def on_train_begin(self, logs: Any = None) -> None:
        super().on_train_begin(logs)
        # On little data an epoch is only a few steps, and progress shows over many of them.
        self.patience = min(15, max(3, 400 // (self.params["steps"] or 400)))

    def get_monitor_value(self, logs: dict[str, float]) -> float:
        # The loss breaks ties, which are common on a small validation set.
        return logs[self.monitor] - 0.01 * logs.get("val_loss", 0)
