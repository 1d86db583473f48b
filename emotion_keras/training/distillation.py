"""The recipe behind `emotion-keras distill`."""

import dataclasses
import functools
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import keras
import numpy as np
from platformdirs import user_cache_path

from emotion_keras.classifier.starting import new_network, vocabulary_and_channels
from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data.labelled import LabelledTexts, joined
from emotion_keras.data.mutual_learning import Channel
from emotion_keras.data.vectors import VectorSource, learn_vectors, source_list
from emotion_keras.errors import InputError
from emotion_keras.evaluation.metrics import measure
from emotion_keras.evaluation.thresholds import Metric, check_metric, tune_thresholds
from emotion_keras.runtime import store
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.predictor import Predictor
from emotion_keras.runtime.results import SCORE_PREFIX, decide
from emotion_keras.text.language_learning import MIN_TEXTS, with_language
from emotion_keras.text.rules import token_rules
from emotion_keras.text.strings import as_strings
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import MAX_VECTOR_WORDS, count_tokens
from emotion_keras.training.choosing import best_preset
from emotion_keras.training.inputs import FilePath, read_splits, read_texts
from emotion_keras.training.labelling import label
from emotion_keras.training.misspellings import with_misspellings
from emotion_keras.training.recipe import finish, fit_rows, measure_rows
from emotion_keras.training.student import Lessons, calibrate, teach
from emotion_keras.training.teacher import Teacher, import_keras_nlp

logger = logging.getLogger(__name__)

DEFAULT_TEACHER = "FacebookAI/roberta-base"
SMALL_TEACHER = "attnconvnet"

_MAX_REPEATS = 8
_COMMON = 15  # A token that the student meets this often gets an id of its own.


def distill(
    path: FilePath,
    unlabelled: FilePath | Sequence[str],
    output: FilePath | None = None,
    *,
    teacher: str | Sequence[str] = DEFAULT_TEACHER,
    teacher_epochs: int = 3,
    teacher_dtype: str = "float32",
    validation: FilePath | None = None,
    text_column: str | None = None,
    unlabelled_column: str | None = None,
    labels: Sequence[str] | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    vectors: VectorSource | Sequence[VectorSource] = (),
    emoji: str | None = None,
    metric: Metric = "f1",
    teacher_rows: LabelledTexts | None = None,
    student_rows: LabelledTexts | None = None,
    interchangeable: Sequence[Sequence[str]] = (),
    other_languages: Sequence[str] = (),
    network: Mapping[str, Any] | None = None,
    max_words: int = MAX_VECTOR_WORDS,
    passes: int = 6,
    labelled_share: float = 0.15,
    cache: FilePath | None = None,
    seed: int = 0,
    command: str = "",
) -> TextClassifier:
    """Fine-tunes a teacher on a labelled file, and trains a small model on what it says of others.

    The teacher and its scores are cached, so the same call goes on from where it was broken off.

    Args:
        unlabelled: A file of texts, or the texts.
        teacher: An encoder on Hugging Face, a keras-nlp preset, `attnconvnet`, or one of our own
            models that has these labels already. The scores of several are averaged, and a name
            given again is trained with another seed.
        teacher_dtype: The Keras dtype policy for fine-tuning, such as `mixed_bfloat16`.
        vectors: Word vectors for the student. Without them it starts from the preset that knows
            the most words or, if none fits, from vectors learned on the texts.
        teacher_rows: More labelled rows for the teacher alone, such as those of other languages.
        student_rows: More for the student alone. Their targets may lie between 0 and 1.
        interchangeable: Lists of words that the student learns to treat alike, such as religions.
        other_languages: Texts like those that the model should find `unfamiliar`.
        network: Settings for a new `PhraseNet`.
        passes: How often the student reads all the texts.
        labelled_share: The labelled rows are repeated, up to eight times, to about this share of
            the number of unlabelled ones.
        seed: For the student. The teachers are the same whatever it is.
        cache: By default `emotion-keras` in the user's cache folder.
    """
    check_metric(metric)
    teachers, vectors = [teacher] if isinstance(teacher, str) else teacher, source_list(vectors)
    if not teachers or teacher_epochs < 1 or passes < 2:
        raise InputError("Distilling needs a teacher, an epoch for it, and two passes or more.")
    transformers = {name for name in teachers if name != SMALL_TEACHER and not _is_ours(name)}
    if transformers:
        import_keras_nlp()
    if output is not None:
        store.check_replaceable(Path(output))
    columns = {"text_column": text_column, "labels": labels, "label_column": label_column}
    rows, held = read_splits(path, validation, encoding=encoding, **columns)
    pool = _read_pool(unlabelled, encoding, unlabelled_column, held)
    for_teacher, for_student = joined(rows, teacher_rows), joined(rows, student_rows)
    texts = pool + for_student.texts

    @functools.cache
    def vocabulary() -> tuple[Tokenizer, list[Channel]]:
        rules = token_rules(emoji_language=None if emoji == "off" else emoji or "en")
        counts = count_tokens(texts, rules).most_common(max_words)
        common = [token for token, count in counts if count >= _COMMON]
        sets = vectors or [learn_vectors(texts, rules, min_count=1 + len(texts) // 100_000)]
        return vocabulary_and_channels(rows.texts, rules, sets, max_words, common)

    def new_model(architecture: str, model_seed: int, **settings: Any) -> TextClassifier:
        tokenizer, channels = vocabulary()
        keras.utils.set_random_seed(model_seed)
        new = new_network(architecture, tokenizer, len(rows.labels), channels, **settings)
        return TextClassifier(tokenizer, new, rows.labels, rows.single_label)

    def scores_of(name: str, teacher_seed: int) -> np.ndarray:
        if name == SMALL_TEACHER:
            small = new_model(name, teacher_seed)
            fit_rows(small, for_teacher, held, metric, epochs=None)
            return small.predict(held.texts + pool, verbose=0)
        if name not in transformers:
            for source in store.read_card(store.locate(name)).data:
                student.add_data_source(**source)
            return _scores_of_ours(name, held.texts + pool, rows)
        student.add_data_source(f"The teacher {Path(name).name}", terms="See its own licence.")
        folder = Path(cache) if cache else user_cache_path("emotion-keras") / "teachers"
        large = Teacher(name, for_teacher, teacher_epochs, teacher_seed, folder, teacher_dtype)
        return label(large, held.texts + pool)

    # The student is made first, so that a fault in its files shows before the slow part.
    if preset := None if vectors or emoji or network else best_preset(texts):
        logger.info("The student starts from %s.", preset)
        keras.utils.set_random_seed(seed)
        student = TextClassifier.from_preset(
            preset, rows.labels, single_label=rows.single_label, texts=texts
        )
    else:
        student = new_model("phrasenet", seed, **network or {})
    scores = np.mean([scores_of(name, n) for n, name in enumerate(teachers)], axis=0)
    held_scores, pool_scores = np.split(scores, [len(held.texts)])
    of_teacher = _measure_teacher(held_scores, held, metric)

    taught = dataclasses.replace(rows, texts=pool, targets=pool_scores)
    taught = taught[np.flatnonzero(pool_scores.any(axis=1))]  # An empty text has no scores.
    repeats = int(np.clip(round(labelled_share * len(pool) / len(rows.texts)), 1, _MAX_REPEATS))
    lessons = Lessons(joined(taught, for_student, *[rows] * (repeats - 1)), interchangeable)
    logger.info("Training the student on %s texts.", f"{len(lessons.rows.texts):,}")
    keras.utils.set_random_seed(seed)
    student = teach(student, lessons, passes)
    calibrate(student, held)
    student.tune_thresholds(held.texts, held.targets, metric)
    student.tokenizer = with_misspellings(student, texts)
    if len(pool) >= MIN_TEXTS:
        student.tokenizer = with_language(student.tokenizer, texts, other_languages)

    figures = {"validation": measure_rows(student, held), "teacher_validation": of_teacher}
    return finish(student, [path, unlabelled, *vectors], figures, command, output)


def _is_ours(teacher: str) -> bool:
    return teacher in store.list_presets() or Path(teacher, store.CARD_FILE).exists()


def _scores_of_ours(teacher: str, texts: list[str], rows: LabelledTexts) -> np.ndarray:
    predictor = Predictor(teacher)
    if missing := [label for label in rows.labels if label not in predictor.labels]:
        raise InputError(f"The teacher {teacher} has no label {missing[0]!r}. Train it first.")
    scores = predictor.predict(texts)[[SCORE_PREFIX + label for label in rows.labels]].to_numpy()
    return scores / scores.sum(axis=1, keepdims=True).clip(1e-9) if rows.single_label else scores


def _read_pool(
    source: FilePath | Sequence[str], encoding: str | None, column: str | None, held: LabelledTexts
) -> list[str]:
    """Returns the distinct texts, less the held-out ones, which would flatter the student."""
    is_file = isinstance(source, str | os.PathLike)
    texts = read_texts(cast(FilePath, source), encoding, column) if is_file else source
    left_out = {"", *held.texts}
    distinct = dict.fromkeys(as_strings(texts).to_pylist())
    if not (pool := [text for text in distinct if text not in left_out]):
        raise InputError("There are no unlabelled texts beyond the validation rows. Add some.")
    return pool


def _measure_teacher(scores: np.ndarray, held: LabelledTexts, metric: Metric) -> dict[str, Any]:
    card = Card(held.labels, single_label=held.single_label)
    if not held.single_label:
        thresholds = tune_thresholds(held.targets > 0, scores, metric)
        card = card.with_thresholds(dict(zip(held.labels, thresholds, strict=True)))
    figures = measure(held.targets, decide(scores, card), held.labels)
    logger.info("Teacher: Jaccard %.3f, macro F1 %.3f.", figures["jaccard"], figures["macro_f1"])
    return figures
