"""Choosing a tokenizer's words, and the aliases that lead to them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pyarrow.compute as pc

from emotion_keras.errors import InputError
from emotion_keras.text.arrow_runner import ArrowRunner
from emotion_keras.text.characters import SKIN_TONES
from emotion_keras.text.ids import UNKNOWN_ID
from emotion_keras.text.rules import TokenRules
from emotion_keras.text.strings import Texts, as_strings
from emotion_keras.text.tokenizer import Tokenizer

MAX_VECTOR_WORDS = 60_000

# With a space inside, neither name can be a token.
_RESERVED = ["[ padding ]", "[ unknown ]"]
_MAX_WORD_LENGTH = 40
_MAX_NEW_WORDS = 100_000
_STEMMED_WORDS = 15_000
_MIN_STEM_LENGTH = 5
_TEXTS_AT_ONCE = 20_000


def build_tokenizer(
    texts: Texts,
    rules: TokenRules,
    *,
    known_words: Sequence[str] = (),
    max_known_words: int = MAX_VECTOR_WORDS,
) -> Tokenizer:
    """Makes a tokenizer for the words of `texts` and the most frequent of `known_words`.

    Args:
        known_words: Tokens that have a word vector, most frequent first.
    """
    counts = count_tokens(texts, rules)
    meanings = _emoji_meanings(rules)
    has_vector = set(known_words)
    words = [
        *_RESERVED,
        *known_words[:max_known_words],
        *(word for word in counts if word in has_vector),
        *(word for meaning in meanings.values() for word in meaning),
    ]
    words = [word for word in dict.fromkeys(words) if word not in meanings]
    index = {word: id_ for id_, word in enumerate(words)}
    aliases = {
        token: [index[word] for word in meaning if word in index] or [UNKNOWN_ID]
        for token, meaning in meanings.items()
    }
    return add_words(_with_spellings(Tokenizer(rules, words, aliases)), counts)


def add_words(tokenizer: Tokenizer, counts: Counter[str]) -> Tokenizer:
    """Gives new ids to the counted tokens that have none. Existing ids keep their meaning.

    A token seen once is left to its pieces if it has any: one example cannot train a word, and
    this way the network sees pieces in training.
    """
    own = set(tokenizer.words)
    reads_as_emoji = tokenizer.rules.emoji_language is not None
    tokens = [
        token
        for token, _ in counts.most_common()
        if token not in own
        and len(token) <= _MAX_WORD_LENGTH
        and not (reads_as_emoji and _is_picture(token) and token in tokenizer.aliases)
    ]
    new = [
        token
        for token, ids in zip(tokens, tokenizer.look_up(tokens), strict=True)
        if counts[token] > 1 or ids == (UNKNOWN_ID,)
    ]
    return with_words(tokenizer, new[:_MAX_NEW_WORDS])


def with_words(tokenizer: Tokenizer, words: Iterable[str]) -> Tokenizer:
    """Returns a tokenizer in which each of `words` has an id of its own."""
    extended = dict.fromkeys([*tokenizer.words, *words])
    aliases = {token: ids for token, ids in tokenizer.aliases.items() if token not in extended}
    return _with_spellings(Tokenizer(tokenizer.rules, list(extended), aliases, tokenizer.language))


def count_tokens(texts: Texts, rules: TokenRules) -> Counter[str]:
    runner, strings = ArrowRunner(rules), as_strings(texts)
    counts: Counter[str] = Counter()
    for start in range(0, len(strings), _TEXTS_AT_ONCE):
        chunk = pc.utf8_slice_codeunits(
            strings[start : start + _TEXTS_AT_ONCE], 0, rules.max_characters
        )
        tokens, totals = runner.split(chunk).values.value_counts().flatten()
        counts.update(dict(zip(tokens.to_pylist(), totals.to_pylist(), strict=True)))
    return counts


def as_tokens(words: Sequence[str], rules: TokenRules) -> list[str | None]:
    """Spells the entries of a word list as tokens. None marks any that is not exactly one."""
    tokens = ArrowRunner(rules).split(as_strings(words)).to_pylist()
    return [
        parts[0] if len(parts) == 1 and len(parts[0]) <= _MAX_WORD_LENGTH else None
        for parts in tokens
    ]


def _with_spellings(tokenizer: Tokenizer) -> Tokenizer:
    """Adds each word's respelling as an alias, and the stems of the most frequent words."""
    aliases, taken = dict(tokenizer.aliases), set(tokenizer.words)
    spellings = [
        (id_, spelling)
        for id_, spelling in enumerate(tokenizer.respell(tokenizer.words))
        if spelling.isalpha()
    ]
    stems = [
        (id_, spelling[:length])
        for id_, spelling in spellings[:_STEMMED_WORDS]
        for length in range(max(_MIN_STEM_LENGTH, len(spelling) - 3), len(spelling))
    ]
    for id_, alias in spellings + stems:
        if alias not in taken:
            aliases.setdefault(alias, [id_])
    return Tokenizer(tokenizer.rules, tokenizer.words, aliases, tokenizer.language)


def _is_picture(token: str) -> bool:
    """Tells an emoji's alias from a word's, which is all letters. Only ℹ is both."""
    return token == "ℹ" or not token.isalpha()


def _emoji_meanings(rules: TokenRules) -> dict[str, list[str]]:
    """Maps each emoji, as a token, to the tokens of its name. Skin tones are not read out."""
    language = rules.emoji_language
    if language is None:
        return {}
    import emoji

    if language not in emoji.LANGUAGES:
        raise InputError(
            f"There are no emoji names in the language {language!r}. "
            f"Choose one of {', '.join(emoji.LANGUAGES)}."
        )
    emoji.config.load_language(language)
    pictures = sorted(emoji.EMOJI_DATA, key=lambda picture: not set(SKIN_TONES).isdisjoint(picture))
    entries = [emoji.EMOJI_DATA[picture] for picture in pictures]
    names = [entry.get(language, entry["en"]).strip(":").replace("_", " ") for entry in entries]
    runner = ArrowRunner(rules)
    spoken = dict(zip(pictures, runner.split(as_strings(names)).to_pylist(), strict=True))
    meanings: dict[str, list[str]] = {}
    for picture, tokens in zip(
        pictures, runner.split(as_strings(pictures)).to_pylist(), strict=True
    ):
        tones = {word for tone in SKIN_TONES if tone in picture for word in spoken[tone]}
        if tokens:
            meanings.setdefault(tokens[-1], [word for word in spoken[picture] if word not in tones])
    return meanings
