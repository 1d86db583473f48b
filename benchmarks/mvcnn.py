"""MVCNN on the paper's four tasks and on SemEval, its ablations, and AttnConvnet beside it.

    python benchmarks/mvcnn.py DATA VECTORS RESULTS [TASK/VARIANT ...]

DATA holds sst/, subj/, sentiment140/ and semeval2018-ec/, and VECTORS is the output of
benchmarks/mvcnn_vectors.py. Each finished run is kept in RESULTS and is not repeated. Name rows,
such as sst-binary/mvcnn, to run only those.
"""

import argparse
import functools
import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
from sklearn.model_selection import StratifiedKFold

import emotion_keras as ek
from emotion_keras.classifier.starting import new_network, vocabulary_and_channels
from emotion_keras.runtime.results import decide
from emotion_keras.text.vocabulary import MAX_VECTOR_WORDS
from emotion_keras.training.callbacks import LinearDecay

VECTOR_SETS = ["web", "tweets", "encoder"]
PAPER = {"sst-binary": 89.4, "sst-fine": 49.6, "subj": 93.9, "sentiment140": 88.2}
# Epochs and batch size. On SST these are over the phrases, and one pass over sentences follows.
SCHEDULES = {
    "sst-binary": (3, 256),
    "sst-fine": (2, 256),
    "subj": (4, 64),
    "sentiment140": (2, 256),
    "semeval": (10, 64),
}
VARIANTS = {
    "mvcnn": {},
    "attnconvnet": {"architecture": "attnconvnet"},
    "pre-trained": {"pretrained": True},
    "one-channel": {"num_sets": 1},
    "one-filter-size": {"filter_sizes": [5], "num_filters": 20},
    "no-mutual-learning": {"mutual_learning": False},
}
ROWS = [
    *(f"{task}/{name}" for name in ("mvcnn", "attnconvnet") for task in SCHEDULES),
    *(f"sst-binary/{name}" for name in list(VARIANTS)[2:]),
]


def read_task(data: Path, task: str, fold: int) -> dict:
    """Returns the splits `train` and `test`, and where the task has them `dev` and `phrases`."""

    def read(folder: str, pattern: str, **options):
        return ek.read_labelled(sorted((data / folder).glob(pattern))[0], **options)

    two_classes = ["negative", "positive"]
    if task == "subj":
        rows = ek.read_labelled(data / "subj")
        folds = StratifiedKFold(10, shuffle=True, random_state=0)
        parts = list(folds.split(rows.texts, rows.targets[:, 0]))[fold]
        return {
            name: replace(rows, texts=[rows.texts[row] for row in part], targets=rows.targets[part])
            for name, part in zip(["train", "test"], parts, strict=True)
        }
    if task == "sentiment140":
        return {name: read(task, f"{name}*", labels=two_classes) for name in ("train", "test")}
    if task == "semeval":
        return {name: read("semeval2018-ec", f"*-En-{name}*") for name in ("train", "dev", "test")}
    labels = two_classes if task == "sst-binary" else None
    splits = {name: read("sst", f"{name}.txt*", labels=labels) for name in ("train", "dev", "test")}
    return splits | {"phrases": read("sst", "train.txt*", labels=labels, phrases=True)}


@functools.cache
def vector_sets(folder: Path) -> list:
    return [ek.read_vectors(folder / f"{name}.bin") for name in VECTOR_SETS]


@functools.lru_cache(maxsize=1)
def prepared(data: Path, vectors: Path, task: str, fold: int) -> tuple:
    splits = read_task(data, task, fold)
    # The phrases would count each word many times, and so give every rare one an id of its own.
    return splits, *vocabulary_and_channels(
        splits["train"].texts, ek.token_rules(), vector_sets(vectors), MAX_VECTOR_WORDS
    )


def run(
    task, splits, tokenizer, channels, architecture="mvcnn", pretrained=False, num_sets=None, **more
) -> dict:
    """Trains one model, and returns the Jaccard index (0 or 1, if single-label) of each text."""
    keras.utils.set_random_seed(0)
    train = splits["train"]
    if (task, architecture) == ("sentiment140", "mvcnn"):
        more["num_layers"] = 3
    network = new_network(architecture, tokenizer, len(train.labels), channels[:num_sets], **more)
    model = ek.TextClassifier(tokenizer, network, train.labels, train.single_label)
    if pretrained:
        ek.pretrain(model, train.texts, verbose=0)

    def fit(rows, epochs, batch_size):
        model.fit(rows.texts, rows.targets, batch_size, epochs, 0, [LinearDecay()])

    fit(splits.get("phrases", train), *SCHEDULES[task])
    if "phrases" in splits:
        fit(train, 1, 64)
    if not train.single_label:
        model.tune_thresholds(splits["dev"].texts, splits["dev"].targets, "jaccard")

    def matches(rows):
        given, true = decide(model.predict(rows.texts, verbose=0), model.card), rows.targets > 0
        either = (given | true).sum(axis=1)
        return np.where(either, (given & true).sum(axis=1) / np.maximum(either, 1), 1).tolist()

    return {name: matches(splits[name]) for name in ("dev", "test") if name in splits}


def with_interval(values: list[float]) -> str:
    """The mean in points, and its 95% interval over the texts."""
    if not len(values):
        return ""
    margin = 1.96 * np.std(values, ddof=1) / len(values) ** 0.5
    return f"{100 * np.mean(values):.1f} ± {100 * margin:.1f}"


def print_table(results: Path) -> None:
    print("| Task | Model | Dev | Test | Test texts | Test, less MVCNN's | Paper |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    tests = {}
    for row in ROWS:
        task, variant = row.split("/")
        runs = [json.loads(path.read_text()) for path in sorted((results / row).glob("*.json"))]
        dev, test = ([x for one in runs for x in one.get(name, [])] for name in ("dev", "test"))
        base = tests.setdefault(task, test)
        gaps = [ours - theirs for ours, theirs in zip(test, base, strict=False)]
        cells = [
            task,
            variant,
            with_interval(dev),
            with_interval(test) or "not run",
            len(test) or "",
        ]
        cells += ["", PAPER.get(task, "")] if variant == "mvcnn" else [with_interval(gaps), ""]
        print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "vectors", "results"):
        parser.add_argument(name, type=Path)
    parser.add_argument("rows", nargs="*", default=ROWS)
    parser.add_argument("--folds", type=int, default=10, help="How many of Subj's ten to run.")
    arguments = parser.parse_args()
    for row in arguments.rows:
        task, variant = row.split("/")
        for fold in range(arguments.folds if task == "subj" else 1):
            path = arguments.results / row / f"{fold}.json"
            if path.exists():
                continue
            start = time.process_time()
            inputs = prepared(arguments.data, arguments.vectors, task, fold)
            result = run(task, *inputs, **VARIANTS[variant])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(result))
            figures = {name: with_interval(values) for name, values in result.items()}
            print(row, figures, f"{time.process_time() - start:.0f} CPU s", file=sys.stderr)
    print_table(arguments.results)


if __name__ == "__main__":
    main()
