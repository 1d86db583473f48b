"""The files that training reads."""

import dataclasses
import os
from typing import Any

import numpy as np

from emotion_keras.data.labelled import LabelledTexts, read_labelled
from emotion_keras.data.tables import open_table
from emotion_keras.data.targets import hold_out
from emotion_keras.errors import InputError
from emotion_keras.runtime.card import check_labels

_VALIDATION_SHARE = 0.1
_MAX_VALIDATION_ROWS = 20_000


def read_splits(
    path: str | os.PathLike[str], validation: str | os.PathLike[str] | None, **options: Any
) -> tuple[LabelledTexts, LabelledTexts]:
    """Returns training and validation rows. Without a file for the latter, some are held out."""
    # A held-out phrase would overlap the phrases trained on, so they need a validation file.
    rows = read_labelled(path, phrases=validation is not None, **options)
    check_labels(rows.labels)
    if unseen := [
        label for label, column in zip(rows.labels, rows.targets.T, strict=True) if not column.any()
    ]:
        raise InputError(
            f"{path} has no positive row for {', '.join(map(repr, unseen))}, so there is nothing "
            "to learn from. Add examples, or name only the other labels with --labels."
        )
    if rows.targets.all():
        raise InputError(f"Every row of {path} has the same labels. Add rows that differ.")
    if validation is None:
        share = min(_VALIDATION_SHARE, _MAX_VALIDATION_ROWS / len(rows.texts))
        kept, held = hold_out(rows.targets, share)
        return _subset(rows, kept), _subset(rows, held)

    options["labels"] = rows.labels
    others = read_labelled(validation, **options)
    if rows.single_label and (others.targets.sum(axis=1) != 1).any():
        raise InputError(
            f"Each row of {path} has one label, but some of {validation} do not. Label both alike."
        )
    return rows, others


def read_texts(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """Returns the texts of an unlabelled file, less the empty ones."""
    table = open_table(path, encoding=encoding)
    texts = [text for batch in table.batches() for text in table.texts(batch).to_pylist() if text]
    if not texts:
        raise InputError(f"{path} holds no texts. Give a file with one text a row.")
    return texts


def _subset(rows: LabelledTexts, chosen: np.ndarray) -> LabelledTexts:
    return dataclasses.replace(
        rows, texts=[rows.texts[row] for row in chosen], targets=rows.targets[chosen]
    )
