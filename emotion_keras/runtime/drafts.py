"""An output in the making, which a later run can take up where it stopped."""

import json
import os
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from emotion_keras.atomic import atomic_path
from emotion_keras.errors import InputError


class Draft:
    """The unfinished file, and a checkpoint that says how much of it is sound.

    Args:
        job: Stands for the input, the model and the options. Only the same job is resumed, and
            None never is.

    Attributes:
        statuses: How many of the rows written so far have each `text_status`.
    """

    def __init__(self, folder: Path, job: str | None) -> None:
        self.path = folder / "output"
        self.statuses: Counter[str] = Counter()
        self.size = 0
        self._job = job
        self._checksum = 0
        self._checkpoint = folder / "checkpoint.json"
        if job is None or not self._resume():
            for leftover in folder.iterdir():
                if leftover.name != "lock":
                    leftover.unlink()

    def append(self, data: bytes, statuses: Counter[str]) -> None:
        with self.path.open("ab") as stream:
            stream.write(data)
        self.size += len(data)
        self._checksum = zlib.crc32(data, self._checksum)
        self.statuses += statuses
        newer = self._checkpoint.with_suffix(".new")
        newer.write_text(json.dumps([self._job, self.size, self._checksum, self.statuses]))
        newer.replace(self._checkpoint)

    def _resume(self) -> bool:
        try:
            job, size, checksum, statuses = json.loads(self._checkpoint.read_text())
            if job != self._job:
                return False
            os.truncate(self.path, size)
        except (FileNotFoundError, ValueError):
            return False
        # After a power cut, the checkpoint may have reached the disk before the rows did.
        found = 0
        with self.path.open("rb") as stream:
            while chunk := stream.read(1 << 22):
                found = zlib.crc32(chunk, found)
        if found == checksum:
            self.size, self._checksum, self.statuses = size, checksum, Counter(statuses)
        return found == checksum


@contextmanager
def draft_of(target: Path, job: str | None) -> Iterator[Draft]:
    """Yields a draft in a hidden folder beside `target`, and gives it that name once it is whole.

    The folder outlives a failure only if running the same job again could finish it.
    """
    import filelock

    resolved = target.resolve()
    folder = resolved.with_name(f".{resolved.name}.partial")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Choose another path.") from None
    lock = filelock.FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"Another run is writing {target}. Wait, or choose another path."
        ) from None

    keep = False
    try:
        draft = Draft(folder, job)
        yield draft
        with draft.path.open("ab") as stream:
            os.fsync(stream.fileno())
        with atomic_path(target) as whole:
            draft.path.replace(whole)
    except BaseException as error:
        keep = job is not None and not isinstance(error, InputError)
        if isinstance(error, OSError):
            advice = "run the same command again" + " to resume" * keep
            raise OSError(
                f"{target} is not finished ({error}). Mend that, and {advice}."
            ) from error
        raise
    finally:
        lock.release()
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
