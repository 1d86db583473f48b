"""Prediction from a server."""

import random
import time
from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.errors import InputError
from emotion_keras.export.signatures import LABELS_OUTPUT, LABELS_SIGNATURE, RESULTS_SIGNATURE
from emotion_keras.runtime.results import SCORE_PREFIX, result_columns
from emotion_keras.serving.protocol import MAX_TEXTS, REST_PORT
from emotion_keras.serving.transports import Columns, PassingError, ServingError, connect
from emotion_keras.text.strings import Texts, as_strings

_CHUNK_BYTES = 1_000_000
# Ten times what a model reads, and within the local server's limit however JSON escapes it.
_MAX_CHARACTERS = 1_000_000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0


class Client:
    """Scores texts on TF Serving or `emotion-keras serve`. It is safe to share between threads.

    Args:
        url: `http://HOST:PORT` or `grpc://HOST:PORT`, or `https` or `grpcs` for TLS. To name
            another model than `emotion`, or one version, add `/v1/models/NAME[/versions/N]`.
        timeout: The seconds that one request may take.
        retries: How often to repeat a request if the server is unreachable, busy or late.
        batch_size: The most texts in one request.
    """

    def __init__(
        self,
        url: str = f"http://127.0.0.1:{REST_PORT}",
        *,
        timeout: float = 30.0,
        retries: int = 3,
        batch_size: int = 1000,
    ) -> None:
        if timeout <= 0 or retries < 0 or not 1 <= batch_size <= MAX_TEXTS:
            raise InputError(
                "Give a `timeout` above 0, `retries` of 0 or more, "
                f"and a `batch_size` from 1 to {MAX_TEXTS:,}."
            )
        self.url = url
        self.timeout = timeout
        self.retries = retries
        self.batch_size = batch_size
        self._transport = connect(url)
        self._columns: list[str] = []

    @property
    def labels(self) -> list[str]:
        """The labels of the model that is being served, in its order."""
        joined = self._call([""], LABELS_SIGNATURE).get(LABELS_OUTPUT, [])
        if len(joined) != 1:
            raise ServingError(f"{self.url} does not serve an emotion-keras model.")
        return as_strings(joined)[0].as_py().split(",")

    def predict(self, texts: Texts) -> pd.DataFrame:
        """Returns what `Predictor.predict` does. A Series keeps its index."""
        frame = self.predict_table(texts).to_pandas(use_threads=False)
        if isinstance(texts, pd.Series):
            frame.index = texts.index
        return frame

    def predict_table(self, texts: Texts) -> pa.Table:
        """Returns what `predict` does, as an Arrow table."""
        strings = pc.utf8_slice_codeunits(as_strings(texts), 0, _MAX_CHARACTERS)
        if not len(strings):
            return self._predict_chunk([""]).slice(0, 0)
        tables = [self._predict_chunk(chunk) for chunk in _chunks(strings, self.batch_size)]
        if any(table.schema != tables[0].schema for table in tables):
            raise ServingError(f"{self.url} changed to a model with other labels. Predict again.")
        return pa.concat_tables(tables)

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _predict_chunk(self, texts: list[str]) -> pa.Table:
        outputs = self._call(texts, RESULTS_SIGNATURE)
        columns = self._columns
        if set(columns) != set(outputs):  # The first reply, or the first from a new version.
            columns = self._columns = result_columns(self.labels)
        if set(columns) != set(outputs) or any(len(outputs[key]) != len(texts) for key in columns):
            raise ServingError(f"{self.url} did not give the result fields for each text.")
        return pa.table(
            {
                name: np.asarray(outputs[name], np.float32)
                if name.startswith(SCORE_PREFIX)
                else pa.array(outputs[name], pa.string())
                for name in columns
            }
        )

    def _call(self, texts: list[str], signature: str) -> Columns:
        tries = 0
        while True:
            tries += 1
            try:
                return self._transport.call(texts, signature, self.timeout)
            except ServingError as error:
                if not isinstance(error, PassingError) or tries > self.retries:
                    count = f" after {tries} tries" if tries > 1 else ""
                    raise ServingError(f"No results from {self.url}{count}: {error}") from error
            # At random, so that clients which failed together do not return together.
            pause = min(_FIRST_PAUSE * 2 ** (tries - 1), _LONGEST_PAUSE)
            time.sleep(pause * random.uniform(1, 1.5))


def _chunks(texts: pa.Array, max_texts: int) -> Iterator[list[str]]:
    offsets = np.concatenate([[0], np.cumsum(pc.binary_length(texts).to_numpy())])
    start = 0
    while start < len(texts):
        fitting = int(np.searchsorted(offsets, offsets[start] + _CHUNK_BYTES, "right")) - 1
        end = min(max(fitting, start + 1), start + max_texts)
        yield texts[start:end].to_pylist()
        start = end
