"""How fast MVCNN trains and predicts, and how closely LiteRT follows Keras.

    python benchmarks/mvcnn_speed.py DATA

DATA holds sst/. The network has the paper's shape and five channels, which start random.
"""

import argparse
import tempfile
import time
from pathlib import Path

import keras
import numpy as np

import emotion_keras as ek


def timed(name: str, work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"| {name} | {time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f} |")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()

    path = next((arguments.data / "sst").glob("train.txt*"))
    rows, phrases = ek.read_labelled(path), ek.read_labelled(path, phrases=True).texts
    texts = [text for text in phrases if text.count(" ") >= 10]
    keras.utils.set_random_seed(0)
    model = ek.TextClassifier.from_texts(
        rows.texts, rows.labels, architecture="mvcnn", single_label=True, num_channels=5
    )

    print("| Job | Seconds | CPU seconds |\n| --- | --- | --- |")
    for name in ("First epoch, with tracing", "A later epoch"):
        timed(
            f"{name}: {len(rows.texts):,} sentences in batches of 50",
            lambda: model.fit(rows.texts, rows.targets, batch_size=50, epochs=1, verbose=0),
        )
    with tempfile.TemporaryDirectory() as scratch:
        model.save_to_preset(Path(scratch, "model"))
        predictor = ek.Predictor(Path(scratch, "model"))
    job = f"{len(texts):,} phrases of over ten words"
    lite = timed(f"`Predictor`: {job}", lambda: predictor.predict(texts))
    scores = timed(f"Keras `predict`: {job}", lambda: model.predict(texts, verbose=0))
    gaps = np.abs(lite.filter(like="score_").to_numpy() - scores).max(axis=1)
    print(
        f"\nThe largest gap between them is {gaps.max():.1e}; {(gaps > 1e-3).sum()} exceed 0.001."
    )


if __name__ == "__main__":
    main()
