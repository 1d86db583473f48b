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


def _numbered(words: list[str]) -> dict[str, int]:
    return {word: id_ for id_, word in enumerate(words)}


def _length(texts: list[str], percentile: int) -> int:
    return int(np.percentile([len(_tokens(text)) for text in texts], percentile))


def _fit(network: keras.Model, rows: protocol.Rows, ids: dict[str, int], length: int) -> float:
    """Trains the network, and returns examples a second from raw text. It tokenises once."""
    (texts, targets), started = rows, time.perf_counter()
    rate = keras.optimizers.schedules.PolynomialDecay(3e-3, EPOCHS * len(texts) // BATCH_SIZE, 0.0)
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    network.compile(keras.optimizers.Adam(rate), lambda y, z: targets.shape[1] * loss(y, z))
    padded = _padded(list(map(_tokens, texts)), ids, length)
    network.fit(padded, targets.astype("float32"), BATCH_SIZE, EPOCHS, verbose=0)
    return EPOCHS * len(texts) / (time.perf_counter() - started)


def train(rows: protocol.Rows, _dev: protocol.Rows, folder: Path) -> None:
    """Also times the same training with no text cut short, and for the preset's network."""
    (texts, targets), known = rows, ek.read_vectors(os.environ["WORD_VECTORS"])
    keras.utils.set_random_seed(0)
    common = (word for word in known.words[:100_000] if word.islower())
    own = (token for text in texts for token in _tokens(text))
    words = ["", " ", *dict.fromkeys([*own, *common])]
    reading = {"ids": _numbered(words), "length": _length(texts, 99)}
    network, uncut = (
        ek.AttnConvnet.from_vectors(
            len(words), targets.shape[1], [known.rows_for(words)], equal_lengths=False
        )
        for _ in range(2)
    )
    preset = ek.TextClassifier.from_preset("tweets-en")
    rates = {
        "paper": _fit(network, rows, **reading),
        "uncut": _fit(uncut, rows, reading["ids"], _length(texts, 100)),
        "preset": _fit(preset.network, rows, _numbered(preset.tokenizer.words), reading["length"]),
    }
    network.rebuilt().save(folder / "network.keras")
    (folder / "reading.json").write_text(json.dumps(reading))
    (folder / "fit.json").write_text(json.dumps(rates))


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
