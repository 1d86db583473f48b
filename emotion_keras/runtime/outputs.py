"""Where scored rows go: standard output, or a file that appears only when whole."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import pyarrow as pa

from emotion_keras.data import writers
from emotion_keras.data.cells import as_text, without_controls
from emotion_keras.errors import InputError
from emotion_keras.runtime.drafts import draft_of

OutputFormat = Literal["table", "csv", "tsv", "jsonl", "parquet", "xlsx"]
_SUFFIXES: dict[str, OutputFormat] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
_WHOLE_FILE_WRITERS = {"parquet": writers.parquet_writer, "xlsx": writers.sheet_writer}


@dataclass
class Output:
    """`write` takes scored rows. `statuses` counts those written, by this run or one it resumes."""

    write: Callable[[pa.RecordBatch], None]
    statuses: Counter[str]


@dataclass(frozen=True)
class Destination:
    """A path, or None for standard output, and how to write there."""

    path: Path | None
    format: OutputFormat
    verbatim: bool

    @classmethod
    def choose(
        cls,
        path: str | os.PathLike[str] | None,
        output_format: OutputFormat | None,
        verbatim: bool,
        default: OutputFormat = "csv",
    ) -> "Destination":
        """Takes the format from the path's extension, or else from `output_format`."""
        target = None if path is None or os.fspath(path) == "-" else Path(path)
        if target and target.is_dir():
            raise InputError(f"{target} is a folder. Name a file in it, such as scored.csv.")
        by_suffix = _SUFFIXES.get(target.suffix.lower()) if target else None
        if by_suffix and output_format not in (None, by_suffix):
            raise InputError(f"{target} cannot hold the format {output_format}. Drop --format.")
        chosen = by_suffix or output_format
        destination = cls(target, chosen or default, verbatim)
        if destination.is_file and chosen is None:
            raise InputError(
                f"Cannot tell which format {target} should have. "
                f"End its name in one of {', '.join(_SUFFIXES)}, or pass --format."
            )
        if not destination.is_file and chosen in _WHOLE_FILE_WRITERS:
            raise InputError(f"The format {chosen} needs a file. Pass -o scored.{chosen}.")
        return destination

    @property
    def is_file(self) -> bool:
        """False for a pipe or a device, which must be written in place and never replaced."""
        if self.path is None or str(self.path).startswith(("/dev/std", "/dev/fd/")):
            return False
        return self.path.is_file() or not self.path.exists()

    @contextmanager
    def open(self, schema: pa.Schema, text_index: int, job: str | None = None) -> Iterator[Output]:
        """Yields the output. A `job` makes CSV, TSV and JSON Lines resumable; see `Draft`."""
        if self.path is None:
            sys.stdout.flush()
            yield self._to_stream(sys.stdout.buffer, schema, text_index)
        elif not self.is_file:
            with self.path.open("ab") as stream:
                yield self._to_stream(stream, schema, text_index)
        elif self.format in _WHOLE_FILE_WRITERS:
            with (
                draft_of(self.path, None) as draft,
                _WHOLE_FILE_WRITERS[self.format](draft.path, schema) as write,
            ):
                yield _counting(write)
        else:
            header, encode = self._encoding(schema, text_index, terminal=False)
            with draft_of(self.path, job) as draft:
                if not draft.size:
                    draft.append(header, Counter())
                yield Output(
                    lambda rows: draft.append(encode(rows), _statuses(rows)), draft.statuses
                )

    def _to_stream(self, stream: IO[bytes], schema: pa.Schema, text_index: int) -> Output:
        header, encode = self._encoding(schema, text_index, stream.isatty())

        def send(data: bytes) -> None:
            # Unbuffered standard output may take only part of the bytes.
            view = memoryview(data)
            while view:
                view = view[stream.write(view) :]
            stream.flush()

        send(header)
        return _counting(lambda rows: send(encode(rows)))

    def _encoding(
        self, schema: pa.Schema, text_index: int, terminal: bool
    ) -> tuple[bytes, Callable[[pa.RecordBatch], bytes]]:
        """The header's bytes, and the function that gives the rows' bytes."""
        if self.format == "jsonl":
            return b"", writers.json_lines
        if self.format == "table":
            return b"", lambda rows: _for_reading(rows, text_index)
        separator = "\t" if self.format == "tsv" else ","

        def encode(rows: pa.RecordBatch) -> bytes:
            return writers.delimited_lines(
                rows, separator, verbatim=self.verbatim, terminal=terminal
            )

        return encode(pa.record_batch([[name] for name in schema.names], schema.names)), encode


def _statuses(rows: pa.RecordBatch) -> Counter[str]:
    counts = rows.column("text_status").value_counts().to_pylist()
    return Counter({count["values"]: count["counts"] for count in counts})


def _counting(write: Callable[[pa.RecordBatch], None]) -> Output:
    statuses: Counter[str] = Counter()

    def write_and_count(rows: pa.RecordBatch) -> None:
        write(rows)
        statuses.update(_statuses(rows))

    return Output(write_and_count, statuses)


def _for_reading(rows: pa.RecordBatch, text_index: int) -> bytes:
    """Each text, and under it the predicted labels with their scores."""
    texts = as_text(rows.column(text_index)).fill_null("").to_pylist()
    start = rows.schema.get_field_index("predicted")
    lines = []
    for text, row in zip(
        texts, rows.select(range(start, rows.num_columns)).to_pylist(), strict=True
    ):
        labels = row["predicted"].split(",") if row["predicted"] else []
        verdict = (
            ", ".join(f"{label} {row[f'score_{label}']:.2f}" for label in labels) or "no label"
        )
        status = "" if row["text_status"] == "ok" else f" ({row['text_status']})"
        lines += [" ".join(text.split()), f"    {verdict}{status}"]
    return writers.joined_lines(without_controls(pa.array(lines, pa.string())))
