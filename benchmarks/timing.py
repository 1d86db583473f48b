"""What the speed benchmarks share."""

import multiprocessing
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from emotion_keras.training.inputs import read_texts

COMMAND = [sys.executable, "-m", "emotion_keras"]
_PROFILED = 100_000  # The pool's first tweets are the ones that most tuning was done on.


def tweets(data: Path) -> list[str]:
    """Returns the English pool's distinct tweets, shuffled, less those used for profiling."""
    texts = read_texts(next((data / "unlabelled").glob("en.txt*")))
    texts = list(dict.fromkeys(texts[_PROFILED:]))
    random.Random(0).shuffle(texts)
    return texts


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """Returns the median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def run(*arguments: object) -> None:
    subprocess.run([str(argument) for argument in arguments], check=True, capture_output=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
