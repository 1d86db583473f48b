"""Times each way of scoring, on few and many texts of several kinds, and the jobs around it.

    python benchmarks/interfaces.py DATA --vectors en_core_web_lg

Spark is timed if PySpark is installed.
"""

import argparse
import contextlib
import importlib.util
import itertools
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import timing

import emotion_keras as ek
from serving import serving

Job = Callable[[list[str]], object]

REPEATS = {1: 30, 100: 10, 10_000: 3, 1_000_000: 1}
_MAX_SECONDS = 12  # A million texts are left out where they would take longer.


def rate(job: Job, texts: Iterator[str], size: int, repeats: int) -> float:
    batches = [list(itertools.islice(texts, size)) for _ in range(repeats)]
    return size / timing.seconds(lambda: job(batches.pop()), repeats)


def scoring(jobs: dict[str, Job], tweets: list[str]) -> None:
    kinds = {
        "No emoji": [text for text in tweets if text.isascii()],
        "Emoji": [text for text in tweets if max(text) > "\U0001f000"],
        "Long": [" ".join(tweets[start : start + 20]) for start in range(0, 100_000, 20)],
    }
    timing.header("Texts/s", *(f"{size:,}" for size in REPEATS), *kinds)
    for name, job in jobs.items():
        texts, rates = itertools.cycle(tweets), [1e9]
        job(list(itertools.islice(texts, 2_000)))
        for size, repeats in REPEATS.items():
            is_quick = size < 1_000_000 or size / rates[-1] < _MAX_SECONDS
            rates.append(rate(job, texts, size, repeats) if is_quick else 0)
        rates += [
            rate(job, iter(texts), 1_000 if kind == "Long" else 10_000, 3)
            for kind, texts in kinds.items()
        ]
        timing.row(name, *(f"{value:,.0f}" if value else "" for value in rates[1:]))


def spark_seconds(tweets: list[str], folder: Path) -> float:
    from pyspark.sql import SparkSession

    from emotion_keras.spark import score

    pd.DataFrame({"text": tweets}).to_parquet(folder / "tweets.parquet", row_group_size=50_000)
    with SparkSession.builder.config("spark.pyspark.python", sys.executable).getOrCreate() as spark:
        frame = spark.read.parquet(str(folder / "tweets.parquet"))
        return timing.seconds(lambda: score(frame, "text").groupBy("predicted").count().collect())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, required=True, help="The spaCy model's folder.")
    options = parser.parse_args()
    tweets = timing.tweets(options.data)

    with contextlib.ExitStack() as stack:
        from emotion_keras.export.session import ModelSession

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        predictor, model = ek.Predictor(), ek.TextClassifier.from_preset()
        jobs = {
            "`python -c 'import pandas'`": lambda: timing.run(
                sys.executable, "-c", "import pandas"
            ),
            "Command line, one text": lambda: timing.run(*timing.COMMAND, "predict", "So happy!"),
            "`explain`, one tweet": lambda: predictor.explain(tweets.pop()),
            "Export a SavedModel": lambda: model.export(folder / "export"),
            "Export a `.tflite`": lambda: model.export(folder / "model.tflite", format="litert"),
            "Read spaCy's 343,000 vectors": lambda: ek.read_vectors(options.vectors),
        }
        timing.header("Job", "Seconds")
        for name, job in jobs.items():
            timing.row(name, f"{timing.seconds(job, 1 if 'Export' in name else 5):.3f}")
        if importlib.util.find_spec("pyspark"):
            taken = spark_seconds(tweets, folder)
            timing.row(f"Spark, {len(tweets):,} tweets, on one machine", f"{taken:.1f}")

        session = ModelSession(folder / "export" / "1")
        server = stack.enter_context(serving(folder / "export" / "1"))
        scoring(
            {
                "`ek.predict`": ek.predict,
                "Keras `predict`": lambda texts: model.predict(texts, verbose=0),
                "SavedModel": lambda texts: session.run([text.encode() for text in texts]),
                "`Client`, REST": ek.Client(f"http://127.0.0.1:{server.port}").predict,
                "`Client`, gRPC": ek.Client(f"grpc://127.0.0.1:{server.grpc_port}").predict,
            },
            tweets,
        )


if __name__ == "__main__":
    main()
