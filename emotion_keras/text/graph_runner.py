"""Runs a tokenizer in a TensorFlow graph, with core ops only."""

import numpy as np
import tensorflow as tf

from emotion_keras.text.ids import UNKNOWN_ID
from emotion_keras.text.rules import DIVIDER, Rewrite
from emotion_keras.text.tokenizer import Tokenizer

_MISSING = -1
_SURROGATES = range(0xD800, 0xE000)  # RE2 takes them for characters, and UTF-8 does not.


class GraphRunner(tf.Module):
    """Maps a batch of byte strings to the ids that `Tokenizer.encode` gives. It never raises."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._rules = tokenizer.rules
        characters = self._rules.characters
        self._characters = _table([ord(character) for character in characters])
        self._forms = _ragged([[ord(part) for part in form] for form in characters.values()])
        self._changed = _ranges(sorted([*map(ord, characters), *_SURROGATES]))
        table, language = tokenizer.table, tokenizer.language
        self._tokens = _table([*table, DIVIDER])
        # The last two entries serve a token with nothing to read, and one with no known piece.
        self._entries = _ragged([*table.values(), (), (UNKNOWN_ID,)])
        self._empty_entry = len(table)
        self._unknown_entry = len(table) + 1
        weights = [language.weigh_one(token, known=True) for token in table]
        self._weights = tf.constant([*weights, 0], tf.int32)
        self._unknown_weights = [(f"(?s){start}.*", weight) for start, weight in language.unknown]
        self._limit = language.limit

    def __call__(self, texts: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor, tf.Tensor]:
        """Returns what `Tokenizer.read` does: int32 ids, `truncated` and `unfamiliar`."""
        rules, count = self._rules, tf.size(texts)
        texts, too_long = self._cut(texts)
        # No rule looks across a space, so the rules run once for each distinct word.
        places, words, _ = tf.raw_ops.StringSplitV2(input=texts, sep="")
        distinct, word = tf.unique(words)
        word_ids, word_lengths, word_evidence = self._read_words(distinct)
        lengths, evidence = (
            tf.math.unsorted_segment_sum(tf.gather(by_word, word), places[:, 0], count)
            for by_word in (word_lengths, word_evidence)
        )
        ids, _ = _expand((word_ids, tf.cumsum(word_lengths, exclusive=True), word_lengths), word)

        starts = tf.cumsum(lengths, exclusive=True)
        splits, kept = tf.raw_ops.RaggedRange(
            starts=starts, limits=starts + tf.minimum(lengths, rules.max_ids), deltas=1
        )
        capped = tf.RaggedTensor.from_row_splits(tf.gather(ids, kept), splits, validate=False)
        return capped, too_long | (lengths > rules.max_ids), evidence > self._limit

    def _read_words(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns the words' ids end to end, and each word's count of ids and its evidence."""
        rules, count = self._rules, tf.size(words)
        # Starting a search costs more than running it, so the words are rewritten end to end.
        joined = tf.strings.reduce_join(self._fold(words), separator=f" {DIVIDER} ")
        joined = _rewrite(tf.strings.lower(_rewrite(joined, rules.cased)), rules.lowered)
        tokens = tf.raw_ops.StringSplitV2(input=joined[None], sep="").values
        word_of_token = tf.cumsum(tf.cast(tokens == DIVIDER, tf.int32))
        entries, token, weights = self._look_up(tokens)
        ids, sizes = _expand(self._entries, entries)
        lengths = tf.math.unsorted_segment_sum(sizes, tf.gather(word_of_token, token), count)
        return ids, lengths, tf.math.unsorted_segment_sum(weights, word_of_token, count)

    def _cut(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Keeps each text's first characters, and says whether it had more."""
        cap = self._rules.max_characters
        rows = tf.where(tf.strings.length(texts) > cap)
        # No character takes more than four bytes, so this keeps one past the cap.
        long = tf.strings.substr(tf.gather_nd(texts, rows), 0, 4 * (cap + 1))
        long = tf.strings.unicode_transcode(long, "UTF-8", "UTF-8")
        too_long = tf.strings.length(long, unit="UTF8_CHAR") > cap
        return (
            tf.tensor_scatter_nd_update(
                texts, rows, tf.strings.substr(long, 0, cap, unit="UTF8_CHAR")
            ),
            tf.tensor_scatter_nd_update(tf.zeros_like(texts, tf.bool), rows, too_long),
        )

    def _fold(self, words: tf.Tensor) -> tf.Tensor:
        """Applies the character table, to the few words with one of its characters or bad bytes."""
        rows = tf.where(~tf.strings.regex_full_match(words, f"[^{self._changed}]*"))
        splits, codes = tf.raw_ops.UnicodeDecode(
            input=tf.gather_nd(words, rows), input_encoding="UTF-8"
        )
        form = tf.cast(self._characters.lookup(tf.cast(codes, tf.int64)), tf.int32)
        changed = form != _MISSING
        form_codes, form_starts, form_lengths = self._forms
        # Each character becomes a slice of the forms followed by the word itself.
        starts = tf.where(
            changed,
            tf.gather(form_starts, tf.maximum(form, 0)),
            tf.size(form_codes) + tf.range(tf.size(codes)),
        )
        lengths = tf.where(changed, tf.gather(form_lengths, tf.maximum(form, 0)), 1)
        positions = tf.raw_ops.RaggedRange(starts=starts, limits=starts + lengths, deltas=1)
        folded = tf.raw_ops.UnicodeEncode(
            input_values=tf.gather(tf.concat([form_codes, codes], 0), positions.rt_dense_values),
            input_splits=tf.gather(positions.rt_nested_splits, splits),
            output_encoding="UTF-8",
        )
        return tf.tensor_scatter_nd_update(words, rows, folded)

    def _look_up(self, tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns the entries that the tokens read as, whose each is, and the tokens' weights."""
        found = tf.cast(self._tokens.lookup(tokens), tf.int32)
        unknown = tf.where(found == _MISSING)
        words = tf.gather_nd(tokens, unknown)
        pieces = self._pieces(_rewrite(words, self._rules.respelling))
        slots = tf.pad(
            found[:, None], [[0, 0], [0, self._rules.max_pieces - 1]], constant_values=_MISSING
        )
        slots = tf.tensor_scatter_nd_update(slots, unknown, pieces)
        filled = tf.where(slots != _MISSING)

        weights = tf.gather(self._weights, tf.maximum(found, 0))
        unknown_weights = tf.zeros_like(words, tf.int32)
        for pattern, weight in self._unknown_weights:
            unknown_weights += tf.where(tf.strings.regex_full_match(words, pattern), weight, 0)
        weights = tf.tensor_scatter_nd_update(weights, unknown, unknown_weights)
        return tf.gather_nd(slots, filled), filled[:, 0], weights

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


def _ragged(rows: list) -> tuple[tf.Tensor, ...]:
    """Returns the rows' values end to end, where each row starts, and its length."""
    lengths = np.array([len(row) for row in rows], np.int32)
    values = np.array([value for row in rows for value in row], np.int32)
    return tuple(map(tf.constant, [values, np.cumsum(lengths, dtype=np.int32) - lengths, lengths]))


def _expand(ragged: tuple[tf.Tensor, ...], rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the chosen rows' values end to end, and their lengths."""
    values, starts, lengths = ragged
    first, sizes = tf.gather(starts, rows), tf.gather(lengths, rows)
    _, positions = tf.raw_ops.RaggedRange(starts=first, limits=first + sizes, deltas=1)
    return tf.gather(values, positions), sizes


def _ranges(codes: list[int]) -> str:
    """Returns the inside of a character class."""
    firsts = [code for code, before in zip(codes, [-2, *codes], strict=False) if code != before + 1]
    lasts = [code for code, after in zip(codes, [*codes[1:], -2], strict=True) if code != after - 1]
    return "".join(rf"\x{{{a:x}}}-\x{{{b:x}}}" for a, b in zip(firsts, lasts, strict=True))
