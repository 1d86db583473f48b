"""Reads a column of dates and counts its rows by period."""

from typing import Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.analysis.streams import Tally
from emotion_keras.data.cells import as_text, is_number
from emotion_keras.errors import InputError

DateOrder = Literal["dmy", "mdy"]
Period = Literal["hour", "day", "week", "month", "year"]

_FREQUENCIES: dict[Period, str] = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
MAX_PERIODS = 10_000
# A chosen period leaves no more points than a small chart can show, each of enough rows.
_READABLE_PERIODS = 62
_ROWS_IN_A_PERIOD = 20

_HOUR = "datetime64[h]"
_FIRST, _LAST = np.datetime64("1900", "h"), np.datetime64("2200", "h")
_EPOCH_SECONDS = (631e6, 4.1e9)  # 1990 to 2099, so that a count or an id is not taken for a time.

_MISSING = r"(?i)^(-*|n/?a|na[nt]|null|none)$"
_NUMBER = r"^\d{9,19}(\.\d+)?$"
_ISO = r"^\d{4}([-/.]\d|\d{4}(T|$))"
_TWITTER = r"^\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WRITTEN = (
    rf"(?i)^([a-z]+,? )?(\d\d?[a-z]*[ -])?{_MONTH}[.,]?[ -](\d\d?[a-z]*,? )?\d{{4}}\b"
    r"|^\d{4}[-/]\d\d?[-/]\d\d? .*[ap]m$"
)
_NUMERIC = (
    r"(?i)^(?P<first>\d\d?)[/.-](?P<second>\d\d?)[/.-](?P<year>\d{4}|\d\d)"
    r"(?:[ ,T]+(?P<hour>\d\d?):\d\d(?::\d\d(?:\.\d+)?)?[ \x{202f}]?(?P<half>[ap]m)?)?$"
)


class Timeline:
    """Counts rows by the hour, in UTC where a time has a zone and as written where it has none.

    Whether 01/02/2026 is in January may be settled only by a later row, so both readings are kept
    until the end.
    """

    def __init__(
        self, column: str, name: str, order: DateOrder | None, period: Period | None
    ) -> None:
        if order not in (None, *get_args(DateOrder)):
            raise InputError(f"There is no date order {order!r}. Choose dmy or mdy.")
        if period not in (None, *_FREQUENCIES):
            raise InputError(f"There is no period {period!r}. Choose {', '.join(_FREQUENCIES)}.")
        self.undated = 0
        self._place = f"{name}, column {column!r}"
        self._order = order
        self._period = period
        self._possible = [order] if order else list(get_args(DateOrder))
        self._ambiguous: str | None = None
        self._tally = Tally()

    def add(self, cells: pa.Array, numbers: np.ndarray, given: np.ndarray) -> None:
        """Counts rows. `numbers` is for telling the user where a bad date is."""
        text = pc.utf8_trim_whitespace(as_text(cells)).fill_null("")
        dated = ~_matches(text, _MISSING)
        self.undated += int((~dated).sum())
        cells, text, numbers = cells.filter(dated), text.filter(dated), numbers[dated]

        hours = _read_plain(cells, text)
        readings = {order: hours.copy() for order in get_args(DateOrder)}
        if (numeric := np.isnat(hours) & _matches(text, _NUMERIC)).any():
            for order, reading in self._read_numeric(text.filter(numeric)).items():
                readings[order][numeric] = reading

        bad = {order: ~((hours >= _FIRST) & (hours < _LAST)) for order, hours in readings.items()}
        if not (possible := [order for order in self._possible if not bad[order].any()]):
            row = max(bad[order].argmax() for order in self._possible)
            raise InputError(
                f"{self._place}, row {numbers[row]}: {text[row].as_py()[:60]!r} is not a date"
                f"{' in the same day and month order as the rest' * bool(numeric[row])}. "
                "Write dates as 2026-03-31 14:05, or leave the cell empty."
            )
        self._possible = possible
        if self._ambiguous is None and (differ := readings["dmy"] != readings["mdy"]).any():
            self._ambiguous = text[differ.argmax()].as_py()
        self._tally.add([hours.view(np.int64) for hours in readings.values()], given[dated])

    def by_period(self) -> tuple[pd.DataFrame, Period]:
        """Returns a `Tally`'s counts by the start of each period that has rows, and the period."""
        if len(self._possible) > 1 and self._ambiguous:
            raise InputError(
                f"{self._place}: {self._ambiguous!r} is ambiguous, as the day or the month may "
                "come first. Pass --date-order dmy or --date-order mdy."
            )
        counts = self._tally.counts()
        if counts.empty:
            raise InputError(f"{self._place} holds no dates. Choose another column with --time.")
        hours = counts.index.get_level_values(get_args(DateOrder).index(self._possible[0]))
        times = pd.DatetimeIndex(hours.to_numpy().astype(_HOUR))
        period = self._period or _fitting_period(times, counts[0].sum())
        counts = counts.groupby(times.to_period(_FREQUENCIES[period]).start_time).sum()
        if len(counts) > MAX_PERIODS:
            raise InputError(
                f"{self._place} spans more than {MAX_PERIODS:,} {period}s. Pass a longer --period."
            )
        return counts, period

    def _read_numeric(self, text: pa.Array) -> dict[str, np.ndarray]:
        parts = pc.extract_regex(text, _NUMERIC)
        first, second, year, hour = (
            pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()
            for name in ("first", "second", "year", "hour")
        )
        if (short := year < 100).any() and not self._order:
            raise InputError(
                f"{self._place}: {text[short.argmax()].as_py()!r} is ambiguous, as its year has "
                "two digits. If the year comes last, pass --date-order dmy or --date-order mdy."
            )
        year = np.where(short, year + np.where(year < 69, 2000, 1900), year)
        half = parts.field("half")
        hour = np.where(_matches(half, "."), hour % 12 + 12 * _matches(half, "[Pp]"), hour)

        def reading(day: np.ndarray, month: np.ndarray) -> np.ndarray:
            start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
            time = start.astype(_HOUR) + (day - 1) * 24 + hour
            real = (month >= 1) & (month <= 12) & (hour < 24) & (time.astype(start.dtype) == start)
            return np.where(real, time, np.datetime64("NaT", "h"))

        return {"dmy": reading(first, second), "mdy": reading(second, first)}


def period_range(starts: pd.DatetimeIndex, period: Period) -> pd.DatetimeIndex:
    """The start of every period from the first to the last, with or without rows."""
    return pd.period_range(starts.min(), starts.max(), freq=_FREQUENCIES[period]).start_time


def _fitting_period(times: pd.DatetimeIndex, rows: int) -> Period:
    most = np.clip(rows // _ROWS_IN_A_PERIOD, 14, _READABLE_PERIODS)
    for period, frequency in _FREQUENCIES.items():
        first, last = (time.to_period(frequency).ordinal for time in (times.min(), times.max()))
        if last - first < most and (period != "hour" or times.hour.nunique() > 1):
            return period
    return "year"


def _read_plain(cells: pa.Array, text: pa.Array) -> np.ndarray:
    """Reads the dates that have one meaning, to the hour. The others are NaT."""
    if is_number(cells.type):
        text = cells.cast(pa.float64(), safe=False).cast(pa.int64(), safe=False).cast(pa.string())
    hours = np.full(len(text), "NaT", _HOUR)
    readers = {_ISO: _read_iso, _NUMBER: _read_epoch, _TWITTER: _read_twitter, _WRITTEN: _read_any}
    for pattern, read in readers.items():
        unread = np.isnat(hours)
        if unread.any() and (rows := unread & _matches(text, pattern)).any():
            hours[rows] = read(text.filter(rows)).astype(_HOUR)
    return hours


def _read_iso(text: pa.Array) -> np.ndarray:
    return _with_pandas(pc.replace_substring_regex(text, " (UTC|GMT)$", ""), "ISO8601")


def _read_epoch(text: pa.Array) -> np.ndarray:
    """Takes seconds, milliseconds, microseconds or nanoseconds, whichever gives a likely year."""
    earliest, latest = _EPOCH_SECONDS
    seconds = text.cast(pa.float64()).to_numpy()
    for _ in range(3):
        seconds = np.where(seconds > latest, seconds / 1000, seconds)
    likely = (seconds >= earliest) & (seconds <= latest)
    return np.where(likely, seconds.astype(np.int64).view("datetime64[s]"), np.datetime64("NaT"))


def _read_twitter(text: pa.Array) -> np.ndarray:
    times = pc.strptime(text, "%a %b %d %H:%M:%S %z %Y", "s", error_is_null=True)
    return times.to_numpy(zero_copy_only=False)


def _read_any(text: pa.Array) -> np.ndarray:
    return _with_pandas(text, "mixed")


def _with_pandas(text: pa.Array, layout: str) -> np.ndarray:
    times = pd.to_datetime(text.to_pandas(), format=layout, utc=True, errors="coerce")
    return times.dt.tz_localize(None).to_numpy()


def _matches(text: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern))
