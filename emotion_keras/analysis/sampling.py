"""Draws the rows that a person will check."""

import logging
import os
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emotion_keras.analysis.checked import ROW
from emotion_keras.analysis.scored import Data, Model, ScoredRows, open_data
from emotion_keras.analysis.streams import Reservoir
from emotion_keras.atomic import atomic_path
from emotion_keras.data import writers
from emotion_keras.data.cells import as_text
from emotion_keras.data.columns import fold
from emotion_keras.data.tables import open_table
from emotion_keras.errors import InputError
from emotion_keras.runtime.bulk import kept_columns

logger = logging.getLogger(__name__)

MAX_ROWS = 100_000
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")


def sample(
    data: Data,
    output: str | os.PathLike[str] | None = None,
    *,
    rows: int = 300,
    seed: int = 0,
    model: Model | None = None,
    text_column: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Returns random rows to check: `row`, the input's columns, and an empty column per label.

    The model's answers are left out, so as not to sway the person who fills it in. The order is
    random too, so that person may stop at any point.

    Args:
        data: A file or a DataFrame, scored or not.
        output: A file to write as well. One that holds answers is never replaced.
        model: Names the labels, if `data` is not scored.
    """
    if not 1 <= rows <= MAX_ROWS or seed < 0:
        raise InputError(f"A sample has 1 to {MAX_ROWS:,} rows, and its seed is 0 or more.")
    source = ScoredRows(open_data(data, text_column, encoding), model)
    if ROW in source.labels:
        raise InputError(f"A label named {ROW!r} would clash with the row number. Rename it.")
    if output is not None:
        _check_output(Path(output), source.labels)
    kept = kept_columns(source.table.columns, [ROW, *source.labels], source.table.text_index)

    reservoir, start, found = Reservoir(rows, seed), 0, 0
    for _, batch in source.batches():
        positions, tickets = reservoir.draw(len(batch))
        # Rows that count in no share would waste the checker's time.
        counted = source.results(batch.take(positions)).counted
        chosen = positions[counted]
        columns = [start + chosen + 1, *(batch.column(index).take(chosen) for index in kept)]
        reservoir.add(pa.table(columns, names=[ROW, *kept.values()]), tickets[counted])
        start, found = start + len(batch), found + len(chosen)
    if not found:
        raise InputError(f"{source.name} has no text that the model reads. Check the text column.")
    if found < rows:
        logger.info(
            f"{source.name} has only {found:,} readable rows, so the sample is all of them."
        )

    drawn = reservoir.rows()
    for label in source.labels:
        drawn = drawn.append_column(label, pa.nulls(len(drawn), pa.int64()))
    if output is not None:
        _write(drawn.combine_chunks().to_batches()[0], Path(output))
    return drawn.rename_columns(writers.distinct(drawn.schema.names)).to_pandas()


def _check_output(path: Path, labels: list[str]) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"End the name of {path} in one of {', '.join(_SUFFIXES)}.")
    if path.exists() and not (path.is_file() and _is_blank(path, labels)):
        raise InputError(
            f"{path} exists and is not a blank sample, so work might be lost. Choose another name."
        )


def _is_blank(path: Path, labels: list[str]) -> bool:
    if not path.stat().st_size:
        return True
    try:
        table = open_table(path, text_column=ROW)
        if list(map(fold, table.columns[-len(labels) :])) != list(map(fold, labels)):
            return False
        return not any(
            pc.match_substring_regex(as_text(column), r"\S").true_count
            for batch in table.batches()
            for column in batch.columns[-len(labels) :]
        )
    except InputError:
        return False


def _write(rows: pa.RecordBatch, path: Path) -> None:
    suffix = path.suffix.lower()
    with atomic_path(path) as draft:
        if suffix == ".jsonl":
            draft.write_bytes(writers.json_lines(rows))
        elif suffix == ".parquet":
            with writers.parquet_writer(draft, rows.schema) as write:
                write(rows)
        elif suffix == ".xlsx":
            writers.check_fits_sheet(iter([rows]), "The sample")
            with writers.sheet_writer(draft, rows.schema) as write:
                write(rows)
        else:
            header = pa.record_batch([[name] for name in rows.schema.names], rows.schema.names)
            separator = "\t" if suffix == ".tsv" else ","
            lines = [writers.delimited_lines(part, separator) for part in (header, rows)]
            draft.write_bytes(b"".join(lines))
