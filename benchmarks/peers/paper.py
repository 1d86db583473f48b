"""The AttnConvnet paper's network behind NLTK, in plain Keras with batches padded to one length."""

import json
import os
import time
from pathlib import Path

import emoji
import keras
import numpy as np
import protocol
from nltk.tokenize import TweetTokenizer
from protocol import BATCH_SIZE, EPOCHS

import emotion_keras as ek

_split = TweetTokenizer(preserve_case=False, strip_handles=True).tokenize


def _tokens(text: str) -> list[str]:
    spoken = emoji.demojize(text, delimiters=(" ", " ")).replace("_", " ")
    return [token.lstrip("#") or token for token in _split(spoken)]


def _padded(rows: list[list[str]], ids: dict[str, int], length: int) -> np.ndarray:
    numbered = [[ids.get(token, 1) for token in row] for row in rows]
    return keras.utils.pad_sequences(numbered, length, padding="post", truncating="post")


def fit(texts: list[str], targets: np.ndarray, vectors: Path) -> tuple[keras.Model, dict, float]:
    """Returns the network, what tokenising needs, and the seconds from raw text to trained."""
    known = ek.read_vectors(vectors)
    keras.utils.set_random_seed(0)
    started = time.perf_counter()
    rows = list(map(_tokens, texts))
    taken = time.perf_counter() - started
    common = (word for word in known.words[:100_000] if word.islower())
    words = ["", " ", *dict.fromkeys([*(token for row in rows for token in row), *common])]
    network = ek.AttnConvnet.from_vectors(
        len(words), targets.shape[1], [known.rows_for(words)], equal_lengths=False
    )
    length = int(np.percentile(list(map(len, rows)), 99))
    reading = {"ids": {word: id_ for id_, word in enumerate(words)}, "length": length}

    started = time.perf_counter()
    rate = keras.optimizers.schedules.PolynomialDecay(3e-3, EPOCHS * len(rows) // BATCH_SIZE, 0.0)
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    network.compile(keras.optimizers.Adam(rate), lambda y, z: targets.shape[1] * loss(y, z))
    network.fit(_padded(rows, **reading), targets.astype("float32"), BATCH_SIZE, EPOCHS, verbose=0)
    return network, reading, taken + time.perf_counter() - started


def train(rows: protocol.Rows, _dev: protocol.Rows, folder: Path) -> None:
    network, reading, seconds = fit(*rows, Path(os.environ["WORD_VECTORS"]))
    network.rebuilt().save(folder / "network.keras")
    (folder / "reading.json").write_text(json.dumps(reading))
    (folder / "fit.json").write_text(json.dumps(EPOCHS * len(rows[0]) / seconds))


def load(folder: Path) -> protocol.Scorer:
    network = keras.saving.load_model(folder / "network.keras")
    reading = json.loads((folder / "reading.json").read_text())

    def score(texts: list[str]) -> np.ndarray:
        ids = _padded(list(map(_tokens, texts)), **reading)
        logits = [network.predict_on_batch(ids[at : at + 256]) for at in range(0, len(ids), 256)]
        return keras.ops.convert_to_numpy(keras.ops.sigmoid(np.vstack(logits)))

    return score


if __name__ == "__main__":
    protocol.serve(train, load, sample_size=4_096)
