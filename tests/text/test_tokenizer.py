import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from emotion_keras.errors import InputError
from emotion_keras.text.graph_runner import GraphRunner
from emotion_keras.text.ids import TokenIds
from emotion_keras.text.rules import token_rules
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import add_words, build_tokenizer, count_tokens

WORDS = "i love this so happy annoyed disgusting feeling blessed no canción don't ! 开"
FRAGMENTS = [
    *WORDS.split(),
    *" @#_&;\\'-.:)(<3!/aAzZ9\0\x01\n",
    *["&amp;", "&#39;", "\\n", "http://", "www.", ".com/", "ooo", "!!!!", "#SoHappy", "  "],
    *[
        "😂",
        "👍🏽",
        "\u200d",
        "\ufe0f",
        "\u20e3",
        "🇪",
        "🇸",
        "🏴\U000e0067",
        "İ",
        "ς",
        "𝐛",
        "ﷺ",
        "\u0301",
        "\xa0",
    ],
]


@pytest.fixture(scope="module")
def tokenizer():
    return build_tokenizer([WORDS, WORDS], token_rules())


@pytest.fixture(scope="module")
def graph(tokenizer):
    return tf.function(
        GraphRunner(tokenizer).__call__, input_signature=[tf.TensorSpec([None], tf.string)]
    )


def read(tokenizer, text):
    return " ".join(tokenizer.words[id_] for id_ in tokenizer.encode([text])[0].to_lists()[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("😭😭", "loudly crying face loudly crying face"),
        ("👍🏿", "thumbs up"),
        ("🇯🇵", "japan"),
        ("❤️\u200d🔥", "heart on fire"),
        ("😭\u200d🔥", "loudly crying face"),
        ("looooove nooo", "love no"),
        ("hapy anoyed dont", "happy annoyed don't"),
        ("cancion", "cancio\u0301n"),
        ("disgustin", "disgusting"),
        ("#feelingblessed", "feeling blessed"),
        ("qxzj", "[ unknown ]"),
    ],
)
def test_emoji_and_unknown_words_read_as_known_words(tokenizer, text, expected):
    assert read(tokenizer, text) == expected


def test_emoji_follow_the_chosen_language():
    assert read(build_tokenizer([], token_rules(emoji_language="es")), "💔") == "corazo\u0301n roto"
    assert read(build_tokenizer(["💔"], token_rules(emoji_language=None)), "💔") == "💔"
    with pytest.raises(InputError, match="no emoji names"):
        build_tokenizer([], token_rules(emoji_language="xx"))


def test_vocabulary_holds_no_handles_or_addresses():
    text = "hello @privatename https://secretplace.example/path someone@hiddenhost.org"
    content = build_tokenizer([text, text], token_rules()).to_json()
    assert "hello" in content
    assert not [word for word in ["privatename", "secretplace", "hiddenhost"] if word in content]


def test_added_words_leave_old_ids_alone(tokenizer):
    extended = add_words(tokenizer, count_tokens(["refund hapy 😭"] * 2, tokenizer.rules))
    assert extended.words == [*tokenizer.words, "refund", "hapy"]
    assert read(extended, "hapy refnd 😭").startswith("hapy ")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=25).map(
            "".join
        ),
        max_size=6,
    )
)
def test_the_runners_agree(tokenizer, graph, texts):
    expected = graph(tf.constant(texts, tf.string))[0].to_list()
    assert tokenizer.encode(texts)[0].to_lists() == expected
    # Larger batches are read word by word, with Python's regex engine and then with Arrow's.
    for others in (["so"] * 1_000, map("unknown{}".format, range(1_000))):
        assert tokenizer.encode([*texts, *others])[0].to_lists()[: len(texts)] == expected


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.binary(max_size=30), min_size=1, max_size=4))
def test_the_runners_agree_on_any_bytes(tokenizer, graph, texts):
    assert tokenizer.encode(texts)[0].to_lists() == graph(texts)[0].to_list()


@pytest.mark.parametrize(
    "unit", ["a", "ab", "a.", "a-", "#A", "#aB", "@", "&", "1,", "😂\u200d", "ﷺ", " "]
)
def test_a_huge_text_is_cut_alike_in_both_runners(tokenizer, graph, unit):
    texts = [unit * 300_000, "happy"]
    ids, truncated = tokenizer.encode(texts)
    graph_ids, graph_truncated, _ = graph(texts)
    assert truncated.tolist() == graph_truncated.numpy().tolist() == [True, False]
    assert ids.to_lists() == graph_ids.to_list()
    assert ids.lengths[0] <= 10_000


def test_many_blocks_of_texts_read_as_each_text_does_alone(tokenizer, monkeypatch):
    monkeypatch.setattr("emotion_keras.text.bulk_reader._BLOCK_BYTES", 300)
    texts = [f"So HAPPY{'!' * (n % 5)} #{n}th @a{n} sadd{n % 7}" * (n % 3) for n in range(400)]
    alone = [tokenizer.encode(text)[0].to_lists()[0] for text in texts]
    assert tokenizer.encode(texts)[0].to_lists() == alone


def test_the_cap_falls_after_ten_thousand_ids(tokenizer):
    ids, truncated = tokenizer.encode(["no " * 10_000, "no " * 10_001])
    assert (ids.lengths.tolist(), truncated.tolist()) == ([10_000, 10_000], [False, True])


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        tuple,
        iter,
        np.array,
        pd.Series,
        pa.array,
        tf.constant,
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: np.array(texts)[:, None],
    ],
)
def test_any_column_of_strings_is_taken(tokenizer, wrap):
    assert tokenizer.split(wrap(["so\0happy", "no"])) == [["so", "happy"], ["no"]]


def test_missing_values_are_empty_and_numbers_are_text(tokenizer):
    assert tokenizer.split([None, float("nan"), pd.NA, 12, "NA"]) == [[], [], [], ["12"], ["na"]]


@pytest.mark.parametrize("texts", [pd.DataFrame({"text": ["a"]}), {"text": "a"}, [["a", "b"]]])
def test_a_table_is_refused(tokenizer, texts):
    with pytest.raises(InputError, match="Expected"):
        tokenizer.split(texts)


def test_a_tokenizer_survives_json(tokenizer):
    text = "#SoHappy 😭 loooove 𝐭𝐡𝐢𝐬"
    assert read(Tokenizer.from_json(tokenizer.to_json()), text) == read(tokenizer, text)


def test_windows_are_equal_and_lose_nothing():
    ids = TokenIds(np.arange(1, 12), np.array([0, 0, 7]), np.array([0, 7, 4]))
    windows, counts = ids.windows(4)
    assert windows.to_lists() == [[1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
    assert counts.tolist() == [0, 2, 1]
