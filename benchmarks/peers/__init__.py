"""Runs the classifiers that ours are compared with, each in an environment of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from emotion_keras.data.labelled import LabelledTexts

CACHE = user_cache_path("emotion-keras") / "peers"

_TORCH = "torch==2.13.0"
# The other peers need nothing that we do not, and run in this environment.
_REQUIREMENTS = {
    "roberta": [_TORCH, "transformers==5.27.1", "onnx==1.24.0", "onnxruntime==1.32.0"],
    "static_embeddings": [_TORCH, "model2vec[distill,train]==0.13.0", "scikit-learn"],
    "fast_text": ["fasttext==0.9.3", "numpy<2"],
}


def write_task(name: str, splits: Mapping[str, LabelledTexts]) -> Path:
    """Writes the `train`, `dev` and `test` rows. Models trained on other rows are forgotten."""
    task = CACHE / name
    content = json.dumps({key: [rows.texts, rows.targets.tolist()] for key, rows in splits.items()})
    path = task / "rows.json"
    if not path.exists() or path.read_text() != content:
        for stale in task.glob("*/scores.npz"):
            stale.unlink()
        task.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    return task


def scores(peer: str, tasks: Sequence[Path]) -> list[Mapping[str, np.ndarray]]:
    """Returns the peer's `dev` and `test` scores for each task, training it where it must."""
    if untrained := [task for task in tasks if not (task / peer / "scores.npz").exists()]:
        run(peer, "train", *untrained)
    return [np.load(task / peer / "scores.npz") for task in tasks]


def run(peer: str, action: str, *tasks: Path) -> None:
    script = Path(__file__).with_name(f"{peer}.py")
    quiet = {"TF_CPP_MIN_LOG_LEVEL": "3", "TQDM_DISABLE": "1"}
    command = [_python(peer), script, action, *tasks]
    subprocess.run(command, check=True, stdout=sys.stderr, env=os.environ | quiet)


def _python(peer: str) -> Path:
    if peer not in _REQUIREMENTS:
        return Path(sys.executable)
    environment = CACHE / "environments" / peer
    python, done = environment / "bin" / "python", environment / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_REQUIREMENTS[peer]], check=True)
        done.touch()
    return python
