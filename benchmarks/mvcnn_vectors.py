"""Builds the three sets of word vectors that benchmarks/mvcnn.py uses as channels.

    pip install huggingface_hub safetensors
    python benchmarks/mvcnn_vectors.py SPACY_FOLDER TWEETS.txt OUTPUT_FOLDER

SPACY_FOLDER is an unpacked en_core_web_lg, and TWEETS.txt holds one unlabelled tweet a line.
It ends by printing how well mutual learning fills each set from the other two.
"""

import argparse
import json
from pathlib import Path

import smart_open
from huggingface_hub import hf_hub_download
from safetensors import safe_open

import emotion_keras as ek
from emotion_keras.data.mutual_learning import fill_error
from emotion_keras.data.vector_writer import write_vectors
from emotion_keras.data.vectors import WordVectors, learn_vectors

ENCODER = "FacebookAI/roberta-base"
WEB_WORDS = 150_000


def web_vectors(spacy_folder: Path) -> WordVectors:
    """spaCy's 300-d vectors, cut to their most frequent words so that they load quickly."""
    vectors = ek.read_vectors(spacy_folder).spelled_for(ek.token_rules())
    return WordVectors(vectors.words[:WEB_WORDS], vectors.matrix[:WEB_WORDS])


def tweet_vectors(tweets: Path) -> WordVectors:
    """50-d skip-gram vectors, trained on the tweets."""
    with smart_open.open(tweets, encoding="utf-8") as file:
        return learn_vectors(list(file), width=50, epochs=4, min_count=5)


def encoder_vectors() -> WordVectors:
    """The 768-d rows of a transformer's input table, for the pieces that begin a word."""
    pieces = json.loads(Path(hf_hub_download(ENCODER, "vocab.json")).read_bytes())
    with safe_open(hf_hub_download(ENCODER, "model.safetensors"), "numpy") as weights:
        table = weights.get_tensor("roberta.embeddings.word_embeddings.weight")
    # Ġ stands for the space before a word. Pieces outside ASCII are bytes, not letters.
    rows = {
        piece[1:]: row
        for piece, row in pieces.items()
        if piece.startswith("Ġ") and piece[1:] and piece[1:].isascii()
    }
    return WordVectors(list(rows), table[list(rows.values())])


def print_fill_errors(sets: dict[str, WordVectors]) -> None:
    sets = {name: vectors.spelled_for(ek.token_rules()) for name, vectors in sets.items()}
    print("| Set | Words | Width | Held-out words | Projected | Mean vector | Random |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name, vectors in sets.items():
        error = fill_error(vectors, [other for other in sets.values() if other is not vectors])
        words, width = vectors.matrix.shape
        print(
            f"| {name} | {words:,} | {width} | {error.words:,} | {error.projected:.2f} "
            f"| {error.mean:.2f} | {error.random:.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("spacy_folder", "tweets", "output"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    builders = {
        "web": lambda: web_vectors(arguments.spacy_folder),
        "tweets": lambda: tweet_vectors(arguments.tweets),
        "encoder": encoder_vectors,
    }
    for name, build in builders.items():
        path = arguments.output / f"{name}.bin"
        if not path.exists():
            write_vectors(build(), path)
    print_fill_errors(
        {name: ek.read_vectors(arguments.output / f"{name}.bin") for name in builders}
    )


if __name__ == "__main__":
    main()
