import random
import unicodedata

import emoji
import pytest
from nltk import TweetTokenizer

from emotion_keras.text.characters import SKIN_TONES
from emotion_keras.text.rules import token_rules
from emotion_keras.text.tokenizer import Tokenizer


def tokens(text, **options):
    return Tokenizer(token_rules(**options), [], {}).split([text])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("For real?! :D <3", "for real ? ! :d <3"),
        ("@some_one thanks,@José", "thanks ,"),
        ("see https://example.com/a?b=1😂 www.example.org pic.example.com/x", "see 😂"),
        ("awww.so sad/happy", "aww . so sad / happy"),
        ('<a@example.com> to:b@example.org "c@example.net" 😂example.de/x7', '< > to : " " 😂'),
        ("write to someone@example.com today", "write to today"),
        (
            "fish &amp; chips &lt;3 it&#39;s&nbsp;here caf&eacute;",
            "fish & chips <3 it's here cafe\u0301",
        ),
        (r"so\nhappy", "so happy"),
        ("sooooo goood!!!!!!", "soo good ! ! !"),
        ("Нееет", "неет"),
        ("don’t “stop”…", 'don\'t " stop " ...'),
        ("𝐛𝐨𝐥𝐝 ＷＩＤＥ 𝓒𝓾𝓻𝓵𝔂", "bold wide curly"),
        (
            "#blessed #IAmSoHappy #USAToday #best_day iPhone",
            "blessed i am so happy usa today best day iphone",
        ),
        ("ΟΔΟΣ οδος İyi ПРИВЕТ", "οδοσ οδοσ iyi привет"),
        ("¿Qué? ¡NIÑO!", "¿ que\u0301 ? ¡ nin\u0303o !"),
        ("سعيــــد، #يوم_جميل", "سعيد ، يوم جميل"),
        ("개발자 고마워요", "개발자 고마워요"),
        ("开心ok", "开 心 ok"),
        ("👍🏽👍❤️🇪🇸🇫🇷👩\u200d👩\u200d👧", "👍 👍 ❤ 🇪🇸 🇫🇷 👩\u200d👩\u200d👧"),
        ("a\x00b\x1b\x85c\u2028d hap\u00adpy", "a b c d happy"),
        ("half\ud83d pair", "half pair"),
        (" \t\n", ""),
    ],
)
def test_text_gives_the_expected_tokens(text, expected):
    assert tokens(text) == expected.split()


def test_composed_and_decomposed_accents_read_alike():
    text = "Ångström señor Việt"
    assert tokens(unicodedata.normalize("NFD", text)) == tokens(unicodedata.normalize("NFC", text))


def test_each_emoji_is_one_token():
    # A skin tone by itself is dropped.
    pictures = [picture for picture in emoji.EMOJI_DATA if picture not in SKIN_TONES]
    split = Tokenizer(token_rules(), [], {}).split(
        [f"so{picture}{picture}good" for picture in pictures]
    )
    wrong = [picture for picture, parts in zip(pictures, split, strict=True) if len(parts) != 4]
    assert wrong == []


def test_without_the_extra_rules_the_tokens_are_those_of_nltk():
    parts = ["I", "can't", "BELIEVE", "well-known", "3.50", "12", "ÉXITO", "sooooo", "#Monday"]
    parts += ["#top10", "@someone", ":)", ":-(", "<3", "...", "!!!!!", "?", "(yes)", "no,", "&amp;"]
    generator = random.Random(0)
    texts = [" ".join(generator.choices(parts, k=8)) for _ in range(200)]
    texts = [text for text in texts if "... ..." not in text]  # NLTK keeps that space in a token.
    expected = [
        [token.lstrip("#") for token in TweetTokenizer().tokenize(text.lower()) if token[0] != "@"]
        for text in texts
    ]
    assert Tokenizer(token_rules(extra=False), [], {}).split(texts) == expected
