"""Runs an export as TF Serving does, where only that server's TensorFlow is installed.

Reads a JSON list of texts in hexadecimal, and prints the outputs as JSON.
"""

import importlib.util
import json
import sys

import tensorflow as tf

assert tf.__version__ == "2.20.0", tf.__version__
assert importlib.util.find_spec("emotion_keras") is None

with tf.compat.v1.Session(graph=tf.Graph()) as session:
    graph = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])
    signature = graph.signature_def["serving_default"]
    outputs = session.run(
        {name: tensor.name for name, tensor in signature.outputs.items()},
        {signature.inputs["text"].name: list(map(bytes.fromhex, json.load(sys.stdin)))},
    )
print(json.dumps({name: column.tolist() for name, column in outputs.items()}, default=bytes.decode))
