"""MVCNN and its layers, against the paper's formulas written out one sentence at a time."""

import json
import math
from fractions import Fraction

import keras
import numpy as np
import pytest
from keras import ops

import emotion_keras as ek
from emotion_keras.data.vectors import WordVectors
from emotion_keras.layers import DynamicKMaxPooling, MultichannelEmbedding, VariableSizeConvolution
from emotion_keras.layers.fixed_point import VALUE_PLACES
from emotion_keras.networks.mvcnn import MVCNN
from emotion_keras.networks.optimizers import SparseAdagrad

LENGTHS = np.array([0, 1, 2, 3, 4, 9, 10, 17, 23])
MASK = np.arange(LENGTHS.max()) < LENGTHS[:, None]


def numpy(tensor):
    return ops.convert_to_numpy(tensor)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("float32")


def wide_convolution(layer, sentence):
    """Returns a list of maps: for each filter, the sum of its convolution with each map below."""
    filters = [
        kernel[..., j] for kernel in map(numpy, layer.kernels) for j in range(kernel.shape[-1])
    ]
    return [
        sum(
            np.convolve(below, taps[::-1])
            for below, taps in zip(sentence.T, filter_.T, strict=True)
        )
        + bias
        for filter_, bias in zip(filters, numpy(layer.bias), strict=True)
    ]


def k_max(values, k):
    return values[np.sort(np.argsort(-values, kind="stable")[:k])]


def dynamic_k(length, k_top, layer, num_layers):
    return max(k_top, math.ceil(Fraction(num_layers - layer, num_layers) * int(length)))


def columns(maps, length):
    return np.stack([np.pad(values, (0, length - len(values))) for values in maps], axis=1)


def reloaded(layer):
    saved = json.dumps(keras.saving.serialize_keras_object(layer))
    return keras.saving.deserialize_keras_object(json.loads(saved))


def test_each_channel_looks_up_its_own_vector():
    layer = reloaded(MultichannelEmbedding(6, num_channels=3, channel_width=4))
    table = noise(6, 3, 4)
    layer.assign_rows(table.reshape(6, 12))
    ids = np.array([[5, 2, 0]])

    np.testing.assert_array_equal(numpy(layer(ids, training=True)), table[ids])
    assert numpy(layer.compute_mask(ids)).tolist() == [[True, True, False]]


def test_channels_of_any_width_keep_their_geometry_and_gaps_start_random():
    points = noise(40, 3)
    wide = 100 * points @ np.linalg.qr(noise(9, 3))[0].T
    found = np.arange(40) < 30
    layer = MultichannelEmbedding(40, num_channels=2, channel_width=4)

    layer.assign_channels([(wide, found), (points, found)])

    first, second = layer.rows().reshape(40, 2, 4).transpose(1, 0, 2)
    centred = points[found] - points[found].mean(axis=0)
    expected = centred @ centred.T * (np.sum(first[found] ** 2) / np.sum(centred**2))
    np.testing.assert_allclose(first[found] @ first[found].T, expected, atol=1e-4)
    np.testing.assert_allclose(second[found] @ second[found].T, expected, atol=1e-4)
    assert len(np.unique(second[~found])) == second[~found].size


def test_vectors_keep_every_bit_through_int8_and_back():
    live, saved, loaded = (MultichannelEmbedding(500, 2, 8, int8) for int8 in (False, True, False))
    rows = noise(500, 16) * np.geomspace(1e-3, 30, 500, dtype="float32")[:, None]
    live.assign_rows(rows)
    saved.assign_rows(live.rows())
    loaded.assign_rows(saved.rows())
    ids = np.arange(500)[None]

    np.testing.assert_array_equal(numpy(saved(ids)), numpy(live(ids)))
    np.testing.assert_array_equal(numpy(loaded(ids)), numpy(live(ids)))
    assert (np.abs(saved.rows() - rows).max(axis=1) <= np.abs(rows).max(axis=1) / 127).all()


def test_convolution_follows_the_formula_whatever_the_padding_holds():
    layer = reloaded(VariableSizeConvolution((1, 5, 2), num_filters=2))
    inputs = noise(*MASK.shape, 2, 3)
    layer.build(inputs.shape)
    layer.bias.assign(noise(6))

    outputs = numpy(layer(inputs, mask=MASK))
    real = numpy(layer.compute_mask(inputs, MASK))

    assert not real[0].any() and not outputs[0].any()
    for row, length in list(enumerate(LENGTHS))[1:]:
        maps = wide_convolution(layer, inputs[row, :length].reshape(length, 6))
        np.testing.assert_allclose(outputs[row], np.tanh(columns(maps, 27)), atol=1e-5)
        np.testing.assert_array_equal(real[row], columns(map(np.ones_like, maps), 27))


@pytest.mark.parametrize("place", [(1, 1), (1, 2), (1, 3), (2, 3)])
def test_pooling_follows_the_formula_with_ties_and_tempting_padding(place):
    maps = np.where(MASK[..., None], np.round(2 * noise(*MASK.shape, 5)) - 9, 100).astype("float32")
    layer = reloaded(DynamicKMaxPooling(4, *place))

    pooled = numpy(layer(maps, mask=MASK))
    filled = numpy(layer.compute_mask(maps, MASK))

    for row, length in enumerate(LENGTHS):
        k = dynamic_k(length, 4, *place)
        kept = [k_max(values, k) for values in maps[row, :length].T]
        np.testing.assert_array_equal(pooled[row], columns(kept, dynamic_k(23, 4, *place)))
        assert filled[row].sum() == min(k, length)


def test_pooling_takes_an_unmasked_input_shorter_than_k_top():
    pooled = DynamicKMaxPooling(4)(np.array([[[-2.0], [-1.0]]], "float32"))

    assert numpy(pooled).ravel().tolist() == [-2, -1, 0, 0]


def test_layers_pass_their_masks_along_in_a_functional_model():
    ids = keras.Input((None,), dtype="int32")
    maps = MultichannelEmbedding(9, 2, 3)(ids)
    for layer in (1, 2):
        maps = DynamicKMaxPooling(2, layer, 2)([VariableSizeConvolution((2, 3), 2)(maps), ids])
    model = keras.Model(ids, maps)
    sentence = [3, 1, 4, 1, 5, 8, 2]

    alone = numpy(model(np.array([sentence])))
    padded = numpy(model(np.array([sentence + [0] * 9, [0] * 9 + sentence])))

    assert model.output_shape == (None, 2, 4)
    np.testing.assert_allclose(padded, np.vstack([alone, alone]), atol=1e-6)


@pytest.mark.parametrize("num_layers", [1, 2, 3])
def test_network_follows_the_formulas(num_layers):
    keras.utils.set_random_seed(0)
    network = MVCNN(30, 3, 2, 4, num_layers, (2, 3), 2, dropout=0, input_dropout=0)
    table = noise(30, 8)
    network.embedding.assign_rows(table)
    ids = np.random.default_rng(0).integers(1, 30, MASK.shape) * MASK

    logits = numpy(network(ids, training=True))

    assert np.isfinite(logits[0]).all()
    for row, length in list(enumerate(LENGTHS))[1:]:
        maps = table[ids[row, :length]]
        for layer, convolution in enumerate(network.convolutions, 1):
            k = dynamic_k(length, 4, layer, num_layers)
            kept = [k_max(np.tanh(values), k) for values in wide_convolution(convolution, maps)]
            maps = columns(kept, 4 if layer == num_layers else max(map(len, kept)))
        weights, bias = network.hidden.get_weights()
        hidden = np.tanh(maps.ravel() @ weights + bias)
        weights, bias = network.head.get_weights()
        np.testing.assert_allclose(logits[row], hidden @ weights + bias, atol=1e-5)


def test_fixed_point_sums_do_not_depend_on_their_order():
    inputs, order = noise(4, 12, 150) / 3, np.random.default_rng(0).permutation(150)
    layer = VariableSizeConvolution(activation=None, fixed_point=True)
    outputs = numpy(layer(inputs))
    unrounded = numpy(layer(inputs, training=True))
    for kernel in layer.kernels:
        kernel.assign(numpy(kernel)[:, order])

    np.testing.assert_array_equal(numpy(layer(inputs[..., order])), outputs)
    np.testing.assert_allclose(outputs, unrounded, atol=0.02)


def test_no_fixed_point_value_has_a_tanh_that_runtimes_could_round_apart():
    scale = 2**VALUE_PLACES
    steps = np.tanh(np.arange(20 * scale) / scale) * scale

    assert np.abs(steps % 1 - 0.5).min() / scale > 1e-6


def test_sparse_adagrad_moves_weights_as_keras_adagrad_does():
    ids, results = np.array([[1, 2, 2], [2, 4, 1]]), []
    for optimizer in (SparseAdagrad, keras.optimizers.Adagrad):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.layers.Embedding(6, 3), keras.layers.Dense(1)])
        model.compile(optimizer(0.5), "mse", run_eagerly=True)
        if optimizer is not SparseAdagrad:
            # The penalty is too small to matter, but it makes the table's gradient dense.
            model.build(ids.shape)
            model.layers[0].embeddings.regularizer = keras.regularizers.L2(1e-30)
        for _ in range(3):
            model.train_on_batch(ids, np.ones((2, 3, 1)))
        results.append(model.get_weights()[0])

    np.testing.assert_allclose(*results, atol=1e-6)


@pytest.mark.parametrize("mutual_learning", [True, False])
def test_a_word_that_one_channel_lacks_is_projected_or_random(mutual_learning):
    rows = noise(50, 3)
    rows[49] = rows[7]
    channels = [
        (rows, np.arange(50) > 1),
        (rows[:, ::-1] * (np.arange(50) < 49)[:, None], np.arange(50) % 49 > 1),
    ]

    network = MVCNN.from_vectors(50, 2, channels, width=3, mutual_learning=mutual_learning)

    second = network.embedding.rows()[:, 3:]
    assert np.allclose(second[49], second[7], atol=1e-4) == mutual_learning


@pytest.fixture(scope="module")
def trained(corpus, labels):
    keras.utils.set_random_seed(0)
    words = sorted({word for text in corpus[0] for word in text.split()})
    vectors = [
        WordVectors(words[3:], noise(len(words) - 3, 12)),
        WordVectors(words, noise(len(words), 5)),
    ]
    model = ek.TextClassifier.from_texts(
        corpus[0], labels, architecture="mvcnn", vectors=vectors, width=8, input_dropout=0
    )
    model.fit(*corpus, epochs=25, verbose=0)
    return model


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mvcnn") / "model"
    trained.save_to_preset(folder)
    return folder


@pytest.fixture(scope="module")
def awkward_texts(corpus):
    """Every length up to two windows, with the repeats that make ties."""
    random, words = np.random.default_rng(0), " ".join(corpus[0][:3]).split()
    return [" ".join(random.choice(words[: 1 + length % 9], length)) for length in range(130)]


def test_default_training_learns_the_corpus(trained, corpus):
    assert trained.network.num_channels == 2
    assert ((trained.predict(corpus[0], verbose=0) > 0.5) == corpus[1]).mean() > 0.97


def test_a_text_scores_the_same_alone_in_a_batch_and_in_litert(trained, folder, awkward_texts):
    together = trained.predict(awkward_texts, verbose=0)
    alone = trained.predict(awkward_texts, batch_size=1, verbose=0)
    lite = ek.Predictor(folder).predict(awkward_texts).filter(like="score_")

    np.testing.assert_allclose(alone, together, atol=1e-5)
    np.testing.assert_allclose(lite, together, atol=1e-5)


def test_saved_model_scores_as_keras_does(trained, awkward_texts, tmp_path):
    import tensorflow as tf

    trained.export(tmp_path / "served")
    saved = tf.saved_model.load(next(tmp_path.glob("**/saved_model.pb")).parent)

    outputs = saved.signatures["serving_default"](tf.constant(awkward_texts))

    scores = np.column_stack([outputs[f"score_{label}"] for label in trained.labels])
    np.testing.assert_allclose(scores, trained.predict(awkward_texts, verbose=0), atol=1e-5)


def test_a_saved_folder_takes_new_words_and_labels(trained, folder):
    texts = ["furiousstorm furiousstorm", "cheerful"]

    model = ek.TextClassifier.from_preset(folder, ["bad", "good"], texts=texts)
    model.fit(texts, ["bad", "good"], epochs=10, verbose=0)

    assert model.tokenizer.vocabulary_size == trained.tokenizer.vocabulary_size + 1
    scores = model.predict(texts, verbose=0)
    assert scores.argmax(axis=1).tolist() == [0, 1]
    np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-5)


def test_keras_file_scores_the_same(trained, corpus, tmp_path):
    trained.save(tmp_path / "model.keras")

    model = keras.saving.load_model(tmp_path / "model.keras")

    ids = trained.tokenizer.encode(corpus[0][:5])[0].padded()
    np.testing.assert_array_equal(numpy(model(ids)), numpy(trained(ids)))
