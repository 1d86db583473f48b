"""Measuring a model on a labelled file."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from emotion_keras.analysis import pages
from emotion_keras.analysis.scored import Model, Results, as_predictor, score
from emotion_keras.data.labelled import LabelledTexts, read_labelled
from emotion_keras.evaluation.calibration import calibration_curve, calibration_error
from emotion_keras.evaluation.intervals import bootstrap, label_metrics
from emotion_keras.evaluation.metrics import measure
from emotion_keras.runtime.store import DEFAULT_MODEL

_MISTAKES = 3


def evaluate(
    path: str | os.PathLike[str],
    model: Model = DEFAULT_MODEL,
    *,
    output: str | os.PathLike[str] | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Returns Jaccard, micro and macro F1, and each label's precision, recall, F1 and support.

    `intervals` has the same layout, with a 95% `low` and `high` for each figure.

    Args:
        output: An HTML file to write, which adds curves and the worst mistakes.
    """
    if output is not None:
        pages.check_output(output, path)
    predictor = as_predictor(model)
    labels = predictor.labels
    rows = read_labelled(
        path, text_column=text_column, labels=labels, label_column=label_column, encoding=encoding
    )
    results = score(predictor, rows.texts)
    by_label = label_metrics(rows.targets, results.given, labels)
    label_intervals = {
        label: {
            name: {"low": row[f"{name}_low"], "high": row[f"{name}_high"]}
            for name in ("precision", "recall", "f1")
        }
        for label, row in pages.records(by_label).items()
    }
    figures = measure(rows.targets, results.given, labels)
    figures["intervals"] = bootstrap(rows.targets, results.given) | {"labels": label_intervals}

    if output is not None:
        supported = by_label["support"][by_label["support"] > 0].nlargest(pages.MAX_LABELS)
        page = pages.render(
            "evaluation.html",
            name=Path(path).name,
            figures=figures,
            by_label=by_label,
            details={label: _details(label, rows, results, by_label) for label in supported.index},
            model=pages.describe_model(predictor, model),
        )
        pages.write(output, page)
    return figures


def _details(
    label: str, rows: LabelledTexts, results: Results, by_label: pd.DataFrame
) -> dict[str, Any]:
    """One label's curves and its most confident mistakes of each kind."""
    from sklearn.metrics import average_precision_score, precision_recall_curve

    from emotion_keras.analysis import plots

    column = rows.labels.index(label)
    present, scores = rows.targets[:, column] == 1, results.scores[:, column]
    precision, recall, _ = precision_recall_curve(present, scores, drop_intermediate=True)
    calibration = calibration_curve(present, scores)
    point = by_label.loc[label, "recall"], by_label.loc[label, "precision"]

    wrong = np.flatnonzero(present != results.given[:, column])
    wrong = wrong[np.argsort(-abs(present[wrong] - scores[wrong]), kind="stable")]
    return {
        "chart": pages.image(plots.label_curves(precision[:-1], recall[:-1], point, calibration)),
        "average_precision": average_precision_score(present, scores),
        "calibration_error": calibration_error(calibration),
        "mistakes": [
            {
                "kind": kind,
                "text": rows.texts[row],
                "score": scores[row],
                "labels": np.compress(rows.targets[row], rows.labels).tolist(),
            }
            for kind, missed in (("wrongly given", False), ("missed", True))
            for row in wrong[present[wrong] == missed][:_MISTAKES]
        ],
    }
