"""`emotion-keras predict`."""

import logging
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from emotion_keras.cli import options
from emotion_keras.errors import InputError

if TYPE_CHECKING:
    from emotion_keras.runtime.predictor import Predictor

logger = logging.getLogger(__name__)


def command(
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="Texts to score.")
    ] = None,
    input_file: Annotated[
        str | None,
        typer.Option(
            "--input",
            "-i",
            metavar="FILE",
            help="CSV, TSV, xlsx, Parquet, JSON (Lines) or one text a line; - is standard input.",
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file."
        ),
    ] = None,
    model: options.Model = "tweets-en",
    text_column: options.TextColumn = None,
    output_format: Annotated[
        Literal["table", "csv", "tsv", "jsonl"] | None,
        typer.Option("--format", help="By default, table for TEXT and csv for a file."),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        typer.Option(metavar="[LABEL=]P", help="Replaces all thresholds, or one. May be repeated."),
    ] = None,
    encoding: options.Encoding = None,
    input_format: Annotated[
        Literal["csv", "json", "text"] | None,
        typer.Option(help="How to read a text file. Found if not given."),
    ] = None,
    verbatim: Annotated[
        bool,
        typer.Option("--verbatim", help="In CSV and TSV, put no ' before formula-like cells."),
    ] = False,
) -> None:
    """Score texts, or every row of a file."""
    from emotion_keras.runtime.bulk import predict_file, print_predictions
    from emotion_keras.runtime.outputs import Destination

    texts, settings = list(texts or ()), list(threshold or ())
    # One --threshold may be followed by several settings, which the parser takes for texts.
    if settings:
        settings += [text for text in texts if re.fullmatch(r"[^\s=]+=[01]?\.?\d+", text)]
        texts = [text for text in texts if text not in settings[len(threshold or ()) :]]
    if bool(texts) == (input_file is not None):
        raise InputError('Give either texts, as in predict "So happy!", or a file with -i FILE.')

    try:
        if input_file is None:
            destination = Destination.choose(output, output_format, verbatim, default="table")
            if re.fullmatch(r"\S{1,200}\.\w+", texts[0]) and Path(texts[0]).is_file():
                logger.warning(f"Scoring the name {texts[0]!r}. To score that file, put -i first.")
            texts = [os.fsencode(text).decode(errors="replace") for text in texts]
            print_predictions(texts, _predictor(model, settings), destination)
            return
        summary = predict_file(
            input_file,
            output,
            model=_predictor(model, settings),
            text_column=text_column,
            encoding=encoding,
            input_format=input_format,
            output_format=output_format,
            verbatim=verbatim,
        )
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python must not flush to it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if sys.stderr.isatty() or summary.bad_lines or set(summary.statuses) != {"ok"}:
        logger.info(summary)


def _predictor(model: str, settings: list[str]) -> "Predictor":
    from emotion_keras.runtime.predictor import Predictor

    thresholds = {}
    for setting in settings:
        label, _, number = setting.rpartition("=")
        try:
            thresholds[label] = float(number)
        except ValueError:
            raise InputError(
                f"--threshold {setting!r} is not a probability. Write 0.4 or joy=0.4."
            ) from None
    common = thresholds.pop("", None)
    if thresholds and common is not None:
        thresholds = dict.fromkeys(Predictor(model).labels, common) | thresholds
    return Predictor(model, thresholds=thresholds or common)
