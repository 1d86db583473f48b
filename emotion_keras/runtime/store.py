"""Where saved models are, and what is inside them.

A model folder holds `card.json`, `model.keras` and `model.tflite`. The `.tflite` also stands
alone: a ZIP of its card and its tokenizer follows the network.
"""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from emotion_keras.errors import InputError
from emotion_keras.runtime.card import Card, NewerFormatError
from emotion_keras.text.tokenizer import Tokenizer

DEFAULT_MODEL = "tweets-en"
CARD_FILE = "card.json"
KERAS_FILE = "model.keras"
TFLITE_FILE = "model.tflite"
TOKENIZER_FILE = "tokenizer.json"

_PRESETS = Path(__file__).parent.parent / "presets"
_NETWORK = "network"

ModelSource = str | os.PathLike[str]  # A preset's name, a model folder or a .tflite file.


@dataclass(frozen=True)
class LiteModel:
    """All that prediction needs: a LiteRT flatbuffer, its tokenizer and its card."""

    network: bytes
    tokenizer: Tokenizer
    card: Card

    def to_bytes(self) -> bytes:
        """Returns the content of a `.tflite` file. The same model always gives the same bytes."""
        card = replace(self.card, checksums={_NETWORK: checksum(self.network)})
        buffer = io.BytesIO(self.network)
        with zipfile.ZipFile(buffer, "a") as archive:
            for name, text in [
                (CARD_FILE, card.to_json()),
                (TOKENIZER_FILE, self.tokenizer.to_json()),
            ]:
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, 9)
        return buffer.getvalue()


def list_presets() -> dict[str, Card]:
    """Returns the card of each model that ships with the package, by its name."""
    return {name: read_card(_PRESETS / name) for name in _preset_names()}


def locate(model: ModelSource) -> Path:
    """Finds a model. A preset's name means the preset; `./name` means a folder of that name."""
    if isinstance(model, str) and model in _preset_names():
        return _PRESETS / model
    if not Path(model).exists():
        raise InputError(
            f"There is no model at {model}. Give a model folder, a .tflite file or one of the "
            f"presets: {', '.join(_preset_names())}."
        )
    return Path(model)


def read_card(folder: Path) -> Card:
    """Reads a model folder's card, and checks the files beside it against their checksums."""
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a preset's name or a model folder.")
    with _reading(folder):
        card = Card.from_json((folder / CARD_FILE).read_bytes())
        for name in (KERAS_FILE, TFLITE_FILE):
            if checksum((folder / name).read_bytes()) != card.checksums[name]:
                raise ValueError(f"{name} is not the file that was saved")
        return card


def read_lite_model(model: ModelSource) -> LiteModel:
    """Reads a model for prediction. In a folder, `card.json` has the last word on thresholds."""
    path = locate(model)
    if path.suffix == ".keras" and path.is_file():
        raise InputError(
            f"{path} is a Keras file. Load it with Keras and call `save_to_preset` "
            "to make a model folder."
        )
    folder_card = read_card(path) if path.is_dir() else None
    content = (path / TFLITE_FILE if folder_card else path).read_bytes()
    with _reading(path), zipfile.ZipFile(io.BytesIO(content)) as archive:
        card = Card.from_json(archive.read(CARD_FILE))
        network = content[: min(entry.header_offset for entry in archive.infolist())]
        if checksum(network) != card.checksums[_NETWORK]:
            raise ValueError("its network is not the one that was saved")
        if folder_card and len(folder_card.labels) != len(card.labels):
            raise ValueError(f"{CARD_FILE} should name {len(card.labels)} labels")
        return LiteModel(
            network, Tokenizer.from_json(archive.read(TOKENIZER_FILE)), folder_card or card
        )


def complete_folder(folder: Path, model: LiteModel) -> None:
    """Writes the `.tflite` and the card into a folder that holds the Keras model."""
    (folder / TFLITE_FILE).write_bytes(model.to_bytes())
    checksums = {name: checksum((folder / name).read_bytes()) for name in (KERAS_FILE, TFLITE_FILE)}
    (folder / CARD_FILE).write_bytes(replace(model.card, checksums=checksums).to_json().encode())


def check_replaceable(folder: Path) -> None:
    """Refuses a destination that holds anything but a model, since saving replaces all of it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a folder for the model.")
    if folder.is_dir() and folder.resolve() == Path.cwd():
        raise InputError(
            "A model cannot replace the current folder. Choose a new folder inside it."
        )
    parent = next(path for path in folder.resolve().parents if path.exists())
    if folder.is_mount() or not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(
            f"A folder cannot be put in place at {folder}. Choose one inside a writable folder."
        )
    ours = {".DS_Store"}
    if (folder / CARD_FILE).exists():
        ours |= {CARD_FILE, KERAS_FILE, TFLITE_FILE}
    if others := sorted(path.name for path in folder.glob("*") if path.name not in ours):
        raise InputError(
            f"{folder} holds {others[0]}, which is not part of a model folder and would be lost. "
            "Choose a new or empty folder."
        )


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _preset_names() -> list[str]:
    return sorted(card.parent.name for card in _PRESETS.glob(f"*/{CARD_FILE}"))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turns any sign of damage into one clear error."""
    try:
        yield
    except NewerFormatError as error:
        raise InputError(f"{path}: {error}") from error
    except FileNotFoundError as error:
        raise InputError(
            f"{path} is not a whole model folder: {Path(error.filename).name} is missing. "
            "Check the path, or copy or save the model again."
        ) from error
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"{path} is damaged or is not an emotion-keras model ({cause}). Copy or save it again."
        ) from error
