import json
from pathlib import Path
from typing import Annotated

import typer

from emotion_keras.cli import options


def command(
    file: Annotated[Path, typer.Argument(help="Texts with their true labels.")],
    model: options.Model = "tweets-en",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An HTML page with curves and the worst mistakes."),
    ] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Measure a model on a labelled file."""
    import pandas as pd

    from emotion_keras.analysis.evaluation import evaluate

    figures = evaluate(
        file,
        model,
        output=output,
        text_column=text_column,
        label_column=label_column,
        encoding=encoding,
    )
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    intervals = figures["intervals"]
    rows = {
        label: {
            name: _shown(row[name], **ends) for name, ends in intervals["labels"][label].items()
        }
        | {"support": row["support"]}
        for label, row in figures["labels"].items()
    }
    print(pd.DataFrame.from_dict(rows, orient="index").to_string())
    print(f"\n{figures['rows']:,} rows, with 95% intervals:")
    for key, title in [("jaccard", "Jaccard"), ("micro_f1", "micro F1"), ("macro_f1", "macro F1")]:
        print(f"{title:9}{_shown(figures[key], **intervals[key])}")


def _shown(value: float, low: float | None, high: float | None) -> str:
    return "-" if low is None else f"{value:.3f} ({low:.3f}-{high:.3f})"
