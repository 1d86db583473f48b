import keras
import numpy as np
import tensorflow as tf

from emotion_keras.networks.optimizers import LazyAdam


def test_rows_in_every_batch_move_as_with_adam_and_others_stay():
    tables = [keras.Variable(np.ones((3, 2), "float32")) for _ in range(2)]
    optimizers = [LazyAdam(0.1), keras.optimizers.Adam(0.1)]
    for values in np.random.default_rng(0).normal(size=(4, 3, 2)).astype("float32"):
        gradient = tf.IndexedSlices(
            tf.constant(values), tf.constant([2, 0, 2]), tf.constant([3, 2])
        )
        optimizers[0].apply([gradient], tables[:1])
        optimizers[1].apply([tf.convert_to_tensor(gradient)], tables[1:])
    np.testing.assert_allclose(tables[0].numpy(), tables[1].numpy(), atol=1e-4)
    assert (tables[0].numpy() == 1).all(axis=1).tolist() == [False, True, False]


def test_a_dense_gradient_gives_adams_own_step():
    weights = [keras.Variable(np.ones(5, "float32")) for _ in range(2)]
    optimizers = [LazyAdam(0.1), keras.optimizers.Adam(0.1)]
    for gradient in np.random.default_rng(0).normal(size=(4, 5)).astype("float32"):
        for optimizer, weight in zip(optimizers, weights, strict=True):
            optimizer.apply([tf.constant(gradient)], [weight])
    np.testing.assert_allclose(weights[0].numpy(), weights[1].numpy(), atol=1e-5)
    assert (weights[0].numpy() != 1).all()
