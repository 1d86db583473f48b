"""Running a SavedModel as TF Serving does: in a v1 Session."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from emotion_keras.errors import InputError
from emotion_keras.export.signatures import INPUT, LABELS_SIGNATURE, RESULTS_SIGNATURE


class ModelSession:
    """One loaded version of an export. It is safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        log = tf.get_logger()
        level = log.level
        log.setLevel(logging.ERROR)  # The v1 loader announces that it is deprecated.
        try:
            graph = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder))
        except (OSError, ValueError, RuntimeError, tf.errors.OpError) as error:
            raise InputError(f"{folder} is a damaged SavedModel. Export it again.") from error
        finally:
            log.setLevel(level)
        self.signatures = dict(graph.signature_def)
        if not {RESULTS_SIGNATURE, LABELS_SIGNATURE} <= set(self.signatures):
            raise InputError(
                f"{folder} is not an emotion-keras export. "
                "Make one with `emotion-keras export saved-model`."
            )

        find = self._session.graph.get_tensor_by_name
        self._inputs, self.outputs = {}, {}
        for name in (RESULTS_SIGNATURE, LABELS_SIGNATURE):
            signature = self.signatures[name]
            self._inputs[name] = find(signature.inputs[INPUT].name)
            self.outputs[name] = {
                key: find(signature.outputs[key].name) for key in sorted(signature.outputs)
            }

    def run(
        self, texts: Sequence[bytes], signature: str = RESULTS_SIGNATURE
    ) -> dict[str, np.ndarray]:
        """Returns each output by its name. Strings come as bytes."""
        feed = {self._inputs[signature]: np.array(texts, object)}
        return self._session.run(self.outputs[signature], feed)

    def close(self) -> None:
        self._session.close()
