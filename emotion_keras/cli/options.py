"""Options that several commands share."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

_PATHS = {"file", "output", "validation", "start_from", "vectors", "lexicon", "pretrain", "synth"}
_PATHS |= {"unlabelled", "cache"}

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

LabelledFile = Annotated[Path, typer.Argument(help="Texts with their labels.")]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")]
Validation = Annotated[
    Path | None,
    typer.Option(help="Labelled rows for thresholds and stopping. By default taken from FILE."),
]
Labels = Annotated[
    str | None, typer.Option(metavar="A,B,...", help="The labels to learn. Found if not given.")
]
Vectors = Annotated[
    list[Path] | None, typer.Option(help="A word vector file or spaCy folder. May be repeated.")
]
Emoji = Annotated[
    str | None, typer.Option(metavar="LANGUAGE|off", help="How a new network reads emoji out.")
]
Metric = Annotated[
    Literal["f1", "jaccard"], typer.Option(help="What thresholds and stopping aim at.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same model.")]


def as_typed(context: typer.Context) -> str:
    """Returns this command with bare file names. The card travels with every export."""
    words = ["emotion-keras", context.info_name or ""]
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "", parameter.default)
        if given == parameter.default or given is None:
            continue
        if given is False:
            words.append(parameter.secondary_opts[0])
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            words += [name for name in parameter.opts[:1] if name.startswith("-")]
            words.append(Path(value).name if _is_path(parameter.name, value) else str(value))
    return shlex.join(words)


def _is_path(parameter: str | None, value: str | Path) -> bool:
    return parameter in _PATHS or (parameter == "teacher" and Path(value).exists())
