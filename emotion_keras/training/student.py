"""Training a small network on a teacher's scores."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import keras
import numpy as np
from scipy import optimize, special

from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data.labelled import LabelledTexts
from emotion_keras.networks.optimizers import LazyAdam
from emotion_keras.training.callbacks import ShowProgress
from emotion_keras.training.noise import Swapper, roughened

_PROJECTING_RATE, _REFINING_RATE = 6e-3, 3e-3
_CAUTION = 5  # Keeps a few held-out rows from moving the scores far.
_ROUGHENED_SHARE = 0.25
_MAX_BATCH_SIZE = 256
_MIN_STEPS = 200  # In a pass. A small pool gets smaller batches.


@dataclass(frozen=True)
class Lessons:
    """Texts with their targets, and the lists of words that may stand for one another in them."""

    rows: LabelledTexts
    interchangeable: Sequence[Sequence[str]] = field(default_factory=list)

    def varied(self, generator: random.Random, emoji_language: str | None) -> list[str]:
        swap = Swapper(self.interchangeable)
        texts = (swap(text, generator) for text in self.rows.texts)
        return [
            roughened(text, generator, emoji_language)
            if generator.random() < _ROUGHENED_SHARE
            else text
            for text in texts
        ]


def teach(student: TextClassifier, lessons: Lessons, passes: int) -> TextClassifier:
    """Returns the trained student.

    A student with frozen word vectors spends half the passes on their projection, which carries
    over to words that no lesson has. Then each word's own vector is trained.
    """
    if getattr(student.network, "vector_width", None):
        _fit(student, lessons, passes // 2, _PROJECTING_RATE)
        passes -= passes // 2
        card, network = student.card, student.network.rebuilt()
        student = TextClassifier(student.tokenizer, network, card.labels, card.single_label)
        student.card = card
    _fit(student, lessons, passes, _REFINING_RATE)
    return student


def calibrate(student: TextClassifier, held: LabelledTexts) -> None:
    """Scales and shifts all the logits alike, so that scores best predict the held-out labels."""
    scores = student.predict(held.texts, verbose=0).astype(np.float64)
    read = scores.any(axis=1)
    scores, targets = np.clip(scores[read], 1e-7, 1 - 1e-7), held.targets[read]
    logits = np.log(scores) if student.single_label else special.logit(scores)

    def loss(line: np.ndarray) -> float:
        moved = line[0] * logits + line[1]
        if student.single_label:
            misfit = -np.sum(targets * special.log_softmax(moved, axis=1))
        else:
            misfit = np.sum(np.logaddexp(0, moved) - targets * moved)
        return misfit + _CAUTION * np.sum((line - [1, 0]) ** 2)

    scale, shift = optimize.minimize(loss, [1, 0]).x
    kernel, bias = student.network.head.get_weights()
    student.network.head.set_weights([scale * kernel, scale * bias + shift])


def _fit(student: TextClassifier, lessons: Lessons, passes: int, learning_rate: float) -> None:
    """Fits on other variations of the texts in each pass, while the learning rate falls to zero."""
    count = len(lessons.rows.texts)
    batch_size = int(np.clip(count // _MIN_STEPS, 8, _MAX_BATCH_SIZE))
    steps = passes * -(-count // batch_size)
    rate = keras.optimizers.schedules.PolynomialDecay(learning_rate, steps, 0.0)
    student.compile(LazyAdam(rate), metrics=[])
    generator = random.Random(random.getrandbits(64))
    for number in range(passes):
        student.fit(
            lessons.varied(generator, student.tokenizer.rules.emoji_language),
            lessons.rows.targets,
            batch_size,
            epochs=number + 1,
            initial_epoch=number,
            verbose=0,
            callbacks=[ShowProgress()],
        )
    student.compile()
