"""Times the commands on files of tweets, and checks that a killed run resumes. Needs Linux.

Usage: python benchmarks/bulk.py DATA
"""

import filecmp
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import timing

SIZES = (1, 100, 10_000, 1_000_000)
# Each input format, and what it is scored into.
FORMATS = {"csv": "csv", "csv.gz": "csv", "tsv": "tsv", "txt": "csv"}
FORMATS |= {"jsonl": "jsonl", "parquet": "parquet", "xlsx": "xlsx"}
MAX_SHEET = 10_000
SMALL, LARGE = 200_000, 2_000_000


def write_inputs(data: Path, folder: Path) -> None:
    """The two files for reports also have a random time in one year, and one of twenty groups."""
    import numpy as np
    import pandas as pd

    tweets, generator = pd.array(timing.tweets(data), "str"), np.random.default_rng(0)
    numbers = np.arange(LARGE)
    frame = pd.DataFrame({"id": numbers + 10**18, "text": tweets[numbers % len(tweets)]})
    for size in SIZES:
        rows, stem = frame[:size], folder / str(size)
        rows.to_csv(f"{stem}.csv", index=False)
        rows.to_csv(
            f"{stem}.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1}
        )
        rows.to_csv(f"{stem}.tsv", index=False, sep="\t")
        Path(f"{stem}.txt").write_text("".join(rows["text"] + "\n"), "utf-8")
        rows.to_json(f"{stem}.jsonl", orient="records", lines=True, force_ascii=False)
        rows.to_parquet(f"{stem}.parquet")
        if size <= MAX_SHEET:
            plain = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
            rows.to_excel(f"{stem}.xlsx", index=False, engine="xlsxwriter", engine_kwargs=plain)
    seconds = generator.integers(0, 365 * 86_400, LARGE)
    frame["created"] = np.datetime64("2026-01-01", "s") + seconds
    frame["shop"] = generator.integers(0, 20, LARGE)
    for size in (SMALL, LARGE):
        frame[:size].to_csv(folder / f"{size}.csv", index=False)


def run(*arguments: str | Path) -> tuple[float, float]:
    """Returns a command's seconds and its peak memory in MB."""
    started = time.perf_counter()
    command = [*timing.COMMAND, *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def kill_and_resume(source: Path, whole: Path, seconds: float) -> str:
    output = whole.with_name("resumed.csv")
    command = [*timing.COMMAND, "predict", "-i", source, "-o", output]
    kills = 0
    while True:
        limit = seconds * random.uniform(0.2, 0.5)
        try:
            subprocess.run(command, timeout=limit, check=True, stderr=subprocess.DEVNULL)
            break
        except subprocess.TimeoutExpired:
            kills += 1
    same = filecmp.cmp(output, whole, shallow=False)
    return f"Killed {kills} time(s) and resumed: {'the same' if same else 'DIFFERENT'} bytes."


def main(data: Path, folder: Path) -> None:
    # In another process, because a child's peak memory starts from its parent's.
    timing.in_new_process(write_inputs, data, folder)

    timing.header("Seconds", *(f"{size:,}" for size in SIZES))
    for source, target in FORMATS.items():
        cells = []
        for path in (folder / f"{size}.{source}" for size in SIZES):
            command = ["predict", "-i", path, "-o", folder / f"out.{target}"]
            cells.append(f"{run(*command)[0]:.1f}" if path.exists() else "")
        timing.row(f"{source} to {target}", *cells)

    timing.header("Command", "Rows", "Seconds", "Peak MB")
    for size in (SMALL, LARGE):
        raw, scored = folder / f"{size}.csv", folder / "scored.csv"
        figures = {
            "predict": run("predict", "-i", raw, "-o", scored),
            "report": run(
                "report", scored, "-o", folder / f"{size}.html", "--time", "created", "--by", "shop"
            ),
            "sample": run("sample", scored, "-o", folder / f"sample-{size}.csv"),
        }
        for name, (seconds, megabytes) in figures.items():
            timing.row(f"`{name}`", f"{size:,}", f"{seconds:.1f}", f"{megabytes:.0f}")
    print(f"\n{kill_and_resume(raw, scored, figures['predict'][0])}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
