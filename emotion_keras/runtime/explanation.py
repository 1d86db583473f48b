"""How much each word of a text moves each label's score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
import regex

from emotion_keras.errors import InputError
from emotion_keras.runtime.results import PREDICTED, SCORE_PREFIX, TEXT_STATUS
from emotion_keras.text.strings import as_strings

if TYPE_CHECKING:
    from rich.console import Group

    from emotion_keras.runtime.predictor import Predictor

# The text is scored once for each word, so the work grows with the square of its length.
MAX_WORDS = 1_000
MAX_CHARACTERS = 10_000
# A long text gets fewer versions, so that they come to about this many characters.
_VERSIONS, _CHARACTER_BUDGET = 32, 2_000_000
_LEAST_KEPT = 0.3

_ALONE = r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_LETTERS = rf"[\w--{_ALONE}]+"
_WHOLE = [
    rf"(?={_ALONE}|[0-9#*]\ufe0f?\u20e3)\X",  # An emoji with its modifiers, or a Chinese character.
    r"(?i:https?://|www\.)[!-~]+",
    r"&#?\w{1,8};|\\[nr]",
    r"(?:[:;=][\-']?[DPpO]|</?3)(?!\w)",
    rf"[#@]?{_LETTERS}(?:['’\-]{_LETTERS})*",
]
_ANY_WHOLE = "|".join(_WHOLE)
_WORD = regex.compile(rf"{_ANY_WHOLE}|(?:(?!{_ANY_WHOLE})[^\s\p{{Cc}}])+", regex.VERSION1)

_RAISES, _LOWERS = np.array([245, 140, 50]), np.array([95, 160, 235])
_FULL_COLOUR = 0.4
_NEGLIGIBLE = 0.01


@dataclass(frozen=True, eq=False)
class Explanation:
    """A text's words and their effects. It shows as coloured text in a notebook and in `rich`.

    Attributes:
        contributions: A row for each word as typed, and a column for each label: the mean fall in
            the score when the word is deleted.
        spans: Where each word starts and ends in `text`.
        shown: The labels on display: those predicted, or else the strongest.
    """

    text: str
    predicted: list[str]
    scores: dict[str, float]
    text_status: str
    contributions: pd.DataFrame
    spans: list[tuple[int, int]]
    shown: list[str]

    def showing(self, *labels: str) -> Self:
        """Returns the same explanation with other labels on display."""
        if unknown := [label for label in labels if label not in self.scores]:
            raise InputError(
                f"The model has no label {unknown[0]!r}. Its labels are {', '.join(self.scores)}."
            )
        return replace(self, shown=list(dict.fromkeys(labels)))

    def __repr__(self) -> str:
        table = self.contributions[self.shown].rename(columns=self._heading)
        return table.to_string(float_format="{:+.2f}".format) if len(table) else self._legend

    def _repr_html_(self) -> str:
        lines = []
        for label in self.shown:
            words = "".join(
                f'<span title="{change:+.2f}" style="color:#000;background:{colour};'
                f'border-radius:3px;padding:2px">{escape(piece)}</span>'
                if (colour := _colour(change))
                else escape(piece)
                for piece, change in self._pieces(label)
            )
            lines.append(f"<p><b>{escape(self._heading(label))}</b><br><bdi>{words}</bdi></p>")
        # The class keeps a notebook from reading dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{"".join(lines)}'
            f"<small>{escape(self._legend)}</small></div>"
        )

    def __rich__(self) -> "Group":
        from rich.console import Group
        from rich.padding import Padding
        from rich.text import Text

        lines: list[Text | Padding] = []
        for label in self.shown:
            coloured = Text()
            for piece, change in self._pieces(label):
                colour = _colour(change)
                coloured.append(piece, f"#000000 on {colour}" if colour else None)
            changes = self.contributions[label].sort_values(key=abs, ascending=False, kind="stable")
            strongest = changes[abs(changes) >= _NEGLIGIBLE].head(6).items()
            figures = "   ".join(f"{_printable(word)} {change:+.2f}" for word, change in strongest)
            body = Group(coloured, Text(figures or "No one word matters."))
            lines += [Text(self._heading(label), "bold"), Padding(body, (0, 0, 1, 2), expand=False)]
        return Group(*lines, Text(self._legend, "dim"))

    @property
    def _legend(self) -> str:
        if not self.shown:
            return "The text has nothing to read."
        status = "" if self.text_status == "ok" else f" The text is {self.text_status}."
        return f"Orange (+) words raise the score; blue (-) words lower it.{status}"

    def _heading(self, label: str) -> str:
        return f"{label} {self.scores[label]:.2f}" + " (not given)" * (label not in self.predicted)

    def _pieces(self, label: str) -> Iterator[tuple[str, float]]:
        """Yields the words and the gaps between them."""
        position = self.spans[0][0]
        for (start, end), change in zip(self.spans, self.contributions[label], strict=True):
            yield " " * (start > position), 0.0
            yield _printable(self.text[start:end]), change
            position = end


def explain(predictor: "Predictor", text: str) -> Explanation:
    """Returns how far each label's score falls when each word is deleted.

    The fall is a mean over the text and versions of it that lack other words too. In the whole
    text alone, two strong words would each make the other look needless.
    """
    if not isinstance(text, str):
        raise InputError(f"Expected one text to explain, not a {type(text).__name__}.")
    text = as_strings(text)[0].as_py()
    spans = [match.span() for match in _WORD.finditer(text[: MAX_CHARACTERS + 1])]
    if len(text) > MAX_CHARACTERS or len(spans) > MAX_WORDS:
        raise InputError(
            f"A text to explain may have {MAX_WORDS:,} words and {MAX_CHARACTERS:,} characters. "
            "Explain a part of it."
        )
    labels = predictor.labels
    result = predictor.predict(text).iloc[0]
    scores = np.array([result[SCORE_PREFIX + label] for label in labels])
    words = pd.Index([text[start:end] for start, end in spans], dtype=str, name="word")
    predicted = [label for label in result[PREDICTED].split(",") if label]
    return Explanation(
        text,
        predicted,
        dict(zip(labels, scores.tolist(), strict=True)),
        result[TEXT_STATUS],
        pd.DataFrame(_mean_falls(predictor, text, spans), words, labels),
        spans,
        shown=predicted or ([labels[scores.argmax()]] if scores.any() and spans else []),
    )


def _mean_falls(predictor: "Predictor", text: str, spans: list[tuple[int, int]]) -> np.ndarray:
    count = np.clip(_CHARACTER_BUDGET // max(len(spans) * len(text), 1), 1, _VERSIONS)
    chances = np.linspace(1, _LEAST_KEPT, count)[:, None]
    kept = np.random.default_rng(0).random((count, len(spans))) < chances

    def with_word(version: str, span: tuple[int, int], present: bool) -> str:
        start, end = span
        return (
            version[:start] + (text[start:end] if present else " " * (end - start)) + version[end:]
        )

    # Each version is followed by its copies with one word deleted or put back.
    texts = []
    for row in kept:
        version = text
        for word in np.flatnonzero(~row):
            version = with_word(version, spans[word], False)
        texts.append(version)
        texts += [with_word(version, span, not has) for span, has in zip(spans, row, strict=True)]
    scores = predictor.score_ids(predictor.tokenizer.encode(texts)[0])
    scores = scores.reshape(count, len(spans) + 1, -1)

    present = np.where(kept[..., None], scores[:, :1], scores[:, 1:])
    absent = np.where(kept[..., None], scores[:, 1:], scores[:, :1])
    # An empty text scores 0 by decree, so a version of one word says little about that word.
    telling = absent.max(axis=2, keepdims=True) > 0
    telling[0] = True
    return np.mean(present - absent, axis=0, where=telling)


def _colour(change: float) -> str | None:
    if abs(change) < _NEGLIGIBLE:
        return None
    strength = min(abs(change) / _FULL_COLOUR, 1) ** 0.7
    red, green, blue = (255 + strength * ((_RAISES if change > 0 else _LOWERS) - 255)).astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"


def _printable(word: str) -> str:
    """Drops the marks that would reverse the direction of the text that follows."""
    return regex.sub(r"\p{Bidi_Control}", "", word)
