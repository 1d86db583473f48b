"""Times `emotion-keras predict` on files of tweets, and checks that a killed run resumes.

Usage: python benchmarks/bulk.py TEXTS [--rows 200000 2000000]

TEXTS is a file of tweets, or a data folder that holds unlabelled/en.txt.xz. Needs Linux.
"""

import argparse
import filecmp
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

PREDICT = [sys.executable, "-m", "emotion_keras", "predict"]


def prepare(texts_path: Path, folder: Path, sizes: list[int]) -> float:
    """Writes the inputs, and returns the seconds that the smallest takes to score in memory."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    from emotion_keras.data.tables import open_table
    from emotion_keras.data.writers import json_lines
    from emotion_keras.runtime.predictor import Predictor

    table = open_table(texts_path)
    texts = pa.concat_arrays([table.texts(batch) for batch in table.batches()])
    for size in reversed(sizes):
        numbers = np.arange(size)
        rows = pa.record_batch({"id": numbers + 10**18, "text": texts.take(numbers % len(texts))})
        pyarrow.csv.write_csv(rows, folder / f"{size}.csv")
    (folder / f"{sizes[0]}.jsonl").write_bytes(json_lines(rows))

    predictor = Predictor()
    predictor.predict_table(rows["text"][:5000])
    start = time.perf_counter()
    predictor.predict_table(rows["text"])
    return time.perf_counter() - start


def run(command: list[str | Path]) -> tuple[float, float]:
    """Returns a command's seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def kill_and_resume(source: Path, whole: Path, seconds: float, start_up: float) -> str:
    output = whole.with_name("resumed.csv")
    command = [*PREDICT, "-i", source, "-o", output]
    kills = 0
    while True:
        limit = start_up + (seconds - start_up) * random.uniform(0.1, 0.5) * (1 + kills / 5)
        try:
            subprocess.run(command, timeout=limit, check=True, stderr=subprocess.DEVNULL)
            break
        except subprocess.TimeoutExpired:
            kills += 1
    same = filecmp.cmp(output, whole, shallow=False)
    return f"Killed {kills} time(s) and resumed: {'the same' if same else 'DIFFERENT'} bytes."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--rows", type=int, nargs=2, default=[200_000, 2_000_000])
    arguments = parser.parse_args()
    texts = (
        arguments.texts / "unlabelled/en.txt.xz" if arguments.texts.is_dir() else arguments.texts
    )
    small, large = arguments.rows

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In another process, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            in_memory = small / pool.submit(prepare, texts, folder, [small, large]).result()

        print("| Job | Rows | Seconds | Rows/s | Of the in-memory rate | Peak MB |")
        print("| --- | --- | --- | --- | --- | --- |")
        print(f"| In memory | {small:,} | {small / in_memory:.1f} | {in_memory:,.0f} | 1.00 | |")
        jobs = [(small, "csv", "csv"), (large, "csv", "csv")]
        jobs += [(small, "csv", "parquet"), (small, "jsonl", "jsonl")]
        measured = []
        for rows, source, target in jobs:
            output = folder / f"out-{rows}.{target}"
            seconds, peak = run([*PREDICT, "-i", folder / f"{rows}.{source}", "-o", output])
            measured.append((seconds, peak))
            print(
                f"| {source} to {target} | {rows:,} | {seconds:.1f} | {rows / seconds:,.0f} "
                f"| {rows / seconds / in_memory:.2f} | {peak:.0f} |",
                flush=True,
            )
        (seconds, peak), (large_seconds, large_peak) = measured[:2]
        print(f"\nGrowth: time {large_seconds / seconds:.1f}x, memory {large_peak / peak:.2f}x.")

        one_text, pandas = (
            statistics.median(run(command)[0] for _ in range(5))
            for command in ([*PREDICT, "So happy!"], [sys.executable, "-c", "import pandas"])
        )
        print(f"One text: {one_text:.2f} s, {one_text / pandas:.1f}x `import pandas`.")
        print(
            kill_and_resume(folder / f"{small}.csv", folder / f"out-{small}.csv", seconds, one_text)
        )


if __name__ == "__main__":
    main()
