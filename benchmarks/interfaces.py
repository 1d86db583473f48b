"""Times start-up, and prediction in memory and from CSV to CSV.

    python benchmarks/predict.py DATA

DATA holds unlabelled/en.txt or en.txt.xz: at least 400,000 distinct tweets, one a line.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import emotion_keras as ek
from emotion_keras.data.tables import open_table

COMMAND = [Path(sys.executable).with_name("emotion-keras"), "predict"]


def seconds(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run(*arguments: object) -> None:
    subprocess.run([str(argument) for argument in arguments], check=True, capture_output=True)


def show(job: str, result: str) -> None:
    print(f"| {job} | {result} |", flush=True)


def main(data: Path) -> None:
    table = open_table(next((data / "unlabelled").glob("en.txt*")))
    tweets = [text for batch in table.batches() for text in table.texts(batch).to_pylist()][::-1]
    show("Job", "Result")
    show("---", "---")

    pandas = seconds(lambda: run(sys.executable, "-c", "import pandas"), 7)
    start = seconds(lambda: run(*COMMAND, "Look what I got for my birthday!!"), 7)
    show("Command line, one text", f"{start:.2f} s, {start / pandas:.1f} times `import pandas`")

    predictor, unseen = ek.Predictor(), iter(tweets)
    for size, repeats in [(1, 500), (100, 50), (10_000, 5), (100_000, 3)]:
        batches = [[next(unseen) for _ in range(size)] for _ in range(repeats)]
        taken = seconds(lambda batches=batches: predictor.predict(batches.pop()), repeats)
        show(
            f"`Predictor`, {size:,} a call", f"{1000 * taken:,.1f} ms, {size / taken:,.0f} texts/s"
        )

    with tempfile.TemporaryDirectory() as folder:
        source, scored = Path(folder, "in.csv"), Path(folder, "out.csv")
        pd.DataFrame({"text": (tweets * 3)[:1_000_000]}).to_csv(source, index_label="id")
        taken = seconds(lambda: run(*COMMAND, "-i", source, "-o", scored), 1)
    show("Command line, CSV to CSV, 1M rows", f"{taken:.1f} s, {1e6 / taken:,.0f} rows/s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
