"""Runs a tokenizer in a TensorFlow graph, with core ops only."""

import numpy as np
import tensorflow as tf

from emotion_keras.text.ids import UNKNOWN_ID
from emotion_keras.text.rules import Rewrite
from emotion_keras.text.tokenizer import Tokenizer

_MISSING = -1


class GraphRunner(tf.Module):
    """Maps a batch of byte strings to the ids that `Tokenizer.encode` gives. It never raises."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._rules = tokenizer.rules
        characters = self._rules.characters
        self._characters = _table([ord(character) for character in characters])
        self._forms = _ragged([[ord(part) for part in form] for form in characters.values()])
        self._any_character = _character_class(sorted(map(ord, characters)))
        self._tokens = _table(list(tokenizer.table))
        # The last two entries serve a token with no known piece, and one with nothing to read.
        self._entries = _ragged([*tokenizer.table.values(), (UNKNOWN_ID,), ()])
        self._unknown_entry = len(tokenizer.table)
        self._empty_entry = len(tokenizer.table) + 1

    def __call__(self, texts: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
        """Returns each text's int32 ids, and whether the text was cut short at a size cap."""
        rules = self._rules
        # No character takes more than four bytes, so this keeps one past the cap.
        texts = tf.strings.substr(texts, 0, 4 * (rules.max_characters + 1))
        texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
        too_long = tf.strings.length(texts, unit="UTF8_CHAR") > rules.max_characters
        texts = tf.strings.substr(texts, 0, rules.max_characters, unit="UTF8_CHAR")

        texts = _rewrite(self._fold(texts), rules.cased)
        texts = _rewrite(tf.strings.lower(texts), rules.lowered)
        tokens = tf.raw_ops.StringSplitV2(input=texts, sep="")
        entries, token = self._look_up(tokens.values)
        ids, entry = _expand(self._entries, entries)
        row = tf.gather(tf.gather(tokens.indices[:, 0], token), entry)
        ragged = tf.RaggedTensor.from_value_rowids(
            ids, row, tf.size(texts, tf.int64), validate=False
        )
        kept = tf.range(tf.size(row, tf.int64)) - tf.gather(ragged.row_splits, row) < rules.max_ids
        lengths = ragged.row_lengths()
        capped = tf.RaggedTensor.from_row_lengths(
            _select(ids, kept), tf.minimum(lengths, rules.max_ids), validate=False
        )
        return capped, too_long | (lengths > rules.max_ids)

    def _fold(self, texts: tf.Tensor) -> tf.Tensor:
        """Applies the character table, to the few texts that hold one of its characters."""
        rows = tf.where(tf.strings.regex_full_match(texts, f"(?s).*{self._any_character}.*"))
        splits, codes = tf.raw_ops.UnicodeDecode(
            input=tf.gather_nd(texts, rows), input_encoding="UTF-8"
        )
        form = tf.cast(self._characters.lookup(tf.cast(codes, tf.int64)), tf.int32)
        changed = form != _MISSING
        form_codes, form_starts, form_lengths = self._forms
        # Each character becomes a slice of the forms followed by the text itself.
        starts = tf.where(
            changed,
            tf.gather(form_starts, tf.maximum(form, 0)),
            len(form_codes) + tf.range(tf.size(codes)),
        )
        lengths = tf.where(changed, tf.gather(form_lengths, tf.maximum(form, 0)), 1)
        positions = tf.raw_ops.RaggedRange(starts=starts, limits=starts + lengths, deltas=1)
        folded = tf.raw_ops.UnicodeEncode(
            input_values=tf.gather(tf.concat([form_codes, codes], 0), positions.rt_dense_values),
            input_splits=tf.gather(positions.rt_nested_splits, splits),
            output_encoding="UTF-8",
        )
        return tf.tensor_scatter_nd_update(texts, rows, folded)

    def _look_up(self, tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the table entries that the tokens read as, and the token that each is for."""
        found = tf.cast(self._tokens.lookup(tokens), tf.int32)
        unknown = tf.where(found == _MISSING)
        pieces = self._pieces(_rewrite(tf.gather_nd(tokens, unknown), self._rules.respelling))
        slots = tf.pad(
            found[:, None], [[0, 0], [0, self._rules.max_pieces - 1]], constant_values=_MISSING
        )
        slots = tf.tensor_scatter_nd_update(slots, unknown, pieces)
        filled = tf.where(slots != _MISSING)
        return tf.gather_nd(slots, filled), filled[:, 0]

    def _pieces(self, words: tf.Tensor) -> tf.Tensor:
        """Returns a row of `max_pieces` entries for each word, filled out with `_MISSING`."""
        rules = self._rules
        sizes = tf.strings.length(words, unit="UTF8_CHAR")
        shortest = tf.clip_by_value(sizes, 1, rules.min_piece_length)
        start, columns = tf.zeros_like(sizes), []
        going = tf.ones_like(sizes)
        for _ in range(rules.max_pieces):
            longest = tf.minimum(sizes - start, rules.max_piece_length) * going
            splits, length = tf.raw_ops.RaggedRange(
                starts=shortest, limits=tf.maximum(longest + 1, shortest), deltas=1
            )
            word = tf.ragged.row_splits_to_segment_ids(splits)
            candidates = tf.strings.substr(
                tf.gather(words, word), tf.gather(start, word), length, unit="UTF8_CHAR"
            )
            entry = self._tokens.lookup(candidates)
            # Ranks a word's candidates by length, with the entry riding in the low bits.
            ranked = tf.where(entry == _MISSING, entry, tf.cast(length, tf.int64) * 2**32 + entry)
            best = tf.math.unsorted_segment_max(ranked, word, tf.size(words))
            going = tf.cast(best > 0, tf.int32)
            start += going * tf.cast(best // 2**32, tf.int32)
            columns.append(tf.where(best > 0, tf.cast(best % 2**32, tf.int32), _MISSING))
        fallback = tf.where(sizes > 0, self._unknown_entry, self._empty_entry)
        columns[0] = tf.where(columns[0] == _MISSING, fallback, columns[0])
        return tf.stack(columns, axis=1)


def _rewrite(texts: tf.Tensor, rewrites: list[Rewrite]) -> tf.Tensor:
    for pattern, replacement in rewrites:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


def _table(keys: list[str] | list[int]) -> tf.lookup.StaticHashTable:
    """Maps each key to its place in the list."""
    key_type = tf.string if isinstance(keys[0], str) else tf.int64
    initializer = tf.lookup.KeyValueTensorInitializer(
        tf.constant(keys, key_type), tf.range(len(keys), dtype=tf.int64)
    )
    return tf.lookup.StaticHashTable(initializer, _MISSING)


def _ragged(rows: list) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the rows' values end to end, where each row starts, and its length."""
    lengths = np.array([len(row) for row in rows], np.int32)
    values = np.array([value for row in rows for value in row], np.int32)
    return values, np.cumsum(lengths, dtype=np.int32) - lengths, lengths


def _expand(ragged: tuple[np.ndarray, ...], rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Joins the chosen rows' values, and says which choice each value came from."""
    values, starts, lengths = ragged
    first = tf.gather(starts, rows)
    splits, positions = tf.raw_ops.RaggedRange(
        starts=first, limits=first + tf.gather(lengths, rows), deltas=1
    )
    return tf.gather(values, positions), tf.ragged.row_splits_to_segment_ids(splits)


def _select(values: tf.Tensor, kept: tf.Tensor) -> tf.Tensor:
    return tf.gather_nd(values, tf.where(kept))


def _character_class(codes: list[int]) -> str:
    firsts = [code for code, before in zip(codes, [-2, *codes], strict=False) if code != before + 1]
    lasts = [code for code, after in zip(codes, [*codes[1:], -2], strict=True) if code != after - 1]
    return (
        "[" + "".join(rf"\x{{{a:x}}}-\x{{{b:x}}}" for a, b in zip(firsts, lasts, strict=True)) + "]"
    )
