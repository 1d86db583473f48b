"""One reader for each kind of file. `emotion_keras.data.tables` chooses between them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

BATCH_ROWS = 20_000


@dataclass
class Rows:
    """What a reader found in a file.

    Args:
        read: Yields the rows from the first one on, the same batches on every call.
        first_row: The number that a spreadsheet would show beside the first row.
        drop_blank: Whether a row with nothing in it is only layout.
        free_text: The columns that the file itself marks as typed answers.
        bad_lines: The numbers of the lines that could not be read.
    """

    schema: pa.Schema
    read: Callable[[], Iterator[pa.RecordBatch]]
    first_row: int = 1
    drop_blank: bool = False
    free_text: list[str] = field(default_factory=list)
    bad_lines: list[int] = field(default_factory=list)
