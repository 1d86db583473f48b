"""Whatever users pass as targets, as one matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from emotion_keras.errors import InputError


def as_targets(targets: Any, labels: Sequence[str]) -> tuple[np.ndarray, bool]:
    """Returns float32 `(texts, labels)`, and whether the targets came as one class for each text.

    Args:
        targets: A matrix of values from 0 to 1; a DataFrame with a column for each label; or, for
            each text, a class number, a label's name, or several names (listed or joined by `,`).
    """
    if targets is None:
        raise InputError("The targets are missing. Pass them after the texts.")
    if isinstance(targets, pd.DataFrame):
        targets = _label_columns(targets, labels)
    rows = targets.tolist() if getattr(targets, "dtype", None) == object else targets  # noqa: E721
    if hasattr(type(rows), "numpy"):
        return as_targets(rows.numpy(), labels)
    if _holds_names(rows):
        matrix = _from_names(rows, labels)
        return matrix, len(labels) > 1 and bool((matrix.sum(axis=1) == 1).all())
    try:
        values = np.asarray(rows, np.float32)
    except (ValueError, TypeError) as error:
        raise InputError(f"The targets are neither numbers nor label names: {error}") from error

    if len(labels) > 1 and values.shape[1:] in ((), (1,)):
        classes = values.ravel()
        if not np.isin(classes, np.arange(len(labels))).all():
            raise InputError(
                f"With {len(labels)} labels, a class number runs from 0 to {len(labels) - 1}."
            )
        return np.eye(len(labels), dtype=np.float32)[classes.astype(int)], True
    matrix = values[:, None] if values.ndim == 1 else values
    if matrix.shape[1:] != (len(labels),):
        raise InputError(
            f"The targets have shape {values.shape}. "
            f"Expected a column for each of {', '.join(labels)}."
        )
    if (wrong := np.argwhere(~((matrix >= 0) & (matrix <= 1)))).size:
        row, column = wrong[0]
        raise InputError(
            f"Row {row} has {matrix[row, column]} for {labels[column]!r}. Targets run from 0 to 1."
        )
    return matrix, False


def check_one_label_each(targets: np.ndarray) -> None:
    if (abs(targets.sum(axis=1) - 1) > 0.01).any():
        raise InputError(
            "A single-label model needs one label for each text, but some have none or several. "
            "Make the model with `single_label=False`."
        )


def _label_columns(frame: pd.DataFrame, labels: Sequence[str]) -> np.ndarray:
    if isinstance(frame.columns, pd.RangeIndex):
        return frame.to_numpy()
    if missing := [label for label in labels if label not in frame.columns]:
        raise InputError(
            f"The targets have no column for {missing}; they have {list(frame.columns)}."
        )
    return frame[list(labels)].to_numpy()


def _holds_names(rows: Any) -> bool:
    for row in rows:
        if isinstance(row, str | bytes):
            return True
        if pd.isna(row) is True:
            continue
        for first in row if hasattr(row, "__len__") else [row]:
            return isinstance(first, str | bytes)
    return False


def _from_names(rows: Any, labels: Sequence[str]) -> np.ndarray:
    columns = {label: column for column, label in enumerate(labels)}
    matrix = np.zeros((len(rows), len(labels)), np.float32)
    for number, row in enumerate(rows):
        row = row.decode() if isinstance(row, bytes) else row
        if pd.isna(row) is True:  # A blank cell.
            continue
        if isinstance(row, str):
            row = [name.strip() for name in row.split(",") if name.strip()]
        for name in row if hasattr(row, "__len__") else [row]:
            if name not in columns:
                raise InputError(
                    f"Row {number} has the label {name!r}, which is not one of {', '.join(labels)}."
                )
            matrix[number, columns[name]] = 1
    return matrix


def hold_out(targets: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns training rows and validation rows: a random draw, but the same every time.

    Files are often sorted by label, so the last rows would not do. One example of each label is
    sure to stay in training.
    """
    if not 0 < share < 1:
        raise InputError(f"The validation share is a number between 0 and 1, not {share}.")
    order = np.random.default_rng(0).permutation(len(targets))
    free = order[~np.isin(order, targets.argmax(axis=0))]
    held = np.sort(free[: max(1, round(share * len(targets)))])
    if not held.size:
        raise InputError(
            f"{len(targets)} rows are too few to hold some out for validation. Add rows."
        )
    return np.setdiff1d(order, held), held
