"""The tokenizer: token rules joined to a vocabulary."""

import dataclasses
import json
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.text.arrow_runner import ArrowRunner, rewrite
from emotion_keras.text.ids import UNKNOWN_ID, TokenIds
from emotion_keras.text.rules import TokenRules
from emotion_keras.text.strings import Texts, as_strings


class Tokenizer:
    """Turns raw texts into ids.

    Args:
        rules: How a text is split into tokens.
        words: The word that each id stands for. Id 0 is padding and id 1 is any unknown token.
        aliases: Other tokens, and the ids that each reads as: emoji, respellings and word stems.
    """

    def __init__(self, rules: TokenRules, words: list[str], aliases: dict[str, list[int]]) -> None:
        self.rules = rules
        self.words = words
        self.aliases = aliases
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
        strings = as_strings(texts)
        too_long = pc.utf8_length(strings).to_numpy() > self.rules.max_characters
        if too_long.any():
            strings = pc.utf8_slice_codeunits(strings, 0, self.rules.max_characters)
        tokens = self._runner.split(strings)
        distinct = tokens.values.dictionary_encode()
        ids = pa.array(self.look_up(distinct.dictionary.to_pylist()), pa.list_(pa.int32()))
        ids = ids.take(distinct.indices)
        offsets = ids.offsets.to_numpy()[tokens.offsets.to_numpy()].astype(np.int64)
        lengths = np.diff(offsets)
        capped = np.minimum(lengths, self.rules.max_ids)
        return TokenIds(ids.values.to_numpy(), offsets[:-1], capped), too_long | (capped < lengths)

    def look_up(self, tokens: list[str]) -> list[tuple[int, ...]]:
        """Returns each token's ids, or those of its pieces if it is unknown."""
        found = list(map(self.table.get, tokens))
        unknown = [token for token, ids in zip(tokens, found, strict=True) if ids is None]
        pieces = map(self._pieces, self.respell(unknown))
        return [next(pieces) if ids is None else ids for ids in found]

    def respell(self, tokens: list[str]) -> list[str]:
        """Drops accents, apostrophes, hyphens and doubled letters."""
        if not tokens:
            return []
        return rewrite(pa.array(tokens, pa.large_string()), self.rules.respelling).to_pylist()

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
        }
        return json.dumps(content, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        content = json.loads(text)
        return cls(TokenRules(**content["rules"]), content["words"], content["aliases"])
