"""What a report found, as tables, plots, JSON and a page."""

import os
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from emotion_keras.analysis import pages
from emotion_keras.analysis.dates import Period
from emotion_keras.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `report`. In a notebook it shows as the page.

    Attributes:
        counted_rows: The rows that shares are shares of: all but the empty and unfamiliar ones.
        statuses: The number of rows with each `text_status`.
        shares: Each label's `share`, the `low` and `high` ends of its 95% interval, and whether
            they are `corrected` for the model's errors.
        model_shares: The same as the model gives them, with the `count` of rows.
        cooccurrence: The number of rows that have both labels.
        words: The words that mark each label, among `sampled_rows` random rows.
        model: Its name, hash, thresholds and training data. None if it is not known.
        by_group: The model's shares for each group, largest group first.
        over_time: The model's shares for each `period` that has rows, by its start.
        accuracy: Each checked label's precision, recall and F1, with intervals.
        checked: How many rows were checked, and what was left blank.
    """

    name: str
    rows: int
    counted_rows: int
    statuses: dict[str, int]
    shares: pd.DataFrame
    model_shares: pd.DataFrame
    cooccurrence: pd.DataFrame
    words: pd.DataFrame
    examples: pd.DataFrame
    sampled_rows: int
    model: dict[str, Any] | None = None
    by: str | None = None
    by_group: pd.DataFrame | None = None
    period: Period | None = None
    over_time: pd.DataFrame | None = None
    undated_rows: int = 0
    accuracy: pd.DataFrame | None = None
    checked: dict[str, Any] = field(default_factory=dict)

    @property
    def caveat(self) -> str:
        """What the intervals of `shares` do and do not allow for."""
        if not self.checked:
            return (
                "These are the model's answers. The 95% intervals cover sampling error only, not "
                "the model's mistakes, which can be far larger."
            )
        blank_labels = self.checked["unchecked_labels"]
        return (
            f"The shares are corrected for the model's errors with {self.checked['rows']:,} "
            f"checked rows. {self.checked['unchecked_rows']:,} row(s) and {len(blank_labels)} "
            "label(s) were left blank, and count as unchecked."
        ) + bool(blank_labels) * (
            f" The shares of {', '.join(blank_labels)} are the model's own, and their intervals "
            "cover sampling error only."
        )

    def plot_shares(self) -> "Figure":
        from emotion_keras.analysis import plots

        return plots.shares(self.shares.sort_values("share", ascending=False))

    def plot_over_time(self, *labels: str) -> "Figure":
        """Plots the labels named, or the most common ones."""
        from emotion_keras.analysis import plots

        if self.over_time is None or self.period is None:
            raise InputError("The report has no dates. Make it with time=.")
        return plots.over_time(self._per_label(self.over_time, labels), self.period)

    def plot_by_group(self, *labels: str) -> "Figure":
        """Plots the labels named, or the most common ones, for the largest groups."""
        from emotion_keras.analysis import plots

        return plots.by_group(self._per_label(self._largest_groups(), labels))

    def plot_cooccurrence(self) -> "Figure":
        from emotion_keras.analysis import plots

        if (overlap := self._overlap()).empty:
            raise InputError("No text has a label, so there is nothing to plot.")
        return plots.cooccurrence(overlap)

    def to_dict(self) -> dict[str, Any]:
        """Returns the figures as plain values, ready for JSON."""

        def per_label(table: pd.DataFrame) -> dict[str, Any]:
            return {
                label: table[table["label"] == label].drop(columns="label").to_dict("records")
                for label in self.shares.index
            }

        figures = {
            "rows": self.rows,
            "counted_rows": self.counted_rows,
            "statuses": self.statuses,
            "model": self.model,
            "shares": self.shares[["share", "low", "high"]].to_dict("index"),
            "caveat": self.caveat,
            "model_shares": self.model_shares.to_dict("index"),
            "cooccurrence": self.cooccurrence.to_dict("index"),
            "words": per_label(self.words),
            "examples": per_label(self.examples),
        }
        if self.accuracy is not None:
            figures["checked"] = self.checked | {"labels": pages.records(self.accuracy)}
        if self.by_group is not None:
            figures["by_group"] = _nested(self.by_group)
        if self.over_time is not None:
            periods = {start.isoformat(): item for start, item in _nested(self.over_time).items()}
            figures |= {"period": self.period, "undated_rows": self.undated_rows}
            figures["over_time"] = periods
        return figures

    def to_html(self) -> str:
        """Returns one page that needs no other file and runs no script."""
        labels = self._common_labels()
        has_pairs = self.model_shares["count"].sum() < self.cooccurrence.to_numpy().sum()
        return pages.render(
            "report.html",
            report=self,
            labels=labels,
            charts={label: pages.image(self.plot_over_time(label)) for label in labels}
            if self.over_time is not None
            else {},
            groups=self.by and self._per_label(self._largest_groups(), ()),
            overlap=self._overlap() if has_pairs else None,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page."""
        pages.write(path, self.to_html())

    def __repr__(self) -> str:
        shares = self.shares.sort_values("share", ascending=False, kind="stable")
        table = shares[["share", "low", "high"]].rename_axis(None)
        counts = ", ".join(f"{rows:,} {status}" for status, rows in self.statuses.items() if rows)
        return (
            f"{table.to_string(float_format='{:.1%}'.format)}\n\n"
            f"{self.rows:,} rows: {counts}.\n{self.caveat}"
        )

    def _repr_html_(self) -> str:
        style = "width:100%;height:40rem;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'

    def _common_labels(self) -> list[str]:
        return list(self.shares["share"].nlargest(pages.MAX_LABELS).index)

    def _largest_groups(self) -> pd.DataFrame:
        if self.by_group is None:
            raise InputError("The report has no groups. Make it with by=.")
        return self.by_group.head(pages.MAX_GROUPS * len(self.shares))

    def _per_label(self, table: pd.DataFrame, labels: tuple[str, ...]) -> dict[str, pd.DataFrame]:
        if unknown := [label for label in labels if label not in self.shares.index]:
            raise InputError(f"The report has no label {unknown[0]!r}.")
        return {label: table.xs(label, level="label") for label in labels or self._common_labels()}

    def _overlap(self) -> pd.DataFrame:
        """Of the texts with the row's label, the share that have the column's too."""
        counts = self.model_shares["count"]
        labels = [label for label in self._common_labels() if counts[label]][: pages.MAX_PAIRED]
        return self.cooccurrence.loc[labels, labels].div(counts[labels], axis="index")


def _nested(table: pd.DataFrame) -> dict[Any, Any]:
    nested: dict[Any, Any] = {}
    for (key, label), rows, _, share, low, high in table.itertuples():
        entry = nested.setdefault(key, {"rows": rows, "shares": {}})
        entry["shares"][label] = {"share": share, "low": low, "high": high}
    return nested
