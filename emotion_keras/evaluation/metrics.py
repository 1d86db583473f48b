"""How well given labels match true ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from emotion_keras.evaluation.thresholds import jaccard


def measure(targets: np.ndarray, given: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    """Returns Jaccard, micro and macro F1, and each label's precision, recall, F1 and support.

    With one label on every row, Jaccard is plain accuracy.
    """
    from sklearn.metrics import precision_recall_fscore_support

    targets, given = targets.astype(bool), given.astype(bool)
    # scikit-learn reads a lone column as two classes, so it gets an empty second one to pass over.
    padded = [np.pad(matrix, ((0, 0), (0, 1))) for matrix in (targets, given)]
    options = {"labels": range(len(labels)), "zero_division": 0}
    precision, recall, f1, support = precision_recall_fscore_support(*padded, **options)
    return {
        "rows": len(targets),
        "jaccard": jaccard(targets, given),
        "micro_f1": float(precision_recall_fscore_support(*padded, average="micro", **options)[2]),
        "macro_f1": float(f1.mean()),
        "labels": {
            label: {
                "precision": float(precision[column]),
                "recall": float(recall[column]),
                "f1": float(f1[column]),
                "support": int(support[column]),
            }
            for column, label in enumerate(labels)
        },
    }
