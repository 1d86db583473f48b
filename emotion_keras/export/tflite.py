"""The one `.tflite` file that a phone or a browser needs."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from emotion_keras.atomic import atomic_path
from emotion_keras.errors import InputError
from emotion_keras.export.litert import lite_drift, to_lite_model
from emotion_keras.export.pruning import MIN_WORDS, Pruner
from emotion_keras.networks.network import Network
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.store import CARD_FILE, TFLITE_FILE, LiteModel
from emotion_keras.text.strings import Texts
from emotion_keras.text.tokenizer import Tokenizer

_MEGABYTE = 1_000_000
_UNDERSHOOT = 0.98  # Each try converts the network anew, so it aims a little under the limit.


@dataclass(frozen=True)
class TFLiteExport:
    """What an export wrote.

    Attributes:
        size: The file's size in bytes.
        drift: The largest gap between its scores and those of Keras, on the probe texts.
        words: How many words have a vector, out of the model's `source_words`.
    """

    path: Path
    size: int
    drift: float
    words: int
    source_words: int

    def __str__(self) -> str:
        wrote = f"Wrote {self.path}: {self.size / _MEGABYTE:.2f} MB."
        if self.words == self.source_words:
            return f"{wrote} Its scores are within {self.drift:.1e} of the Keras model's."
        return (
            f"{wrote} It keeps the vectors of {self.words:,} of {self.source_words:,} words, and "
            f"its scores are within {self.drift:.1e} of Keras's for that smaller model.\n"
            "They differ from the full model's: see by how much with `emotion-keras evaluate`."
        )


def export_tflite(
    network: Network,
    tokenizer: Tokenizer,
    card: Card,
    path: str | os.PathLike[str],
    *,
    max_mb: float | None = None,
    texts: Texts | None = None,
) -> TFLiteExport:
    """Writes a folded network with its tokenizer and card, once its scores have been checked.

    Args:
        max_mb: Prune the vocabulary until the file has at most this many megabytes.
        texts: A sample of the texts to be scored. Pruning keeps the words that they use most.
    """
    path = Path(path)
    _check_destination(path)
    if max_mb is None and texts is not None:
        raise InputError("The texts only guide pruning, so give a size limit with them.")
    if max_mb is not None and not max_mb > 0:
        raise InputError(f"The size limit is a number of megabytes above 0, not {max_mb}.")

    model = to_lite_model(network, tokenizer, card)
    if max_mb is not None and len(model.to_bytes()) > max_mb * _MEGABYTE:
        pruner = Pruner(network, tokenizer, [] if texts is None else texts)
        model, network = _pruned_to_fit(model, pruner, max_mb * _MEGABYTE)
    drift = lite_drift(model, network)
    with atomic_path(path) as draft:
        size = draft.write_bytes(model.to_bytes())
    return TFLiteExport(
        path, size, drift, model.tokenizer.vocabulary_size, tokenizer.vocabulary_size
    )


def _check_destination(path: Path) -> None:
    if path.suffix != ".tflite" or path.is_dir():
        raise InputError(f"{path} is not the name of a .tflite file. Give one, such as my.tflite.")
    if path.name == TFLITE_FILE and path.with_name(CARD_FILE).exists():
        raise InputError(f"{path} is part of a model folder. Choose another place or name.")


def _pruned_to_fit(model: LiteModel, pruner: Pruner, limit: float) -> tuple[LiteModel, Network]:
    # The full model's figures and its command do not describe the pruned one.
    description = f"{model.card.description} Its vocabulary is pruned.".strip()
    card = replace(model.card, description=description, metrics={}, command="")
    without_words = LiteModel(model.network, pruner.tokenizer(MIN_WORDS), card)
    fixed = len(without_words.to_bytes()) - pruner.table_bytes
    while True:
        share = (limit - fixed) / (len(model.to_bytes()) - fixed)
        count = int(model.tokenizer.vocabulary_size * share * _UNDERSHOOT)
        if count < MIN_WORDS or limit <= fixed:
            raise InputError(
                f"The model's layers and token rules alone take {fixed / _MEGABYTE:.2f} MB. "
                "Give a larger size limit, or train a narrower network."
            )
        network = pruner.network(count)
        model = to_lite_model(network, pruner.tokenizer(count), card)
        if len(model.to_bytes()) <= limit:
            return model, network
