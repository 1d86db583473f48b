"""Prediction from raw text."""

import queue
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.cores import usable_cores
from emotion_keras.runtime.engine import Engine
from emotion_keras.runtime.results import ResultFields
from emotion_keras.runtime.store import DEFAULT_MODEL, ModelSource, checksum, read_lite_model
from emotion_keras.text.ids import TokenIds
from emotion_keras.text.strings import Texts, as_strings

if TYPE_CHECKING:
    from emotion_keras.runtime.explanation import Explanation

# The work that one thread takes at a time, in bytes of text.
_MIN_CHUNK, _MAX_CHUNK = 100_000, 8_000_000
_ROW_OVERHEAD = 20


class Predictor:
    """Scores raw texts on all cores, without TensorFlow. It is safe to share between threads.

    Args:
        model: A preset's name, a model folder or an exported `.tflite` file.
        thresholds: Replaces the model's own, for the labels named or, given one number, for all.
    """

    def __init__(
        self,
        model: ModelSource = DEFAULT_MODEL,
        *,
        thresholds: Mapping[str, float] | float | None = None,
    ) -> None:
        saved = read_lite_model(model)
        self.card = saved.card.with_thresholds(thresholds)
        self.tokenizer = saved.tokenizer
        self._network = saved.network
        self._idle_engines: queue.SimpleQueue[Engine] = queue.SimpleQueue()

    @property
    def labels(self) -> list[str]:
        return list(self.card.labels)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the model and its thresholds."""
        return checksum(self.card.to_json().encode())

    def predict(self, texts: Texts) -> pd.DataFrame:
        """Returns `predicted`, a `score_<label>` for each label, and `text_status`.

        A Series keeps its index.
        """
        return self._fields(texts).to_frame(texts.index if isinstance(texts, pd.Series) else None)

    def predict_table(self, texts: Texts, threads: int | None = None) -> pa.Table:
        """Returns what `predict` does, as an Arrow table. By default it uses every core."""
        return self._fields(texts, threads).to_table()

    def explain(self, text: str) -> "Explanation":
        """Returns how much each word of the text moves each label's score."""
        from emotion_keras.runtime.explanation import explain

        return explain(self, text)

    def score_ids(self, ids: TokenIds) -> np.ndarray:
        """Returns float32 scores, `(rows, labels)`, for texts that are tokenised already."""
        try:
            engine = self._idle_engines.get_nowait()
        except queue.Empty:
            engine = Engine(self._network, len(self.card.labels), self.card.window_length)
        scores = engine.score(ids)
        self._idle_engines.put(engine)
        return scores

    def _fields(self, texts: Texts, threads: int | None = None) -> ResultFields:
        strings, threads = as_strings(texts), threads or usable_cores()
        chunks = _chunks(strings, threads)
        if len(chunks) == 1:
            return self._chunk_fields(strings)
        with ThreadPoolExecutor(threads) as pool:
            return ResultFields.joined(list(pool.map(self._chunk_fields, chunks)))

    def _chunk_fields(self, texts: pa.Array) -> ResultFields:
        reading = self.tokenizer.read(texts)
        return ResultFields.of(self.score_ids(reading.ids), reading, self.card)


def predict(texts: Texts, model: ModelSource = DEFAULT_MODEL) -> pd.DataFrame:
    """Scores texts. To use a model other than the default many times, keep a `Predictor`."""
    return (_default_predictor() if model == DEFAULT_MODEL else Predictor(model)).predict(texts)


@cache
def _default_predictor() -> Predictor:
    return Predictor()


def _chunks(texts: pa.Array, cores: int) -> list[pa.Array]:
    """Cuts texts into runs of equal size, as many for each core."""
    if len(texts) <= 1:
        return [texts]
    work = np.cumsum(pc.binary_length(texts).to_numpy() + _ROW_OVERHEAD)
    count = min(cores * -(-work[-1] // (cores * _MAX_CHUNK)), max(1, work[-1] // _MIN_CHUNK))
    cuts = np.searchsorted(work, np.arange(1, count) * work[-1] // count)
    return [texts[start:end] for start, end in pairwise(sorted({0, *cuts.tolist(), len(texts)}))]
