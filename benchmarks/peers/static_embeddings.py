"""model2vec's classifier with its own default shape, on vectors distilled from MiniLM."""

import json
from pathlib import Path

import numpy as np
import protocol
from model2vec import StaticModel
from model2vec.inference import StaticModelPipeline

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_TEXTS_AT_ONCE = 8_192


def train(rows: protocol.Rows, _dev: protocol.Rows, folder: Path) -> None:
    from model2vec.distill import distill
    from model2vec.train import StaticModelForClassification

    vectors = folder.parent.parent / "minilm-vectors"
    if not vectors.exists():
        distill(ENCODER).save_pretrained(vectors)
    texts, targets = rows
    model = StaticModelForClassification.from_static_model(
        model=StaticModel.from_pretrained(vectors)
    )
    model.fit(texts, [[str(label) for label in np.flatnonzero(row)] for row in targets])
    model.to_pipeline().save_pretrained(str(folder / "model"))
    (folder / "labels.json").write_text(json.dumps(targets.shape[1]))


def load(folder: Path) -> protocol.Scorer:
    model = StaticModelPipeline.from_pretrained(str(folder / "model"))
    count = json.loads((folder / "labels.json").read_text())
    columns = [int(label) for label in model.classes_]  # A small sample may lack some labels.

    def score(texts: list[str]) -> np.ndarray:
        scores = np.zeros((len(texts), count), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = slice(start, start + _TEXTS_AT_ONCE)
            scores[part, columns] = model.predict_proba(texts[part])
        return scores

    return score


if __name__ == "__main__":
    protocol.serve(train, load, sample_size=140_000)
