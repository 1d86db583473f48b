import json
from pathlib import Path
from typing import Annotated

import typer

from emotion_keras.cli import options


def command(
    file: Annotated[Path, typer.Argument(help="Texts with their true labels.")],
    model: options.Model = "tweets-en",
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Measure a model on a labelled file."""
    import pandas as pd

    from emotion_keras.analysis.evaluation import evaluate

    figures = evaluate(
        file, model, text_column=text_column, label_column=label_column, encoding=encoding
    )
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    print(
        pd.DataFrame.from_dict(figures["labels"], orient="index").to_string(
            float_format="{:.3f}".format
        )
    )
    print(
        f"\n{figures['rows']:,} rows: Jaccard {figures['jaccard']:.3f}, "
        f"micro F1 {figures['micro_f1']:.3f}, macro F1 {figures['macro_f1']:.3f}"
    )
