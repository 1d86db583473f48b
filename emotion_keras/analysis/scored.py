"""Streams the rows of a file or a DataFrame with their results, scoring them if need be."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.data.cells import as_text
from emotion_keras.data.columns import find_column, listing, result_columns
from emotion_keras.data.formats import Rows
from emotion_keras.data.tables import Table, open_table
from emotion_keras.errors import InputError
from emotion_keras.progress import progress_bar
from emotion_keras.runtime.predictor import Predictor
from emotion_keras.runtime.results import (
    EMPTY,
    OK,
    PREDICTED,
    SCORE_PREFIX,
    TEXT_STATUS,
    TRUNCATED,
    UNFAMILIAR,
)
from emotion_keras.runtime.store import DEFAULT_MODEL, ModelSource, list_presets
from emotion_keras.text.strings import as_strings

logger = logging.getLogger(__name__)

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Model = ModelSource | Predictor

COUNTED = (OK, TRUNCATED)  # A row of any other status counts in no rate.
STATUSES = (*COUNTED, EMPTY, UNFAMILIAR)
_PROBE_ROWS = 100
_SAME_SCORE = 0.006  # Leaves room for scores that a spreadsheet cut to two decimals.


@dataclass(frozen=True)
class Results:
    """The result fields of some rows. `scores` and `given` are `(rows, labels)`."""

    scores: np.ndarray
    given: np.ndarray
    status: pa.Array

    @classmethod
    def read(cls, rows: pa.RecordBatch | pa.Table, labels: list[str], name: str) -> "Results":
        def column(field: str) -> pa.Array:
            cells = rows.column(find_column(rows.schema.names, field, name))
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells

        scores = [_read_scores(column(SCORE_PREFIX + label), label, name) for label in labels]
        status = _read_status(column(TEXT_STATUS), name)
        return cls(np.column_stack(scores), _read_given(column(PREDICTED), labels, name), status)

    @cached_property
    def counted(self) -> np.ndarray:
        return np.asarray(pc.is_in(self.status, pa.array(COUNTED)))


class ScoredRows:
    """A table and the source of its results: its own columns if it has them, or else a model.

    Attributes:
        stored: Whether the results are the table's own.
        predictor: The model behind the results. None if they are stored and it is not known.
    """

    def __init__(self, table: Table, model: Model | None = None, *, rescore: bool = False) -> None:
        self.table = table
        self.name = table.source.name
        stored = result_columns(table.columns)
        self.stored = bool(stored) and not rescore
        self.model = DEFAULT_MODEL if model is None and not self.stored else model
        self.predictor = None if self.model is None else as_predictor(self.model)
        self.labels = (
            self.predictor.labels
            if self.predictor and not self.stored
            else [name.removeprefix(SCORE_PREFIX) for name in stored[1:-1]]
        )

    def batches(self) -> Iterator[tuple[np.ndarray, pa.RecordBatch]]:
        """Yields the table's numbered batches, under a progress bar."""
        source, shown = self.table.source, 0.0
        with progress_bar("Reading", 1 if source.is_file else None) as advance:
            for numbered in self.table.numbered_batches():
                yield numbered
                advance(source.fraction_read - shown)
                shown = source.fraction_read

    def results(self, batch: pa.RecordBatch) -> Results:
        if self.predictor and not self.stored:
            return score(self.predictor, self.table.texts(batch))
        return Results.read(batch, self.labels, self.name)

    def identify_model(self, batch: pa.RecordBatch) -> None:
        """Finds the model behind stored results, which do not name it, by scoring some again."""
        if not self.stored:
            return
        batch = batch.filter(self.results(batch).counted)[:_PROBE_ROWS]
        texts, stored = self.table.texts(batch), self.results(batch).scores

        def gave_them(predictor: Predictor) -> bool:
            if predictor.labels != self.labels:
                return False
            same = (abs(score(predictor, texts).scores - stored) <= _SAME_SCORE).all(axis=1)
            return same.mean() > 0.8  # Saving a file again can change the odd text.

        if self.predictor:
            if gave_them(self.predictor):
                return
            raise InputError(
                f"The scores in {self.name} are not this model's. Leave out --model to use them "
                "as they are, or pass --rescore to replace them."
            )
        for name, card in list_presets().items():
            if card.labels == self.labels and gave_them(predictor := Predictor(name)):
                self.model, self.predictor = name, predictor
                return
        logger.info(f"{self.name}: no preset gives these scores. Pass --model to name the model.")

    def follows_thresholds(self, results: Results) -> bool:
        """Whether the labels are those that the model's own thresholds give."""
        if not (self.stored and self.predictor and self.predictor.card.thresholds):
            return True
        above = results.scores - np.array(list(self.predictor.card.thresholds.values()))
        differs = np.where(results.given, above < -_SAME_SCORE, above > _SAME_SCORE)
        return not differs[results.counted].any()


def as_predictor(model: Model) -> Predictor:
    return model if isinstance(model, Predictor) else Predictor(model)


def score(predictor: Predictor, texts: Any) -> Results:
    return Results.read(predictor.predict_table(texts), predictor.labels, "The result")


def open_data(data: Data, text_column: str | None = None, encoding: str | None = None) -> Table:
    """Opens a file, or gives a DataFrame the same interface."""
    if not isinstance(data, pd.DataFrame):
        return open_table(data, text_column=text_column, encoding=encoding)
    columns = [_as_arrow(column) for _, column in data.items()]
    table = pa.table(columns, names=list(map(str, data.columns)))
    if set(table.schema.names) == set(result_columns(table.schema.names)):
        raise InputError(
            "The DataFrame has no texts. Pass frame.join(results), or the frame alone."
        )
    source: Any = SimpleNamespace(name="The DataFrame", is_file=False, fraction_read=0.0)
    return Table(source, Rows(table.schema, lambda: iter(table.to_batches())), text_column)


def _as_arrow(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, UnicodeError, OverflowError):
        return as_strings(column.map(str, na_action="ignore"))


def _read_scores(cells: pa.Array, label: str, name: str) -> np.ndarray:
    try:
        scores = cells.cast(pa.float32()).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        # A score is below 2, so a comma in it can only be a decimal one.
        text = pc.replace_substring(as_text(cells), ",", ".").to_pandas()
        scores = pd.to_numeric(text, errors="coerce").to_numpy(np.float32, na_value=np.nan)
    if not (valid := (scores >= 0) & (scores <= 1)).all():
        cell = as_text(cells)[valid.argmin()].as_py() or ""
        raise InputError(
            f"{name} has {cell[:60]!r} under {SCORE_PREFIX + label!r}, which is not a score from "
            "0 to 1. Remove that row, or score it again."
        )
    return scores


def _read_status(cells: pa.Array, name: str) -> pa.Array:
    status = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(cells))).fill_null("")
    if unknown := [value for value in status.unique().to_pylist() if value not in STATUSES]:
        raise InputError(
            f"{name} has {unknown[0][:60]!r} under {TEXT_STATUS!r}, which is not one of "
            f"{listing(STATUSES)}. Remove that row, or score it again."
        )
    return status


def _read_given(cells: pa.Array, labels: list[str], name: str) -> np.ndarray:
    answers = as_text(cells).fill_null("").dictionary_encode()
    columns = {label: column for column, label in enumerate(labels)}
    given = np.zeros((len(answers.dictionary), len(labels)), bool)
    for row, answer in enumerate(answers.dictionary.to_pylist()):
        for label in answer.split(",") if answer.strip() else ():
            # In a CSV file, an apostrophe guards a name that looks like a formula.
            column = columns.get(label, columns.get(label.strip().removeprefix("'")))
            if column is None:
                raise InputError(
                    f"{name} has {label[:60]!r} under {PREDICTED!r}, but scores only for "
                    f"{listing(labels)}. Score it again."
                )
            given[row, column] = True
    return given[np.asarray(answers.indices)]
