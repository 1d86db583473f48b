import json
import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from emotion_keras.cli import options

logger = logging.getLogger(__name__)


def command(
    file: Annotated[Path, typer.Argument(help="Texts, scored or not.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The HTML page to write.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "-m",
            help="Scores a raw file (default: tweets-en), or names the model of a scored one.",
        ),
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Compare its groups.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Follow the shares over its dates.")
    ] = None,
    period: Annotated[
        Literal["hour", "day", "week", "month", "year"] | None,
        typer.Option(help="The step of the timeline. Chosen if not given."),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read dates like 01/02/2026.")
    ] = None,
    checked: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A filled-in sample, to correct the shares with."),
    ] = None,
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Replace a scored file's results with the model's.")
    ] = False,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Sum up the emotions in a file, with intervals."""
    from emotion_keras.analysis.reporting import report

    findings = report(
        file,
        output,
        model=model,
        by=by,
        time=time,
        period=period,
        date_order=date_order,
        checked=checked,
        rescore=rescore,
        text_column=text_column,
        encoding=encoding,
    )
    print(json.dumps(findings.to_dict(), indent=2) if as_json else findings)
    if output:
        logger.info(f"Wrote {output}.")
    elif not as_json:
        logger.info("Add -o report.html for the whole report.")
