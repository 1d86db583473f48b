"""Ensembles and lexicons, for a classifier that exists already."""

import dataclasses
import os
from collections.abc import Sequence

from emotion_keras.classifier.text_classifier import TextClassifier
from emotion_keras.data.lexicon import Lexicon, read_lexicon
from emotion_keras.errors import InputError
from emotion_keras.networks.ensemble import Ensemble
from emotion_keras.networks.lexicon_boost import LexiconBoost
from emotion_keras.networks.network import Network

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

    The two models share their network. Lexicon words outside the vocabulary have no effect.
    """
    network = LexiconBoost(model.network, boost)
    boosted = _with_network(model, network)
    set_lexicon(boosted, lexicon)
    return boosted


def set_lexicon(model: TextClassifier, lexicon: LexiconSource) -> None:
    """Fills the lexicon of a network that has one, such as one with `lexicon_features`: "nrc1"."""
    if not hasattr(model.network, "lexicon"):
        raise InputError("This network has no lexicon. Build it with `lexicon_features=True`.")
    if not isinstance(lexicon, Lexicon):
        lexicon = read_lexicon(lexicon, model.labels)
    model.network.lexicon.assign_rows(lexicon.flags(model.tokenizer, model.labels))
    model.add_data_source(
        lexicon.name, terms="The model holds this lexicon, so the lexicon's terms apply to it."
    )


def _with_network(model: TextClassifier, network: Network) -> TextClassifier:
    other = TextClassifier(model.tokenizer, network, model.labels, model.single_label)
    other.card = dataclasses.replace(other.card, thresholds=model.thresholds, data=model.card.data)
    return other
