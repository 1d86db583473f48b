"""The published corpora whose files do not name their own labels."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.data.cells import as_text
from emotion_keras.data.columns import fold
from emotion_keras.data.tables import Table, open_table
from emotion_keras.errors import InputError

logger = logging.getLogger(__name__)

GOEMOTIONS_LABELS = (  # noqa: SIM905
    "admiration amusement anger annoyance approval caring confusion curiosity desire "
    "disappointment disapproval disgust embarrassment excitement fear gratitude grief joy love "
    "nervousness optimism pride realization relief remorse sadness surprise neutral"
).split()
SST_LABELS = ["very_negative", "negative", "neutral", "positive", "very_positive"]
_SENTIMENT140_LABELS = {"0": "negative", "2": "neutral", "4": "positive"}
_SUBJ_FILES = {"objective": "plot.tok.gt9.5000", "subjective": "quote.tok.gt9.5000"}

_TREE_PART = re.compile(r"\(([0-4]) |(\))|([^() ]+)")
_TREEBANK_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "\\/": "/", "\\*": "*"}


@dataclass
class Corpus:
    """Texts, each with its label names joined by commas and its row in the file."""

    texts: list[str]
    names: pa.Array
    rows: np.ndarray
    labels: list[str]
    single_label: bool = True


def read_subj(folder: Path) -> Corpus:
    """Reads the two files of Pang and Lee's subjectivity corpus."""
    texts: list[str] = []
    names: list[str] = []
    for label, name in _SUBJ_FILES.items():
        if not (folder / name).is_file():
            raise InputError(
                f"{folder} is a folder. Name one labelled file in it, or the folder of the Subj "
                f"corpus, which holds {' and '.join(_SUBJ_FILES.values())}."
            )
        table = open_table(folder / name, encoding="windows-1252", input_format="text")
        for batch in table.batches():
            texts += pc.utf8_trim(table.texts(batch), " ").to_pylist()
            names += [label] * len(batch)
    return Corpus(texts, pa.array(names), np.arange(len(texts)) + 1, list(_SUBJ_FILES))


def recognise(
    table: Table,
    texts: list[str],
    cells: dict[int, pa.Array],
    rows: np.ndarray,
    labels: Sequence[str] | None,
    phrases: bool,
) -> Corpus | None:
    """Returns the labels of SST, GoEmotions or Sentiment140, if the file is one of theirs."""
    two_classes = sorted(map(fold, labels or ())) == ["negative", "positive"]

    def all_match(index: int, pattern: str) -> bool:
        if index not in cells:
            return False
        return bool(pc.all(pc.match_substring_regex(as_text(cells[index]), pattern)).as_py())

    corpus = None
    if len(table.columns) == 1 and re.match(r"\([0-4] .*\)$", texts[0].strip()):
        corpus = _read_sst(table.source.name, texts, rows, two_classes, phrases)
    elif table.has_header:
        return None
    elif len(table.columns) == 3 and table.text_index == 0:
        one_id = r"(1?\d|2[0-7])"
        if all_match(1, rf"^{one_id}(,{one_id})*$") and _has_reddit_ids(table):
            names = _translate(cells[1], {str(i): n for i, n in enumerate(GOEMOTIONS_LABELS)})
            return Corpus(texts, names, rows, GOEMOTIONS_LABELS, single_label=False)
    elif len(table.columns) == 6 and table.text_index == 5 and all_match(0, "^[024]$"):
        names = _translate(cells[0], _SENTIMENT140_LABELS)
        corpus = Corpus(texts, names, rows, sorted(names.unique().to_pylist()))
    return _without_neutral(corpus, table.source.name) if corpus and two_classes else corpus


def _has_reddit_ids(table: Table) -> bool:
    return bool(re.match(r"[^\n]*\t[a-z0-9]{7}\s*(\n|$)", table.source.head_text))


def _translate(ids: pa.Array, names: dict[str, str]) -> pa.Array:
    encoded = as_text(ids).dictionary_encode()
    cells = encoded.dictionary.to_pylist()
    translated = [",".join(names[part] for part in cell.split(",")) for cell in cells]
    return pa.array(translated).take(encoded.indices)


def _without_neutral(corpus: Corpus, file_name: str) -> Corpus:
    keep = np.flatnonzero(np.asarray(pc.not_equal(corpus.names, "neutral")))
    if dropped := len(corpus.texts) - len(keep):
        logger.info(f"{file_name}: left out {dropped:,} neutral rows, for two classes.")
    texts = [corpus.texts[index] for index in keep]
    return Corpus(texts, corpus.names.take(keep), corpus.rows[keep], ["negative", "positive"])


def _read_sst(
    file_name: str, trees: list[str], rows: np.ndarray, two_classes: bool, phrases: bool
) -> Corpus:
    found: list[tuple[str, int, int]] = []
    for tree, row in zip(trees, rows, strict=True):
        try:
            nodes = list(_phrases(tree))
        except ValueError:
            raise InputError(
                f"{file_name}, line {row}: expected a tree such as (3 (2 Very) (3 nice))."
            ) from None
        found += [(text, grade, row) for text, grade in (nodes if phrases else nodes[-1:])]
    if phrases:
        found = list({phrase[0]: phrase for phrase in found}.values())

    texts, grades, lines = zip(*found, strict=True)
    names = [name.removeprefix("very_") for name in SST_LABELS] if two_classes else SST_LABELS
    return Corpus(list(texts), pa.array(names).take(list(grades)), np.array(lines), SST_LABELS)


def _phrases(tree: str) -> Iterator[tuple[str, int]]:
    """Yields each node's words and grade, the whole sentence last."""
    for escape in ("\\/", "\\*"):
        tree = tree.replace(escape, _TREEBANK_ESCAPES[escape])
    words: list[str] = []
    open_nodes: list[tuple[int, int]] = []
    for grade, close, word in _TREE_PART.findall(tree):
        if grade:
            open_nodes.append((len(words), int(grade)))
        elif not open_nodes:
            raise ValueError(tree)
        elif close:
            start, node_grade = open_nodes.pop()
            yield " ".join(words[start:]), node_grade
        else:
            words.append(_TREEBANK_ESCAPES.get(word, word))
    if open_nodes:
        raise ValueError(tree)
