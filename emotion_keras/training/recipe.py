"""The recipe behind `emotion-keras train`."""

import dataclasses
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import keras
import numpy as np

from emotion_keras.classifier.starting import new_network, vocabulary_and_channels
from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data.labelled import LabelledTexts, joined
from emotion_keras.data.lexicon import read_lexicon
from emotion_keras.data.vectors import VectorSource, source_list
from emotion_keras.errors import InputError
from emotion_keras.evaluation.calibration import calibration_curve, calibration_error
from emotion_keras.evaluation.metrics import measure
from emotion_keras.evaluation.thresholds import Metric, check_metric
from emotion_keras.runtime import store
from emotion_keras.runtime.results import decide
from emotion_keras.text.rules import token_rules
from emotion_keras.text.vocabulary import MAX_VECTOR_WORDS
from emotion_keras.training import few_rows
from emotion_keras.training.callbacks import LinearDecay, ShowProgress
from emotion_keras.training.choosing import best_preset
from emotion_keras.training.inputs import FilePath, read_splits, read_texts
from emotion_keras.training.pretraining import pretrain as pretrain_network
from emotion_keras.training.teaching import self_train
from emotion_keras.training.variants import ensemble, set_lexicon, with_lexicon_boost

logger = logging.getLogger(__name__)

_FROZEN_VECTOR_STEPS = 900

LexiconMode = Literal["nrc1", "nrc2"]


def train(
    path: FilePath,
    output: FilePath | None = None,
    *,
    validation: FilePath | None = None,
    text_column: str | None = None,
    labels: Sequence[str] | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    start_from: store.ModelSource | None = None,
    architecture: str | None = None,
    vectors: VectorSource | Sequence[VectorSource] = (),
    emoji: str | None = None,
    attention: bool = True,
    lexicon: FilePath | None = None,
    lexicon_mode: LexiconMode = "nrc2",
    pretrain: FilePath | None = None,
    synth: FilePath | None = None,
    ensemble_size: int = 1,
    metric: Metric = "f1",
    epochs: int | None = None,
    seed: int = 0,
    command: str = "",
) -> TextClassifier:
    """Trains on a labelled file, and saves the model as a folder if `output` is given.

    Args:
        validation: A labelled file for the thresholds and for stopping. By default they
            come from cross-validation or, past 10,000 rows or with no preset, a held-out tenth.
        start_from: A preset or a model folder to fine-tune. With neither this nor an option that
            shapes a new network, training starts from the preset that knows the most of the words.
        architecture: Trains `attnconvnet`, `mvcnn` or `phrasenet` from scratch.
        vectors: Word vectors for a new network.
        emoji: The language in which a new network reads emoji out, `en` by default, or `off`.
        attention: False leaves the attention layers out of a new AttnConvnet.
        lexicon: A file of words and their labels.
        lexicon_mode: `nrc2` raises logits at prediction; `nrc1` feeds counts to a new AttnConvnet.
        pretrain: Unlabelled texts on which a new MVCNN first learns to predict words.
        synth: Unlabelled texts that the trained model labels and is then fine-tuned on.
        ensemble_size: Trains this many seeds and joins them as one model.
        epochs: Trains exactly this long, with a falling learning rate, instead of stopping early.
        command: Recorded on the model's card.
    """
    check_metric(metric)
    vectors = source_list(vectors)
    if output is not None:
        store.check_replaceable(Path(output))
    settings = _network_settings(attention, lexicon_mode if lexicon else None)
    is_new = bool(architecture or vectors or emoji or settings or pretrain)
    _check_options(is_new, start_from, architecture, settings, pretrain, ensemble_size, epochs)

    rows, held = read_splits(
        path,
        validation,
        text_column=text_column,
        labels=labels,
        label_column=label_column,
        encoding=encoding,
    )
    word_list = read_lexicon(lexicon, rows.labels) if lexicon else None
    pretraining_texts = read_texts(pretrain, encoding) if pretrain else None
    synth_texts = read_texts(synth, encoding) if synth else None
    texts = rows.texts + (word_list.vocabulary_texts() if word_list else [])

    if not is_new and start_from is None:
        start_from = best_preset(rows.texts)
    if start_from is None:
        architecture = architecture or "attnconvnet"
        rules = token_rules(emoji_language=None if emoji == "off" else emoji or "en")
        tokenizer, channels = vocabulary_and_channels(texts, rules, vectors, MAX_VECTOR_WORDS)
        logger.info("Training %s from scratch.", architecture)

        def start() -> TextClassifier:
            network = new_network(architecture, tokenizer, len(rows.labels), channels, **settings)
            return TextClassifier(tokenizer, network, rows.labels, rows.single_label)

    else:
        rows, held = (_in_order_of(start_from, split) for split in (rows, held))
        logger.info("Starting from %s.", start_from)

        def start() -> TextClassifier:
            return TextClassifier.from_preset(
                start_from, rows.labels, single_label=rows.single_label, texts=texts
            )

        is_plain = not (lexicon or synth or epochs or ensemble_size > 1)
        if is_plain and few_rows.suits(start_from, rows):
            keras.utils.set_random_seed(seed)
            model, figures = _train_on_few(start_from, rows, held, validation is None, metric)
            return finish(model, [path], {"validation": figures}, command, output)

    members = []
    for number in range(ensemble_size):
        if ensemble_size > 1:
            logger.info("Model %d of %d.", number + 1, ensemble_size)
        keras.utils.set_random_seed(seed + number)
        model = start()
        if word_list and lexicon_mode == "nrc1":
            set_lexicon(model, word_list)
        if pretraining_texts:
            logger.info("Pre-training on %s texts.", f"{len(pretraining_texts):,}")
            pretrain_network(model, pretraining_texts, verbose=0)
        fit_rows(model, rows, held, metric, epochs)
        if synth_texts:
            logger.info(
                "Fine-tuning on %s texts that the model labels itself.", f"{len(synth_texts):,}"
            )
            self_train(
                model, synth_texts, rows.texts, rows.targets, verbose=0, callbacks=[ShowProgress()]
            )
        members.append(model)

    model = ensemble(members) if ensemble_size > 1 else model
    if word_list and lexicon_mode == "nrc2":
        model = with_lexicon_boost(model, word_list)
    model.tune_thresholds(held.texts, held.targets, metric)
    figures = measure_rows(model, held)
    sources = [path, pretrain, synth, *vectors]
    return finish(model, sources, {"validation": figures}, command, output)


def _train_on_few(
    start: store.ModelSource,
    rows: LabelledTexts,
    held: LabelledTexts,
    use_held: bool,
    metric: Metric,
) -> tuple[TextClassifier, dict[str, Any]]:
    """Returns the model, and its figures on rows that it had not seen.

    Args:
        use_held: `held` is only a part of the file, so it is trained on too.
    """
    rows = joined(rows, held) if use_held else rows
    model = TextClassifier.from_preset(
        start, rows.labels, single_label=rows.single_label, texts=rows.texts
    )
    scores = few_rows.fit_by_folds(model, rows, store.read_card(store.locate(start)).labels, metric)
    if use_held:
        return model, measure(rows.targets, decide(scores, model.card), model.labels)
    model.tune_thresholds(held.texts, held.targets, metric)
    return model, measure_rows(model, held)


def finish(
    model: TextClassifier,
    sources: Sequence[Any],
    metrics: dict[str, Any],
    command: str,
    output: FilePath | None,
) -> TextClassifier:
    """Fills in the card, naming those of the sources that are files, and saves the model."""
    for source in sources:
        if isinstance(source, str | os.PathLike):
            model.add_data_source(Path(source).name, terms="Supplied by whoever trained the model.")
    model.card = dataclasses.replace(model.card, metrics=metrics, command=command)
    figures = metrics["validation"]
    logger.info("Validation: Jaccard %.3f, macro F1 %.3f.", figures["jaccard"], figures["macro_f1"])
    if output is not None:
        model.save_to_preset(output)
    return model


def fit_rows(
    model: TextClassifier,
    rows: LabelledTexts,
    held: LabelledTexts,
    metric: Metric,
    epochs: int | None,
) -> None:
    """Fits for `epochs` with a falling learning rate, or else until `metric` stops rising."""
    # Near the root of the number of rows: small files get enough steps, and large ones run fast.
    batch_size = int(np.clip(2 ** round(np.log2(len(rows.texts) ** 0.5 / 1.5)), 16, 512))
    if epochs is None and getattr(model.network, "vector_width", None):
        # With frozen vectors there is little to over-fit, and the paper's decay does better.
        epochs = int(np.clip(round(_FROZEN_VECTOR_STEPS * batch_size / len(rows.texts)), 5, 30))
    model.fit(
        rows.texts,
        rows.targets,
        batch_size=batch_size,
        epochs=epochs,
        validation_data=(held.texts, held.targets),
        metric=metric,
        callbacks=[ShowProgress(), *([LinearDecay()] if epochs else [])],
        verbose=0,
    )


def measure_rows(model: TextClassifier, rows: LabelledTexts) -> dict[str, Any]:
    """Returns the figures that `evaluate` would, and the mean of the labels' calibration errors."""
    reading = model.tokenizer.read(rows.texts)
    scores = model.predict_ids(reading.ids)
    given = decide(scores, model.card) & ~reading.unfamiliar[:, None]
    errors = map(calibration_error, map(calibration_curve, rows.targets.T, scores.T))
    figures = measure(rows.targets, given, model.labels)
    return figures | {"calibration_error": float(np.mean(list(errors)))}


def _network_settings(attention: bool, lexicon_mode: str | None) -> dict[str, Any]:
    if lexicon_mode not in (None, "nrc1", "nrc2"):
        raise InputError(f"There is no lexicon mode {lexicon_mode!r}. Choose nrc1 or nrc2.")
    settings: dict[str, Any] = {} if attention else {"num_layers": 0}
    return settings | ({"lexicon_features": True} if lexicon_mode == "nrc1" else {})


def _check_options(
    is_new: bool,
    start_from: store.ModelSource | None,
    architecture: str | None,
    settings: dict[str, Any],
    pretrain: FilePath | None,
    ensemble_size: int,
    epochs: int | None,
) -> None:
    if is_new and start_from is not None:
        raise InputError(
            "--from keeps a model's network, so it cannot go with --architecture, --vectors, "
            "--emoji, --no-attention, --pretrain or nrc1. Leave out one or the other."
        )
    if settings and architecture not in (None, "attnconvnet"):
        raise InputError(
            f"--no-attention and nrc1 are attnconvnet's. Leave them out for {architecture}."
        )
    if pretrain and architecture != "mvcnn":
        raise InputError("--pretrain is an option of mvcnn. Add --architecture mvcnn.")
    if ensemble_size < 1 or (epochs is not None and epochs < 1):
        raise InputError("The ensemble's size and the number of epochs are each at least 1.")


def _in_order_of(model: store.ModelSource, rows: LabelledTexts) -> LabelledTexts:
    """Puts the labels in the model's order if they are its own, so that it keeps its heads."""
    labels = store.read_card(store.locate(model)).labels
    if sorted(labels) != sorted(rows.labels):
        return rows
    columns = [rows.labels.index(label) for label in labels]
    return dataclasses.replace(rows, targets=rows.targets[:, columns], labels=labels)
