"""Ensembles and lexicons, for a classifier that exists already."""

import dataclasses
import logging
import os
from collections.abc import Sequence

from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data.lexicon import Lexicon, read_lexicon
from emotion_keras.errors import InputError
from emotion_keras.networks.ensemble import Ensemble
from emotion_keras.networks.lexicon_boost import LexiconBoost
from emotion_keras.networks.network import Network

logger = logging.getLogger(__name__)

LexiconSource = Lexicon | str | os.PathLike[str]


def ensemble(models: Sequence[TextClassifier]) -> TextClassifier:
    """Joins models into one that averages their logits. It has the first model's thresholds."""
    first = models[0]
    for model in models[1:]:
        if (model.labels, model.single_label) != (first.labels, first.single_label):
            raise InputError("The models of an ensemble need the same labels, in the same order.")
        if (
            model.tokenizer is not first.tokenizer
            and model.tokenizer.to_json() != first.tokenizer.to_json()
        ):
            raise InputError(
                "The models of an ensemble need one tokenizer. Build them from the same texts."
            )
    joined = _with_network(first, Ensemble([model.network.rebuilt() for model in models]))
    for model in models[1:]:
        for source in model.card.data:
            joined.add_data_source(**source)
    return joined


def with_lexicon_boost(
    model: TextClassifier, lexicon: LexiconSource, boost: float = 0.4
) -> TextClassifier:
    """Returns a model that raises a label's logit when a text has one of its words: "nrc2".

    It replaces any earlier boost, and shares the model's network.
    Lexicon words outside the vocabulary have no effect.
    """
    plain = model.network.network if isinstance(model.network, LexiconBoost) else model.network
    boosted = _with_network(model, LexiconBoost(plain, boost))
    set_lexicon(boosted, lexicon)
    return boosted


def set_lexicon(model: TextClassifier, lexicon: LexiconSource) -> None:
    """Fills the lexicon of a network that has one, such as one with `lexicon_features`: "nrc1"."""
    if not hasattr(model.network, "lexicon"):
        raise InputError("This network has no lexicon. Build it with `lexicon_features=True`.")
    if not isinstance(lexicon, Lexicon):
        lexicon = read_lexicon(lexicon, model.labels)
    flags = lexicon.flags(model.tokenizer, model.labels)
    if not flags.any():
        raise InputError(f"The model knows no word of {lexicon.name}. Check its language.")
    logger.info(
        "%s gives labels to %s of the model's words. Phrases and emoji in it are passed over.",
        lexicon.name,
        f"{flags.any(axis=1).sum():,}",
    )
    model.network.lexicon.assign_rows(flags)
    model.add_data_source(
        lexicon.name, terms="The model holds this lexicon, so the lexicon's terms apply to it."
    )


def _with_network(model: TextClassifier, network: Network) -> TextClassifier:
    other = TextClassifier(model.tokenizer, network, model.labels, model.single_label)
    other.card = dataclasses.replace(other.card, thresholds=model.thresholds, data=model.card.data)
    return other
