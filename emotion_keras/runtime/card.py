"""The card: what a model predicts, how it decides, and where it came from."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from emotion_keras.errors import InputError
from emotion_keras.text.ids import WINDOW_LENGTH

FORMAT_VERSION = 2
DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class Card:
    """A model's description, stored with it as `card.json`.

    Attributes:
        thresholds: The score at which each label is given. A single-label model has none.
        data: What the model learned from. Each source has a `name`, a `credit` and its `terms`.
        metrics: Measured figures, by the name of the split.
        command: What rebuilds the model.
        checksums: The SHA-256 of the saved model's parts.
    """

    labels: list[str]
    thresholds: dict[str, float] = field(default_factory=dict)
    single_label: bool = False
    name: str = ""
    description: str = ""
    architecture: str = ""
    window_length: int = WINDOW_LENGTH
    data: list[dict[str, str]] = field(default_factory=list)
    metrics: dict[str, Any] = field(default_factory=dict)
    command: str = ""
    checksums: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        check_labels(self.labels)
        if self.single_label and self.thresholds:
            raise InputError("A single-label model gives its top label, so it takes no threshold.")
        for label, threshold in self.thresholds.items():
            if label not in self.labels:
                raise InputError(
                    f"The model has no label {label!r}. Its labels are {', '.join(self.labels)}."
                )
            if not 0 <= threshold <= 1:
                raise InputError(f"A threshold is a number from 0 to 1, not {threshold}.")
        if not self.single_label:
            complete = {
                label: self.thresholds.get(label, DEFAULT_THRESHOLD) for label in self.labels
            }
            object.__setattr__(self, "thresholds", complete)

    def with_thresholds(self, thresholds: Mapping[str, float] | float | None) -> Self:
        """Returns a card with other thresholds, for the labels named or for all."""
        if thresholds is None:
            return self
        if not isinstance(thresholds, Mapping):
            thresholds = dict.fromkeys(self.labels, thresholds)
        changed = {label: float(threshold) for label, threshold in thresholds.items()}
        return dataclasses.replace(self, thresholds=self.thresholds | changed)

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), ensure_ascii=False, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        content = json.loads(text)
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise NewerFormatError(
                f"The model has format version {version}, and this emotion-keras reads up to "
                f"version {FORMAT_VERSION}. Upgrade emotion-keras."
            )
        # Each version so far has only added to the one before.
        return cls(**content | {"format_version": FORMAT_VERSION})


class NewerFormatError(InputError):
    """A model is whole, but was saved by a later release."""


def check_labels(labels: Sequence[str]) -> None:
    """Refuses names that could not be told apart in the `predicted` field."""
    if isinstance(labels, str) or not len(labels):
        raise InputError("Give the labels as a list of one or more names.")
    for label in labels:
        if (
            not isinstance(label, str)
            or not label.strip()
            or "," in label
            or not label.isprintable()
        ):
            raise InputError(f"{label!r} cannot name a label. Use printable text without a comma.")
    if len(set(labels)) < len(labels):
        repeated = next(label for label in labels if list(labels).count(label) > 1)
        raise InputError(f"The label {repeated!r} is given twice. Name each label once.")
