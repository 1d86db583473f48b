"""Lets `keras.saving.load_model` find our classes after no more than `import emotion_keras`.

That import must not load Keras, so it cannot register the classes themselves. It leaves a
stand-in for each, which the real class replaces when it is first needed.
"""

import importlib
import sys
from types import ModuleType
from typing import Any

_CLASSES = {
    "emotion_keras": ["AttnConvnet", "MVCNN", "PhraseNet", "TextClassifier"],
    "emotion_keras.networks.ensemble": ["Ensemble"],
    "emotion_keras.networks.lexicon_boost": ["LexiconBoost"],
    "emotion_keras.layers": [
        "DynamicKMaxPooling",
        "EncoderBlock",
        "LabelHeads",
        "MultichannelEmbedding",
        "SummedCrossentropy",
        "TokenEmbedding",
        "VariableSizeConvolution",
    ],
}


class _StandIn:
    def __init__(self, module: str, name: str) -> None:
        self.module = module
        self.name = name

    def from_config(self, config: dict[str, Any]) -> Any:
        return getattr(importlib.import_module(self.module), self.name).from_config(config)


def register_when_keras_loads() -> None:
    if keras := sys.modules.get("keras"):  # So the networks also run where only Keras is installed.
        _register(keras)
        return
    import wrapt

    wrapt.register_post_import_hook(_register, "keras")


def _register(keras: ModuleType) -> None:
    known = keras.saving.get_custom_objects()
    for module, names in _CLASSES.items():
        for name in names:
            known.setdefault(f"emotion_keras>{name}", _StandIn(module, name))
