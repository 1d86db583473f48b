"""Options that several commands share."""

from typing import Annotated

import typer

Model = Annotated[
    str, typer.Option("--model", "-m", help="A preset's name, a model folder or a .tflite file.")
]
TextColumn = Annotated[
    str | None, typer.Option(help="The column that holds the text. Found if not given.")
]
Encoding = Annotated[
    str | None, typer.Option(help="The input's character encoding. Found if not given.")
]
LabelColumn = Annotated[str | None, typer.Option(help="One column that holds label names.")]
Json = Annotated[bool, typer.Option("--json", help="Print the numbers as JSON.")]
