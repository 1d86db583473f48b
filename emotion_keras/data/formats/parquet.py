"""Parquet files. Columns keep their types."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from emotion_keras.data.formats import BATCH_ROWS, Rows
from emotion_keras.data.formats.source import Source
from emotion_keras.errors import InputError

_BATCH_BYTES = 32_000_000


def read_parquet(source: Source) -> Rows:
    path = source.plain_file()

    @contextmanager
    def opened() -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{source.name} is not a readable Parquet file ({' '.join(str(error).split())}). "
                "Download or copy it again."
            ) from None

    def read() -> Iterator[pa.RecordBatch]:
        with opened() as file:
            total, done = file.metadata.num_rows, 0
            size = sum(
                file.metadata.row_group(group).total_byte_size
                for group in range(file.num_row_groups)
            )
            rows = min(BATCH_ROWS, _BATCH_BYTES * total // max(size, 1) + 1)
            for batch in file.iter_batches(rows, use_threads=False):
                done += len(batch)
                source.fraction_read = done / total
                yield batch

    with opened() as file:
        return Rows(file.schema_arrow, read)
