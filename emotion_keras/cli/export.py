from pathlib import Path
from typing import Annotated, Literal

import typer

from emotion_keras.cli import options


def command(
    kind: Annotated[Literal["saved-model", "tflite", "web"], typer.Argument(help="What to write.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write it.")],
    model: options.Model = "tweets-en",
) -> None:
    """Write a model for TF Serving, for phones or for the web."""
    from emotion_keras.classifier.text_classifier import TextClassifier

    formats = {"saved-model": "tf_saved_model", "tflite": "litert"}
    print(TextClassifier.from_preset(model).export(output, formats[kind]))
