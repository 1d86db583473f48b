"""What each peer's script does when it is run. It needs only NumPy.

    python PEER.py train TASK...    Learns from each TASK/rows.json, and scores its dev and test.
    python PEER.py time TASK        Times the trained model on TASK/timing.json.

A peer keeps its files in a folder of the task, named after it.
"""

import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Rows = tuple[list[str], np.ndarray]
Scorer = Callable[[list[str]], np.ndarray]

EPOCHS, BATCH_SIZE = 8, 64  # For the paper's network, however it is trained.
SAMPLES = 3
_SINGLE_TEXTS = 200
_PART = 2_500
_forked: tuple[Scorer, list[str]]


def serve(
    train: Callable[[Rows, Rows, Path], None], load: Callable[[Path], Scorer], sample_size: int
) -> None:
    """Runs a peer. `train` takes the training rows, the dev rows and a folder to save in."""
    action, *tasks = sys.argv[1:]
    for task in map(Path, tasks):
        folder = task / Path(sys.argv[0]).stem
        if action == "time":
            score, texts = load(folder), json.loads((task / "timing.json").read_text())
            figures = timed(lambda batch, score=score: score(batch) >= 0.5, texts, sample_size)
            (folder / "speed.json").write_text(json.dumps(figures))
            continue
        splits = json.loads((task / "rows.json").read_text())
        rows = {name: (texts, np.array(targets)) for name, (texts, targets) in splits.items()}
        folder.mkdir(exist_ok=True)
        train(rows["train"], rows["dev"], folder)
        score = load(folder)
        np.savez(folder / "scores.npz", dev=score(rows["dev"][0]), test=score(rows["test"][0]))


def on_all_cores(score: Scorer) -> Scorer:
    """Shares large batches among forked processes, which get the texts without a copy."""

    def shared(texts: list[str]) -> np.ndarray:
        if len(texts) < 5_000:
            return score(texts)
        global _forked
        _forked = score, texts
        with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
            return np.vstack(pool.map(_score_part, range(0, len(texts), _PART)))

    return shared


def _score_part(start: int) -> np.ndarray:
    score, texts = _forked
    return score(texts[start : start + _PART])


def timed(job: Callable[[list[str]], object], texts: list[str], size: int) -> dict[str, float]:
    """Returns the median rate on samples of `size` and the median time for one text.

    No text is used twice.
    """

    def seconds(count: int) -> float:
        batch = [texts.pop() for _ in range(count)]
        started = time.perf_counter()
        job(batch)
        return time.perf_counter() - started

    seconds(min(size // 4, 5_000))
    rate = size / statistics.median(seconds(size) for _ in range(SAMPLES))
    return {"rate": rate, "one": statistics.median(seconds(1) for _ in range(_SINGLE_TEXTS))}
