import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from emotion_keras.cli import options

Option = typer.Option
_PATHS = {"file", "output", "validation", "start_from", "vectors", "lexicon", "pretrain", "synth"}


def command(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="Texts with their labels.")],
    output: Annotated[Path, Option("--output", "-o", help="The model folder to write.")],
    validation: Annotated[
        Path | None,
        Option(help="Labelled rows for thresholds and stopping. By default a tenth of FILE."),
    ] = None,
    text_column: options.TextColumn = None,
    labels: Annotated[
        str | None, Option(metavar="A,B,...", help="The labels to learn. Found if not given.")
    ] = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    start_from: Annotated[
        str | None,
        Option("--from", help="A preset or model folder to start from. Chosen if not given."),
    ] = None,
    architecture: Annotated[
        Literal["attnconvnet", "mvcnn"] | None, Option(help="Train this network from scratch.")
    ] = None,
    vectors: Annotated[
        list[Path] | None, Option(help="A word vector file or spaCy folder. May be repeated.")
    ] = None,
    emoji: Annotated[
        str | None, Option(metavar="LANGUAGE|off", help="How a new network reads emoji out.")
    ] = None,
    attention: Annotated[bool, Option(help="Whether a new attnconvnet has attention.")] = True,
    lexicon: Annotated[Path | None, Option(help="A file of words and their labels.")] = None,
    lexicon_mode: Annotated[
        Literal["nrc1", "nrc2"], Option(help="nrc1 learns from lexicon counts; nrc2 raises logits.")
    ] = "nrc2",
    pretrain: Annotated[
        Path | None, Option(help="Unlabelled texts to pre-train a new mvcnn on.")
    ] = None,
    synth: Annotated[
        Path | None, Option(help="Unlabelled texts for the model to label and learn from.")
    ] = None,
    ensemble: Annotated[int, Option(min=1, help="Train this many seeds as one model.")] = 1,
    metric: Annotated[
        Literal["f1", "jaccard"], Option(help="What thresholds and stopping aim at.")
    ] = "f1",
    epochs: Annotated[
        int | None, Option(min=1, help="Train this long instead of stopping early.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**31, help="The same seed gives the same model.")] = 0,
) -> None:
    """Train a model on your own labelled file."""
    from emotion_keras.training.recipe import train

    train(
        file,
        output,
        validation=validation,
        text_column=text_column,
        labels=None if labels is None else labels.split(","),
        label_column=label_column,
        encoding=encoding,
        start_from=start_from,
        architecture=architecture,
        vectors=vectors or (),
        emoji=emoji,
        attention=attention,
        lexicon=lexicon,
        lexicon_mode=lexicon_mode,
        pretrain=pretrain,
        synth=synth,
        ensemble_size=ensemble,
        metric=metric,
        epochs=epochs,
        seed=seed,
        command=_without_folders(context),
    )
    print(output)


def _without_folders(context: typer.Context) -> str:
    """Returns this command with bare file names. The card travels with every export."""
    words = ["emotion-keras", "train"]
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "", parameter.default)
        if given == parameter.default or given is None:
            continue
        if given is False:
            words.append(parameter.secondary_opts[0])
            continue
        for value in given if isinstance(given, list | tuple) else [given]:
            words += [name for name in parameter.opts[:1] if name.startswith("-")]
            words.append(Path(value).name if parameter.name in _PATHS else str(value))
    return shlex.join(words)
