"""A teacher's scores for many texts. Each is worked out once, and kept in the teacher's cache."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import tensorflow as tf

from emotion_keras.atomic import atomic_path
from emotion_keras.cores import usable_cores
from emotion_keras.export.litert import quantised_encoder
from emotion_keras.progress import progress_bar
from emotion_keras.runtime.engine import Engine
from emotion_keras.text.ids import TokenIds
from emotion_keras.training.teacher import MAX_TOKENS, Teacher

logger = logging.getLogger(__name__)

_TEXTS_IN_A_PART = 5_000  # An interrupted run loses no more than this.
_IDS_IN_A_GPU_BATCH = 16_384


def label(teacher: Teacher, texts: Sequence[str]) -> np.ndarray:
    """Returns probabilities, `(texts, labels)`. The cache holds hashes of the texts, not them."""
    keys = np.array([_key(text) for text in texts], np.uint64)
    known = _cached(teacher)
    rows = np.sort(np.unique(keys, return_index=True)[1])
    rows = rows[~np.isin(keys[rows], known.index)]
    if rows.size:
        score = _on_gpu(teacher) if tf.config.list_physical_devices("GPU") else _on_cpu(teacher)
        logger.info("%s is labelling %s texts.", teacher.name, f"{len(rows):,}")
        with progress_bar("Labelling", len(rows)) as advance:
            for start in range(0, len(rows), _TEXTS_IN_A_PART):
                part = rows[start : start + _TEXTS_IN_A_PART]
                scores = score(teacher.encode([texts[row] for row in part]))
                with atomic_path(teacher.folder / f"scores-{keys[part[0]]:016x}.npz") as draft:
                    np.savez(draft, keys=keys[part], scores=scores)
                advance(len(part))
        known = _cached(teacher)
    return known.loc[keys].to_numpy(np.float32)


def _key(text: str) -> int:
    content = text.encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def _cached(teacher: Teacher) -> pd.DataFrame:
    frames = [pd.DataFrame(index=np.array([], np.uint64))]
    for path in sorted(teacher.folder.glob("scores-*.npz")):
        with np.load(path) as part:
            frames.append(pd.DataFrame(part["scores"], part["keys"]))
    known = pd.concat(frames)
    return known[~known.index.duplicated()]


def _on_gpu(teacher: Teacher) -> Callable[[TokenIds], np.ndarray]:
    def score(ids: TokenIds) -> np.ndarray:
        scores = np.empty((len(ids), len(teacher.rows.labels)), np.float32)
        for rows in ids.batches(_IDS_IN_A_GPU_BATCH):
            scores[rows] = teacher.model.predict_on_batch(ids[rows].padded())
        return scores

    return score


def _on_cpu(teacher: Teacher) -> Callable[[TokenIds], np.ndarray]:
    """With int8 weights LiteRT is about three times as fast as Keras."""
    path = teacher.folder / "teacher.tflite"
    if not path.exists():
        with atomic_path(path) as draft:
            draft.write_bytes(quantised_encoder(teacher.model))
    network, labels = path.read_bytes(), len(teacher.rows.labels)
    engines = [Engine(network, labels, MAX_TOKENS) for _ in range(usable_cores())]

    def score(ids: TokenIds) -> np.ndarray:
        shares = np.array_split(np.arange(len(ids)), len(engines))
        with ThreadPoolExecutor(len(engines)) as pool:
            return np.vstack(list(pool.map(Engine.score, engines, (ids[rows] for rows in shares))))

    return score
