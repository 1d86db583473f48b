"""Checks the networks on a GPU under any Keras back end, and records agreement and throughput.

Usage: KERAS_BACKEND=jax PYTHONPATH=. python benchmarks/gpu.py [--allow-cpu] [--json FILE]

It needs only Keras and its back end. It exits with status 1 if a check fails.
"""

import argparse
import itertools
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Recent GPUs otherwise multiply float32 with 10 bits of precision.
os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")

import keras
import numpy as np

from emotion_keras.networks.attnconvnet import AttnConvnet
from emotion_keras.networks.mvcnn import MVCNN
from emotion_keras.networks.network import Network

NETWORKS: list[type[Network]] = [AttnConvnet, MVCNN]
VOCABULARY_SIZE, NUM_LABELS, LENGTH = 20_000, 11, 32
SHORT_LENGTH = 7
TOLERANCES = {"float32": 0.001, "mixed_float16": 0.05}


def find_gpu() -> str | None:
    """Returns the name of the GPU that the back end will use."""
    if keras.backend.backend() == "jax":
        import jax

        return jax.devices()[0].device_kind if jax.default_backend() == "gpu" else None
    if keras.backend.backend() == "torch":
        import torch

        return torch.cuda.get_device_name() if torch.cuda.is_available() else None
    import tensorflow as tf

    gpus = tf.config.list_physical_devices("GPU")
    return tf.config.experimental.get_device_details(gpus[0])["device_name"] if gpus else None


def invented_task(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns ids, of which every other row is short, and labels that each follow one id."""
    random = np.random.default_rng(0)
    ids = random.integers(2 + NUM_LABELS, VOCABULARY_SIZE, (rows, LENGTH), "int32")
    cues = random.integers(NUM_LABELS, size=rows)
    ids[:, 1] = 2 + cues
    ids[::2, SHORT_LENGTH:] = 0
    return ids, np.eye(NUM_LABELS, dtype="float32")[cues]


def score(network: Network, ids: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-network.predict_on_batch(ids)))


def cpu_scores(network: Network, ids: np.ndarray) -> np.ndarray:
    """Scores with a float32 copy on the CPU, with no padding."""
    scores = np.empty((len(ids), NUM_LABELS), "float32")
    with keras.device("cpu:0"):
        copy = network.from_config(network.get_config() | {"dtype": "float32"})
        copy.set_weights(network.get_weights())
        scores[::2] = score(copy, ids[::2, :SHORT_LENGTH])
        scores[1::2] = score(copy, ids[1::2])
    return scores


def rows_per_second(step: Callable[[], object], rows: int, seconds: float) -> int:
    step()  # The first one compiles.
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        step()
        count += rows
    return round(count / elapsed)


def check(kind: type[Network], policy: str, batch_size: int, seconds: float) -> dict[str, object]:
    keras.utils.set_random_seed(0)
    keras.config.set_dtype_policy(policy)
    ids, targets = invented_task(batch_size)
    network = kind(VOCABULARY_SIZE, NUM_LABELS)
    network.compile(network.default_optimizer(), keras.losses.BinaryCrossentropy(from_logits=True))
    losses = [float(network.train_on_batch(ids, targets)) for _ in range(20)]
    gap = np.abs(score(network, ids) - cpu_scores(network, ids)).max()
    return {
        "Network": kind.__name__,
        "Precision": policy,
        "Largest gap from the CPU": float(f"{gap:.1e}"),
        "Loss, first step": round(losses[0], 3),
        "Loss, last step": round(losses[-1], 3),
        "Scored/s": rows_per_second(lambda: network.predict_on_batch(ids), len(ids), seconds),
        "Trained/s": rows_per_second(
            lambda: network.train_on_batch(ids, targets), len(ids), seconds
        ),
        "Passed": bool(gap <= TOLERANCES[policy] and losses[-1] < 0.9 * losses[0]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allow-cpu", action="store_true", help="Run even with no GPU.")
    parser.add_argument("--batch-size", type=int, default=4096)
    parser.add_argument("--seconds", type=float, default=3, help="For each rate.")
    parser.add_argument("--json", type=Path, help="Also write the results here.")
    given = parser.parse_args()
    backend, gpu = keras.backend.backend(), find_gpu()
    if not gpu and not given.allow_cpu:
        parser.error(f"Keras's {backend} back end finds no GPU. To run anyway, add --allow-cpu.")

    setting = (
        f"Keras {keras.__version__} on {backend}, {gpu or 'CPU (no GPU)'}, "
        f"batches of {given.batch_size} x {LENGTH} ids."
    )
    print(setting, end="\n\n")
    results = []
    for policy, kind in itertools.product(TOLERANCES, NETWORKS):
        result = check(kind, policy, given.batch_size, given.seconds)
        heading = [] if results else [result, ["---"] * len(result)]
        for cells in [*heading, result.values()]:
            print("|", " | ".join(map(str, cells)), "|", flush=True)
        results.append(result)
    if given.json:
        given.json.write_text(json.dumps({"setting": setting, "results": results}, indent=2))
    sys.exit(not all(result["Passed"] for result in results))


if __name__ == "__main__":
    main()
