"""Parts of strings, and a table to look them up in, with no Python object made for any."""

import secrets
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.text.strings import SCRATCH

_WORD = 8  # Bytes are read this many at a time.
_KEEP_BYTES = np.array([2 ** (8 * count) - 1 for count in range(_WORD + 1)], np.uint64)
_HALF = np.uint64(32)
_SPACE = ord(" ")


@dataclass(frozen=True)
class Spans:
    """Span `i` is `content[starts[i] : ends[i]]`. The content is UTF-8, and ends in spaces."""

    content: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, strings: pa.Array) -> Self:
        """Returns a span for each whole string, with a space on either side of it."""
        empty, space = pa.scalar("", strings.type), pa.scalar(" ", strings.type)
        spaced = pc.binary_join_element_wise(empty, strings, space, memory_pool=SCRATCH)
        _, offsets, data = spaced.buffers()
        edges = np.frombuffer(offsets, np.int64, len(strings) + 1)
        content = np.full(edges[-1] + _WORD, _SPACE, np.uint8)
        content[: edges[-1]] = np.frombuffer(data, np.uint8, edges[-1])
        return cls(content, edges[:-1] + 1, edges[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, starts=self.starts[rows], ends=self.ends[rows])

    def words(self) -> tuple[Self, np.ndarray]:
        """Splits at spaces and control characters. Also returns each span's first word's place."""
        visible = self.content > _SPACE
        edges = np.flatnonzero(visible[1:] != visible[:-1])
        starts, ends = edges[::2] + 1, edges[1::2] + 1
        firsts = np.append(np.searchsorted(starts, self.starts), len(starts))
        return replace(self, starts=starts, ends=ends), firsts

    def lowered(self) -> Self:
        is_capital = (self.content - np.uint8(ord("A"))) < 26
        return replace(self, content=self.content + is_capital.view(np.uint8) * np.uint8(32))

    def strings(self) -> pa.Array:
        """Returns a copy of each span. They must be in order."""
        # The gaps between the spans are strings too, so that nothing is copied to make this array.
        edges = np.append(np.column_stack([self.starts, self.ends]), len(self.content))
        buffers = pa.py_buffer(edges), pa.py_buffer(self.content)
        with_gaps = pa.LargeStringArray.from_buffers(2 * len(self), *buffers)
        return pc.take(with_gaps, np.arange(0, len(with_gaps), 2), memory_pool=SCRATCH)


class SpanTable:
    """Finds spans among fixed strings, by a 64-bit hash under a random key.

    Among a million strings, one miss in 10**13 is taken for a hit.
    """

    def __init__(self, strings: pa.Array) -> None:
        spans = Spans.of(strings)
        self._longest = (spans.ends - spans.starts).max(initial=0)
        self._multiplier = np.uint64(secrets.randbits(64) | 1)
        keys = self._hashes(spans)
        self._keys = np.append(keys, np.uint64(0))  # What place -1 reads.
        # Most strings have a slot to themselves. pandas, which is slower, finds the others.
        self._shift = np.uint64(62 - len(strings).bit_length())
        self._slots = np.full(2 ** (64 - int(self._shift)), -1, np.int32)
        slots, owners = np.unique(keys >> self._shift, return_index=True)
        self._slots[slots] = owners
        others = np.setdiff1d(np.arange(len(strings)), owners, assume_unique=True)
        self._others, self._index = np.append(others, -1), pd.Index(keys[others])
        # pandas builds its table on first use, which threads must not share.
        self._index.get_indexer(self._keys[:1])

    def find(self, spans: Spans) -> np.ndarray:
        """Returns each span's place among the strings, or -1."""
        hashes = self._hashes(spans)
        places = self._slots.take((hashes >> self._shift).view(np.int64)).astype(np.int64)
        rest = np.flatnonzero((self._keys.take(places) != hashes) & (places >= 0))
        places[rest] = self._others.take(self._index.get_indexer(hashes[rest]))
        return places

    def _hashes(self, spans: Spans) -> np.ndarray:
        words = np.ndarray(len(spans.content) - _WORD + 1, "<u8", spans.content, strides=(1,))

        def taken_in(hashes: np.ndarray, starts: np.ndarray, left: np.ndarray) -> np.ndarray:
            hashes ^= words[starts] & _KEEP_BYTES.take(left, mode="clip")
            hashes *= self._multiplier
            return hashes

        def stirred(hashes: np.ndarray) -> np.ndarray:
            """Keeps the next bytes from undoing a difference in those before."""
            hashes = (hashes ^ hashes >> _HALF) * self._multiplier
            return hashes ^ hashes >> _HALF

        lengths = spans.ends - spans.starts
        hashes = taken_in(lengths.view(np.uint64) * self._multiplier, spans.starts, lengths)
        rows = np.flatnonzero(lengths > _WORD)
        for offset in range(_WORD, self._longest, _WORD):
            left = lengths[rows] - offset
            hashes[rows] = taken_in(stirred(hashes[rows]), spans.starts[rows] + offset, left)
            if not (rows := rows[left > _WORD]).size:
                break
        return hashes
