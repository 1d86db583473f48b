"""Runs the token rules on Arrow arrays."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.text.rules import Rewrite, TokenRules

# Arrow compiles a pattern anew on each call, so Python's `re` is quicker on less text than this.
_FEW_BYTES = 4_000


class ArrowRunner:
    """Splits texts into tokens."""

    def __init__(self, rules: TokenRules) -> None:
        self.rules = rules
        self._translation = str.maketrans(rules.characters)
        self._in_table = np.zeros(0x110000, bool)
        self._in_table[list(self._translation)] = True

    def split(self, texts: pa.Array) -> pa.ListArray:
        """Returns the list of each text's tokens."""
        texts = rewrite(self._fold(texts), self.rules.cased)
        texts = rewrite(pc.ascii_lower(texts), self.rules.lowered)
        tokens = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(texts))
        # Splitting the empty string gives one empty token, where there should be none.
        real = pc.binary_length(tokens.values).to_numpy() > 0
        if real.all():
            return tokens
        offsets = np.concatenate([[0], np.cumsum(real)])[tokens.offsets.to_numpy()]
        return pa.ListArray.from_arrays(offsets, tokens.values.filter(real))

    def _fold(self, texts: pa.Array) -> pa.Array:
        """Applies the character table, to the few texts that hold one of its characters."""
        rows = np.flatnonzero(~pc.string_is_ascii(texts).to_numpy(zero_copy_only=False))
        if not rows.size:
            return texts
        candidates = texts.take(rows)
        strings = candidates.to_pylist()
        codes = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32)
        ends = np.cumsum(pc.utf8_length(candidates).to_numpy())
        hit = np.unique(np.searchsorted(ends, np.flatnonzero(self._in_table[codes]), "right"))
        folded = [strings[index].translate(self._translation) for index in hit.tolist()]
        mask = np.zeros(len(texts), bool)
        mask[rows[hit]] = True
        return pc.replace_with_mask(texts, mask, pa.array(folded, texts.type))


def rewrite(texts: pa.Array, rewrites: list[Rewrite]) -> pa.Array:
    """Applies each rewrite, in order, wherever it matches."""
    if texts.nbytes > _FEW_BYTES:
        for pattern, replacement in rewrites:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
        return texts
    strings = texts.to_pylist()
    for pattern, replacement in rewrites:
        compiled, template = _for_python(pattern, replacement)
        strings = [compiled.sub(template, text) for text in strings]
    return pa.array(strings, texts.type)


@cache
def _for_python(pattern: str, replacement: str) -> tuple[re.Pattern[str], str]:
    return re.compile(pattern), replacement.replace(r"\0", r"\g<0>")
