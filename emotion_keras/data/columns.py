"""Finds columns by name, and the text column by its name or its contents."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.data.cells import as_text
from emotion_keras.errors import InputError

# In order of precedence. Within a group, the contents decide.
_TEXT_NAMES = (
    {"fulltext"},
    {"text"},
    {"tweettext", "reviewtext", "commenttext", "messagetext", "posttext", "rawcontent", "body"},
    {"tweet", "tweets", "comment", "comments", "review", "reviews", "message", "messages"}
    | {"content", "sentence", "sentences", "texts", "post", "feedback", "response", "answer"}
    | {"utterance", "verbatim", "selftext", "texto", "comentario", "mensaje", "tuit"},
)
_SAMPLE_ROWS = 1_000
_SAMPLE_CELLS = 50_000


def fold(name: str) -> str:
    """The form in which names are compared: any letter case, any spacing round them."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_text_name(name: str, text_column: str | None = None) -> bool:
    if text_column is not None and fold(name) == fold(text_column):
        return True
    return any(_letters(name) in group for group in _TEXT_NAMES)


def result_columns(names: Sequence[str]) -> list[str]:
    """The columns that an earlier run of `predict` added."""
    if "text_status" in names:
        end = start = names.index("text_status")
        if "predicted" in names[:end]:
            start = names.index("predicted")
        scores = [name for name in names[start:end] if name.startswith("score_")]
        if scores:
            return ["predicted", *scores, "text_status"]
    return []


def find_column(names: Sequence[str], wanted: str, file_name: str) -> int:
    """The index of the column called `wanted`, exactly or else in any letter case."""
    found = [index for index, name in enumerate(names) if name == wanted] or [
        index for index, name in enumerate(names) if fold(name) == fold(wanted)
    ]
    if not found:
        raise InputError(f"{file_name} has no column {wanted!r}. Choose from {listing(names)}.")
    if len(found) > 1:
        raise InputError(f"{file_name} has {len(found)} columns called {wanted!r}. Rename one.")
    return found[0]


def find_text_column(sample: pa.RecordBatch, free_text: Sequence[str], file_name: str) -> int:
    """The index of the text column. Stops rather than choose between equally likely ones."""
    names = sample.schema.names
    results = result_columns(names)
    columns = [index for index, name in enumerate(names) if name not in results]
    if len(columns) == 1:
        return columns[0]
    words = dict(enumerate(_words_per_cell(sample.columns)))
    prose = {index for index in columns if (words[index] or 0) >= 2.5}

    def preferring_prose(group: list[int]) -> list[int]:
        return [index for index in group if index in prose] or group

    groups = [[index for index in columns if names[index] in free_text]]
    for rank, known in enumerate(_TEXT_NAMES):
        group = [index for index in columns if _letters(names[index]) in known]
        # `comments` may be a count, and `response` a yes or no.
        if rank == len(_TEXT_NAMES) - 1:
            group = [i for i in group if words[i] is None or i in prose or (words[i] and not prose)]
        groups.append(group)
    groups += [sorted(prose), [index for index in columns if words[index]]]

    candidates = preferring_prose(next((group for group in groups if group), []))
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise InputError(
            f"{file_name} has several columns that could be the text: "
            f"{listing([names[index] for index in candidates])}. Choose one with --text-column."
        )
    raise InputError(
        f"{file_name} has no column of text. Choose one with --text-column, from {listing(names)}."
    )


def listing(names: Sequence[str], most: int = 30) -> str:
    """Names for a one-line message, with control characters escaped."""
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def _letters(name: str) -> str:
    return re.sub(r"[\s_]", "", fold(name))


def _words_per_cell(columns: list[pa.Array]) -> list[float | None]:
    """Each column's mean over its filled cells, where ids, links, dates and JSON have no words."""
    rows = min(_SAMPLE_ROWS, len(columns[0]), max(_SAMPLE_CELLS // len(columns), 20))
    # All columns in one call, because the patterns take longer to compile than to run.
    cells = pa.concat_arrays([as_text(column[:rows]) for column in columns]).fill_null("")
    cells = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(cells), 0, 500)
    data = r'^[\[{]\s*["{\[\]}\d]|^\S*[\d/_]\S*$|^.{0,20}\d\d:\d\d:\d\d.{0,12}$|^(?i:true|false)$'
    # Scripts without spaces count a word for each character.
    word = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{So}][\p{L}\p{M}'’]*"
    counts = pc.if_else(
        pc.match_substring_regex(cells, data), 0, pc.count_substring_regex(cells, word)
    )
    words, filled = (
        np.asarray(values).reshape(len(columns), rows).sum(axis=1)
        for values in (counts, pc.not_equal(cells, ""))
    )
    return [total / count if count else None for total, count in zip(words, filled, strict=True)]
