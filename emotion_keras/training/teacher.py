"""A pretrained transformer, fine-tuned to label texts for a small model."""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import emoji
import keras
import numpy as np
from keras import ops

from emotion_keras.atomic import atomic_path
from emotion_keras.data import pipeline
from emotion_keras.data.labelled import LabelledTexts
from emotion_keras.errors import InputError
from emotion_keras.layers.summed_crossentropy import SummedCrossentropy
from emotion_keras.layers.tensor import Tensor
from emotion_keras.text.arrow_runner import ArrowRunner
from emotion_keras.text.ids import PADDING_ID, TokenIds
from emotion_keras.text.rules import token_rules
from emotion_keras.text.strings import as_strings
from emotion_keras.training.callbacks import ShowProgress

logger = logging.getLogger(__name__)

MAX_TOKENS = 128
_BATCH_SIZE = 32
_LEARNING_RATE = 5e-5
_FROZEN_SHARE = 0.25  # Of the layers, from the bottom. They would change little, and cost time.
_TEXTS_AT_ONCE = 2_000


class Teacher:
    """Fine-tunes itself when first needed, and keeps its weights in a folder of the cache.

    Args:
        name: An encoder on Hugging Face, such as `FacebookAI/roberta-base`, or a keras-nlp
            preset's name or folder.
        dtype: The Keras dtype policy for fine-tuning.
    """

    def __init__(
        self,
        name: str,
        rows: LabelledTexts,
        epochs: int,
        seed: int,
        cache: Path,
        dtype: str = "float32",
    ) -> None:
        self.name = name
        self.rows = rows
        self.epochs = epochs
        self.seed = seed
        self.dtype = dtype
        self._preset = f"hf://{name}" if "/" in name and not _is_local(name) else name
        settings = [name, _stamps(name), epochs, seed, rows.labels, rows.single_label, rows.texts]
        content = json.dumps(settings).encode() + rows.targets.astype(np.float32).tobytes()
        self.folder = cache / hashlib.sha256(content).hexdigest()[:16]

    @cached_property
    def model(self) -> keras.Model:
        """Maps the padded output of `encode` to probabilities."""
        weights = self.folder / "teacher.weights.h5"
        if not weights.exists():
            self._fine_tune(weights)
        model = _with_head(self._load("Backbone", dtype="float32", load_weights=False), self.rows)
        model.load_weights(weights)
        return model

    def encode(self, texts: Sequence[str]) -> TokenIds:
        """Returns the teacher's own ids, each raised by one so that 0 is padding."""
        parts = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            features = self._preprocessor(_readable(texts[start : start + _TEXTS_AT_ONCE]))
            real = ops.convert_to_numpy(features["padding_mask"]).astype(bool)
            lengths = real.sum(axis=1)
            values = ops.convert_to_numpy(features["token_ids"])[real] + 1
            parts.append(TokenIds(values, np.cumsum(lengths) - lengths, lengths))
        return TokenIds.joined(parts)

    @cached_property
    def _preprocessor(self) -> Any:
        return self._load("TextClassifierPreprocessor", sequence_length=MAX_TOKENS)

    def _load(self, part: str, **options: Any) -> Any:
        models = import_keras_nlp().models
        try:
            return getattr(models, part).from_preset(self._preset, **options)
        except (ValueError, OSError) as error:
            raise InputError(
                f"The teacher {self.name} could not be loaded ({str(error).splitlines()[0]}). Name "
                "a BERT-like encoder on Hugging Face, or a keras-nlp preset."
            ) from error

    def _fine_tune(self, weights: Path) -> None:
        rows = self.rows
        keras.utils.set_random_seed(self.seed)
        model = _with_head(self._load("Backbone", dtype=self.dtype), rows)
        logger.info("Fine-tuning %s on %s rows.", self.name, f"{len(rows.texts):,}")
        batches = pipeline.shuffled_batches(
            self.encode(rows.texts), [rows.targets.astype(np.float32)], _BATCH_SIZE
        )
        steps = self.epochs * len(batches)
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, steps - steps // 12, warmup_target=_LEARNING_RATE, warmup_steps=steps // 12
        )
        model.compile(
            keras.optimizers.Adam(rate), SummedCrossentropy(rows.single_label), jit_compile=False
        )
        resume = keras.callbacks.BackupAndRestore(str(self.folder / "unfinished"))
        model.fit(
            batches,
            epochs=self.epochs,
            shuffle=False,
            verbose=0,
            callbacks=[resume, ShowProgress()],
        )
        with atomic_path(weights) as draft:
            keras.Model(model.input, model.output).save_weights(draft)  # Less the optimizer's.


def _with_head(backbone: keras.Model, rows: LabelledTexts) -> keras.Model:
    """Reads each label off the mean of the last layer's states."""
    blocks = [layer for layer in backbone.layers if hasattr(layer, "num_heads")]
    for layer in backbone.layers:
        layer.trainable = layer in blocks[int(len(blocks) * _FROZEN_SHARE) :]

    ids = keras.Input((None,), dtype="int32", name="ids")
    real = ops.cast(ops.not_equal(ids, PADDING_ID), "int32")
    zeros = real - ops.minimum(ids, 1)  # The converter would give plainer zeros a fixed shape.
    features = {"token_ids": ids - real, "padding_mask": real, "segment_ids": zeros}
    states: Tensor = backbone({name: features[name] for name in backbone.input})
    states = states["sequence_output"] if isinstance(states, dict) else states
    weights = ops.expand_dims(ops.cast(real, "float32"), -1)
    mean = ops.sum(ops.cast(states, "float32") * weights, axis=1) / ops.sum(weights, axis=1)

    head = keras.layers.Dense(
        len(rows.labels),
        "softmax" if rows.single_label else "sigmoid",
        kernel_initializer=keras.initializers.RandomNormal(stddev=0.02),
        dtype="float32",
    )
    model = keras.Model(ids, head(mean))
    shares = np.clip(rows.targets.mean(axis=0), 1e-4, 1 - 1e-4)
    head.bias.assign(np.log(shares if rows.single_label else shares / (1 - shares)))
    return model


def _readable(texts: Sequence[str]) -> list[str]:
    """Drops handles and addresses and splits hashtags, as the student does, and names emoji."""
    cleaned = ArrowRunner(token_rules()).clean(as_strings(texts)).to_pylist()
    named = (emoji.replace_emoji(text, _emoji_name) for text in cleaned)
    # An emoji's name is long, and a third in a row says nothing new.
    return [re.sub(r"( \([^()]+\))\1{2,}", r"\1\1", " ".join(text.split())) for text in named]


def _emoji_name(picture: str, entry: dict[str, Any]) -> str:
    return f" ({entry['en'].strip(':').replace('_', ' ')}) " if "en" in entry else picture


def _is_local(name: str) -> bool:
    return "://" in name or Path(name).exists()


def _stamps(name: str) -> list[int]:
    """Tells a local teacher from an earlier one in the same folder."""
    return sorted(path.stat().st_mtime_ns for path in Path(name).glob("*"))


def import_keras_nlp() -> Any:
    try:
        import keras_nlp
    except ImportError as error:
        raise InputError(
            f"Distilling needs keras-nlp ({error}). Install it with "
            "`pip install 'emotion-keras[teacher]'`."
        ) from error
    return keras_nlp
