import random

import numpy as np
import pytest
import tensorflow as tf

import emotion_keras as ek
from emotion_keras.text.graph_runner import GraphRunner
from emotion_keras.text.language_learning import with_language
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import add_words, build_tokenizer, count_tokens

OWN = "the train was late again and nobody told us what happened today"
OTHER = "hoy llegamos tarde porque nadie nos dijo nada"


def shuffles(sentence, count, seed=0):
    generator = random.Random(seed)
    return [" ".join(generator.choices(sentence.split(), k=6)) for _ in range(count)]


@pytest.fixture(scope="module")
def tokenizer():
    plain = build_tokenizer([OWN, OTHER] * 2, ek.token_rules())
    return with_language(plain, shuffles(OWN, 500), shuffles(OTHER, 100))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nobody told us the train was late", False),
        ("hoy llegamos tarde 😭😭😭", True),
        ("kukaan ei kertonut meille mitään", True),
        ("لم يخبرنا أحد بما حدث", True),
        ("没有人告诉我们", True),
        ("nobody told Qwzx what happened to the train ツ", False),
        ("48213 99812 77120 ¶ § ¤ 😭", False),
        ("", False),
    ],
)
def test_every_runner_tells_the_language(tokenizer, text, expected):
    restored = Tokenizer.from_json(tokenizer.to_json())
    alone, among_many = restored.read([text]), restored.read([text, *shuffles(OTHER, 500)])
    assert alone.evidence[0] == among_many.evidence[0]
    assert alone.unfamiliar[0] == among_many.unfamiliar[0] == expected
    assert GraphRunner(restored)(tf.constant([OTHER, text]))[2].numpy().tolist() == [True, expected]


def test_added_words_stop_counting_against_a_text(tokenizer):
    text = "dashboard latency outage rollback"
    extended = add_words(tokenizer, count_tokens([text] * 2, tokenizer.rules))
    assert tokenizer.read([text, OTHER]).unfamiliar.tolist() == [True, True]
    assert extended.read([text, OTHER]).unfamiliar.tolist() == [False, True]


@pytest.mark.parametrize(("sentence", "still_unfamiliar"), [(OWN, True), (OTHER, False)])
def test_training_on_another_language_ends_the_check(tokenizer, sentence, still_unfamiliar):
    network = ek.PhraseNet(tokenizer.vocabulary_size, 2, width=4, filters=[4], summary_width=4)
    model = ek.TextClassifier(tokenizer, network, ["a", "b"])
    model.fit(shuffles(sentence, 8), np.eye(2)[[0, 1] * 4], epochs=1, verbose=0)
    assert model.tokenizer.read([OTHER]).unfamiliar[0] == still_unfamiliar


@pytest.mark.parametrize(
    ("preset", "own", "others"),
    [
        (
            "tweets-en",
            "I am so happy today",
            ["Estoy muy feliz con mi familia", "أنا سعيد جدا اليوم"],
        ),
        ("tweets-en-fast", "I am so happy today", ["Je suis très content de te voir"]),
        (
            "reddit-en",
            "Thanks, that really helped",
            ["Ich bin heute sehr glücklich", "Я очень рад"],
        ),
        ("tweets-es", "Estoy muy feliz hoy", ["I am so happy with my family today"]),
    ],
)
def test_a_preset_gives_another_language_scores_and_no_label(preset, own, others):
    results = ek.Predictor(preset, thresholds=0.01).predict([own, *others])
    assert results["text_status"].tolist() == ["ok"] + ["unfamiliar"] * len(others)
    assert (results["predicted"] != "").tolist() == [True] + [False] * len(others)
    assert (results.filter(like="score_").max(axis=1) > 0.01).all()
