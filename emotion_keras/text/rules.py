"""The token rules, as data.

Patterns keep to the syntax that RE2, Python, JavaScript and Java share, and take linear time in
all four. None looks across a space. docs/tokens.md describes the steps that a runner follows.
"""

import string
from dataclasses import dataclass

from emotion_keras.text.characters import JOINER, character_table

# A pattern and its replacement, in which \0 is the match and \1 to \9 are its groups.
Rewrite = tuple[str, str]

# The character table turns this into a space and no rewrite changes it, so it can part texts.
DIVIDER = "\xa0"

_ACCENTS = "\u0300-\u036f"
# Letters and marks of the scripts that put spaces between words. Any other character, such as a
# Chinese or Thai one, is a token by itself.
_LETTERS = (
    "a-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0588\u0591-\u05f2\u0620-\u0669\u066e-\u06d3"
    "\u06d5-\u0963\u0966-\u0dff\u10a0-\u135f\u1d00-\u1fff\uac00-\ud7a3"
)
_STRETCHABLE = "".join(
    chr(code)
    for first, last in ("az", "αω", "ая", "\u0627\u063a", "\u0641\u064a")
    for code in range(ord(first), ord(last) + 1)
)
_FLAG_TAGS = "\U000e0020-\U000e007f"
_PICTURES = "\u2190-\u2bff\U0001f000-\U0001faff"
_MOUTH = r"[()\[\]{}dp/:@|\\]"
_MENTION = f"@[A-Za-z0-9_{_ACCENTS}]+"

_TOKEN = "|".join(
    [
        rf"[<>]?[:;=8][o*'\-]?{_MOUTH}",
        rf"{_MOUTH}[o*'\-]?[:;=8][<>]?",
        "</?3|-+>|<-+",
        rf"#+[{_LETTERS}0-9_][{_LETTERS}0-9'_\-]*[{_LETTERS}0-9_]",
        "[*0-9]\u20e3",  # A keycap.
        "[\U0001f1e6-\U0001f1ff]{2}",  # A flag.
        rf"[{_LETTERS}][{_LETTERS}'_\-]+[{_LETTERS}]",
        r"[+\-]?[0-9]+[,/.:\-][0-9]+[+\-]?",
        f"[{_LETTERS}0-9_]+",
        r"\.\.+",
        f"[^ ][{_FLAG_TAGS}]*(?:{JOINER}[{_PICTURES}]){{0,4}}",
    ]
)
# Puts a space after each token. A match passes over several plain ones that have a space already.
_SEPARATE: Rewrite = (f"(?:(?:[a-z]{{2,}}|[^ ]) +){{0,8}}(?:{_TOKEN})", r"\0 ")

_ENTITIES: list[Rewrite] = [
    ("&(?:amp;)+", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&(?:quot|[lr]dquo|#34|#822[01]);", '"'),
    ("&(?:apos|[lr]squo|#0?39|#x27|#821[67]);", "'"),
    ("&([A-Za-z])acute;", "\\1\u0301"),
    ("&([A-Za-z])tilde;", "\\1\u0303"),
]
_OTHER_ENTITY = "&(?:#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|nbsp|hellip|[mn]dash|iexcl|iquest);"
_CONTROL = r"[\x00-\x1f\x7f]"

# Matching the character before an address, as group 1, keeps a backtracking engine from trying
# every letter of a long word as its start.
_ADDRESS = "[Hh][Tt][Tt][Pp][Ss]?://[!-~]*|" + (
    r"(^|[^A-Za-z0-9._+@\-])"
    r"(?:[Ww]{3}\.[!-~]+"
    r"|[A-Za-z0-9.\-]*[A-Za-z0-9]\.(?:[a-z]{2,3}|info)/[!-~]*"
    r"|[A-Za-z0-9._+\-]*[A-Za-z0-9_]@[A-Za-z0-9\-]+\.[A-Za-z.]+)"
)

_LOWER = f"[a-z0-9{_ACCENTS}]"
_JOINED_HASHTAGS: list[Rewrite] = [
    # Without lookbehind, one match has to take all of a hashtag's words; nine groups is the limit.
    (
        f"#([A-Z]*{_LOWER}+)([A-Z]+{_LOWER}*)" + f"([A-Z]+{_LOWER}*)?" * 7,
        "".join(rf"#\{group}" for group in range(1, 10)),
    ),
    ("#([A-Z]+)([A-Z][a-z])", r"#\1#\2"),
]


@dataclass(frozen=True)
class TokenRules:
    """How a text becomes tokens, and how a token outside the vocabulary becomes pieces.

    Attributes:
        characters: Replacements for single non-ASCII characters, applied first.
        cased: Rewrites applied while ASCII letters still have their case.
        lowered: Rewrites applied once they are lower-cased. The result is split at spaces.
        respelling: Rewrites that reduce an unknown token to a spelling that typos tend to share.
        emoji_language: The language in which emoji are read out, or None to keep them as words.
    """

    characters: dict[str, str]
    cased: list[Rewrite]
    lowered: list[Rewrite]
    respelling: list[Rewrite]
    emoji_language: str | None
    max_characters: int = 100_000
    max_ids: int = 10_000
    max_pieces: int = 4
    min_piece_length: int = 3
    max_piece_length: int = 20


def token_rules(*, extra: bool = True, emoji_language: str | None = "en") -> TokenRules:
    """Returns the AttnConvnet paper's preprocessing and, unless `extra` is off, our additions."""
    blank = f"{_CONTROL}|{_OTHER_ENTITY}"
    if extra:
        cased = [*_ENTITIES, (rf"{blank}|\\[nr]", " "), (f"{_ADDRESS}|{_MENTION}", r"\1 ")]
        cased += [*_JOINED_HASHTAGS, ("[#_]+", " ")]
        lowered = [*_shorten_runs({string.punctuation: 3, _STRETCHABLE: 2}), _SEPARATE]
    else:
        cased = [*_ENTITIES, (f"{blank}|{_MENTION}", " ")]
        lowered = [*_shorten_runs({string.punctuation: 3}), _SEPARATE, ("#+([^ #])", r"\1")]
    decoration = rf"{JOINER}.*|[{_FLAG_TAGS}{_ACCENTS}'\-" + "\u064b-\u0652]"
    return TokenRules(
        characters=character_table(normalise=extra),
        cased=cased,
        lowered=lowered,
        respelling=[(decoration, ""), *_shorten_runs({_STRETCHABLE: 1})],
        emoji_language=emoji_language,
    )


def _shorten_runs(longest: dict[str, int]) -> list[Rewrite]:
    """Cuts runs of one character to a length, given for each set of characters.

    RE2 has no backreferences, so one rewrite fences the runs with a control character (no text
    holds one by now) and another keeps the start of each.
    """
    runs, starts = [], []
    for characters, length in longest.items():
        runs += [
            _escaped(character, r"^$\.*+?()[]{}|") * (length + 1) + "+" for character in characters
        ]
        members = "".join(_escaped(character, r"\[]-^") for character in characters)
        starts.append(f"([{members}]{{{length}}})")
    groups = "".join(rf"\{group + 1}" for group in range(len(starts)))
    return [("|".join(runs), "\x01\\0\x01"), (rf"\x01(?:{'|'.join(starts)})[^\x01]*\x01", groups)]


def _escaped(character: str, special: str) -> str:
    return f"\\{character}" if character in special else character
