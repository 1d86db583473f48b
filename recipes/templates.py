"""Sentences from the templates in behaviour/."""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emotion_keras.data.labelled import LabelledTexts

FOLDER = Path(__file__).parent / "behaviour"
FEELINGS = tomllib.loads((FOLDER / "feelings.toml").read_text("utf-8"))

_INNERMOST_SLOT = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Sentence:
    kind: str
    feeling: str
    template: int  # Its place in its group.
    text: str


def word_lists(name: str) -> dict[str, list[str]]:
    lists = _read(name)["words"]
    return {slot: words.replace("\n", "").split("|") for slot, words in lists.items()}


def of_kind(name: str, kind: str) -> list[str]:
    groups = (group for group in _read(name)["groups"] if group["kind"] == kind)
    return [line for group in groups for line in group["templates"].strip().splitlines()]


def sentences(name: str) -> list[Sentence]:
    """Returns the distinct sentences of one file, such as `en-train`. They never vary."""
    words, found = word_lists(name), {}
    for group in _read(name)["groups"]:
        generator = random.Random(f"{group['kind']} {group['feeling']}")
        templates = group["templates"].strip().splitlines()
        for row in range(group["rows"]):
            place = row % len(templates)
            text = fill(templates[place], words, generator)
            if generator.random() < 0.6:
                text = text[:1].upper() + text[1:]
            if text[-1].isalnum() and generator.random() < 0.3:
                text += "."
            found.setdefault(text, Sentence(group["kind"], group["feeling"], place, text))
    return list(found.values())


def fill(template: str, words: dict[str, list[str]], generator: random.Random) -> str:
    def draw(slot: re.Match[str]) -> str:
        return generator.choice(slot[1].split("/") if "/" in slot[1] else words[slot[1]])

    while "{" in template:
        template = _INNERMOST_SLOT.sub(draw, template)
    return " ".join(template.split())


def training_rows(chosen: list[Sentence], labels: list[str], label_set: str) -> LabelledTexts:
    """Gives sentences their feelings' targets, in the label set `semeval` or `goemotions`."""
    targets = [
        [FEELINGS[sentence.feeling][label_set].get(label, 0) for label in labels]
        for sentence in chosen
    ]
    texts = [sentence.text for sentence in chosen]
    return LabelledTexts(texts, np.array(targets, np.float32), labels, single_label=False)


def _read(name: str) -> dict:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))
