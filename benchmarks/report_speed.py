"""Times `emotion-keras report`, with dates and groups, against scoring the same file.

Usage: python benchmarks/report_speed.py DATA [ROWS]

DATA holds unlabelled/en.txt.xz. Needs Linux.
"""

import lzma
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path


def write_tweets(data, path, rows):
    """Repeats the tweets, each with a random time in one year and one of twenty groups."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    texts = pa.array(lzma.decompress(Path(data, "unlabelled/en.txt.xz").read_bytes()).split(b"\n"))
    random = np.random.default_rng(0)
    columns = {
        "text": texts.take(np.arange(rows) % len(texts)),
        "created": np.datetime64("2026-01-01", "s") + random.integers(0, 365 * 86_400, rows),
        "shop": random.integers(0, 20, rows),
    }
    pyarrow.csv.write_csv(pa.table(columns), path)


def run(*arguments):
    """Returns a command's seconds, its CPU seconds and its peak memory in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "emotion_keras", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(data, rows=2_000_000):
    with tempfile.TemporaryDirectory() as folder:
        raw, scored, page = (Path(folder, name) for name in ("raw.csv", "scored.csv", "page.html"))
        # In another process, because a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(write_tweets, (data, raw, int(rows)))
        jobs = {
            "predict": run("predict", "-i", raw, "-o", scored),
            "report": run("report", scored, "-o", page, "--time", "created", "--by", "shop"),
            "sample": run("sample", scored, "-o", Path(folder, "sample.csv")),
        }
    print(f"| Command, on {int(rows):,} rows | Seconds | CPU seconds | Peak MB |")
    print("| --- | --: | --: | --: |")
    for name, (seconds, cpu_seconds, megabytes) in jobs.items():
        print(f"| `{name}` | {seconds:.1f} | {cpu_seconds:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
