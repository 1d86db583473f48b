"""Trains each peer on SemEval English, then times it and us from raw text to labels. Needs Linux.

    python benchmarks/compare.py DATA --vectors en_core_web_lg [--plot docs/speed.png]

The peers' environments and models are cached. Every timing is taken anew, one after another.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import peers
import timing
from peers import protocol

import emotion_keras as ek
from emotion_keras.data.labelled import LabelledTexts
from emotion_keras.evaluation.thresholds import jaccard, tune_thresholds

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

ROBERTA = "RoBERTa-base, ONNX int8"
PEERS = {
    "model2vec": "static_embeddings",
    "fastText": "fast_text",
    ROBERTA: "roberta",
    "TF-IDF, logistic regression": "tf_idf",
    "The paper's AttnConvnet, NLTK": "paper",
}
PRESETS = ["tweets-en", "tweets-en-fast"]
SAMPLE_SIZE, MAX_REQUEST, FILE_ROWS = 140_000, 10_000, 1_000_000
ROUNDS = 5


@dataclass
class Result:
    jaccard: float
    rate: float
    one: float


def peer_jaccard(peer: str, task: Path, splits: dict[str, LabelledTexts]) -> float:
    (scores,) = peers.scores(peer, [task])
    thresholds = tune_thresholds(splits["dev"].targets > 0, scores["dev"], "jaccard")
    return jaccard(splits["test"].targets > 0, scores["test"] >= thresholds)


def timed(job: Callable[[list[str]], object], task: Path) -> dict[str, float]:
    return protocol.timed(job, json.loads((task / "timing.json").read_text()), SAMPLE_SIZE)


def preset_speed(name: str, task: Path) -> dict[str, float]:
    return timed(ek.Predictor(name).predict, task)


def saved_model_speed(version: Path, task: Path) -> dict[str, float]:
    from emotion_keras.export.session import ModelSession

    session = ModelSession(version)

    def score(texts: list[str]) -> None:
        for start in range(0, len(texts), MAX_REQUEST):
            session.run([text.encode() for text in texts[start : start + MAX_REQUEST]])

    return timed(score, task)


def one_round(task: Path, version: Path, source: Path) -> dict[str, dict[str, float]]:
    """Times every system once, each in a new process."""
    command = [*timing.COMMAND, "predict", "-i", source, "-o", source.with_name("out.csv")]
    speeds = {"command": {"rate": FILE_ROWS / timing.seconds(lambda: timing.run(*command))}}
    speeds["saved"] = timing.in_new_process(saved_model_speed, version, task)
    for name in PRESETS:
        speeds[name] = timing.in_new_process(preset_speed, name, task)
    for name, peer in PEERS.items():
        peers.run(peer, "time", task)
        speeds[name] = json.loads((task / peer / "speed.json").read_text())
    return speeds


def fit_rates(train: LabelledTexts, vectors: Path) -> tuple[float, float]:
    """Returns examples a second for the paper's network and for the preset's, tracing included."""

    def rate(model: ek.TextClassifier) -> float:
        arguments = train.texts, train.targets, protocol.BATCH_SIZE, protocol.EPOCHS
        return (
            protocol.EPOCHS
            * len(train.texts)
            / timing.seconds(lambda: model.fit(*arguments, verbose=0))
        )

    paper = ek.TextClassifier.from_texts(train.texts, train.labels, vectors=vectors)
    return rate(paper), rate(ek.TextClassifier.from_preset("tweets-en"))


def plot(results: dict[str, Result], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import StrMethodFormatter

    figure = Figure((7.5, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name, result in results.items():
        colour = "#d9622b" if name in PRESETS else "#4a6a8a"
        axes.scatter(result.rate, result.jaccard, 45, colour, zorder=2)
        rise = -15 if name in ("tweets-en-fast", "model2vec") else 7  # These have near neighbours.
        place = {"xytext": (0, rise), "textcoords": "offset points", "ha": "center"}
        axes.annotate(name, (result.rate, result.jaccard), color=colour, size=9, **place)
    axes.set(xscale="log", xlabel="Tweets a second, raw text to labels", ylabel="Test Jaccard")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.margins(0.2, 0.14)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, required=True, help="The spaCy model's folder.")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    os.environ["WORD_VECTORS"] = str(options.vectors)

    files = {
        split.removesuffix("-gold"): options.data / "semeval2018-ec" / f"2018-E-c-En-{split}.txt"
        for split in ("train", "dev", "test-gold")
    }
    splits = {split: ek.read_labelled(path) for split, path in files.items()}
    task, texts = peers.write_task("semeval", splits), timing.tweets(options.data)
    (task / "timing.json").write_text(json.dumps(texts))
    (task / "paper" / "scores.npz").unlink(missing_ok=True)  # Its training is timed too.
    accuracy = {name: ek.evaluate(files["test"], name)["jaccard"] for name in PRESETS}
    accuracy |= {name: peer_jaccard(peer, task, splits) for name, peer in PEERS.items()}
    paper_fit, preset_fit = timing.in_new_process(fit_rates, splits["train"], options.vectors)

    with tempfile.TemporaryDirectory() as folder:
        version = ek.TextClassifier.from_preset("tweets-en").export(Path(folder, "export"))
        # The pool is too small for a million distinct rows. No two alike are in one batch.
        source = Path(folder, "in.csv")
        pd.DataFrame({"text": (texts * 3)[:FILE_ROWS]}).to_csv(source, index_label="id")
        # In rounds, so that a slow minute of the machine does not fall on one system alone.
        rounds = [one_round(task, version, source) for _ in range(ROUNDS)]
    speeds = {name: pd.DataFrame([run[name] for run in rounds]).median() for name in rounds[0]}
    results = {name: Result(score, **speeds[name]) for name, score in accuracy.items()}
    timing.header("System", "Test Jaccard", "Tweets/s", "One tweet, ms")
    for name, result in results.items():
        timing.row(name, f"{result.jaccard:.3f}", f"{result.rate:,.0f}", f"{1000 * result.one:.2f}")
    if options.plot:
        plot(results, options.plot)

    ours, fast = (results[name] for name in PRESETS)
    quickest = max("model2vec", "fastText", key=lambda name: results[name].rate)
    command_line, saved_model = speeds["command"]["rate"], speeds["saved"]["rate"]
    plain_fit = json.loads((task / "paper" / "fit.json").read_text())
    timing.header("What", "Against", "A second", "Ratio")
    for what, against, rate, other in [
        ("`tweets-en`", "RoBERTa", ours.rate, results[ROBERTA].rate),
        ("`tweets-en-fast`", quickest, fast.rate, results[quickest].rate),
        ("One tweet through `Predictor`", "RoBERTa", 1 / ours.one, 1 / results[ROBERTA].one),
        ("Command line, CSV to CSV, 1M rows", "`Predictor`", command_line, ours.rate),
        ("SavedModel, 10,000 a call", "`Predictor`", saved_model, ours.rate),
        ("`fit`, `tweets-en`", "Plain Keras, cut", preset_fit, plain_fit["preset"]),
        ("`fit`, the paper's network", "Plain Keras, uncut", paper_fit, plain_fit["uncut"]),
        ("`fit`, the paper's network", "Plain Keras, cut", paper_fit, plain_fit["paper"]),
    ]:
        timing.row(what, against, f"{rate:,.0f}", f"{rate / other:,.{2 * (rate < 10 * other)}f}x")


if __name__ == "__main__":
    main()
