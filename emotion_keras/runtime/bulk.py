"""Scores a file of any size in flat memory, one row out for each row in."""

import logging
import os
import stat
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from emotion_keras import __version__
from emotion_keras.cores import usable_cores
from emotion_keras.data.columns import listing, result_columns
from emotion_keras.data.tables import InputFormat, Table, open_table
from emotion_keras.data.writers import check_fits_sheet, distinct
from emotion_keras.errors import InputError
from emotion_keras.progress import progress_bar
from emotion_keras.runtime.outputs import Destination, OutputFormat
from emotion_keras.runtime.predictor import Predictor
from emotion_keras.runtime.store import DEFAULT_MODEL, ModelSource

logger = logging.getLogger(__name__)

_MAX_SCORERS = 8  # More would wait for the reader and the writer.


@dataclass(frozen=True)
class Summary:
    """What a run wrote.

    Args:
        statuses: The number of rows with each `text_status`.
        bad_lines: The numbers of the JSON lines that could not be read, and so have no row.
        resumed_rows: How many of the rows an earlier, broken-off run had written.
    """

    statuses: dict[str, int]
    bad_lines: list[int]
    resumed_rows: int

    @property
    def rows(self) -> int:
        return sum(self.statuses.values())

    def __str__(self) -> str:
        counts = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items())
        skipped = f" Skipped {len(self.bad_lines):,} bad line(s)." if self.bad_lines else ""
        return f"Scored {self.rows:,} row(s){': ' if counts else ''}{counts}.{skipped}"


def predict_file(
    path: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    model: ModelSource | Predictor = DEFAULT_MODEL,
    text_column: str | None = None,
    encoding: str | None = None,
    input_format: InputFormat | None = None,
    output_format: OutputFormat | None = None,
    verbatim: bool = False,
) -> Summary:
    """Writes each row of a file again, followed by `predicted`, the scores and `text_status`.

    The output appears under its name only when whole. After a broken-off run to CSV, TSV or
    JSON Lines, the same call resumes, if the input and the model are unchanged.

    Args:
        path: Any file that `open_table` reads, or `-` for standard input.
        output: A file whose extension picks the format. Standard output, as CSV, if not given.
        model: A preset's name, a model folder, or a `Predictor` with thresholds of its own.
        verbatim: In CSV and TSV, leaves out the apostrophe before a cell that a spreadsheet
            would run as a formula.
    """
    destination = Destination.choose(output, output_format, verbatim)
    _refuse_to_overwrite(path, destination.path)
    predictor = model if isinstance(model, Predictor) else Predictor(model)
    stamp = _stamp(path)
    table = open_table(
        path,
        text_column=text_column,
        encoding=encoding,
        input_format=input_format,
        rereadable=destination.format == "xlsx",
    )
    if destination.format == "xlsx":
        check_fits_sheet(table.batches(), table.source.name)

    result_schema = predictor.predict_table([]).schema
    kept = kept_columns(table.columns, result_schema.names, table.text_index)
    fields = [table.schema.field(index).with_name(name) for index, name in kept.items()]
    schema = pa.schema([*fields, *result_schema])

    def score(batch: pa.RecordBatch) -> pa.RecordBatch:
        results = predictor.predict_table(table.texts(batch), threads=1).columns
        columns = [*map(batch.column, kept), *(result.combine_chunks() for result in results)]
        return pa.record_batch(columns, schema=schema)

    options = (text_column, encoding, input_format, destination.format, verbatim)
    job = repr((__version__, stamp, predictor.fingerprint, options)) if stamp else None
    with destination.open(schema, list(kept).index(table.text_index), job) as out:
        resumed_rows = out.statuses.total()
        if resumed_rows:
            logger.info(f"Resuming {output} after row {resumed_rows:,}.")
        # A bar would be drawn over rows that go to the same terminal.
        quiet = destination.path is None and sys.stdout.isatty()
        with closing(_with_progress(table)) as shown:
            _overlap(_after(resumed_rows, table.batches() if quiet else shown), score, out.write)
    return Summary(dict(out.statuses.most_common()), table.bad_lines, resumed_rows)


def print_predictions(texts: Sequence[str], predictor: Predictor, destination: Destination) -> None:
    """Writes the results for a few texts that come from no file."""
    column = pa.array(texts, pa.string())
    rows = predictor.predict_table(column).add_column(0, "text", column)
    if destination.format == "xlsx":
        check_fits_sheet(rows.to_batches(), "The input")
    with destination.open(rows.schema, text_index=0) as out:
        for batch in rows.to_batches():
            out.write(batch)


def kept_columns(names: list[str], result_names: list[str], text_index: int) -> dict[int, str]:
    """The input's columns that go before the results, by index, with their names in the output.

    An earlier run's results are replaced. Any other column that has a result's name is renamed.
    """
    stale = result_columns(names)
    kept = {i: name for i, name in enumerate(names) if name not in stale or i == text_index}
    clashes = [index for index, name in kept.items() if name in result_names]
    if clashes:
        free = distinct([*names, *(f"input_{names[index]}" for index in clashes)])[len(names) :]
        kept.update(zip(clashes, free, strict=True))
        logger.warning(f"The results take some columns' names, so those are now {listing(free)}.")
    return kept


def _refuse_to_overwrite(path: str | os.PathLike[str], output: Path | None) -> None:
    with suppress(OSError):
        source = os.fstat(sys.stdin.fileno()) if os.fspath(path) == "-" else Path(path).stat()
        target = output.stat() if output else os.fstat(sys.stdout.fileno())
        if stat.S_ISREG(source.st_mode) and os.path.samestat(source, target):
            raise InputError("The output would overwrite the input. Choose another name for it.")


def _stamp(path: str | os.PathLike[str]) -> tuple[int, ...] | None:
    """Changes whenever the file does, even if its modification time is put back."""
    if os.fspath(path) == "-" or not Path(path).is_file():
        return None
    found = Path(path).stat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _with_progress(table: Table) -> Generator[pa.RecordBatch, None, None]:
    with progress_bar("Scoring", 1 if table.source.is_file else None) as advance:
        shown = 0.0
        for batch in table.batches():
            yield batch
            advance(table.source.fraction_read - shown)
            shown = table.source.fraction_read


def _after(rows: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        if rows < len(batch):
            yield batch[max(rows, 0) :]
        rows -= len(batch)


def _overlap(
    batches: Iterator[pa.RecordBatch],
    score: Callable[[pa.RecordBatch], pa.RecordBatch],
    write: Callable[[pa.RecordBatch], None],
) -> None:
    """Reads one batch while those before it are scored, one a core, and an older one is written."""

    def write_in_turn(scored: Future[pa.RecordBatch], previous: Future[None] | None) -> None:
        if previous:
            previous.result()  # Once a batch has failed, no later one may be written.
        write(scored.result())

    scorers = min(usable_cores(), _MAX_SCORERS)
    scorer, writer = ThreadPoolExecutor(scorers), ThreadPoolExecutor(1)
    pending: deque[Future[None]] = deque()
    try:
        for batch in batches:
            previous = pending[-1] if pending else None
            pending.append(writer.submit(write_in_turn, scorer.submit(score, batch), previous))
            if len(pending) == scorers + 2:
                pending.popleft().result()
        while pending:
            pending.popleft().result()
    finally:
        scorer.shutdown(cancel_futures=True)
        writer.shutdown(cancel_futures=True)
