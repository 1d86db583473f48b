"""Reads a sample that a person has filled in, and sets the answers beside the model's."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.analysis.scored import Data, Results, open_data
from emotion_keras.data.cells import as_text
from emotion_keras.data.columns import find_column, fold, listing
from emotion_keras.data.labelled import parse_flag
from emotion_keras.data.tables import Table
from emotion_keras.errors import InputError
from emotion_keras.evaluation.correction import corrected_share
from emotion_keras.evaluation.intervals import label_metrics

logger = logging.getLogger(__name__)

ROW = "row"
_MIN_RUN = 20
# What saving through a spreadsheet leaves of a text: not its accents, emoji or punctuation.
_FRAGILE = r"[^0-9A-Za-z\x{370}-\x{1fff}\x{3040}-\x{d7ff}]+"
# What a spreadsheet makes of a text that looks like a formula, a number or a date.
_REWRITTEN = r"^(#[A-Z/0]+[?!]?|Err:\d+|[\d\s.,:/%+E-]*|\d+-\w{3}|\w{3}-\d+)$"


@dataclass(frozen=True)
class Answers:
    """The rows of a checked file that have any answer.

    Attributes:
        values: `(rows, labels)` of 1, 0, or NaN where the label was not checked.
        numbers: The rows' numbers as a spreadsheet shows them.
        blank_rows: How many rows had no answer at all.
        blank_cells: How many blanks were read as 0, since their row and their label had answers.
    """

    rows: pa.RecordBatch
    numbers: np.ndarray
    values: np.ndarray
    blank_rows: int
    blank_cells: int


def read_answers(table: Table, labels: list[str]) -> Answers:
    name = table.source.name
    present = [label for label in labels if fold(label) in map(fold, table.columns)]
    if not present:
        raise InputError(
            f"{name} has no column for any of the labels {listing(labels)}. Make it with `sample`."
        )
    batches = list(table.numbered_batches())
    if not batches:
        raise InputError(f"{name} has no rows. Make it with `sample`.")
    numbers = np.concatenate([numbers for numbers, _ in batches])
    rows = pa.concat_batches([batch for _, batch in batches])

    values = np.full((len(rows), len(labels)), np.nan)
    for label in present:
        cells = rows.column(find_column(table.columns, label, name))
        values[:, labels.index(label)] = _read_column(cells, numbers, label, name)
    answered = ~np.isnan(values).all(axis=1)
    if not answered.any():
        raise InputError(f"{name} has no answers yet. Put 1 or 0 under the labels, then save it.")
    if not (values == 0).any() and not answered[: np.flatnonzero(answered)[-1]].all():
        logger.warning(
            f"{name} has no 0 anywhere, and a blank row counts as unchecked. If you read a row and "
            "no label fits, put a 0 in it. Otherwise the shares come out too high."
        )

    values = values[answered]
    blanks = np.isnan(values).sum()
    for column in values.T:
        filled = np.flatnonzero(~np.isnan(column))
        # Someone who typed every 0 down a column and then stopped did not check the rest.
        stopped = len(filled) >= _MIN_RUN and filled[-1] == len(filled) - 1 and (column == 0).any()
        if filled.size and not stopped:
            np.nan_to_num(column, copy=False)
    return Answers(
        rows.filter(answered),
        numbers[answered],
        values,
        blank_rows=int((~answered).sum()),
        blank_cells=int(blanks - np.isnan(values).sum()),
    )


class Checks:
    """Picks out the model's results for the checked rows while the whole input streams past."""

    def __init__(self, checked: Data, labels: list[str], source: Table) -> None:
        table = open_data(checked, text_column=ROW)
        self.labels = labels
        self.answers = read_answers(table, labels)
        self._name, self._source = table.source.name, source
        self._positions = self._read_positions(self.answers.rows.column(table.text_index))
        self._texts = None
        # `sample` renames an input column whose name it needs.
        for name in (source.text_column, f"input_{source.text_column}"):
            if name not in (ROW, *labels) and fold(name) in map(fold, table.columns):
                column = find_column(table.columns, name, self._name)
                self._texts = as_text(self.answers.rows.column(column)).fill_null("")
        self._scores = np.zeros(self.answers.values.shape)
        self._given = np.zeros(self.answers.values.shape, bool)
        self._counted = np.zeros(len(self._positions), bool)

    def add(self, start: int, batch: pa.RecordBatch, results: Results) -> None:
        """Takes the batch that follows `start` rows."""
        offsets = self._positions - start
        ours = np.flatnonzero((offsets >= 0) & (offsets < len(batch)))
        theirs = offsets[ours]
        if self._texts is not None and ours.size:
            originals = as_text(batch.column(self._source.text_index).take(theirs)).fill_null("")
            self._compare(ours, self._texts.take(ours), originals)
        self._scores[ours] = results.scores[theirs]
        self._given[ours] = results.given[theirs]
        self._counted[ours] = results.counted[theirs]

    def conclude(
        self, total_rows: int, counted_rows: int, mean_scores: np.ndarray
    ) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, object]]:
        """Returns the corrected shares, the model's accuracy, and what was left unchecked."""
        if (last := self._positions.max() + 1) > total_rows:
            raise InputError(
                f"{self._name} names row {last:,}, but {self._source.source.name} has "
                f"{total_rows:,} rows. Report on the file that the sample was drawn from."
            )
        values = self.answers.values[self._counted]
        scores, known = self._scores[self._counted], ~np.isnan(values)
        if not known.any():
            raise InputError(f"{self._name} has answers only for rows that count in no share.")
        shares = {
            label: corrected_share(values[rows, column], scores[rows, column], mean, counted_rows)
            for column, (label, rows, mean) in enumerate(
                zip(self.labels, known.T, mean_scores, strict=True)
            )
            if rows.any()
        }
        accuracy = label_metrics(values, self._given[self._counted], self.labels)
        accuracy["rows"] = known.sum(axis=0)
        return (
            pd.DataFrame.from_dict(shares, orient="index", columns=["share", "low", "high"]),
            accuracy[known.any(axis=0)],
            {
                "rows": len(values),
                "unchecked_rows": self.answers.blank_rows,
                "unchecked_labels": [label for label in self.labels if label not in shares],
                "blanks_read_as_0": self.answers.blank_cells,
                "uncounted_rows": int((~self._counted).sum()),
            },
        )

    def _read_positions(self, cells: pa.Array) -> np.ndarray:
        text = pc.utf8_trim_whitespace(as_text(cells)).fill_null("")
        # A spreadsheet may add decimals, or group the thousands.
        text = pc.replace_substring_regex(text, r"[.,]00?$", "")
        valid = np.asarray(pc.match_substring_regex(text, r"^[1-9]\d{0,8}([^\dA-Za-z]\d{3}){0,3}$"))
        if not valid.all():
            raise InputError(
                f"{self._name}, row {self.answers.numbers[valid.argmin()]}: "
                f"{text[valid.argmin()].as_py()[:60]!r} is not a row number, which counts from 1. "
                f"Leave the column {ROW!r} as `sample` wrote it."
            )
        numbers = pc.replace_substring_regex(text, r"\D", "").cast(pa.int64()).to_numpy()
        if (repeated := pd.Index(numbers).duplicated()).any():
            raise InputError(
                f"{self._name} has {numbers[repeated][0]} twice under {ROW!r}. Keep one of the two."
            )
        return numbers - 1

    def _compare(self, rows: np.ndarray, texts: pa.Array, originals: pa.Array) -> None:
        ours, theirs = (
            pc.utf8_lower(
                pc.replace_substring_regex(pc.utf8_normalize(column, "NFC"), _FRAGILE, "")
            )
            for column in (texts, originals)
        )
        same = np.asarray(
            pc.or_(pc.equal(ours, theirs), pc.match_substring_regex(texts, _REWRITTEN))
        )
        if not same.all():
            row = rows[same.argmin()]
            raise InputError(
                f"{self._name}, row {self.answers.numbers[row]}: the text is not that of row "
                f"{self._positions[row] + 1:,} in {self._source.source.name}. Report on the file "
                "that the sample was drawn from, unsorted, or empty this cell if you edited it."
            )


def _read_column(cells: pa.Array, numbers: np.ndarray, label: str, name: str) -> np.ndarray:
    encoded = pc.utf8_trim_whitespace(as_text(cells)).fill_null("").dictionary_encode()
    cell_values, indices = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    flags = [parse_flag(value) if value else np.nan for value in cell_values]
    if None in flags:
        unknown = flags.index(None)
        raise InputError(
            f"{name}, row {numbers[np.argmax(indices == unknown)]}, column {label!r}: "
            f"{cell_values[unknown][:60]!r} is not 1 or 0, yes or no, x or blank. Correct it."
        )
    return np.array(flags, float)[indices]
