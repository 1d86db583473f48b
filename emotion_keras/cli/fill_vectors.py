import logging
from pathlib import Path
from typing import Annotated

import typer

logger = logging.getLogger(__name__)


def command(
    file: Annotated[Path, typer.Argument(help="The word vectors that have gaps.")],
    others: Annotated[
        list[Path], typer.Option("--from", help="Vectors that have more words. May be repeated.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A word2vec file: binary if .bin, else text.")
    ],
) -> None:
    """Give a set of word vectors the words that it lacks, projected from other sets."""
    from emotion_keras.data.mutual_learning import fill_error, fill_vectors
    from emotion_keras.data.vector_writer import write_vectors
    from emotion_keras.data.vectors import read_vectors
    from emotion_keras.errors import InputError

    if output.is_dir() or any(output.resolve() == path.resolve() for path in [file, *others]):
        raise InputError(f"{output} is a folder or one of the inputs. Name a new file with -o.")
    vectors, sources = read_vectors(file), [read_vectors(path) for path in others]
    filled = fill_vectors(vectors, sources)
    write_vectors(filled, output)
    logger.info(f"Added {len(filled.words) - len(vectors.words):,} words.")
    if error := fill_error(vectors, sources):
        logger.info(
            f"On {error.words:,} held-out words the squared error is {error.projected:.2f} of the "
            f"vectors' variance. Random vectors give {error.random:.2f}, and the mean vector "
            f"{error.mean:.2f}."
        )
    print(output)
