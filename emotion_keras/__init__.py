"""Tell which emotions a short text expresses.

Names load on first use, so that predicting never imports TensorFlow.
"""

import importlib
from typing import Any

from emotion_keras import registration

__version__ = "0.2.0"

_MODULES = {
    "AttnConvnet": "networks.attnconvnet",
    "Client": "serving.client",
    "InputError": "errors",
    "MVCNN": "networks.mvcnn",
    "PhraseNet": "networks.phrasenet",
    "Predictor": "runtime.predictor",
    "Report": "analysis.findings",
    "ServingError": "serving.client",
    "TextClassifier": "classifier.text_classifier",
    "Tokenizer": "text.tokenizer",
    "distill": "training.distillation",
    "ensemble": "training.variants",
    "evaluate": "analysis.evaluation",
    "export_web": "export.web",
    "fill_vectors": "data.mutual_learning",
    "learn_vectors": "data.vectors",
    "list_presets": "runtime.store",
    "predict": "runtime.predictor",
    "predict_file": "runtime.bulk",
    "pretrain": "training.pretraining",
    "read_labelled": "data.labelled",
    "read_vectors": "data.vectors",
    "report": "analysis.reporting",
    "sample": "analysis.sampling",
    "self_train": "training.teaching",
    "serve": "serving.launch",
    "set_lexicon": "training.variants",
    "token_rules": "text.rules",
    "train": "training.recipe",
    "tune": "analysis.tuning",
    "with_lexicon_boost": "training.variants",
}
__all__ = [*_MODULES, "layers"]


def __getattr__(name: str) -> Any:
    if name == "layers":
        return importlib.import_module(f"{__name__}.layers")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)


registration.register_when_keras_loads()
