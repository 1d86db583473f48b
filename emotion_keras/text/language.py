"""Telling a model's own language from others, by the tokens of a text."""

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Language:
    """A text is unfamiliar when its tokens' weights add up to more than `limit`.

    By default no text is.

    Attributes:
        weights: For tokens with ids of their own. Those common in the language weigh less than
            zero, those common in others weigh more, and those not listed weigh nothing.
        unknown: For any other token, the weight of each pattern that its start matches.
    """

    weights: dict[str, int] = field(default_factory=dict)
    unknown: list[tuple[str, int]] = field(default_factory=list)
    limit: int = 0

    def for_tokens(self, known: Container[str]) -> Self:
        """Returns the language for a vocabulary that knows no other tokens than these."""
        weights = {token: weight for token, weight in self.weights.items() if token in known}
        return replace(self, weights=weights)

    def weigh(self, tokens: pa.Array, known: bool) -> np.ndarray:
        if known:
            return np.array([self.weights.get(token, 0) for token in tokens.to_pylist()], np.int64)
        weights = np.zeros(len(tokens), np.int64)
        for pattern, weight in self.unknown:
            matches = pc.match_substring_regex(tokens, f"^{pattern}")
            weights += weight * matches.to_numpy(zero_copy_only=False)
        return weights

    def weigh_one(self, token: str, known: bool) -> int:
        if known:
            return self.weights.get(token, 0)
        return sum(weight for pattern, weight in self.unknown if re.match(pattern, token))
