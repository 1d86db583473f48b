"""Turns many texts into ids, with array operations that leave the other threads free to run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.text.arrow_runner import ArrowRunner
from emotion_keras.text.ids import UNKNOWN_ID, TokenIds, counting_from
from emotion_keras.text.spans import Spans, SpanTable
from emotion_keras.text.strings import SCRATCH

if TYPE_CHECKING:
    from emotion_keras.text.tokenizer import Tokenizer

_BLOCK_BYTES = 800_000  # The arrays made from this much text stay in the processor's cache.


@dataclass(frozen=True)
class _Rows:
    """The ids of some tokens, words or texts, and the evidence in each for another language."""

    ids: TokenIds
    evidence: np.ndarray

    @staticmethod
    def joined(parts: Sequence["_Rows"]) -> "_Rows":
        evidence = np.concatenate([part.evidence for part in parts])
        return _Rows(TokenIds.joined([part.ids for part in parts]), evidence)

    def grouped(self, picks: np.ndarray, firsts: np.ndarray) -> "_Rows":
        """Returns rows of which row `i` joins the rows `picks[firsts[i] : firsts[i + 1]]`."""
        lengths = self.ids.lengths.take(picks)
        values = self.ids.values.take(counting_from(self.ids.starts.take(picks), lengths))
        edges, totals = (_running(row)[firsts] for row in (lengths, self.evidence.take(picks)))
        return _Rows(TokenIds(values, edges[:-1], np.diff(edges)), np.diff(totals))


class BulkReader:
    """Gives the ids that the steps in docs/tokens.md do.

    No rule looks across a space, so a text reads as its words do one by one. Most words are tokens
    as they stand, and the rules run once for each of the others.
    """

    def __init__(self, tokenizer: "Tokenizer") -> None:
        self._rules = tokenizer.rules
        self._runner = ArrowRunner(tokenizer.rules)
        self._language = tokenizer.language
        table = tokenizer.table
        tokens = pa.array(table, pa.large_string())
        self._table = SpanTable(tokens)

        # One more entry serves a token with no known piece.
        lengths = np.fromiter(chain(map(len, table.values()), [1]), np.int64)
        values = np.fromiter(chain(*table.values(), [UNKNOWN_ID]), np.int32)
        evidence = np.append(self._language.weigh(tokens, known=True), 0)
        self._entries = _Rows(TokenIds(values, _running(lengths)[:-1], lengths), evidence)
        unchanged = pc.equal(pc.ascii_trim_whitespace(self._runner.spaced(tokens)), tokens)
        self._needs_rules = np.append(~unchanged.to_numpy(zero_copy_only=False), True)
        self._is_unknown = np.arange(len(lengths)) == len(table)

    def read(self, texts: pa.Array) -> tuple[TokenIds, np.ndarray]:
        """Returns each text's ids, uncapped, and its evidence for another language."""
        rows = self._read(texts, self._needs_rules, self._by_the_rules)
        return rows.ids, rows.evidence

    def _by_the_rules(self, words: pa.Array) -> _Rows:
        return self._read(self._runner.spaced(words), self._is_unknown, self._by_pieces)

    def _by_pieces(self, tokens: pa.Array) -> _Rows:
        respelled = self._runner.respell(tokens)
        pieces = [self._pieces(Spans.of(block)) for block in _blocks(respelled)]
        return _Rows(TokenIds.joined(pieces), self._language.weigh(tokens, known=False))

    def _read(
        self, strings: pa.Array, is_hard: np.ndarray, read_hard: Callable[[pa.Array], _Rows]
    ) -> _Rows:
        """Looks each string's words up. Those with a hard entry go, once each, to `read_hard`."""
        found, hard_words = [], []
        for block in _blocks(strings):
            words, firsts = Spans.of(block).words()
            picks = self._table.find(words.lowered())
            hard = np.flatnonzero(is_hard.take(picks))
            found.append((picks, firsts, hard))
            hard_words.append(words[hard].strings())
        encoded = pc.dictionary_encode(pa.concat_arrays(hard_words, SCRATCH), memory_pool=SCRATCH)
        entries = _Rows.joined([self._entries, read_hard(encoded.dictionary)])
        places, rows = encoded.indices.to_numpy() + len(self._entries.ids), []
        for picks, firsts, hard in found:
            picks[hard], places = np.split(places, [len(hard)])
            rows.append(entries.grouped(picks, firsts))
        return _Rows.joined(rows)

    def _pieces(self, words: Spans) -> TokenIds:
        """Takes the longest known start of each word, then of the rest, and so on."""
        rules = self._rules
        characters = np.flatnonzero(words.content & 0xC0 != 0x80)
        start, end = (np.searchsorted(characters, edge) for edge in (words.starts, words.ends))
        shortest = np.minimum(end - start, rules.min_piece_length)
        going = np.flatnonzero(end > start)
        slots = np.full((len(words), rules.max_pieces), -1)
        slots[going, 0] = len(self._entries.ids) - 1
        for column in slots.T:
            longest = np.minimum(end[going] - start[going], rules.max_piece_length)
            counts = np.maximum(longest - shortest[going] + 1, 0)
            word = np.repeat(going, counts)
            cut = counting_from(start[going] + shortest[going], counts)
            entry = self._table.find(Spans(words.content, characters[start[word]], characters[cut]))
            hits = np.flatnonzero(entry >= 0)
            best = hits[np.diff(word[hits], append=-1) != 0]
            going = word[best]
            column[going], start[going] = entry[best], cut[best]
        filled = slots >= 0
        return self._entries.grouped(slots[filled], _running(filled.sum(axis=1))).ids


def _blocks(strings: pa.Array) -> list[pa.Array]:
    size = len(strings) * _BLOCK_BYTES // max(strings.nbytes, 1) + 1
    return [strings[start : start + size] for start in range(0, max(len(strings), 1), size)]


def _running(counts: np.ndarray) -> np.ndarray:
    """Returns the total before each count, and then the total of all."""
    totals = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=totals[1:])
    return totals
