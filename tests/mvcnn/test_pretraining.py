import keras
import numpy as np
import pytest
from keras import ops

import emotion_keras as ek
from emotion_keras.training.pretraining import WordPredictor

SMALL = {"width": 8, "num_layers": 1, "filter_sizes": (2, 3), "num_filters": 3}


def test_loss_is_nce_on_the_mean_of_the_sentence_and_its_context():
    network = ek.MVCNN(12, 2, **SMALL, input_dropout=0)
    predictor = WordPredictor(network, np.array([7]), context_size=2, num_noise_words=5)
    contexts, targets = np.random.default_rng(0).normal(size=(2, 12, 8)).astype("float32")
    predictor.contexts.assign_rows(contexts)
    predictor.targets.assign_rows(targets)
    sentences = [[3, 9, 4, 4, 11, 2], [5, 6]]
    ids = np.array([sentences[0], [5, 6, 0, 0, 0, 0]], "int32")

    loss = ops.convert_to_numpy(predictor(ids, training=True))

    expected = []
    vectors = ops.convert_to_numpy(network.sentence_vectors(ids, training=True))
    for words, vector in zip(sentences, vectors, strict=True):
        for place, word in enumerate(words):
            around = words[max(0, place - 2) : place] + words[place + 1 : place + 3]
            odds = np.exp(targets @ (vector + contexts[around].sum(axis=0)) / 5)
            is_true = odds / (odds + 5)
            expected.append(-np.log(is_true[word]) - 5 * np.log(1 - is_true[7]))
    assert loss == pytest.approx(np.mean(expected), rel=1e-5)


@pytest.mark.filterwarnings("error::UserWarning")
def test_pretraining_learns_and_moves_everything_but_the_head(corpus, labels):
    keras.utils.set_random_seed(0)
    model = ek.TextClassifier.from_texts(corpus[0], labels, architecture="mvcnn", **SMALL)
    before = {layer: layer.get_weights() for layer in model.network.layers if layer.weights}

    history = ek.pretrain(
        model,
        [*corpus[0], "", "storm " * 200],
        epochs=8,
        batch_size=16,
        learning_rate=0.05,
        verbose=0,
    )

    moved = {
        layer.name for layer, old in before.items() if (layer.get_weights()[0] != old[0]).any()
    }
    assert moved == {"embedding", "convolution_1", "hidden"}
    assert history.history["loss"][-1] < 0.9 * history.history["loss"][0]
    assert not model.optimizer.built  # Fine-tuning starts with a fresh one.


def test_pretraining_refuses_what_it_cannot_use(corpus, labels, tiny):
    with pytest.raises(ek.InputError, match="Only an MVCNN"):
        ek.pretrain(ek.TextClassifier.from_texts(corpus[0], labels, **tiny), corpus[0])
    model = ek.TextClassifier.from_texts(corpus[0], labels, architecture="mvcnn", **SMALL)
    with pytest.raises(ek.InputError, match="no words"):
        ek.pretrain(model, ["", " "])
