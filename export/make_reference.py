"""Writes reference.jsonl: texts, with the ids and the results that `tweets-en` gives them.

Run it whenever that preset changes: python export/make_reference.py
"""

import json
from pathlib import Path

import emotion_keras as ek

PLAIN = [
    "Look what I got for my birthday!! 🎉",
    "I can't believe they cancelled the train AGAIN. Furious.",
    "so scared about tomorrow's exam... can’t sleep",
    "The meeting is at 10:30 on 12/05, room 4-B; it costs $3.50 (+20%).",
    "soooooo happyyyyy!!!!!!! ?!?!?! ...... -----> <--",
    ":) :-( ;P D: >:[ =D 8) <3 </3 :'( (:",
    "hapyness devastatd unbelievablyamazingwonderfulfantasticday qzxjk zz",
    "mother-in-law rock'n'roll snake_case '' - ' _",
    "hapyness furoius #sosad, and nothing but names: Qwzx Vrbk Zzyx",
    "constructor __proto__ toString null $& $1 \\0 \\1",
]
MARKUP = [
    "@someone @other_one thanks! mail me at someone@example.com",
    "see https://example.com/a?b=1&c=2 and www.example.org or (example.net/page)",
    "#BestDayEver #NASARocks #so_sad #oneTwoThreeFourFiveSixSevenEightNineTenEleven ##x #",
    "fish &amp; chips &amp;amp; peas &lt;3 &quot;yum&quot; caf&eacute; ni&ntilde;o &#128512;",
    "<b>bold</b> <img src=x onerror=alert(1)> line\\nbreak",
]
SCRIPTS = [
    "¡Qué alegría verte! Mañana será un día increíble",
    "De\u0301ja\u0300 vu, déjà vu, STRAẞE, İstanbul, ıslak, ǅ",
    "ΟΔΟΣ οδός, Я ОЧЕНЬ счастлииииива",
    "أنا سَعِيدٌ جـــدا اليوم ٣ שָׁלוֹם",
    "今日はとても嬉しいです。ｶﾞﾝﾊﾞﾚ 我很高兴 𠮷",
    "오늘 너무 행복해요 ㅋㅋㅋ \u1112\u1161\u11ab",
    "मैं बहुत खुश हूँ क्\u200dष ฉันมีความสุข",
    "𝐡𝐚𝐩𝐩𝐲 𝓼𝓪𝓭 ＡＮＧＲＹ ⓛⓞⓥⓔ ﬁne ½ ㎏ 𐐀𐐁",
    "z\u0335\u0321a\u0336l\u0337g\u0338o soft\u00adhyphen \u202eback\u202c \ufeffmark",
]
EMOJI = [
    "plain 😀😭😡 glued😍on 😂😂😂😂😂",
    "text and picture style ❤ ❤\ufe0f ☺\ufe0e © ™\ufe0f ‼\ufe0f ℹ\ufe0f",
    "skin tones 👍🏻👍🏽👍🏿 alone 🏽",
    "joined 👨\u200d👩\u200d👧\u200d👦 🤦🏽\u200d♀\ufe0f ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈",
    "two tones 👩🏻\u200d❤\ufe0f\u200d💋\u200d👨🏿 facing right 🏃\u200d➡\ufe0f",
    "flags 🇪🇸🇯🇵🇧🇷 odd 🇺🇸🇬 unassigned 🇿🇿",
    "tag flag 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "keycaps 1\ufe0f\u20e3 #\ufe0f\u20e3 *\u20e3",
    "unlisted 😀\u200d🚀 😀\u200d \u200d😀 \U0001faff \U0010ffff",
]
BROKEN = [
    "high \ud83d alone",
    "low\ude00alone",
    "reversed \ude00\ud83d and cut 😀\ud83d",
    "a skin tone between halves \ud83d🏽\ude00",
    "nul\x00tab\tnew\r\nline\x01del\x7fnext\x85wide\u3000sep\u2028end\ufffd",
]
EMPTY = ["", " \t\n", "@someone", "https://example.com", "\u200b\ufe0f", "\ud800"]
LONG = [
    *(" ".join((["happy"] * 40 + ["sad"] * 89)[:count]) for count in (64, 65, 129)),
    "ha" * 500,
    "i " * 10_001,
    # The cap of 100,000 code points falls after "sad". Counting UTF-16 units would lose that word.
    "😀" * 10 + " " * 99_987 + "sadly",
]
TEXTS = [*PLAIN, *MARKUP, *SCRIPTS, *EMOJI, *BROKEN, *EMPTY, *LONG]


def main() -> None:
    predictor = ek.Predictor("tweets-en")
    ids, _ = predictor.tokenizer.encode(TEXTS)
    lines = []
    for text, row, result in zip(
        TEXTS, ids.to_lists(), predictor.predict_table(TEXTS).to_pylist(), strict=True
    ):
        rounded = {
            name: round(value, 6) if isinstance(value, float) else value
            for name, value in result.items()
        }
        case = {"text": text, "ids": row, **rounded}
        lines.append(json.dumps(case, ensure_ascii=False, separators=(",", ":")) + "\n")
    # UTF-8 cannot hold a lone surrogate. This error handler writes it as JSON escapes it.
    content = "".join(lines).encode("utf-8", "backslashreplace")
    Path(__file__).with_name("reference.jsonl").write_bytes(content)


if __name__ == "__main__":
    main()
