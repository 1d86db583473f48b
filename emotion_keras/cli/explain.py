import sys
from typing import Annotated, Literal

import typer

from emotion_keras.cli import options


def command(
    text: Annotated[str, typer.Argument(help="The text to explain.")],
    model: options.Model = "tweets-en",
    label: Annotated[
        list[str] | None,
        typer.Option(help="A label to show in place of the predicted ones. May be repeated."),
    ] = None,
    output_format: Annotated[
        Literal["table", "jsonl"], typer.Option("--format", help="jsonl gives one line a word.")
    ] = "table",
) -> None:
    """Show how much each word of a text moves each label."""
    import pyarrow as pa
    from rich.console import Console

    from emotion_keras.data.writers import json_lines
    from emotion_keras.runtime.predictor import Predictor

    explanation = Predictor(model).explain(text)
    table = explanation.contributions
    if label:
        explanation = explanation.showing(*label)
        table = table[explanation.shown]
    if output_format == "table":
        Console().print(explanation)
        return
    columns = [pa.array(table.index.tolist(), pa.string()), *table.to_numpy().T.round(6)]
    sys.stdout.buffer.write(json_lines(pa.record_batch(columns, names=["word", *table.columns])))
