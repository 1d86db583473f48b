import itertools
import random
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import emotion_keras as ek
from emotion_keras.cli import main
from emotion_keras.data.labelled import LabelledTexts
from emotion_keras.training import labelling, misspellings
from emotion_keras.training.misspellings import with_misspellings
from emotion_keras.training.noise import Swapper, typos
from emotion_keras.training.student import calibrate

SMALL = {"width": 8, "filters": [16], "summary_width": 16}


@pytest.fixture
def files(corpus, labels, tmp_path, monkeypatch):
    """Labelled rows, and unlabelled ones that put their words in other orders."""
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(corpus[1], columns=labels).assign(text=corpus[0]).to_csv("rows.csv", index=False)
    generator = random.Random(0)
    pool = [" ".join(generator.sample(t.split(), len(t.split()))) for t in corpus[0] * 6]
    (tmp_path / "pool.txt").write_text("\n".join([*pool, "@only_a_handle"]))


@pytest.fixture(scope="module")
def tiny_teacher(corpus, tmp_path_factory):
    """A keras-nlp preset: a BERT of one narrow layer, with random weights."""
    import keras
    from keras_nlp import models

    keras.utils.set_random_seed(0)
    folder = tmp_path_factory.mktemp("teacher")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*" ".join(corpus[0]).split()})]
    models.BertBackbone(len(words), 1, 2, 128, 256, dropout=0.0).save_to_preset(folder)
    models.BertTokenizer(words).save_to_preset(folder)
    return str(folder)


def test_a_student_learns_from_its_teacher_and_from_its_own_rows(files, labels):
    only_student = LabelledTexts(
        ["zzgrump"] * 60, np.tile([0.9, 0, 0], (60, 1)), labels, single_label=False
    )
    model = ek.distill(
        "rows.csv",
        "pool.txt",
        "model",
        teacher="attnconvnet",
        student_rows=only_student,
        network={"width": 16, "filters": [32], "summary_width": 32},
    )

    results = ek.Predictor("model").predict(["about livid the exam", "cheerful storm", "zzgrump"])
    assert results["predicted"].tolist() == ["anger", "joy", "anger"]
    assert model.card.metrics["teacher_validation"]["macro_f1"] > 0.9
    assert [source["name"] for source in model.card.data] == ["rows.csv", "pool.txt"]


@pytest.mark.slow
@pytest.mark.parametrize("single_label", [False, True])
def test_the_command_distils_a_transformer_once(files, tiny_teacher, single_label, capsys):
    rows = pd.concat([pd.read_csv("rows.csv", index_col="text")] * 12)  # It has much to learn.
    if single_label:
        rows = rows[rows.sum(axis=1) == 1].idxmax(axis=1).rename("label")
    rows.to_csv("rows.csv")
    command = ["distill", "rows.csv", "--unlabelled", "pool.txt", "-o", "model", "--cache", "cache"]
    command += ["--teacher", tiny_teacher, "--teacher-epochs", "10"]

    assert main(command) == 0
    assert "Fine-tuning" in capsys.readouterr().err
    predictor = ek.Predictor("model")
    assert predictor.card.single_label == single_label
    assert predictor.card.metrics["teacher_validation"]["macro_f1"] > 0.9
    assert predictor.predict("so livid after that exam")["predicted"][0] == "anger"
    assert tiny_teacher not in predictor.card.to_json()

    assert main(command) == 0
    notices = capsys.readouterr().err
    assert "Fine-tuning" not in notices
    assert "labelling" not in notices


@pytest.mark.slow
def test_labelling_resumes_and_agrees_with_keras(
    corpus, labels, tiny_teacher, tmp_path, monkeypatch
):
    teacher = labelling.Teacher(
        tiny_teacher, LabelledTexts(*corpus, labels, False)[[*range(180)] * 12], 6, 0, tmp_path
    )
    texts, encode, asked = corpus[0][:50], teacher.encode, []
    expected = labelling._on_gpu(teacher)(encode(texts))

    def encode_until_stopped(part):
        if next(calls) == 2:
            raise KeyboardInterrupt
        asked.extend(part)
        return encode(part)

    calls = itertools.count()
    monkeypatch.setattr(labelling, "_TEXTS_IN_A_PART", 10)
    monkeypatch.setattr(teacher, "encode", encode_until_stopped)
    with pytest.raises(KeyboardInterrupt):
        labelling.label(teacher, texts)
    scores = labelling.label(teacher, texts + texts[:5])

    assert asked == texts
    np.testing.assert_allclose(scores, np.vstack([expected, expected[:5]]), atol=0.01)
    assert np.ptp(expected, axis=0).min() > 0.05


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--unlabelled pool.txt", "emotion-keras[teacher]"),
        ("--unlabelled absent.txt --teacher attnconvnet", "absent.txt"),
        (
            "--unlabelled rows.csv --validation rows.csv --teacher attnconvnet",
            "no unlabelled texts",
        ),
    ],
)
def test_a_mistake_is_named(files, arguments, cause, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "keras_nlp", None)
    assert main(["distill", "rows.csv", "-o", "model", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]


def test_calibration_finds_the_true_scale_and_shift(corpus, labels):
    model = ek.TextClassifier.from_texts(corpus[0], labels, architecture="phrasenet", **SMALL)
    random_ = np.random.default_rng(0)
    model.network.set_weights([random_.normal(0, 0.3, w.shape) for w in model.network.weights])
    texts = corpus[0] * 100
    truth = expit(0.5 * logit(model.predict(texts, verbose=0)) - 1)

    calibrate(model, LabelledTexts(texts, random_.random(truth.shape) < truth, labels, False))

    np.testing.assert_allclose(model.predict(texts, verbose=0), truth, atol=0.02)


def test_a_typo_in_a_telling_word_reads_as_that_word(corpus, labels, monkeypatch):
    model = ek.TextClassifier.from_texts(corpus[0], labels, architecture="phrasenet", **SMALL)
    is_telling = np.isin(model.tokenizer.words, ["furious", "terrified", "thrilled"])
    model.network.embedding.assign_rows(np.outer(is_telling, np.ones(SMALL["width"])))
    monkeypatch.setattr(misspellings, "_TELLING_WORDS", 3)

    tokenizer = with_misspellings(model, corpus[0])

    assert tokenizer.encode(["anixous"])[0].to_lists() == [[1]]
    right = tokenizer.encode(["furious terrified so thrilled"])[0].to_lists()
    assert tokenizer.encode(["furoius terrifeid sothrilled"])[0].to_lists() == right
    assert {"furius", "fuirous", "fureous"} <= set(typos("furious"))


def test_only_listed_whole_words_are_swapped():
    swap, generator = Swapper([["tea", "juice"]]), random.Random(0)
    assert {swap("Tea, team?", generator) for _ in range(20)} == {"tea, team?", "juice, team?"}
