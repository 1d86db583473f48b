"""The plots, as Matplotlib figures that need no screen and no `pyplot`."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from emotion_keras.analysis.dates import Period, period_range
from emotion_keras.analysis.pages import printable

_BLUE, _ORANGE, _GREY = "#2b6cb0", "#dd6b20", "#a0a8b3"
_COLUMNS = 3
_CURVE_POINTS = 200


class Plot(Figure):
    """A figure that a notebook shows even if `pyplot` was never imported."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def shares(table: pd.DataFrame) -> Figure:
    figure = Plot(6, 0.6 + 0.27 * len(table))
    _bars(_tidy(figure.subplots()), table)
    return figure


def by_group(tables: Mapping[str, pd.DataFrame]) -> Figure:
    return _panels(tables, _bars, 0.7 + 0.22 * max(map(len, tables.values())))


def over_time(tables: Mapping[str, pd.DataFrame], period: Period) -> Figure:
    def draw(axes: Axes, table: pd.DataFrame) -> None:
        # A period with no rows is a gap, and not a line from one neighbour to the other.
        table = table.reindex(period_range(table.index, period))
        absent = table["share"].isna()
        alone = table[absent.shift(1, fill_value=True) & absent.shift(-1, fill_value=True)].dropna()
        band: dict[str, Any] = {"color": _BLUE, "alpha": 0.2}
        axes.fill_between(table.index, table["low"], table["high"], linewidth=0, **band)
        axes.vlines(alone.index, alone["low"], alone["high"], linewidth=5, **band)
        axes.plot(table.index, table["share"], color=_BLUE, linewidth=1.3, marker=".", markersize=3)
        if len(table) == 1:
            axes.set_xticks(table.index, table.index.strftime("%Y-%m-%d"))
        else:
            dates = matplotlib.dates.AutoDateLocator(minticks=2, maxticks=6)
            axes.xaxis.set_major_locator(dates)
            axes.xaxis.set_major_formatter(matplotlib.dates.ConciseDateFormatter(dates))
        axes.set_ylim(bottom=0)
        _in_percent(axes.yaxis)

    return _panels(tables, draw, 2)


def cooccurrence(overlap: pd.DataFrame) -> Figure:
    figure = Plot(2.5 + 0.4 * len(overlap), 1.7 + 0.35 * len(overlap))
    axes = figure.subplots()
    cells = np.where(np.eye(len(overlap)), np.nan, overlap)
    drawn = axes.imshow(cells, cmap="Blues", vmin=0, vmax=1)
    names, places = list(map(_short, overlap.index)), range(len(overlap))
    axes.set_xticks(places, names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(places, names, parse_math=False)
    axes.set(ylabel="Of the texts with", xlabel="the share that also have")
    figure.colorbar(drawn, format=PercentFormatter(1))
    return figure


def label_curves(
    precision: np.ndarray,
    recall: np.ndarray,
    working_point: tuple[float, float],
    calibration: pd.DataFrame,
) -> Figure:
    """One label's precision-recall curve, with its threshold as a dot, and its calibration."""
    figure = Plot(4.6, 2.3)
    left, right = map(_tidy, figure.subplots(1, 2))
    step = np.unique(np.linspace(0, len(recall) - 1, _CURVE_POINTS).astype(int))
    left.plot(recall[step], precision[step], color=_BLUE)
    left.plot(*working_point, "o", color=_ORANGE, clip_on=False)
    left.set(xlabel="Recall", ylabel="Precision")
    right.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
    right.vlines(calibration["score"], calibration["low"], calibration["high"], _BLUE, alpha=0.35)
    right.plot(calibration["score"], calibration["share"], color=_BLUE, marker=".")
    right.set(xlabel="Score", ylabel="Share that is true")
    for axes in (left, right):
        axes.set(xlim=(0, 1), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return figure


def _panels(
    tables: Mapping[str, pd.DataFrame], draw: Callable[[Axes, pd.DataFrame], None], height: float
) -> Figure:
    columns = min(len(tables), _COLUMNS)
    rows = -(-len(tables) // columns)
    figure = Plot(3.3 * columns, height * rows)
    for place, (label, table) in enumerate(tables.items(), 1):
        axes = _tidy(figure.add_subplot(rows, columns, place))
        axes.set_title(_short(label), loc="left", size=11, weight="bold", parse_math=False)
        draw(axes, table)
    return figure


def _bars(axes: Axes, table: pd.DataFrame) -> None:
    places = range(len(table))
    axes.barh(places, table["share"], color=_BLUE, alpha=0.55)
    axes.hlines(places, table["low"], table["high"], "black", linewidth=1.2)
    axes.set_yticks(places, list(map(_short, table.index)), parse_math=False)
    axes.invert_yaxis()
    _in_percent(axes.xaxis)


def _in_percent(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{100 * value:.4g}%")


def _tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_GREY)
    axes.tick_params(labelsize=9, color=_GREY)
    return axes


def _short(name: str, length: int = 24) -> str:
    name = printable(name) or "(blank)"
    return name if len(name) <= length else f"{name[: length - 1]}…"
