"""fastText, one-vs-all. It scores on one thread, so large batches go to a process for each core."""

import itertools
import re
from pathlib import Path

import fasttext
import numpy as np
import protocol

_PUNCTUATION = re.compile(r"[.,!?#\"]")


def _cleaned(texts: list[str]) -> list[str]:
    return _PUNCTUATION.sub(" ", "\n".join(texts).lower()).split("\n")


def _scores(model: fasttext.FastText._FastText, texts: list[str]) -> np.ndarray:
    names, chances = model.predict(_cleaned(texts), k=-1)
    columns = {name: int(name.removeprefix("__label__")) for name in names[0]}
    places = np.fromiter(map(columns.get, itertools.chain.from_iterable(names)), int)
    scores = np.zeros((len(texts), len(columns)), np.float32)
    np.put_along_axis(scores, places.reshape(scores.shape), np.array(chances), axis=1)
    return scores


def train(rows: protocol.Rows, dev: protocol.Rows, folder: Path) -> None:
    texts, targets = rows
    lines = (
        " ".join([*(f"__label__{label}" for label in np.flatnonzero(row)), text])
        for text, row in zip(_cleaned(texts), targets, strict=True)
    )
    (folder / "train.txt").write_text("\n".join(lines), "utf-8")

    def dev_jaccard(model: fasttext.FastText._FastText) -> float:
        given, true = _scores(model, dev[0]) >= 0.3, dev[1] > 0
        return np.mean((given & true).sum(axis=1) / np.maximum((given | true).sum(axis=1), 1))

    # With ten threads or fewer, fastText leaves part of its table uninitialised.
    options = {"loss": "ova", "dim": 50, "bucket": 200_000, "thread": 11, "verbose": 0}
    models = (
        fasttext.train_supervised(
            str(folder / "train.txt"), epoch=epochs, lr=rate, wordNgrams=order, **options
        )
        for epochs, rate, order in itertools.product([5, 10, 25], [0.1, 0.3], [1, 2])
    )
    max(models, key=dev_jaccard).save_model(str(folder / "model.bin"))


def load(folder: Path) -> protocol.Scorer:
    model = fasttext.load_model(str(folder / "model.bin"))
    return protocol.on_all_cores(lambda texts: _scores(model, texts))


if __name__ == "__main__":
    protocol.serve(train, load, sample_size=140_000)
