"""The table that brings every spelling of a non-ASCII character to one form.

The runtimes differ in their lower-casing and most have no Unicode normalisation, so the table is
built once, here, and frozen into each model.
"""

import unicodedata
from functools import cache

JOINER = "\u200d"
SKIN_TONES = "".join(map(chr, range(0x1F3FB, 0x1F400)))

_SPACE_CATEGORIES = {"Cc", "Zl", "Zp", "Zs"}
_HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)  # Decomposing them would triple the table.
_FLAG_TAGS = range(0xE0020, 0xE0080)

_ALWAYS = {
    **dict.fromkeys(SKIN_TONES, ""),
    **dict.fromkeys(map(chr, range(0xFE00, 0xFE10)), ""),  # Variation selectors.
    "\ufffd": " ",  # What invalid bytes decode to.
}
_LOOK_ALIKES = {
    **dict.fromkeys("‘’‚‛ʼ´′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑‒−", "-"),
    "İ": "I",
    "\u0640": "",  # The stroke that stretches Arabic words.
    "\u200b": " ",
}


@cache
def character_table(normalise: bool) -> dict[str, str]:
    """Maps non-ASCII characters to lower case. ASCII letters keep theirs, for the hashtag rules.

    Args:
        normalise: Also turn styled, full-width and accented letters into their NFKD form,
            straighten quotes and drop invisible characters.
    """
    import emoji

    table = {}
    for code in [*range(0x80, 0x30000), *range(0xE0000, 0xE0200)]:
        character = chr(code)
        category = unicodedata.category(character)
        if category in _SPACE_CATEGORIES:
            table[character] = " "
        elif character in emoji.EMOJI_DATA or code in _HANGUL_SYLLABLES:
            continue
        elif not normalise:
            table[character] = character.lower()
        elif category == "Cf" and character != JOINER and code not in _FLAG_TAGS:
            table[character] = ""
        else:
            table[character] = _normalised(character)
    table |= _ALWAYS | (_LOOK_ALIKES if normalise else {})
    return {character: form for character, form in table.items() if form != character}


def _normalised(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    return "".join(
        part if part.isascii() else _LOOK_ALIKES.get(part, part.casefold()) for part in parts
    )
