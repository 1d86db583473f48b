"""The two ways in which `fit` uses GPUs, tried on the CPU."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf

import emotion_keras as ek
from emotion_keras.export.session import ModelSession

pytestmark = pytest.mark.slow

SETTINGS = {
    "attnconvnet": {"width": 8, "num_layers": 1, "feed_forward_width": 8, "num_filters": 4},
    "mvcnn": {"width": 8, "filter_sizes": (3,), "input_dropout": 0.0},
}


def fit_and_export(strategy, architecture, texts, targets, labels, folder):
    """Returns the losses, and the largest gap between the model's scores and its export's."""
    keras.utils.set_random_seed(0)
    with strategy.scope():
        model = ek.TextClassifier.from_texts(
            texts, labels, architecture=architecture, **SETTINGS[architecture]
        )
    # 161 texts are left, so the last batch has one, and a second device gets none.
    history = model.fit(
        texts[:161], targets[:161], 16, 5, verbose=0, validation_data=(texts[161:], targets[161:])
    )
    outputs = ModelSession(model.export(folder)).run([text.encode() for text in texts])
    exported = np.stack([outputs[f"score_{label}"] for label in labels], axis=1)
    return history.history["val_loss"], np.abs(model.predict(texts, verbose=0) - exported).max()


def on_two_devices(*arguments):
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    return fit_and_export(tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]), *arguments)


@pytest.mark.parametrize("architecture", SETTINGS)
def test_mixed_precision(architecture, corpus, labels, tmp_path):
    keras.config.set_dtype_policy("mixed_float16")
    try:
        losses, gap = fit_and_export(
            tf.distribute.get_strategy(), architecture, *corpus, labels, tmp_path
        )
    finally:
        keras.config.set_dtype_policy("float32")

    assert losses[-1] < 0.9 * losses[0]
    assert 0 < gap < 0.05  # The export computes in float32.


@pytest.mark.parametrize(
    ("architecture", "single_label"), [("attnconvnet", True), ("mvcnn", False)]
)
def test_mirrored_strategy(
    architecture, single_label, corpus, labels, tmp_path, request, monkeypatch
):
    texts, targets = corpus
    targets = targets.argmax(axis=1) if single_label else targets
    monkeypatch.syspath_prepend(request.config.rootpath)  # Where the new process finds this module.

    # Devices can be split only before TensorFlow first uses them.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        work = process.submit(on_two_devices, architecture, texts, targets, labels, tmp_path)
        losses, gap = work.result()

    assert losses[-1] < 0.9 * losses[0]
    assert gap < 0.001
