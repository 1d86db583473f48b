"""Summaries of a stream of rows that take little memory."""

import numpy as np
import pandas as pd
import pyarrow as pa

from emotion_keras.evaluation.intervals import proportion


class Reservoir:
    """Keeps a uniform random sample: every row draws a ticket, and the lowest tickets stay.

    So the sample does not depend on how the rows come in batches, and a larger one with the same
    seed begins with the smaller.
    """

    def __init__(self, size: int, seed: int = 0) -> None:
        self.size = size
        # A stream of its own: the rows may have been made or shuffled with the same seed.
        self._random = np.random.default_rng([seed, *b"tickets"])
        self._cutoff = 1.0
        self._tickets: list[np.ndarray] = []
        self._tables: list[pa.Table] = []

    def draw(self, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the positions and the tickets of those of the next rows that stand a chance."""
        tickets = self._random.random(rows)
        positions = np.flatnonzero(tickets < self._cutoff)
        return positions, tickets[positions]

    def add(self, rows: pa.Table, tickets: np.ndarray) -> None:
        self._tables.append(rows)
        self._tickets.append(tickets)
        if sum(map(len, self._tickets)) > 1.5 * self.size:
            self.rows()

    def rows(self) -> pa.Table:
        """Returns the sample so far, in random order."""
        tickets = np.concatenate(self._tickets)
        lowest = np.argsort(tickets)[: self.size]
        self._tables = [pa.concat_tables(self._tables).take(lowest)]
        self._tickets = [tickets[lowest]]
        if len(lowest) == self.size:
            self._cutoff = tickets[lowest[-1]]
        return self._tables[0]


class Tally:
    """Counts, for each key, the rows (in column 0) and the rows with each label."""

    def __init__(self) -> None:
        self._parts: list[pd.DataFrame] = []

    def add(self, keys: list[np.ndarray], given: np.ndarray) -> None:
        counts = np.column_stack([np.ones(len(given), np.int64), given])
        self._parts.append(pd.DataFrame(counts).groupby(keys, sort=False).sum())
        # Merging only when the new parts outweigh the old keeps the work linear.
        if sum(map(len, self._parts[1:])) >= len(self._parts[0]):
            self.counts()

    def counts(self) -> pd.DataFrame:
        joined = pd.concat(self._parts)
        self._parts = [joined.groupby(level=list(range(joined.index.nlevels))).sum()]
        return self._parts[0]

    @property
    def known_keys(self) -> int:
        """At least this many distinct keys have been seen."""
        return max(map(len, self._parts))


def shares_by_key(counts: pd.DataFrame, key: str, labels: list[str]) -> pd.DataFrame:
    """Turns a tally into `rows`, `count`, `share`, `low` and `high` for each key and label."""
    index = pd.MultiIndex.from_product([counts.index, labels], names=[key, "label"])
    matrix = counts.to_numpy()
    rows, count = matrix[:, 0].repeat(len(labels)), matrix[:, 1:].ravel()
    share, low, high = proportion(count, rows)
    columns = {"rows": rows, "count": count, "share": share, "low": low, "high": high}
    return pd.DataFrame(columns, index)
