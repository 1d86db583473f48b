"""Converting a network for LiteRT."""

import contextlib
import io
import tempfile
from collections.abc import Callable, Mapping

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from emotion_keras.export.agreement import check_agreement, probe_texts, source_scores
from emotion_keras.networks.network import Network
from emotion_keras.networks.scoring import score_windows
from emotion_keras.runtime.card import Card
from emotion_keras.runtime.engine import FIXED_SIGNATURE, VARIABLE_SIGNATURE, Engine
from emotion_keras.runtime.store import LiteModel
from emotion_keras.text.tokenizer import Tokenizer


def to_lite_model(network: Network, tokenizer: Tokenizer, card: Card) -> LiteModel:
    """Converts a folded network to built-in ops, and checks the result against it."""
    model = LiteModel(_convert(network, card), tokenizer, card)
    lite_drift(model, network)
    return model


def lite_drift(model: LiteModel, network: Network) -> float:
    """Returns how far either signature strays from the network, or raises if it is too far."""
    card = model.card
    ids, _ = model.tokenizer.encode(probe_texts(model.tokenizer))
    expected = source_scores(network, ids, card.single_label)
    variable = Engine(model.network, len(card.labels), card.window_length).score(ids)

    run = Interpreter(model_content=model.network).get_signature_runner(FIXED_SIGNATURE)
    short = np.flatnonzero((ids.lengths > 0) & (ids.lengths <= card.window_length))
    fixed = np.vstack(
        [run(ids=row[None])["scores"] for row in ids[short].padded(card.window_length)]
    )
    return check_agreement(
        "LiteRT", np.vstack([variable, fixed]), np.vstack([expected, expected[short]])
    )


def quantised_encoder(model: keras.Model) -> bytes:
    """Converts a large model from ids to scores, with int8 weights, for an `Engine` to run."""
    owner = tf.Module()
    owner.weights = [variable.value for variable in model.variables]
    shapes = {VARIABLE_SIGNATURE: (None, None)}
    return _flatbuffer(
        lambda ids: {"scores": model(ids)}, shapes, owner, [tf.lite.Optimize.DEFAULT]
    )


def _convert(network: Network, card: Card) -> bytes:
    # As constants, the weights are stored once for both signatures and need no variable ops.
    weights = [(weight, weight.numpy()) for weight in network.weights]

    def score(ids: tf.Tensor) -> dict[str, tf.Tensor]:
        with keras.StatelessScope([(weight, tf.constant(value)) for weight, value in weights]):
            return {"scores": score_windows(network, ids, card.single_label)}

    shapes = {FIXED_SIGNATURE: (1, card.window_length), VARIABLE_SIGNATURE: (None, None)}
    return _flatbuffer(score, shapes, tf.Module(), [])


def _flatbuffer(
    score: Callable[[tf.Tensor], dict[str, tf.Tensor]],
    shapes: Mapping[str, tuple[int | None, ...]],
    owner: tf.Module,
    optimizations: list[tf.lite.Optimize],
) -> bytes:
    signatures = {
        name: tf.function(score, autograph=False).get_concrete_function(
            tf.TensorSpec(shape, tf.int32, "ids")
        )
        for name, shape in shapes.items()
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        tf.saved_model.save(owner, folder, signatures)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=list(shapes))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        converter.optimizations = optimizations
        return converter.convert()
