import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from emotion_keras import InputError
from emotion_keras.analysis.dates import Timeline


def read(*batches, order=None, period="hour"):
    timeline = Timeline("when", "posts.csv", order, period)
    for cells in batches:
        timeline.add(pa.array(cells), np.arange(len(cells)) + 2, np.ones((len(cells), 1), bool))
    counts, period = timeline.by_period()
    return {f"{start:%Y-%m-%d %H}": rows for start, rows in counts[0].items()}, period


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14T15:09:26.000Z",
        "2026-03-14 15:09:26.0",
        " 2026/03/14 15:09 ",
        "2026-03-14 15:09:26 UTC",
        "2026-03-14T20:39:00+05:30",
        "2026-03-14 3:09 PM",
        "Sat Mar 14 15:09:26 +0000 2026",
        "Sat Mar 14 10:09:26 -0500 2026",
        "Sat, 14 Mar 2026 15:09:26 GMT",
        "March 14, 2026 3:09 PM",
        "14/03/2026 15:09",
        "14.3.2026 15:09:26",
        "3/14/2026 3:09 PM",
        "1773500966",
        "1773500966.5",
        "1773500966000",
        1773500966,
        1773500966000.0,
        1773500966000000000,
        datetime.datetime(2026, 3, 14, 15, 9),
        pd.Timestamp("2026-03-14 16:09", tz="Europe/Madrid"),
    ],
)
def test_each_spelling_gives_the_same_hour(cell):
    assert read([cell])[0] == {"2026-03-14 15": 1}


@pytest.mark.parametrize("cell", ["2026-03-14", "20260314", 20260314, datetime.date(2026, 3, 14)])
def test_a_date_alone_is_its_midnight(cell):
    assert read([cell])[0] == {"2026-03-14 00": 1}


@pytest.mark.parametrize("cell", ["01/02/2026", "14/03/26"])
def test_an_ambiguous_date_is_an_error(cell):
    with pytest.raises(InputError, match=f"{cell}' is ambiguous.*--date-order"):
        read(["2026-01-01", cell])


def test_the_order_comes_from_the_option_or_from_any_later_row():
    assert list(read(["01/02/2026"], order="mdy")[0]) == ["2026-01-02 00"]
    assert list(read(["01/02/26"], order="dmy")[0]) == ["2026-02-01 00"]
    assert list(read(["01/02/2026"], ["13/02/2026"])[0]) == ["2026-02-01 00", "2026-02-13 00"]


def test_mixed_orders_are_an_error():
    with pytest.raises(InputError, match="row 3: '02/14/2026'"):
        read(["13/02/2026", "02/14/2026"])


@pytest.mark.parametrize(
    "cell", ["soon", "now", "7", "46095", "2026-02-30", "31/04/2026", "9" * 19]
)
def test_what_is_not_a_date_is_named_with_its_row(cell):
    with pytest.raises(InputError, match=f"posts.csv, column 'when', row 3: '{cell}'"):
        read(["2026-01-01", cell])


def test_a_column_of_blanks_is_an_error():
    with pytest.raises(InputError, match="holds no dates"):
        read(["", None, "NA"])


@pytest.mark.parametrize(
    ("step", "period"), [("min", "hour"), ("30min", "day"), ("4h", "week"), ("10D", "year")]
)
def test_the_period_suits_the_span(step, period):
    assert read(pd.date_range("2026-01-01", periods=1_000, freq=step), period=None)[1] == period
