import logging
from pathlib import Path
from typing import Annotated

import typer

from emotion_keras.cli import options

logger = logging.getLogger(__name__)


def command(
    file: Annotated[Path, typer.Argument(help="A filled-in sample.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A folder for the tuned copy of the model."),
    ] = None,
    model: options.Model = "tweets-en",
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Fit a model's thresholds to checked rows, with no retraining."""
    from emotion_keras.analysis.tuning import tune

    tuned = tune(file, output, model=model, text_column=text_column, encoding=encoding)
    print(tuned.rename_axis(None).to_string(float_format="{:.2f}".format, na_rep="-"))
    ending = f"Use it with --model {output}." if output else "Add -o FOLDER to save the model."
    logger.info(f"The new F1 is cross-validated on these rows. {ending}")
