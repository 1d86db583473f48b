import json

import numpy as np
import pandas as pd
import pytest

import emotion_keras as ek
from emotion_keras.cli import main
from emotion_keras.training.choosing import best_preset


@pytest.fixture
def labelled(corpus, labels, tmp_path):
    frame = pd.DataFrame(corpus[1], columns=labels).assign(text=corpus[0])
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_train_with_no_options_starts_from_a_preset(corpus, tmp_path, capsys):
    topics = ["travel" if "train" in text else "other" for text in corpus[0]]
    pd.DataFrame({"text": corpus[0], "label": topics}).to_csv(tmp_path / "own.csv", index=False)

    assert run("train", tmp_path / "own.csv", "-o", tmp_path / "model") == 0
    assert "Starting from tweets-en" in capsys.readouterr().err
    assert run("evaluate", tmp_path / "own.csv", "--model", tmp_path / "model", "--json") == 0
    assert json.loads(capsys.readouterr().out)["jaccard"] > 0.95
    card = ek.Predictor(tmp_path / "model").card
    assert card.single_label
    assert card.data[:-1] == ek.list_presets()["tweets-en"].data
    assert card.command == "emotion-keras train own.csv --output model"
    assert str(tmp_path) not in card.to_json()


def test_the_papers_variants_combine_and_survive_saving(labelled, corpus, tmp_path):
    (tmp_path / "lexicon.csv").write_text("zzgrump,anger\nzzglee,joy\n")
    (tmp_path / "pool.txt").write_text("\n".join(corpus[0][:50]))
    options = {"attention": False, "emoji": "off", "ensemble_size": 2, "epochs": 2}
    model = ek.train(
        labelled,
        tmp_path / "model",
        lexicon=tmp_path / "lexicon.csv",
        synth=tmp_path / "pool.txt",
        **options,
    )

    texts = ["zzgrump at dinner 😭", "livid"]
    ids = model.tokenizer.encode(texts)[0].padded()
    boosts = model.network(ids) - model.network.network(ids)
    np.testing.assert_allclose(boosts, [[0.4, 0, 0], [0, 0, 0]], atol=1e-5)
    assert "crying" not in model.tokenizer.words
    saved = ek.Predictor(tmp_path / "model")
    assert saved.card.architecture == "2 x AttnConvnet + lexicon"
    np.testing.assert_allclose(
        saved.predict(texts).filter(like="score_"), model.predict(texts, verbose=0), atol=1e-4
    )


def test_nrc1_carries_what_it_learned_to_lexicon_words_never_seen(labelled, tmp_path):
    (tmp_path / "lexicon.csv").write_text(
        "furious,anger\nlivid,anger\noutraged,anger\nzzgrump,anger\n"
    )
    model = ek.train(
        labelled, lexicon=tmp_path / "lexicon.csv", lexicon_mode="nrc1", attention=False, epochs=12
    )
    with_word = model.predict(["zzgrump"], verbose=0)[0, 0]
    model.network.lexicon.assign_rows(model.network.lexicon.rows() * 0)
    assert with_word > model(model.tokenizer.encode(["zzgrump"])[0].padded())[0, 0] + 0.005


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the parcel came late and nobody answered", "tweets-en"),
        ("el paquete llegó tarde y nadie contestó", "tweets-es"),
        ("وصل الطرد متأخرا ولم يرد أحد", None),
        ("paketti saapui myöhässä eikä kukaan vastannut", None),
    ],
)
def test_the_preset_that_knows_the_words_is_chosen(text, expected):
    assert best_preset([text]) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train absent.csv -o model", "absent.csv"),
        ("train rows.csv -o model --text-column words", "words"),
        ("train no-fear.csv -o model", "no positive row for 'fear'"),
        ("train rows.csv -o rows.csv", "is a file"),
        ("train rows.csv -o model --from tweets-en --architecture attnconvnet", "--from"),
        ("train rows.csv -o model --vectors absent.vec", "absent.vec"),
        ("train rows.csv -o model --metric auc", "auc"),
        ("train rows.csv", "--output"),
        ("evaluate rows.csv --model absent", "no model at absent"),
        ("evaluate rows.csv --model .", "card.json is missing"),
        ("guess", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(labelled, arguments, cause, monkeypatch, capsys):
    monkeypatch.chdir(labelled.parent)
    pd.read_csv(labelled).assign(fear=0).to_csv("no-fear.csv", index=False)
    assert run(*arguments.split()) == 2
    output = capsys.readouterr()
    assert output.out == ""
    assert output.err.count("\n") == 1
    assert cause in output.err
    assert not (labelled.parent / "model").exists()


def test_few_rows_keep_what_the_preset_knows_and_give_probabilities(corpus, tmp_path):
    frame = pd.DataFrame({"text": corpus[0], "fear": corpus[1][:, 2]})
    frame["travel"] = frame["text"].str.contains("train").astype(int)
    frame[:80].to_csv(tmp_path / "own.csv", index=False)

    model = ek.train(tmp_path / "own.csv", start_from="tweets-en")

    assert model.card.metrics["validation"]["rows"] == 80
    texts = ["a frightening nightmare", "so cheerful after that train"]
    given = model.predict(texts, verbose=0) >= list(model.thresholds.values())
    assert given.tolist() == [[True, False], [False, True]]
    scores = model.predict(frame["text"][80:], verbose=0)
    np.testing.assert_allclose(scores.mean(axis=0), frame[80:][model.labels].mean(), atol=0.1)
