"""Word vectors: reading them, and matching them to a tokenizer."""

import codecs
import gzip
import json
import lzma
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from emotion_keras.errors import InputError
from emotion_keras.text.rules import TokenRules, token_rules
from emotion_keras.text.strings import Texts
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import as_tokens


@dataclass(frozen=True)
class WordVectors:
    """Words, most frequent first, and a float32 row for each."""

    words: list[str]
    matrix: np.ndarray

    def spelled_for(self, rules: TokenRules) -> "WordVectors":
        """Keeps the words that are one token, spelled as the rules spell them.

        Where several share a token, as `Happy` and `happy` do, the lower-case one gives the vector.
        """
        rows: dict[str, int] = {}
        for row, (word, token) in enumerate(
            zip(self.words, as_tokens(self.words, rules), strict=True)
        ):
            if token is None:
                continue
            held = self.words[rows.setdefault(token, row)]
            if word == token or (word == held.lower() != held):
                rows[token] = row
        return WordVectors(list(rows), self.matrix[list(rows.values())])

    def rows_for(self, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns a row for each word, zero where it has no vector, and which words have one."""
        index = {word: row for row, word in enumerate(self.words)}
        rows = np.array([index.get(word, -1) for word in words])
        found = rows >= 0
        return np.where(found[:, None], self.matrix[rows], 0), found


VectorSource = WordVectors | str | os.PathLike[str]


def source_list(sources: Any) -> list[VectorSource]:
    """Takes one source of vectors, or several."""
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def read_vectors(source: VectorSource) -> WordVectors:
    """Reads a GloVe, word2vec (text or binary) or fastText `.vec` file, or a spaCy model folder."""
    if isinstance(source, WordVectors):
        return source
    path = Path(source).absolute()
    if not path.exists():
        raise InputError(f"There are no word vectors at {source}. Check the path.")
    if path.suffix == ".zip":
        raise InputError(f"{source} is a ZIP archive. Unpack it, and name one file from it.")
    try:
        vectors = _read_spacy(path) if path.is_dir() else _read_file(path)
        if not vectors.matrix.size or not np.isfinite(vectors.matrix).all():
            raise ValueError("it has no vectors, or some that are not numbers")
    except (ValueError, EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{source} could not be read as word vectors: {str(error)[:100]}. Expected a GloVe, "
            "word2vec or fastText .vec file, or a spaCy model folder."
        ) from error
    return vectors


def learn_vectors(
    texts: Texts,
    rules: TokenRules | None = None,
    *,
    width: int = 100,
    epochs: int = 5,
    **options: Any,
) -> WordVectors:
    """Trains skip-gram vectors on unlabelled texts. It uses one thread, so that runs repeat.

    Args:
        **options: Passed to gensim's `Word2Vec`.
    """
    from gensim.models import Word2Vec

    sentences = Tokenizer(rules or token_rules(), [], {}).split(texts)
    defaults = {"sg": 1, "min_count": 3, "sample": 1e-4, "workers": 1}
    model = Word2Vec(sentences, vector_size=width, epochs=epochs, **defaults | options)
    return WordVectors(model.wv.index_to_key, model.wv.vectors)


def _read_file(path: Path) -> WordVectors:
    import smart_open

    with smart_open.open(path, "rb") as file:
        start = file.read(1 << 17)
    first, second, *_ = [*start.splitlines(), b"", b""]
    header = re.fullmatch(rb"(\d+) \d+\s*", first.removeprefix(codecs.BOM_UTF8))
    if header and (b"\0" in start or not re.fullmatch(rb"[^ ]+( [-+.\deE]+)+\s*", second)):
        return _read_binary(path)
    with smart_open.open(path, "rb") as file:
        vectors = _read_text(file, second if header else first, skip_rows=int(bool(header)))
    if header and len(vectors.words) != int(header[1]):
        raise ValueError(f"it has {len(vectors.words)} rows where its header says {int(header[1])}")
    return vectors


def _read_text(file: IO[bytes], sample_row: bytes, skip_rows: int) -> WordVectors:
    """Reads with Arrow, which is far faster than gensim and refuses a row of the wrong width."""
    import pyarrow.csv

    numbers = [f"f{column + 1}" for column in range(sample_row.rstrip().count(b" "))]
    if not numbers:
        raise ValueError("its first row is not a word followed by numbers")
    table = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(
            skip_rows=skip_rows, autogenerate_column_names=True, block_size=1 << 24
        ),
        pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
        pyarrow.csv.ConvertOptions(
            column_types={"f0": pyarrow.binary(), **dict.fromkeys(numbers, pyarrow.float32())},
            include_columns=["f0", *numbers],
        ),
    )
    words = [word.decode(errors="replace") for word in table["f0"].to_pylist()]
    return WordVectors(words, np.stack([table[name].to_numpy() for name in numbers]).T)


def _read_binary(path: Path) -> WordVectors:
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load_word2vec_format(str(path), binary=True, unicode_errors="replace")
    words = list(vectors.key_to_index)  # A word that the file repeats counts once.
    return WordVectors(words, vectors.vectors[: len(words)])


def _read_spacy(folder: Path) -> WordVectors:
    import msgpack

    vocab = next((file.parent for file in sorted(folder.glob("**/key2row"))), None)
    if vocab is None:
        raise ValueError("it holds no vocab/key2row")
    # The keys are hashes, in the order of their words' frequency.
    rows = msgpack.unpackb((vocab / "key2row").read_bytes(), strict_map_key=False)
    strings = json.loads((vocab / "strings.json").read_bytes())
    words = dict(zip(_spacy_hashes(strings).tolist(), strings, strict=True))
    keys = [key for key in rows if key in words]
    matrix = np.load(vocab / "vectors", mmap_mode="r")[[rows[key] for key in keys]]
    return WordVectors([words[key] for key in keys], np.asarray(matrix, np.float32))


def _spacy_hashes(strings: list[str]) -> np.ndarray:
    """MurmurHash64A with seed 1, which spaCy offers only with its whole install."""
    multiplier, shift = np.uint64(0xC6A4A7935BD1E995), np.uint64(47)
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    sizes = np.array([len(string) for string in encoded], np.uint64)
    hashes = np.uint64(1) ^ (sizes * multiplier)
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        tail = b"\0" * (8 - size % 8)
        blocks = np.frombuffer(b"".join(encoded[row] + tail for row in rows), "<u8").reshape(
            len(rows), -1
        )
        state = hashes[rows]
        for block in blocks.T[:-1] * multiplier:
            state = (state ^ ((block ^ (block >> shift)) * multiplier)) * multiplier
        hashes[rows] = (state ^ blocks[:, -1]) * multiplier if size % 8 else state
    hashes = (hashes ^ (hashes >> shift)) * multiplier
    return hashes ^ (hashes >> shift)
