"""The public data behind the presets: how to read it, and its credit and terms."""

import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

import emotion_keras as ek
from emotion_keras.data.labelled import LabelledTexts

Item = TypeVar("Item")

XED_LABELS = ["anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust"]
# GoEmotions' labels that stand for each of SemEval's. It has none for anticipation or trust.
FROM_GOEMOTIONS = {
    "anger": ["anger", "annoyance"],
    "disgust": ["disgust"],
    "fear": ["fear", "nervousness"],
    "joy": ["joy", "amusement", "excitement", "gratitude", "admiration", "pride", "relief"],
    "love": ["love"],
    "optimism": ["optimism"],
    "sadness": ["sadness", "grief", "disappointment", "remorse"],
    "surprise": ["surprise"],
}

SEMEVAL = {
    "name": "SemEval-2018 Task 1, E-c",
    "credit": "Mohammad, Bravo-Marquez, Salameh and Kiritchenko (2018), and their annotators",
    "terms": "Copyright NRC Canada. Its terms are silent on trained weights; ask its authors.",
}
POOL = {
    "name": "Unlabelled tweets from public research corpora, model-labelled",
    "credit": "The corpora's authors, listed in docs/presets.md",
    "terms": "Mixed, and partly for research only. Not for commercial use.",
}
GOEMOTIONS = {
    "name": "GoEmotions",
    "credit": "Demszky, Movshovitz-Attias, Ko, Cowen, Nemade and Ravi (2020), and their raters",
    "terms": "Apache-2.0.",
}
XED = {
    "name": "XED, with text from OPUS OpenSubtitles",
    "credit": "Öhman, Pàmies, Kajava and Tiedemann (2020), and their annotators",
    "terms": "CC BY 4.0.",
}
ROBERTA = {"name": "The teacher RoBERTa-base", "credit": "Liu et al. (2019)", "terms": "MIT."}
XLM_ROBERTA = {
    "name": "The teacher XLM-RoBERTa-base",
    "credit": "Conneau et al. (2020)",
    "terms": "MIT.",
}
DISTILROBERTA = {
    "name": "The teacher DistilRoBERTa-base",
    "credit": "Sanh, Debut, Chaumond and Wolf (2019)",
    "terms": "Apache-2.0.",
}
TEMPLATES = {
    "name": "Made-up sentences from recipes/behaviour, model-labelled",
    "credit": "emotion-keras",
    "terms": "Apache-2.0.",
}
SPACY_VECTORS = {
    "en": {
        "name": "Word vectors of spaCy's en_core_web_lg 3.8",
        "credit": "Explosion",
        "terms": "CC0; the package is MIT.",
    },
    "es": {
        "name": "Word vectors of spaCy's es_core_news_md 3.8",
        "credit": "Explosion",
        "terms": "CC0; the rest of that package, not used, is GPL-3.0.",
    },
}


def semeval_path(data: Path, language: str, split: str) -> Path:
    name = f"2018-E-c-{language.title()}-{'test-gold' if split == 'test' else split}.txt"
    return data / "semeval2018-ec" / name


def semeval(data: Path, language: str, split: str) -> LabelledTexts:
    return ek.read_labelled(semeval_path(data, language, split))


def goemotions_path(data: Path, split: str) -> Path:
    return next((data / "goemotions").glob(f"{split}.tsv*"))


def goemotions(data: Path, split: str) -> LabelledTexts:
    return ek.read_labelled(goemotions_path(data, split))


def xed(data: Path, split: str) -> LabelledTexts:
    """XED is published whole. Of each ten distinct lines, one is our dev and two are our test."""
    lines = dict(_cells(data / "xed" / "en-annotated.tsv"))
    places = {"dev": [0], "test": [1, 2], "train": range(3, 10)}[split]
    texts = [text for number, text in enumerate(lines) if number % 10 in places]
    targets = [[str(label) in lines[text] for label in range(1, 9)] for text in texts]
    return LabelledTexts(texts, np.array(targets, np.uint8), XED_LABELS, single_label=False)


def xed_neutral(data: Path) -> list[str]:
    return list(dict.fromkeys(text for _, text in _cells(data / "xed" / "neu_en.txt")))


def xed_translations(data: Path, language: str) -> list[str]:
    path = data / "xed" / f"{language}-projections.tsv"
    return list(dict.fromkeys(text for text, _ in _cells(path)))


def in_semeval_labels(matrix: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """Turns GoEmotions' columns into one for each key of `FROM_GOEMOTIONS`."""
    groups = [[labels.index(label) for label in group] for group in FROM_GOEMOTIONS.values()]
    return np.stack([matrix[:, group].max(axis=1) for group in groups], axis=1)


def drawn(items: Sequence[Item], count: int) -> list[Item]:
    """Returns a random sample, the same every time."""
    return random.Random(0).sample(items, min(count, len(items)))


class HeldOut:
    """Texts that nothing may be trained on, whatever their case, spacing and punctuation."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._keys = set(map(self._key, texts))

    def __contains__(self, text: str) -> bool:
        return self._key(text) in self._keys

    def removed_from(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if text not in self]

    @staticmethod
    def _key(text: str) -> str:
        return re.sub(r"[\s!-/:-@’]+", "", text.casefold())


def _cells(path: Path) -> list[tuple[str, str]]:
    lines = (line.strip().split("\t") for line in path.read_text("utf-8").split("\n"))
    return [(cells[0], cells[1]) for cells in lines if len(cells) == 2]
