"""What each label looks like in the user's own texts: its typical words, and examples."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from emotion_keras.text.arrow_runner import ArrowRunner
from emotion_keras.text.rules import TokenRules

_WORDS = 10
_MIN_TEXTS = 3
_MIN_LIFT = 2
_MIN_Z = 1.96
_STRONGEST, _AT_RANDOM = 2, 2
_CHUNK_ROWS = 10_000


def marking_words(
    texts: pa.Array, given: np.ndarray, labels: list[str], rules: TokenRules
) -> pd.DataFrame:
    """Returns each label's words, with the `texts` that have both and the word's `lift`.

    The lift is how many times as common the word is with the label as without. Among the words
    whose lift is clear, those that are both common and distinctive come first.
    """
    words, has_word = _presence(texts, rules)
    overall = has_word.sum(axis=0)
    tables = {}
    for label, rows in zip(labels, given.T, strict=True):
        inside = has_word[rows].sum(axis=0)
        outside = overall - inside
        # Half a text each way keeps a word that one side lacks from an infinite lift.
        lift = ((inside + 0.5) / (rows.sum() + 1)) / ((outside + 0.5) / ((~rows).sum() + 1))
        error = np.sqrt(1 / (inside + 0.5) + 1 / (outside + 0.5))
        clear = (inside >= _MIN_TEXTS) & (lift >= _MIN_LIFT) & (np.log(lift) > _MIN_Z * error)
        best = np.flatnonzero(clear)
        best = best[np.argsort(-inside[best] * np.log(lift[best]), kind="stable")[:_WORDS]]
        tables[label] = pd.DataFrame(
            {"word": words.take(best).to_pylist(), "texts": inside[best], "lift": lift[best]}
        )
    return _by_label(tables)


def example_texts(
    texts: pa.Array, scores: np.ndarray, given: np.ndarray, labels: list[str]
) -> pd.DataFrame:
    """Returns each label's strongest texts and, as those flatter a model, some random ones.

    The texts must come in random order.
    """
    tables = {}
    for column, label in enumerate(labels):
        rows = np.flatnonzero(given[:, column])
        strongest = rows[np.argsort(-scores[rows, column], kind="stable")[:_STRONGEST]]
        others = rows[~np.isin(rows, strongest)][:_AT_RANDOM]
        chosen = np.concatenate([strongest, others])
        tables[label] = pd.DataFrame(
            {
                "kind": ["strongest"] * len(strongest) + ["random"] * len(others),
                "score": scores[chosen, column],
                "text": texts.take(chosen).to_pylist(),
            }
        )
    return _by_label(tables)


def _by_label(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(tables, names=["label", None])
    return joined.reset_index("label").reset_index(drop=True)


def _presence(texts: pa.Array, rules: TokenRules) -> tuple[pa.Array, sparse.csr_array]:
    """Returns the words and emoji, and a 0/1 matrix of which texts have which."""
    runner = ArrowRunner(rules)
    parts, lengths = [], []
    for start in range(0, len(texts), _CHUNK_ROWS):
        tokens = runner.split(texts[start : start + _CHUNK_ROWS])
        parts.append(tokens.flatten().dictionary_encode())
        lengths.append(tokens.value_lengths().to_numpy())
    encoded = pa.chunked_array(parts).combine_chunks()
    offsets = np.concatenate([[0], *lengths]).cumsum()
    has_word = sparse.csr_array(
        (np.ones(len(encoded), np.int32), np.array(encoded.indices), offsets),
        shape=(len(texts), len(encoded.dictionary)),
    )
    has_word.sum_duplicates()
    has_word.data[:] = 1
    is_word = np.asarray(pc.match_substring_regex(encoded.dictionary, r"[\p{L}\p{So}]"))
    return pc.utf8_normalize(encoded.dictionary.filter(is_word), "NFC"), has_word[:, is_word]
