"""Builds a report in one pass over the rows."""

import logging
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.analysis.checked import Checks
from emotion_keras.analysis.dates import DateOrder, Period, Timeline
from emotion_keras.analysis.findings import Report
from emotion_keras.analysis.pages import check_output, describe_model
from emotion_keras.analysis.scored import STATUSES, Data, Model, Results, ScoredRows, open_data
from emotion_keras.analysis.streams import Reservoir, Tally, shares_by_key
from emotion_keras.analysis.words import example_texts, marking_words
from emotion_keras.data.cells import as_text
from emotion_keras.data.columns import find_column
from emotion_keras.errors import InputError
from emotion_keras.evaluation.intervals import proportion
from emotion_keras.text.rules import token_rules

logger = logging.getLogger(__name__)

MAX_GROUPS = 10_000
# Words and examples come from the start of a random sample of the texts.
SAMPLED_TEXTS = 100_000
SAMPLED_CHARACTERS = 500
_SAMPLED_SCORES = 5_000_000


def report(
    data: Data,
    output: str | os.PathLike[str] | None = None,
    *,
    model: Model | None = None,
    by: str | None = None,
    time: str | None = None,
    period: Period | None = None,
    date_order: DateOrder | None = None,
    checked: Data | None = None,
    rescore: bool = False,
    text_column: str | None = None,
    encoding: str | None = None,
) -> Report:
    """Sums up the emotions in a file or a DataFrame of any size, scoring it if it is not scored.

    Args:
        output: An HTML file to write.
        model: What scores raw texts; `tweets-en` by default. Stored scores stand, and this names
            the model that gave them.
        by: A column to compare the groups of.
        time: A column of dates.
        period: The step of the timeline. Chosen to suit the dates if not given.
        date_order: For dates such as 01/02/2026, where no row shows which order is meant.
        checked: A filled-in `sample` of the same data, with which the shares are corrected.
        rescore: Replaces stored results with the model's.
    """
    if output is not None:
        check_output(output, data, checked)
    if time is None and (period or date_order):
        raise InputError("--period and --date-order need a column of dates. Name it with --time.")
    source = ScoredRows(open_data(data, text_column, encoding), model, rescore=rescore)
    totals = _Totals(source, by, time, period, date_order, checked)
    for numbers, batch in source.batches():
        totals.add(numbers, batch)
    findings = totals.report("" if isinstance(data, pd.DataFrame) else Path(source.name).name)
    if output is not None:
        findings.save(output)
    return findings


class _Totals:
    """All that is kept of the rows as they pass."""

    def __init__(
        self,
        source: ScoredRows,
        by: str | None,
        time: str | None,
        period: Period | None,
        date_order: DateOrder | None,
        checked: Data | None,
    ) -> None:
        self.source = source
        self.labels = labels = source.labels
        columns = source.table.columns
        self.by, self.time = (
            None if name is None else find_column(columns, name, source.name) for name in (by, time)
        )
        self.statuses = Counter(dict.fromkeys(STATUSES, 0))
        self.counted = 0
        self.score_sums = np.zeros(len(labels))
        self.together = np.zeros((len(labels), len(labels)), np.int64)
        self.follows_thresholds = True
        self.sample = Reservoir(min(SAMPLED_TEXTS, _SAMPLED_SCORES // len(labels)))
        self.groups = Tally()
        self.timeline = Timeline(time or "", source.name, date_order, period)
        self.checks = None if checked is None else Checks(checked, labels, source.table)

    def add(self, numbers: np.ndarray, batch: pa.RecordBatch) -> None:
        results = self.source.results(batch)
        if self.checks:
            self.checks.add(self.statuses.total(), batch, results)
        for status in results.status.value_counts().to_pylist():
            self.statuses[status["values"]] += status["counts"]
        counted = results.counted
        if not counted.any():
            return
        if not self.counted:
            self.source.identify_model(batch)
        self.follows_thresholds &= self.source.follows_thresholds(results)

        given = results.given[counted]
        self.counted += len(given)
        self.score_sums += results.scores[counted].sum(axis=0, dtype=np.float64)
        flags = given.astype(np.float32)
        self.together += (flags.T @ flags).astype(np.int64)
        self._add_to_sample(batch, results)
        if self.by is not None:
            self._add_to_groups(batch.column(self.by).filter(counted), given)
        if self.time is not None:
            self.timeline.add(batch.column(self.time).filter(counted), numbers[counted], given)

    def report(self, name: str) -> Report:
        source, labels = self.source, self.labels
        if not self.counted:
            raise InputError(
                f"{source.name} has no text that the model reads. Check the text column and the "
                "model's language."
            )
        index = pd.Index(labels, name="label")
        count = np.diag(self.together)
        share, low, high = proportion(count, self.counted)
        model_shares = pd.DataFrame({"share": share, "low": low, "high": high}, index)
        shares = model_shares.copy()
        extras: dict[str, Any] = {}
        if self.checks:
            corrected, extras["accuracy"], extras["checked"] = self.checks.conclude(
                self.statuses.total(), self.counted, self.score_sums / self.counted
            )
            shares.update(corrected)
        shares["corrected"] = index.isin(corrected.index) if self.checks else False

        if self.by is not None:
            self._limit_groups(len(counts := self.groups.counts()))
            largest_first = counts.sort_values(0, ascending=False, kind="stable")
            extras["by"] = source.table.columns[self.by]
            extras["by_group"] = shares_by_key(largest_first, "group", labels)
        if self.time is not None:
            counts, extras["period"] = self.timeline.by_period()
            extras["over_time"] = shares_by_key(counts, "start", labels)
            extras["undated_rows"] = self.timeline.undated

        if not self.follows_thresholds:
            logger.warning(
                f"{source.name} was labelled with other thresholds than the model's, and its "
                "labels stand. Pass --rescore to use the model's."
            )
        if source.predictor:
            extras["model"] = describe_model(
                source.predictor, source.model, self.follows_thresholds
            )
        words, examples = self._read_sample()
        return Report(
            name=name,
            rows=self.statuses.total(),
            counted_rows=self.counted,
            statuses=dict(self.statuses),
            shares=shares,
            model_shares=model_shares.assign(count=count),
            cooccurrence=pd.DataFrame(self.together, index, labels),
            words=words,
            examples=examples,
            sampled_rows=min(self.sample.size, self.counted),
            **extras,
        )

    def _add_to_sample(self, batch: pa.RecordBatch, results: Results) -> None:
        positions, tickets = self.sample.draw(len(batch))
        counted = results.counted[positions]
        rows = positions[counted]
        texts = self.source.table.texts(batch.take(rows)).fill_null("")
        start = pc.utf8_slice_codeunits(texts, 0, SAMPLED_CHARACTERS)
        texts = pc.if_else(
            pc.equal(start, texts), start, pc.binary_join_element_wise(start, "…", "")
        )
        columns = [texts, *results.scores[rows].T, *results.given[rows].T]
        self.sample.add(
            pa.table(columns, names=list(map(str, range(len(columns))))), tickets[counted]
        )

    def _read_sample(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        texts, *columns = self.sample.rows().columns
        # A text that is posted many times must not fill the lists with its own words.
        first = np.flatnonzero(~texts.to_pandas().duplicated())
        texts = texts.take(first).combine_chunks()
        scores, given = (
            np.column_stack(part)[first]
            for part in (columns[: len(self.labels)], columns[len(self.labels) :])
        )
        predictor = self.source.predictor
        rules = predictor.tokenizer.rules if predictor else token_rules()
        return (
            marking_words(texts, given, self.labels, rules),
            example_texts(texts, scores, given, self.labels),
        )

    def _add_to_groups(self, cells: pa.Array, given: np.ndarray) -> None:
        names = pc.utf8_trim_whitespace(as_text(cells)).fill_null("")
        self.groups.add([names.to_numpy(zero_copy_only=False)], given)
        self._limit_groups(self.groups.known_keys)

    def _limit_groups(self, groups: int) -> None:
        if groups > MAX_GROUPS:
            raise InputError(
                f"The column given with --by has more than {MAX_GROUPS:,} values in "
                f"{self.source.name}. Choose one with fewer."
            )
