"""Writing files and folders so that they appear only when whole."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a path at which to make a file or a folder, and renames it to `path` on success.

    A file replaces only a file, and a folder only a folder. On failure `path` stays as it was.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if target.exists() and target.is_dir() == draft.is_dir():
            draft.chmod(target.stat().st_mode)
        if not (draft.is_dir() and target.is_dir()):
            draft.replace(target)
            return
        # A rename cannot replace a folder that holds files, so the old one steps aside first.
        previous = target.rename(Path(scratch, f"{target.name}.previous"))
        try:
            draft.rename(target)
        except BaseException:
            previous.rename(target)
            raise
