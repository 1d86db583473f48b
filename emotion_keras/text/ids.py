"""The ids of many texts, and the windows and batches that a network reads them in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

PADDING_ID = 0
UNKNOWN_ID = 1
WINDOW_LENGTH = 64


def counting_from(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Returns each `arange(start, start + count)`, end to end."""
    places = np.repeat(starts + counts - np.cumsum(counts), counts)
    places += np.arange(len(places))
    return places


@dataclass(frozen=True)
class TokenIds:
    """Rows of ids of any length: row `i` is `values[starts[i] : starts[i] + lengths[i]]`."""

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["TokenIds"]) -> "TokenIds":
        shifts = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate(
                [part.starts + shift for part, shift in zip(parts, shifts, strict=True)]
            ),
            np.concatenate([part.lengths for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray | slice) -> "TokenIds":
        return TokenIds(self.values, self.starts[rows], self.lengths[rows])

    def to_lists(self) -> list[list[int]]:
        ends = self.starts + self.lengths
        return [
            self.values[start:end].tolist() for start, end in zip(self.starts, ends, strict=True)
        ]

    def padded(self, length: int | None = None) -> np.ndarray:
        """Returns an int32 matrix, by default as wide as the longest row."""
        length, values = length or int(self.lengths.max(initial=1)), self.values
        if self.starts.max(initial=0) + length > len(values):
            values = np.concatenate([values, np.zeros(length, values.dtype)])
        # Row `i` of this view is the values from `i` on, so each row is copied in one piece.
        shape = (len(values) - length + 1, length)
        matrix = np.ndarray(shape, values.dtype, values, strides=values.strides * 2)[self.starts]
        short = np.flatnonzero(self.lengths < length)
        if short.size:
            matrix[short] *= np.arange(length) < self.lengths[short, None]
        return matrix.astype(np.int32, copy=False)

    def windows(self, length: int) -> tuple["TokenIds", np.ndarray]:
        """Cuts each row into the fewest equal windows that fit `length`.

        Returns the windows, in order, and how many each row has. An empty row has none.
        """
        counts = -(-self.lengths // length)
        if (counts == 1).all():
            return self, counts
        row = np.repeat(np.arange(len(self)), counts)
        place = counting_from(np.zeros_like(counts), counts)
        first = place * self.lengths[row] // counts[row]
        last = (place + 1) * self.lengths[row] // counts[row]
        return TokenIds(self.values, self.starts[row] + first, last - first), counts

    def batches(self, max_ids: int, max_rows: int | None = None) -> Iterator[np.ndarray]:
        """Yields row numbers, longest rows first, in batches of at most `max_ids` once padded."""
        shortfall = self.lengths.max(initial=0) - self.lengths
        # NumPy sorts small types much faster.
        order = np.argsort(
            shortfall.astype(np.min_scalar_type(shortfall.max(initial=0))), stable=True
        )
        while order.size:
            size = max(1, max_ids // max(1, int(self.lengths[order[0]])))
            size = min(size, max_rows or size)
            yield order[:size]
            order = order[size:]
