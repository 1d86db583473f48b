"""The callbacks of the training recipes."""

import contextlib
import logging
from typing import Any

import keras

from emotion_keras.progress import progress_bar

logger = logging.getLogger(__name__)


class ShowProgress(keras.callbacks.Callback):
    """Shows a bar during each epoch and a line after it. Keras's own go to standard output."""

    def __init__(self) -> None:
        super().__init__()
        self.bars = contextlib.ExitStack()

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._advance = self.bars.enter_context(
            progress_bar(f"Epoch {epoch + 1}", self.params["steps"])
        )

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._advance(1)

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        self.bars.close()
        shown = [name for name in logs if name == "loss" or name.startswith("val_")]
        logger.info(
            "Epoch %d: %s", epoch + 1, ", ".join(f"{name} {logs[name]:.3f}" for name in shown)
        )


class LinearDecay(keras.callbacks.Callback):
    """Lowers the learning rate in even steps, to reach zero as the last epoch ends."""

    def on_train_begin(self, logs: Any = None) -> None:
        self._initial = float(self.model.optimizer.learning_rate.numpy())

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch % 10 == 0:
            done = (self._epoch + batch / self.params["steps"]) / self.params["epochs"]
            self.model.optimizer.learning_rate = self._initial * (1 - done)

    def on_train_end(self, logs: Any = None) -> None:
        self.model.optimizer.learning_rate = self._initial
