"""The tokenizer: token rules joined to a vocabulary."""

import dataclasses
import json
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.text.arrow_runner import ArrowRunner
from emotion_keras.text.bulk_reader import BulkReader
from emotion_keras.text.ids import UNKNOWN_ID, TokenIds
from emotion_keras.text.language import Language
from emotion_keras.text.rules import TokenRules
from emotion_keras.text.strings import Texts, as_strings

_FEW_BYTES = 4_000  # Up to here a Python loop is done before array operations have started.


@dataclasses.dataclass(frozen=True)
class Reading:
    """Texts' ids, and for each whether it was cut at a size cap and is in another language.

    Attributes:
        evidence: The sum of the weights that `Language` gives each text's tokens.
    """

    ids: TokenIds
    truncated: np.ndarray
    unfamiliar: np.ndarray
    evidence: np.ndarray


class Tokenizer:
    """Turns raw texts into ids.

    Args:
        rules: How a text is split into tokens.
        words: The word that each id stands for. Id 0 is padding and id 1 is any unknown token.
        aliases: Other tokens, and the ids that each reads as: emoji, respellings and word stems.
        language: What makes a text unfamiliar. By default nothing does.
    """

    def __init__(
        self,
        rules: TokenRules,
        words: list[str],
        aliases: dict[str, list[int]],
        language: Language | None = None,
    ) -> None:
        self.rules = rules
        self.words = words
        self.aliases = aliases
        self.language = language or Language()
        self._runner = ArrowRunner(rules)

    @property
    def vocabulary_size(self) -> int:
        return len(self.words)

    @cached_property
    def table(self) -> dict[str, tuple[int, ...]]:
        """Every known token and its ids."""
        table: dict[str, tuple[int, ...]] = dict(
            zip(self.words, zip(range(len(self.words))), strict=True)
        )
        table.update(zip(self.aliases, map(tuple, self.aliases.values()), strict=True))
        return table

    def split(self, texts: Texts) -> list[list[str]]:
        """Returns each text's tokens as the rules leave them, before any is looked up."""
        return self._runner.split(as_strings(texts)).to_pylist()

    def encode(self, texts: Texts) -> tuple[TokenIds, np.ndarray]:
        """Returns each text's ids, and whether the text was cut short at a size cap."""
        reading = self.read(texts)
        return reading.ids, reading.truncated

    def read(self, texts: Texts) -> Reading:
        """Returns each text's ids, and what its status depends on."""
        strings, cap = as_strings(texts), self.rules.max_characters
        too_long = np.zeros(len(strings), bool)
        if strings.nbytes <= min(_FEW_BYTES, cap):
            ids, evidence = self._read_few(strings.to_pylist())
        else:
            if pc.max(pc.binary_length(strings)).as_py() > cap:
                too_long = pc.utf8_length(strings).to_numpy() > cap
                strings = pc.utf8_slice_codeunits(strings, 0, cap)
            ids, evidence = self._bulk_reader.read(strings)
        capped = TokenIds(ids.values, ids.starts, np.minimum(ids.lengths, self.rules.max_ids))
        truncated = too_long | (capped.lengths < ids.lengths)
        return Reading(capped, truncated, evidence > self.language.limit, evidence)

    @cached_property
    def _bulk_reader(self) -> BulkReader:
        return BulkReader(self)

    def _read_few(self, texts: list[str]) -> tuple[TokenIds, np.ndarray]:
        table, weigh = self.table, self.language.weigh_one
        values: list[int] = []
        edges, evidence = [0], []
        for text in texts:
            total = 0
            for token in self._runner.split_one(text):
                values += table.get(token) or self._pieces(self._runner.respell_one(token))
                total += weigh(token, token in table)
            edges.append(len(values))
            evidence.append(total)
        places = np.array(edges)
        ids = TokenIds(np.array(values, np.int32), places[:-1], places[1:] - places[:-1])
        return ids, np.array(evidence)

    def look_up(self, tokens: list[str]) -> list[tuple[int, ...]]:
        """Returns each token's ids, or those of its pieces if it is unknown."""
        found = list(map(self.table.get, tokens))
        unknown = [token for token, ids in zip(tokens, found, strict=True) if ids is None]
        pieces = map(self._pieces, self.respell(unknown))
        return [next(pieces) if ids is None else ids for ids in found]

    def respell(self, tokens: list[str]) -> list[str]:
        """Drops accents, apostrophes, hyphens and doubled letters."""
        return self._runner.respell(pa.array(tokens, pa.large_string())).to_pylist()

    def _pieces(self, word: str) -> tuple[int, ...]:
        """Takes the longest known start of the word, then of the rest, and so on."""
        if not word:
            return ()
        rules, table = self.rules, self.table
        shortest = min(rules.min_piece_length, len(word))
        ids: tuple[int, ...] = ()
        for _ in range(rules.max_pieces):
            for length in range(min(len(word), rules.max_piece_length), shortest - 1, -1):
                if piece := table.get(word[:length]):
                    ids += piece
                    word = word[length:]
                    break
            else:
                break
        return ids or (UNKNOWN_ID,)

    def to_json(self) -> str:
        content = {
            "rules": dataclasses.asdict(self.rules),
            "words": self.words,
            "aliases": self.aliases,
            "language": dataclasses.asdict(self.language),
        }
        return json.dumps(content, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        content = json.loads(text)
        language = Language(**content.get("language", {}))  # Format version 1 has none.
        return cls(TokenRules(**content["rules"]), content["words"], content["aliases"], language)
