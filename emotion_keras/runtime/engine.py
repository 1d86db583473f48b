"""Runs a network on LiteRT."""

import contextlib
import math
import os
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from emotion_keras.text.ids import TokenIds

FIXED_SIGNATURE = "serving_default"  # Takes [1, window length], which every platform can run.
VARIABLE_SIGNATURE = "variable"  # Takes any batch size and length.

_NUMBERS_IN_A_BATCH = 1_500_000  # Few enough for the activations to stay in the processor's cache.
_MIN_IDS, _MAX_IDS = 1024, 8192
_start_up = threading.Lock()
_started = threading.Event()


class Engine:
    """Scores rows of ids. One engine serves one thread at a time."""

    def __init__(self, network: bytes, num_labels: int, window_length: int) -> None:
        self.num_labels = num_labels
        self.window_length = window_length
        with _without_greeting():
            interpreter = Interpreter(model_content=network, num_threads=1)
            self._run = interpreter.get_signature_runner(VARIABLE_SIGNATURE)
            self._run(ids=np.ones((1, 1), np.int32))
        self._ids_in_a_batch = _ids_in_a_batch(interpreter, window_length)

    def score(self, ids: TokenIds) -> np.ndarray:
        """Returns the mean score of each row's windows, or zeros for an empty row."""
        windows, counts = ids.windows(self.window_length)
        window_scores = np.empty((len(windows), self.num_labels), np.float32)
        for rows in windows.batches(self._ids_in_a_batch):
            window_scores[rows] = self._run(ids=windows[rows].padded())["scores"]
        if windows is ids:
            return window_scores
        scores = np.zeros((len(ids), self.num_labels), np.float32)
        whole, cut = counts == 1, counts > 1
        is_part = np.repeat(cut, counts)
        scores[whole] = window_scores[~is_part]
        parts = counts[cut]
        totals = np.add.reduceat(window_scores[is_part], np.cumsum(parts) - parts, dtype=np.float64)
        scores[cut] = totals / parts[:, None]
        return scores


def _ids_in_a_batch(interpreter: Interpreter, window_length: int) -> int:
    """A narrow network gets larger batches. The fixed signature's shapes tell how narrow it is."""
    shapes = [tensor["shape"].tolist() for tensor in interpreter.get_tensor_details()]
    numbers = sum(
        math.prod(shape) for shape in shapes if shape[:1] == [1] and window_length in shape
    )
    if not numbers:
        return _MIN_IDS
    return min(max(_NUMBERS_IN_A_BATCH * window_length // numbers, _MIN_IDS), _MAX_IDS)


@contextlib.contextmanager
def _without_greeting() -> Iterator[None]:
    """Hides the line that LiteRT prints on its first run in a process. No setting turns it off."""
    with _start_up, contextlib.ExitStack() as undo:
        if not _started.is_set():
            with contextlib.suppress(OSError), Path(os.devnull).open("wb") as sink:
                standard_error = os.dup(2)
                undo.callback(os.close, standard_error)
                undo.callback(os.dup2, standard_error, 2)
                os.dup2(sink.fileno(), 2)
        yield
        _started.set()
