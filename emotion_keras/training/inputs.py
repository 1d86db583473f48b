"""The files that training reads."""

import os
from typing import Any

from emotion_keras.data.labelled import LabelledTexts, read_labelled
from emotion_keras.data.tables import open_table
from emotion_keras.data.targets import hold_out
from emotion_keras.errors import InputError
from emotion_keras.runtime.card import check_labels

FilePath = str | os.PathLike[str]

_VALIDATION_SHARE = 0.1
_MAX_VALIDATION_ROWS = 20_000


def read_splits(
    path: FilePath, validation: FilePath | None, **options: Any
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
        return rows[kept], rows[held]

    options["labels"] = rows.labels
    others = read_labelled(validation, **options)
    if rows.single_label and (others.targets.sum(axis=1) != 1).any():
        raise InputError(
            f"Each row of {path} has one label, but some of {validation} do not. Label both alike."
        )
    return rows, others


def read_texts(
    path: FilePath, encoding: str | None = None, text_column: str | None = None
) -> list[str]:
    """Returns the texts of an unlabelled file, less the empty ones."""
    table = open_table(path, text_column=text_column, encoding=encoding)
    texts = [text for batch in table.batches() for text in table.texts(batch).to_pylist() if text]
    if not texts:
        raise InputError(f"{path} holds no texts. Give a file with one text a row.")
    return texts
