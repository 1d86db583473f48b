"""Writing word vectors in a form that `read_vectors` and other tools read."""

import os
from pathlib import Path

from emotion_keras.atomic import atomic_path
from emotion_keras.data.vectors import WordVectors


def write_vectors(vectors: WordVectors, path: str | os.PathLike[str]) -> None:
    """Writes word2vec's binary format if the name holds `.bin`, and its text format otherwise."""
    from gensim.models import KeyedVectors

    # Both formats end a word at the first space, and spaCy has a few words that hold one.
    kept = [row for row, word in enumerate(vectors.words) if word.split() == [word]]
    keyed = KeyedVectors(vectors.matrix.shape[1])
    keyed.add_vectors([vectors.words[row] for row in kept], vectors.matrix[kept])
    keyed.allocate_vecattrs(["count"], [int])  # Equal counts keep the words in their order.
    with atomic_path(path) as draft:
        keyed.save_word2vec_format(str(draft), binary=".bin" in Path(path).suffixes)
