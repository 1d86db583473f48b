"""A smaller model from the same weights, in which rare words borrow common words' vectors."""

from typing import Any

import keras
import numpy as np

from emotion_keras.layers.token_embedding import TokenEmbedding
from emotion_keras.networks.network import Network
from emotion_keras.text.ids import UNKNOWN_ID
from emotion_keras.text.strings import Texts
from emotion_keras.text.tokenizer import Tokenizer

MIN_WORDS = UNKNOWN_ID + 2

# A word's name costs a fifth of what its vector does, so more names are kept than vectors.
_NAMES_PER_VECTOR = 2.5
_RESPELLED_PER_VECTOR = 0.25
_ROWS_AT_ONCE = 500


class Pruner:
    """Makes copies of a folded network and its tokenizer that keep only the commonest words.

    Args:
        texts: What decides which words are common. Without them, and among words that they use
            equally, the vocabulary's own order does.
    """

    def __init__(self, network: Network, tokenizer: Tokenizer, texts: Texts = ()) -> None:
        self._network = network
        self._tokenizer = tokenizer
        size = tokenizer.vocabulary_size
        uses = np.bincount(tokenizer.encode(texts)[0].values, minlength=size)
        uses[: UNKNOWN_ID + 1] = uses.max()  # Padding and the unknown word keep their ids.
        self._order = np.argsort(-uses, kind="stable")
        self._ranks = np.argsort(self._order)
        tables = _tables(network)
        self._vectors = np.hstack([table.rows() for table in tables])[self._order]
        self.table_bytes = sum(
            weight.numpy().nbytes for table in tables for weight in table.weights
        )

    def network(self, count: int) -> Network:
        """Returns the network with vectors for `count` words."""
        config = _resized(keras.saving.serialize_keras_object(self._network), count)
        copy = keras.saving.deserialize_keras_object(config)
        for weight, source in zip(copy.weights, self._network.weights, strict=True):
            is_table = weight.shape != source.shape
            weight.assign(source.numpy()[self._order[:count]] if is_table else source)
        return copy

    def tokenizer(self, count: int) -> Tokenizer:
        """Returns the tokenizer for `network(count)`. Every emoji stays known."""
        words = [self._tokenizer.words[id_] for id_ in self._order]
        named = words[count : int(count * _NAMES_PER_VECTOR)]
        aliases = {word: [rank] for rank, word in enumerate(named, count)}
        for token, ids in self._tokenizer.aliases.items():
            ranks = self._ranks[ids].tolist()
            if not token.isalpha() or max(ranks, default=0) < count * _RESPELLED_PER_VECTOR:
                aliases[token] = ranks

        new_ids = np.arange(len(words))
        dropped = np.unique([rank for ranks in aliases.values() for rank in ranks if rank >= count])
        for start in range(0, len(dropped), _ROWS_AT_ONCE):
            chunk = dropped[start : start + _ROWS_AT_ONCE]
            new_ids[chunk] = self._nearest(chunk, count)
        # In alphabetical order the names compress better.
        aliases = {token: new_ids[aliases[token]].tolist() for token in sorted(aliases)}
        language = self._tokenizer.language.for_tokens({*words[:count], *aliases})
        return Tokenizer(self._tokenizer.rules, words[:count], aliases, language)

    def _nearest(self, ranks: np.ndarray, count: int) -> np.ndarray:
        kept = self._vectors[UNKNOWN_ID:count]
        closeness = self._vectors[ranks] @ kept.T - (kept**2).sum(axis=1) / 2
        return UNKNOWN_ID + closeness.argmax(axis=1)


def _resized(config: Any, vocabulary_size: int) -> Any:
    """Sets the vocabulary size in a network's config, and in those of the networks inside it."""
    if isinstance(config, list):
        return [_resized(item, vocabulary_size) for item in config]
    if not isinstance(config, dict):
        return config
    return {
        key: vocabulary_size if key == "vocabulary_size" else _resized(value, vocabulary_size)
        for key, value in config.items()
    }


def _tables(layer: keras.Layer) -> list[TokenEmbedding]:
    if isinstance(layer, TokenEmbedding):
        return [layer]
    return [table for inner in getattr(layer, "layers", []) for table in _tables(inner)]
