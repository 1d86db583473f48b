from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from emotion_keras.cli import options
from emotion_keras.errors import InputError


def command(
    kind: Annotated[Literal["saved-model", "tflite", "web"], typer.Argument(help="What to write.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write it.")],
    model: options.Model = "tweets-en",
    max_mb: Annotated[
        float | None, typer.Option(help="For tflite: drop rare words until the file is this small.")
    ] = None,
    texts: Annotated[
        Path | None, typer.Option(help="With --max-mb: a file of texts whose words to keep.")
    ] = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Write a model for TF Serving, for phones or for the web."""
    if kind != "tflite" and (max_mb is not None or texts):
        raise InputError(
            "--max-mb and --texts are for `export tflite`. `export web --model` takes its file."
        )
    if kind == "web":
        from emotion_keras.export.web import export_web

        print(export_web(output, model))
        return

    pruning: dict[str, Any] = {"max_mb": max_mb}
    if texts:
        from emotion_keras.data.tables import open_table

        table = open_table(texts, text_column=text_column, encoding=encoding)
        pruning["texts"] = [text for rows in table.batches() for text in table.texts(rows).tolist()]

    from emotion_keras.classifier.text_classifier import TextClassifier

    classifier = TextClassifier.from_preset(model)
    if kind == "tflite":
        print(classifier.export(output, "litert", **pruning))
    else:
        print(classifier.export(output, "tf_saved_model"))
