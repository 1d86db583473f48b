import logging
from pathlib import Path
from typing import Annotated

import typer

from emotion_keras.cli import options

logger = logging.getLogger(__name__)


def command(
    file: Annotated[Path, typer.Argument(help="Texts, scored or not.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.")
    ],
    rows: Annotated[int, typer.Option("--rows", "-n", help="How many rows to draw.")] = 300,
    seed: Annotated[int, typer.Option(help="The same seed draws the same rows.")] = 0,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="Names the labels of a raw file (default: tweets-en)."),
    ] = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Draw random rows for a person to check."""
    from emotion_keras.analysis.sampling import sample

    drawn = sample(
        file, output, rows=rows, seed=seed, model=model, text_column=text_column, encoding=encoding
    )
    logger.info(
        f"Wrote {len(drawn):,} rows to {output}. From the top down, put 1 under each label that "
        "fits and 0 under the rest. Then pass it to `report` as --checked."
    )
