import gzip
import json

import msgpack
import numpy as np
import pytest

from emotion_keras.data.vectors import WordVectors, learn_vectors, read_vectors
from emotion_keras.errors import InputError
from emotion_keras.text.rules import token_rules
from emotion_keras.text.vocabulary import build_tokenizer

WORDS = ["the", "café", "1999"]
MATRIX = np.array([[0.5, -1], [2, 0.25], [1e-3, 4]], "float32")
LINES = "".join(f"{word} {a} {b}\n" for word, (a, b) in zip(WORDS, MATRIX, strict=True))
BINARY = [word.encode() + b" " + row.tobytes() for word, row in zip(WORDS, MATRIX, strict=True)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", LINES.encode()),
        ("windows.txt", LINES.replace("\n", "\r\n").encode("utf-8-sig")),
        ("old-mac.txt", f"3 2\n{LINES}".replace("\n", "\r").encode()),
        ("blank-end.txt", f"{LINES}\n".encode()),
        ("glove.txt.gz", gzip.compress(LINES.encode(), mtime=0)),
        ("word2vec.txt", f"3 2\n{LINES}".encode()),
        ("fasttext.vec", ("3 2\n" + LINES.replace("\n", " \n")).encode()),
        ("word2vec.bin", b"3 2\n" + b"\n".join(BINARY)),
        ("no-line-ends", b"3 2\n" + b"".join(BINARY)),
    ],
)
def test_each_file_format_gives_the_same_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = read_vectors(tmp_path / name)
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


def test_binary_vectors_may_start_like_a_line_of_text(tmp_path):
    row = b"1\n\x00?\x00\x00\x80?"
    (tmp_path / "vectors.bin").write_bytes(b"1 2\nthe " + row)
    assert read_vectors(tmp_path / "vectors.bin").matrix.tobytes() == row


def test_text_is_not_read_as_binary_when_its_header_has_another_width(tmp_path):
    (tmp_path / "vectors.vec").write_bytes(f"3 1\n{LINES}".encode())
    np.testing.assert_array_equal(read_vectors(tmp_path / "vectors.vec").matrix, MATRIX)


def test_a_spacy_folder_is_read_without_spacy(tmp_path):
    vocab = tmp_path / "model-1.0" / "vocab"
    vocab.mkdir(parents=True)
    # The two hashes are those that spaCy's documentation gives for these words.
    (vocab / "key2row").write_bytes(msgpack.packb({3197928453018144401: 1, 8566208034543834098: 0}))
    (vocab / "strings.json").write_text(json.dumps(["apple", "coffee", "without a vector"]))
    with (vocab / "vectors").open("wb") as file:
        np.save(file, MATRIX)
    vectors = read_vectors(tmp_path)
    assert vectors.words == ["coffee", "apple"]
    np.testing.assert_array_equal(vectors.matrix, MATRIX[[1, 0]])


@pytest.mark.parametrize(
    "content", ["", "id,text\n1,hello\n", f"9 2\n{LINES}", "a 1 2\nb 1\nc 1 2\n", "a nan 1\n"]
)
def test_a_file_that_is_not_whole_vectors_is_refused(tmp_path, content):
    (tmp_path / "bad.txt").write_text(content)
    with pytest.raises(InputError, match="could not be read as word vectors"):
        read_vectors(tmp_path / "bad.txt")


def test_the_vocabulary_is_the_training_words_and_the_most_frequent_with_vectors():
    words = ["Zesty", "http://example.com", "@someone", "wistful", "zesty", "quibble", "obscure"]
    vectors = WordVectors(words, np.arange(7, dtype="float32")[:, None]).spelled_for(token_rules())
    assert dict(zip(vectors.words, vectors.matrix.ravel(), strict=True)) == {
        "zesty": 4,
        "wistful": 3,
        "quibble": 5,
        "obscure": 6,
    }
    tokenizer = build_tokenizer(
        ["obscure vvq"], token_rules(), known_words=vectors.words, max_known_words=2
    )
    assert {"zesty", "wistful", "obscure", "vvq"} <= set(tokenizer.words)
    assert "quibble" not in tokenizer.words


def test_learned_vectors_place_words_with_one_context_together():
    texts = ["we ate pears today", "we ate plums today", "the bus left early"] * 200
    vectors = learn_vectors(texts, width=8, sample=0)
    pears, plums, bus = vectors.rows_for(["pears", "plums", "bus"])[0]
    assert np.linalg.norm(pears - plums) < np.linalg.norm(pears - bus) / 2
