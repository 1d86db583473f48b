"""Runs the token rules on Arrow arrays, or on one Python string."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.text.rules import DIVIDER, Rewrite, TokenRules
from emotion_keras.text.strings import SCRATCH

# Arrow compiles a pattern anew on each call, so Python's `re` is quicker on less text than this.
_FEW_BYTES = 6_000


class ArrowRunner:
    """Splits texts into tokens."""

    def __init__(self, rules: TokenRules) -> None:
        self.rules = rules
        changes = str.maketrans(rules.characters)
        self._in_table = np.zeros(0x110000, bool)
        self._in_table[list(changes)] = True
        # `translate` is slow on each character that it does not find.
        self._translation = {code: chr(code) for code in range(128)} | changes

    def clean(self, texts: pa.Array) -> pa.Array:
        """Applies the rules that come before lower-casing."""
        return _rewrite(self._fold(texts), self.rules.cased)

    def spaced(self, texts: pa.Array) -> pa.Array:
        """Applies all the rules, which leaves each text's tokens with spaces between them."""

        def apply(joined: pa.Array) -> pa.Array:
            return _rewrite(pc.ascii_lower(_rewrite(joined, self.rules.cased)), self.rules.lowered)

        return _as_one(self._fold(texts), apply, DIVIDER, padding=" ")

    def split(self, texts: pa.Array) -> pa.ListArray:
        """Returns the list of each text's tokens."""
        tokens = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(self.spaced(texts)))
        # Splitting the empty string gives one empty token, where there should be none.
        real = pc.binary_length(tokens.values).to_numpy() > 0
        if real.all():
            return tokens
        offsets = np.concatenate([[0], np.cumsum(real)])[tokens.offsets.to_numpy()]
        return pa.ListArray.from_arrays(offsets, tokens.values.filter(real))

    def respell(self, tokens: pa.Array) -> pa.Array:
        """Drops accents, apostrophes, hyphens and doubled letters."""
        return _as_one(tokens, lambda joined: _rewrite(joined, self.rules.respelling), "\n")

    def split_one(self, text: str) -> list[str]:
        folded = text if text.isascii() else text.translate(self._translation)
        lowered = _rewrite_one(folded, self.rules.cased).encode().lower().decode()
        return [token for token in _rewrite_one(lowered, self.rules.lowered).split(" ") if token]

    def respell_one(self, token: str) -> str:
        return _rewrite_one(token, self.rules.respelling)

    def _fold(self, texts: pa.Array) -> pa.Array:
        """Applies the character table, to the few texts that hold one of its characters."""
        rows = np.flatnonzero(~pc.string_is_ascii(texts).to_numpy(zero_copy_only=False))
        if not rows.size:
            return texts
        candidates = texts.take(rows)
        codes = np.frombuffer(_joined(candidates, "")[0].as_py().encode("utf-32-le"), np.uint32)
        ends = np.cumsum(pc.utf8_length(candidates).to_numpy())
        mask = np.zeros(len(texts), bool)
        mask[rows[np.searchsorted(ends, np.flatnonzero(self._in_table[codes]), "right")]] = True
        folded = [text.translate(self._translation) for text in texts.filter(mask).to_pylist()]
        return pc.replace_with_mask(texts, mask, pa.array(folded, texts.type))


def _as_one(
    texts: pa.Array, apply: Callable[[pa.Array], pa.Array], divider: str, padding: str = ""
) -> pa.Array:
    """Applies rewrites to the texts end to end. Starting a search costs more than running it."""
    if not len(texts):
        return texts
    return pc.split_pattern(apply(_joined(texts, padding + divider + padding)), divider).values


def _joined(texts: pa.Array, separator: str) -> pa.Array:
    whole = pa.ListArray.from_arrays(np.array([0, len(texts)], np.int32), texts)
    return pc.binary_join(whole, pa.scalar(separator, texts.type))


def _rewrite(texts: pa.Array, rewrites: list[Rewrite]) -> pa.Array:
    if texts.nbytes <= _FEW_BYTES:
        return pa.array([_rewrite_one(text, rewrites) for text in texts.to_pylist()], texts.type)
    for pattern, replacement in rewrites:
        texts = pc.replace_substring_regex(texts, pattern, replacement, memory_pool=SCRATCH)
    return texts


def _rewrite_one(text: str, rewrites: list[Rewrite]) -> str:
    for pattern, replacement in rewrites:
        compiled, template = _for_python(pattern, replacement)
        if compiled.search(text):  # `sub` would first parse the template.
            text = compiled.sub(template, text)
    return text


@cache
def _for_python(pattern: str, replacement: str) -> tuple[re.Pattern[str], str]:
    return re.compile(pattern), replacement.replace(r"\0", r"\g<0>")
