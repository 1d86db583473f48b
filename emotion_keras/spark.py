"""Scores a column of a PySpark DataFrame. The executors import no TensorFlow."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from emotion_keras.data.columns import find_column
from emotion_keras.data.tables import texts_in
from emotion_keras.runtime.bulk import kept_columns
from emotion_keras.runtime.predictor import Predictor
from emotion_keras.runtime.store import DEFAULT_MODEL, ModelSource, read_lite_model

try:
    from pyspark.sql import DataFrame
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StructType
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "emotion_keras.spark needs PySpark. Install emotion-keras with its [spark] extra."
    ) from error


def score(
    dataframe: DataFrame,
    text_column: str = "text",
    *,
    model: ModelSource = DEFAULT_MODEL,
    thresholds: Mapping[str, float] | float | None = None,
) -> DataFrame:
    """Returns the DataFrame with `predicted`, the scores and `text_status` after its own columns.

    Args:
        model: A preset's name, a model folder or a `.tflite` file. It is read on the driver and
            travels with the job, so the executors need this package but not the model.
        thresholds: Replaces the model's own, for the labels named or, given one number, for all.
    """
    names = dataframe.columns
    text_index = find_column(names, text_column, "The DataFrame")
    saved = read_lite_model(model)
    content = replace(saved, card=saved.card.with_thresholds(thresholds)).to_bytes()
    results = _predictor(content).predict_table([]).schema
    kept = kept_columns(names, results.names, text_index)

    # Spark finds columns by name, which fails on repeated names and dots. Numbers always work.
    numbered = dataframe.toDF(*(f"column_{index}" for index in range(len(names))))
    schema = StructType([*(numbered.schema[index] for index in kept), *from_arrow_schema(results)])

    def score_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        predictor = _predictor(content)
        for batch in batches:
            scored = predictor.predict_table(texts_in(batch.column(text_index), text_column))
            columns = [*map(batch.column, kept), *(c.combine_chunks() for c in scored.columns)]
            yield pa.record_batch(columns, schema.names)

    return numbered.mapInArrow(score_partition, schema).toDF(*kept.values(), *results.names)


@lru_cache(maxsize=2)
def _predictor(content: bytes) -> Predictor:
    """Spark reuses its Python processes, so each loads a model once."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.tflite")
        path.write_bytes(content)
        return Predictor(path)
