"""Macro F1 of `train`, TF-IDF and model2vec on small samples of XED and GoEmotions.

    python benchmarks/own_labels.py DATA [--split dev]

`train` sees only the sample. Each peer also gets the whole dev set to choose its threshold.
"""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import timing

import emotion_keras as ek
from emotion_keras.data.labelled import LabelledTexts
from emotion_keras.evaluation.thresholds import f1_by_label
from emotion_keras.training.recipe import measure_rows

sys.path.append(str(Path(__file__).parent.parent / "recipes"))
import sources

SIZES = (200, 1_000, 3_000)
PEERS = {"TF-IDF": "tf_idf", "model2vec": "static_embeddings"}


def sample(rows: LabelledTexts, size: int) -> LabelledTexts:
    """Draws at random, but with at least one row of each label, as `train` requires."""
    order = np.random.default_rng(0).permutation(len(rows.texts))
    firsts = order[rows.targets[order].argmax(axis=0)]
    return rows[np.sort(list(dict.fromkeys([*firsts, *order]))[:size])]


def peer_f1(scores: dict[str, np.ndarray], splits: dict[str, LabelledTexts], split: str) -> float:
    def macro_f1(name: str, threshold: float) -> float:
        return f1_by_label(splits[name].targets > 0, scores[name] >= threshold).mean()

    return macro_f1(split, max(np.arange(1, 90) / 100, key=lambda t: macro_f1("dev", t)))


def our_f1(splits: dict[str, LabelledTexts], split: str) -> float:
    rows = splits["train"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        pd.DataFrame(rows.targets, columns=rows.labels).assign(text=rows.texts).to_csv(path)
        # Left to choose, `train` might take reddit-en, which has learned all of GoEmotions.
        model = ek.train(path, labels=rows.labels, start_from="tweets-en")
    return measure_rows(model, splits[split])["macro_f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()

    cases = {}
    corpora = {"XED": sources.xed, "GoEmotions": sources.goemotions}
    for (name, read), size in itertools.product(corpora.items(), SIZES):
        splits = {split: read(options.data, split) for split in ("train", "dev", "test")}
        cases[name, size] = splits | {"train": sample(splits["train"], size)}
    tasks = [peers.write_task(f"{name}-{size}", splits) for (name, size), splits in cases.items()]
    by_peer = [peers.scores(peer, tasks) for peer in PEERS.values()]

    timing.header("Corpus", "Rows", *PEERS, "`train`", "Over the better peer")
    for ((name, size), splits), *scores in zip(cases.items(), *by_peer, strict=True):
        theirs = [peer_f1(peer, splits, options.split) for peer in scores]
        ours = our_f1(splits, options.split)
        cells = (f"{f1:.3f}" for f1 in [*theirs, ours])
        timing.row(name, f"{size:,}", *cells, f"{ours - max(theirs):+.3f}")


if __name__ == "__main__":
    main()
