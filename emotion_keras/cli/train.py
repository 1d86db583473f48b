from pathlib import Path
from typing import Annotated, Literal

import typer

from emotion_keras.cli import options

Option = typer.Option


def command(
    context: typer.Context,
    file: options.LabelledFile,
    output: options.ModelOutput,
    validation: options.Validation = None,
    text_column: options.TextColumn = None,
    labels: options.Labels = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    start_from: Annotated[
        str | None,
        Option("--from", help="A preset or model folder to start from. Chosen if not given."),
    ] = None,
    architecture: Annotated[
        Literal["attnconvnet", "mvcnn", "phrasenet"] | None,
        Option(help="Train this network from scratch."),
    ] = None,
    vectors: options.Vectors = None,
    emoji: options.Emoji = None,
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
    metric: options.Metric = "f1",
    epochs: Annotated[
        int | None, Option(min=1, help="Train this long instead of stopping early.")
    ] = None,
    seed: options.Seed = 0,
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
        command=options.as_typed(context),
    )
    print(output)
