"""Fits a model's thresholds to checked rows, with no retraining."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from emotion_keras.analysis.checked import read_answers
from emotion_keras.analysis.scored import Data, open_data, score
from emotion_keras.atomic import atomic_path
from emotion_keras.data.writers import FORMULA
from emotion_keras.errors import InputError
from emotion_keras.evaluation.thresholds import MIN_POSITIVES, f1_by_label, tune_thresholds
from emotion_keras.runtime import store
from emotion_keras.runtime.predictor import Predictor

_FOLDS = 5


def tune(
    checked: Data,
    output: str | os.PathLike[str] | None = None,
    *,
    model: store.ModelSource = store.DEFAULT_MODEL,
    text_column: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Returns, for each label, the `threshold` with the best F1 on the checked rows.

    Beside it are `old_threshold`, `old_f1`, and an `f1` that is cross-validated, so that no row
    is judged by a threshold that it helped to choose. A label with fewer than ten rows for or
    against it keeps its threshold.

    Args:
        checked: A filled-in sample, or any texts with 0/1 columns named after the labels.
        output: A folder in which to save a copy of the model with the new thresholds.
    """
    predictor = Predictor(model)
    if predictor.card.single_label:
        raise InputError("A single-label model gives its top label, so it has no thresholds.")
    if output is not None:
        _check_output(Path(output), store.locate(model))
    table = open_data(checked, text_column, encoding)
    answers = read_answers(table, predictor.labels)
    texts = pc.replace_substring_regex(table.texts(answers.rows), f"^'({FORMULA})", r"\1")
    results = score(predictor, texts)

    figures = {}
    for column, (label, threshold) in enumerate(predictor.card.thresholds.items()):
        rows = results.counted & ~np.isnan(answers.values[:, column])
        targets = answers.values[rows, column, None] == 1
        figures[label] = _tune_label(targets, results.scores[rows, column, None], threshold)
    tuned = pd.DataFrame.from_dict(figures, orient="index").rename_axis("label")
    if output is not None:
        _save_copy(model, Path(output), tuned["threshold"].to_dict())
    return tuned


def _tune_label(targets: np.ndarray, scores: np.ndarray, old: float) -> dict[str, float]:
    def best(rows: np.ndarray) -> float:
        return float(tune_thresholds(targets[rows], scores[rows], "f1")[0])

    positives = int(targets.sum())
    threshold, given = old, scores >= old
    old_f1 = f1_by_label(targets, given)[0]
    if min(positives, len(targets) - positives) >= MIN_POSITIVES:
        folds = np.random.default_rng(0).permutation(len(targets)) % _FOLDS
        threshold = best(folds >= 0)
        given = scores >= np.array([best(folds != fold) for fold in range(_FOLDS)])[folds, None]
    return {
        "rows": len(targets),
        "support": positives,
        "old_threshold": old,
        "threshold": threshold,
        "old_f1": old_f1 if positives else np.nan,
        "f1": f1_by_label(targets, given)[0] if positives else np.nan,
    }


def _check_output(output: Path, source: Path) -> None:
    store.read_card(source)
    presets = [store.locate(name).resolve().parent for name in store.list_presets()]
    if any(map(output.resolve().is_relative_to, [source.resolve(), *presets])):
        raise InputError(f"{output} is a preset, or the model being tuned. Choose a new folder.")
    store.check_replaceable(output)


def _save_copy(model: store.ModelSource, output: Path, thresholds: dict[str, float]) -> None:
    saved = store.read_lite_model(model)
    card = replace(
        saved.card.with_thresholds(thresholds),
        name=output.resolve().name,
        description=f"{saved.card.name or 'A model'} with thresholds tuned on checked rows.",
        # The old figures and recipe describe the old thresholds.
        metrics={},
        command="",
    )
    with atomic_path(output) as draft:
        draft.mkdir()
        shutil.copyfile(store.locate(model) / store.KERAS_FILE, draft / store.KERAS_FILE)
        store.complete_folder(draft, replace(saved, card=card))
