"""Each layer against the paper's formulas, written in NumPy for one text with no padding."""

import keras
import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from emotion_keras.layers import EncoderBlock, LabelHeads, SummedCrossentropy, TokenEmbedding

LENGTHS = [5, 3, 1]
MASK = np.arange(5) < np.array(LENGTHS)[:, None]
STATES = np.random.default_rng(0).normal(size=(3, 5, 6)).astype("float32")


def randomised(layer, *inputs):
    layer(*inputs)
    generator = np.random.default_rng(1)
    for weight in layer.trainable_weights:
        weight.assign(generator.normal(size=weight.shape))
    return layer


def normalise(x, layer):
    gamma, beta = layer.get_weights()
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6) * gamma + beta


def test_encoder_block_follows_equations_2_to_6():
    block = randomised(EncoderBlock(num_heads=2, feed_forward_width=7), STATES)
    outputs = np.array(block(STATES, mask=MASK))
    w1, b1 = block.expand.get_weights()
    w2, b2 = block.contract.get_weights()
    for row, length in enumerate(LENGTHS):
        e = STATES[row, :length]
        q, k, v = (
            np.split(part, 2, -1)
            for part in np.split(e @ block.query_key_value.get_weights()[0], 3, -1)
        )
        heads = [softmax(q[i] @ k[i].T / np.sqrt(6), axis=-1) @ v[i] for i in range(2)]
        x = normalise(e + np.hstack(heads), block.attention_norm)
        expected = normalise(x + np.maximum(0, x @ w1 + b1) @ w2 + b2, block.output_norm)
        np.testing.assert_allclose(outputs[row, :length], expected, atol=1e-4)


def test_no_attention_goes_to_padding():
    weights = np.array(randomised(EncoderBlock(), STATES).attention_weights(STATES, MASK))
    assert weights.shape == (3, 2, 5, 5)
    assert not weights[1, :, :, 3:].any()
    np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-5)


@pytest.mark.parametrize("num_features", [0, 2])
def test_label_heads_are_independent_cnns(num_features):
    features = np.array([[1, 0], [2, 3], [0, 0]], "float32")
    heads = randomised(
        LabelHeads(3, 4, num_features=num_features, activation="sigmoid"), STATES, features
    )
    outputs = np.array(heads(STATES, features, mask=MASK))
    kernel, bias = heads.convolution.get_weights()
    for row, length in enumerate(LENGTHS):
        padded = np.pad(STATES[row, :length], ((1, 1), (0, 0)))
        for label in range(3):
            own = slice(4 * label, 4 * label + 4)
            maps = [
                np.tensordot(padded[t : t + 3], kernel[..., own], 2) + bias[own]
                for t in range(length)
            ]
            pooled, weights = np.maximum(maps, 0).max(axis=0), heads.read_out.numpy()[label]
            if num_features:
                pooled = np.append(pooled, features[row])
                weights = np.append(weights, heads.feature_read_out.numpy()[:, label])
            expected = expit(pooled @ weights + heads.bias.numpy()[label])
            assert outputs[row, label] == pytest.approx(expected, abs=1e-5)


def test_embedding_projects_frozen_vectors_and_rounds_as_its_int8_form_does():
    vectors = np.random.default_rng(0).normal(size=(9, 12)).astype("float32")
    layer = TokenEmbedding(9, 4, vector_width=12)
    layer.table.assign(vectors)
    ids = np.arange(9)[None]
    exact = vectors @ layer.projection.numpy()
    stored = TokenEmbedding(9, 4, int8=True)
    stored.assign_rows(layer.rows())

    assert [weight.name for weight in layer.trainable_weights] == ["projection"]
    np.testing.assert_allclose(layer(ids, training=True)[0], exact, atol=1e-5)
    np.testing.assert_allclose(layer(ids), stored(ids), atol=1e-5)
    assert (np.abs(stored.rows() - exact) <= np.abs(exact).max(1, keepdims=True) / 253).all()


def test_loss_is_the_sum_of_each_labels_cross_entropy():
    truth = np.array([[1, 0, 1], [0, 1, 0], [0, 0, 1]], "float32")
    scores = np.array([[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.5, 0.4]], "float32")
    weights = np.array([2.0, 0.5, 0.5])
    expected = sum(
        log_loss(truth[:, label], scores[:, label], sample_weight=weights) for label in range(3)
    )
    assert float(SummedCrossentropy()(truth, scores, weights)) == pytest.approx(expected, abs=1e-5)
    single = SummedCrossentropy(single_label=True)(np.eye(3), scores)
    assert float(single) == pytest.approx(log_loss([0, 1, 2], scores), abs=1e-5)


def test_the_layers_make_a_model_that_masks_padding_and_survives_saving(tmp_path):
    model = keras.Sequential(
        [
            keras.Input((None,), dtype="int32"),
            TokenEmbedding(9, 6),
            EncoderBlock(3, 5, dropout=0.2, kernel_regularizer="l2"),
            LabelHeads(2, 3, kernel_size=2, activation="sigmoid"),
        ]
    )
    model.compile("adam", SummedCrossentropy())
    model.save(tmp_path / "own.keras")
    loaded = keras.saving.load_model(tmp_path / "own.keras", compile=False)

    assert [layer.get_config() for layer in loaded.layers] == [
        layer.get_config() for layer in model.layers
    ]
    np.testing.assert_allclose(
        loaded(np.array([[3, 4, 8, 0, 0]])), model(np.array([[3, 4, 8]])), atol=1e-5
    )
