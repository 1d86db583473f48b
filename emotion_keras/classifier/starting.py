"""The tokenizer and network that a new classifier starts from."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from emotion_keras.data.mutual_learning import Channel
from emotion_keras.data.vectors import VectorSource, WordVectors, read_vectors
from emotion_keras.errors import InputError
from emotion_keras.layers.token_embedding import TokenEmbedding
from emotion_keras.networks.attnconvnet import AttnConvnet
from emotion_keras.networks.mvcnn import MVCNN
from emotion_keras.networks.network import Network
from emotion_keras.networks.phrasenet import PhraseNet
from emotion_keras.text.ids import UNKNOWN_ID
from emotion_keras.text.rules import TokenRules
from emotion_keras.text.strings import Texts
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import build_tokenizer, with_words

ARCHITECTURES: dict[str, type[Network]] = {
    "attnconvnet": AttnConvnet,
    "mvcnn": MVCNN,
    "phrasenet": PhraseNet,
}


def vocabulary_and_channels(
    texts: Texts,
    rules: TokenRules,
    vectors: Sequence[VectorSource],
    max_words: int,
    own_words: Sequence[str] = (),
) -> tuple[Tokenizer, list[Channel]]:
    """Makes a tokenizer for the texts and the vectors, and lines each set of vectors up with it.

    Args:
        own_words: Tokens that get ids of their own in any case, even if they are emoji.
    """
    sets = [read_vectors(source).spelled_for(rules) for source in vectors]
    by_rank = chain.from_iterable(zip_longest(*(vector_set.words for vector_set in sets)))
    known = [word for word in dict.fromkeys(by_rank) if word is not None]
    tokenizer = build_tokenizer(texts, rules, known_words=known, max_known_words=max_words)
    tokenizer = with_words(tokenizer, own_words) if own_words else tokenizer
    return tokenizer, [_channel(vector_set, tokenizer) for vector_set in sets]


def new_network(
    architecture: str,
    tokenizer: Tokenizer,
    num_labels: int,
    channels: Sequence[Channel],
    **settings: Any,
) -> Network:
    if architecture not in ARCHITECTURES:
        raise InputError(
            f"There is no architecture {architecture!r}. Choose one of {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[architecture].from_vectors(
        tokenizer.vocabulary_size, num_labels, channels, **settings
    )


def start_new_words(network: Network, old: Tokenizer, new: Tokenizer) -> None:
    """Gives each word that `new` adds the mean vector of the pieces that `old` reads it as."""
    pieces = old.look_up(new.words[old.vocabulary_size :])
    for table in _tables(network):
        rows = table.rows()
        for id_, ids in enumerate(pieces, old.vocabulary_size):
            if ids and ids != (UNKNOWN_ID,):
                rows[id_] = rows[list(ids)].mean(axis=0)
            elif table.trainable:
                rows[id_] += rows[UNKNOWN_ID]
        table.assign_rows(rows)


def keep_known_labels(
    network: Network, labels: Sequence[str], source: Network, source_labels: Sequence[str]
) -> None:
    """Gives a PhraseNet's new head what the source's has learned of any label that they share."""
    if isinstance(source, PhraseNet):
        weights = network.head.get_weights()
        for label in set(labels) & set(source_labels):
            for new, old in zip(weights, source.head.get_weights(), strict=True):
                new[..., labels.index(label)] = old[..., source_labels.index(label)]
        network.head.set_weights(weights)


def _tables(network: Network) -> list[TokenEmbedding]:
    nested = [
        table for layer in network.layers if isinstance(layer, Network) for table in _tables(layer)
    ]
    return nested + [layer for layer in network.layers if isinstance(layer, TokenEmbedding)]


def _channel(vectors: WordVectors, tokenizer: Tokenizer) -> Channel:
    """A word with no vector gets the mean of its pieces' vectors, or else a small random one."""
    rows, found = vectors.rows_for(tokenizer.words)
    if not found.any():
        raise InputError("The word vectors hold no usable word. Choose another file.")
    missing = np.flatnonzero(~found)[UNKNOWN_ID + 1 :]
    known = Tokenizer(
        tokenizer.rules, tokenizer.words[:2] + np.array(tokenizer.words, object)[found].tolist(), {}
    )
    known_rows = np.vstack([rows[:2], rows[found]])
    noise = np.random.default_rng(0).normal(0, rows[found].std() / 2, (len(missing), rows.shape[1]))
    pieces = known.look_up([tokenizer.words[id_] for id_ in missing])
    for id_, ids, random_row in zip(missing, pieces, noise, strict=True):
        rows[id_] = (
            known_rows[list(ids)].mean(axis=0) if ids and ids != (UNKNOWN_ID,) else random_row
        )
    return rows, found
