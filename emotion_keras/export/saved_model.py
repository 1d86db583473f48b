"""Writing a SavedModel that takes raw text, as a new version for TF Serving."""

import contextlib
import os
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from emotion_keras.export.agreement import check_agreement, probe_texts, source_scores
from emotion_keras.export.session import ModelSession
from emotion_keras.export.signatures import (
    INPUT,
    LABELS_OUTPUT,
    LABELS_SIGNATURE,
    RESULTS_SIGNATURE,
)
from emotion_keras.export.text_graph import TextGraph
from emotion_keras.export.versions import add_version
from emotion_keras.networks.network import Network
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.results import SCORE_PREFIX
from emotion_keras.runtime.store import CARD_FILE
from emotion_keras.text.tokenizer import Tokenizer

_EXTRAS = "assets.extra"
_WARM_UP_FILE = "tf_serving_warmup_requests"


def export_saved_model(
    network: Network, tokenizer: Tokenizer, card: Card, path: str | os.PathLike[str]
) -> Path:
    """Adds the next numbered version to the folder `path`, and returns the version's own folder.

    The version appears only once it is whole and scores as `network` does.
    """
    texts = [text.encode() for text in probe_texts(tokenizer)]

    def write(draft: Path) -> None:
        _write_graph(TextGraph(network, tokenizer, card), draft)
        _write_extras(card, texts, draft / _EXTRAS)
        with contextlib.closing(ModelSession(draft)) as session:
            outputs = session.run(texts)
        scores = np.stack([outputs[SCORE_PREFIX + label] for label in card.labels], axis=1)
        expected = source_scores(network, tokenizer.encode(texts)[0], card.single_label)
        check_agreement("SavedModel", scores, expected)

    return add_version(path, write)


def _write_graph(graph: TextGraph, folder: Path) -> None:
    def labels(text: tf.Tensor) -> dict[str, tf.Tensor]:
        # With batching on, the server needs a row for each text from every signature.
        return {LABELS_OUTPUT: tf.fill([tf.size(text)], ",".join(graph.card.labels))}

    # Tracking the Keras model instead of its variables would store each weight twice.
    root = tf.Module()
    root.runner = graph.runner
    root.weights = [weight.value for weight in graph.network.weights]
    batch = tf.TensorSpec([None], tf.string, INPUT)
    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(batch)
        for name, function in [(RESULTS_SIGNATURE, graph.results), (LABELS_SIGNATURE, labels)]
    }
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, str(folder), signatures, options)


def _write_extras(card: Card, warm_up_texts: list[bytes], folder: Path) -> None:
    folder.mkdir()
    (folder / CARD_FILE).write_bytes(card.to_json().encode())
    log = prediction_log_pb2.PredictionLog()
    log.predict_log.request.model_spec.signature_name = RESULTS_SIGNATURE
    log.predict_log.request.inputs[INPUT].CopyFrom(tf.make_tensor_proto(warm_up_texts))
    with tf.io.TFRecordWriter(str(folder / _WARM_UP_FILE)) as writer:
        writer.write(log.SerializeToString())
