"""Changes to a text that leave its labels as they were."""

import random
import re
from collections.abc import Sequence

import emoji

_VOWELS = "aeiouy"


def roughened(text: str, generator: random.Random, emoji_language: str | None) -> str:
    """Misspells, stretches, runs together or drops a few words, so that pieces get a meaning.

    It may also read emoji out, which is how the network will meet those with no id of their own.
    """
    if emoji_language and not text.isascii() and generator.random() < 0.5:
        text = emoji.demojize(text, (" ", " "), emoji_language)
    words = text.split()
    for _ in range(1 + len(words) // 10):
        if not words:
            break
        place, draw = generator.randrange(len(words)), generator.random()
        word = words[place]
        if draw < 0.15 and word.isalpha():
            cut = generator.randrange(len(word))
            words[place] = word[:cut] + word[cut] * 3 + word[cut:]
        elif draw < 0.45 and len(word) > 4 and word.isalpha():
            words[place] = generator.choice(typos(word))
        elif draw < 0.75:
            run = words[place : place + generator.randint(2, 3)]
            if all(map(str.isalpha, run)):
                words[place : place + len(run)] = ["".join(run).lower()]
        elif len(words) > 8:
            del words[place]
    return " ".join(words)


def typos(word: str) -> list[str]:
    """Returns the word with a letter lost, two swapped, or one vowel for another or added."""
    found = []
    for place in range(1, len(word)):
        start, letter, rest = word[:place], word[place], word[place + 1 :]
        found += [start + rest, start + rest[:1] + letter + rest[1:]]
        if letter in _VOWELS:
            found += [start + vowel + rest for vowel in _VOWELS]
        elif start[-1] not in _VOWELS or place > len(word) - 4:
            found.append(f"{start}e{letter}{rest}")
        if letter in "iy":
            found.append(f"{start}e{letter}{rest}")
    return [typo for typo in dict.fromkeys(found) if typo != word]


class Swapper:
    """Replaces each listed word by a random one of its list."""

    def __init__(self, lists: Sequence[Sequence[str]]) -> None:
        self._lists = {word.lower(): words for words in lists for word in words}

    def __call__(self, text: str, generator: random.Random) -> str:
        def swap(word: re.Match[str]) -> str:
            choices = self._lists.get(word[0].lower())
            return generator.choice(choices) if choices else word[0]

        if self._lists.keys().isdisjoint(re.findall(r"\w+", text.lower())):
            return text
        return re.sub(r"\w+", swap, text)
