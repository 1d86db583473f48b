"""An export's folder, which holds a numbered folder for each version."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from emotion_keras.errors import InputError

GRAPH_FILE = "saved_model.pb"


def versions(base: Path) -> dict[int, Path]:
    """Returns what TF Serving would take for the versions in a folder, by number."""
    return {
        int(child.name): child
        for child in base.glob("*")
        if child.name.isascii() and child.name.isdigit()
    }


def add_version(path: str | os.PathLike[str], write: Callable[[Path], None]) -> Path:
    """Has `write` make a folder, renames it to the next number under `path`, and returns that."""
    base = Path(path)
    if "://" in os.fspath(path):
        raise InputError(f"{path} is not a local folder. Export to one, then upload the version.")
    if base.is_file():
        raise InputError(f"{base} is a file. Choose a folder to hold the numbered versions.")
    if (base / GRAPH_FILE).exists():
        raise InputError(
            f"{base} is a SavedModel itself. Choose the folder that holds the numbered versions."
        )
    base.mkdir(parents=True, exist_ok=True)

    # TF Serving passes over any name that is not a number.
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=base) as scratch:
        draft = Path(scratch, "model")
        write(draft)
        while True:
            target = base / str(max(versions(base), default=0) + 1)
            try:
                return draft.rename(target)
            except OSError:
                # If another export has just taken the number, the rename has left it alone.
                if not target.exists():
                    raise
