from pathlib import Path
from typing import Annotated

import typer

from emotion_keras.cli import options

Option = typer.Option


def command(
    context: typer.Context,
    file: options.LabelledFile,
    unlabelled: Annotated[Path, Option(help="Texts for the teacher to label.")],
    output: options.ModelOutput,
    teacher: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="An encoder on Hugging Face, a keras-nlp preset, or attnconvnet. May be repeated. "
            "[default: FacebookAI/roberta-base]",
        ),
    ] = None,
    teacher_epochs: Annotated[int, Option(min=1, help="How long a transformer is fine-tuned.")] = 3,
    validation: options.Validation = None,
    text_column: options.TextColumn = None,
    unlabelled_column: Annotated[
        str | None, Option(help="The unlabelled file's text column. Found if not given.")
    ] = None,
    labels: options.Labels = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    vectors: options.Vectors = None,
    emoji: options.Emoji = None,
    metric: options.Metric = "f1",
    cache: Annotated[
        Path | None, Option(help="Where the teacher and its scores are kept between runs.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Train a small model on your labels and on what a large one says of more texts."""
    from emotion_keras.training.distillation import DEFAULT_TEACHER, distill

    distill(
        file,
        unlabelled,
        output,
        teacher=teacher or DEFAULT_TEACHER,
        teacher_epochs=teacher_epochs,
        validation=validation,
        text_column=text_column,
        unlabelled_column=unlabelled_column,
        labels=None if labels is None else labels.split(","),
        label_column=label_column,
        encoding=encoding,
        vectors=vectors or (),
        emoji=emoji,
        metric=metric,
        cache=cache,
        seed=seed,
        command=options.as_typed(context),
    )
    print(output)
