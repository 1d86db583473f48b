import dataclasses
import gzip
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from emotion_keras.atomic import atomic_path
from emotion_keras.classifier import starting
from emotion_keras.classifier.trainer import TextTrainer
from emotion_keras.classifier.validation import best_thresholds
from emotion_keras.data.pipeline import text_column
from emotion_keras.data.vectors import VectorSource, source_list
from emotion_keras.errors import InputError
from emotion_keras.evaluation.thresholds import Metric, check_metric
from emotion_keras.layers.tensor import Tensor
from emotion_keras.networks.network import Network
from emotion_keras.networks.scoring import score_texts
from emotion_keras.runtime import store
from emotion_keras.runtime.card import DEFAULT_THRESHOLD, Card, check_labels
from emotion_keras.text.rules import TokenRules, token_rules
from emotion_keras.text.strings import Texts
from emotion_keras.text.tokenizer import Tokenizer
from emotion_keras.text.vocabulary import MAX_VECTOR_WORDS, add_words, count_tokens

_TOKENIZER_ASSET = "tokenizer.json.gz"


@keras.saving.register_keras_serializable(package="emotion_keras")
class TextClassifier(TextTrainer):
    """A Keras model whose `fit`, `evaluate` and `predict` take raw text.

    It joins a tokenizer, a network and the decision rule, and comes compiled. Most users start
    with `from_preset` or `from_texts`. Called directly, it maps padded ids to probabilities.

    Args:
        single_label: Give each text exactly one label. If None, the first `fit` decides: one name
            or class number for each text means single-label, and a matrix means multi-label.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        network: Network,
        labels: Sequence[str],
        single_label: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        labels = _label_list(labels)
        if len(labels) != network.num_labels:
            raise InputError(
                f"The network has {network.num_labels} outputs but there are {len(labels)} labels."
            )
        if tokenizer is not None and tokenizer.vocabulary_size > network.vocabulary_size:
            raise InputError(
                f"The tokenizer has {tokenizer.vocabulary_size} ids "
                f"but the network has {network.vocabulary_size}."
            )
        self.tokenizer = tokenizer
        self.network = network
        self._card = Card(
            labels, single_label=bool(single_label), architecture=network.architecture
        )
        self._mode_is_open = single_label is None
        # As a weight, the thresholds go wherever callbacks save or restore the other weights.
        self.threshold_values = self.add_weight(
            (len(labels),),
            keras.initializers.Constant(DEFAULT_THRESHOLD),
            dtype="float32",
            trainable=False,
            autocast=False,
            name="thresholds",
        )
        self.built = True
        self.compile()

    @classmethod
    def from_preset(
        cls,
        preset: store.ModelSource = store.DEFAULT_MODEL,
        labels: Sequence[str] | None = None,
        *,
        single_label: bool | None = None,
        texts: Texts | None = None,
    ) -> Self:
        """Loads a preset or a model folder, ready to predict or to train further.

        Args:
            labels: Labels other than the model's own, for which it gets new heads. With a
                preset, the head of a label that it has already starts as that one.
            texts: The texts you will train on. Their words are added to the vocabulary.
        """
        folder = store.locate(preset)
        card = store.read_card(folder)
        saved = keras.saving.load_model(folder / store.KERAS_FILE)
        tokenizer = saved.tokenizer
        if texts is not None:
            tokenizer = add_words(tokenizer, count_tokens(text_column(texts), tokenizer.rules))
        labels = card.labels if labels is None else _label_list(labels)
        keeps_heads = labels == card.labels and single_label in (None, card.single_label)
        if labels != card.labels and set(labels) == set(card.labels):
            raise InputError(
                "These are the model's own labels in another order. Leave out `labels` to keep "
                f"what it has learned; its order is {', '.join(card.labels)}."
            )
        network = saved.network.rebuilt(
            vocabulary_size=tokenizer.vocabulary_size,
            num_labels=None if keeps_heads else len(labels),
        )
        starting.keep_known_labels(network, labels, saved.network, card.labels)
        if texts is not None:
            starting.start_new_words(network, saved.tokenizer, tokenizer)
        model = cls(tokenizer, network, labels, card.single_label if keeps_heads else single_label)
        model.card = card if keeps_heads else dataclasses.replace(model.card, data=card.data)
        return model

    @classmethod
    def from_texts(
        cls,
        texts: Texts,
        labels: Sequence[str],
        *,
        architecture: str = "attnconvnet",
        vectors: VectorSource | Sequence[VectorSource] = (),
        single_label: bool | None = None,
        rules: TokenRules | None = None,
        max_words: int = MAX_VECTOR_WORDS,
        **settings: Any,
    ) -> Self:
        """Makes an untrained model whose vocabulary suits `texts`.

        Args:
            vectors: One or more files of word vectors, or spaCy model folders.
            max_words: How many of the vectors' most frequent words join the texts' own.
            **settings: Passed to the network.
        """
        labels = _label_list(labels)
        tokenizer, channels = starting.vocabulary_and_channels(
            text_column(texts), rules or token_rules(), source_list(vectors), max_words
        )
        network = starting.new_network(architecture, tokenizer, len(labels), channels, **settings)
        return cls(tokenizer, network, labels, single_label)

    @property
    def card(self) -> Card:
        return self._card.with_thresholds(self.thresholds)

    @card.setter
    def card(self, card: Card) -> None:
        self._card = dataclasses.replace(card, checksums={})
        self.thresholds = card.thresholds

    @property
    def thresholds(self) -> dict[str, float]:
        """The score at which each label is given. Assign a mapping, or one number for all."""
        if self.single_label:
            return {}
        # The shortest decimal that gives the same float32, so 0.3 reads back as 0.3.
        values = [float(str(value)) for value in ops.convert_to_numpy(self.threshold_values)]
        return dict(zip(self.labels, values, strict=True))

    @thresholds.setter
    def thresholds(self, thresholds: Mapping[str, float] | float) -> None:
        if changed := self.card.with_thresholds(thresholds).thresholds:
            self.threshold_values.assign(np.array(list(changed.values()), np.float32))

    def tune_thresholds(self, texts: Texts, targets: Any, metric: Metric = "f1") -> None:
        """Sets the thresholds that do best on these rows, as `fit` does on validation data."""
        check_metric(metric)
        examples = self._examples((texts, targets))
        self.thresholds = best_thresholds(
            self, examples.targets, self.predict_ids(examples.ids), metric
        )

    def add_data_source(self, name: str, credit: str = "", terms: str = "") -> None:
        """Notes on the card something that the model learned from."""
        source = {"name": name, "credit": credit, "terms": terms}
        if source not in self._card.data:
            self._card = dataclasses.replace(self._card, data=[*self._card.data, source])

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        return score_texts(self.network, ids, self.single_label, training)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], len(self.labels))

    def save_to_preset(self, folder: str | os.PathLike[str]) -> None:
        """Writes a model folder, which `Predictor`, `from_preset` and the command line read."""
        from emotion_keras.export.litert import to_lite_model

        store.check_replaceable(Path(folder))
        folded = type(self)(
            self.tokenizer, self.network.folded(), self.labels, self.single_label, dtype="float32"
        )
        folded.card = self.card
        lite_model = to_lite_model(folded.network, self.tokenizer, self.card)
        with atomic_path(folder) as draft:
            draft.mkdir()
            folded.save(draft / store.KERAS_FILE)
            store.complete_folder(draft, lite_model)

    def export(
        self, filepath: str | os.PathLike[str], format: str = "tf_saved_model", **options: Any
    ) -> Any:
        """Writes a SavedModel that takes raw text or, with `format="litert"`, a `.tflite` file."""
        options.pop("verbose", None)
        if format == "tf_saved_model":
            from emotion_keras.export.saved_model import export_saved_model

            return export_saved_model(
                self.network.folded(), self.tokenizer, self.card, filepath, **options
            )
        if format == "litert":
            from emotion_keras.export.tflite import export_tflite

            return export_tflite(
                self.network.folded(), self.tokenizer, self.card, filepath, **options
            )
        raise InputError(f"There is no export format {format!r}. Choose tf_saved_model or litert.")

    def save(self, filepath: str | os.PathLike[str], overwrite: bool = True, **kwargs: Any) -> None:
        """Saves as Keras does, but a local file is replaced only once the new one is whole."""
        is_local_file = str(filepath).endswith(".keras") and "://" not in str(filepath)
        if str(filepath).endswith((".h5", ".hdf5")):
            raise InputError("An .h5 file cannot hold the tokenizer. Save to a .keras file.")
        if not (is_local_file and overwrite and kwargs.get("zipped") is not False):
            super().save(filepath, overwrite, **kwargs)
            return
        with atomic_path(filepath) as draft:
            super().save(draft, **kwargs)

    def save_own_variables(self, store: Any) -> None:
        store["thresholds"] = ops.convert_to_numpy(self.threshold_values)
        # `load_weights` reads no config, and without this would put a sigmoid on softmax weights.
        store["single_label"] = np.array(self.single_label)

    def load_own_variables(self, store: Any) -> None:
        self.threshold_values.assign(store["thresholds"])
        self._set_mode(bool(np.array(store["single_label"])))

    def save_assets(self, folder: str) -> None:
        Path(folder, _TOKENIZER_ASSET).write_bytes(
            gzip.compress(self.tokenizer.to_json().encode(), 6, mtime=0)
        )

    def load_assets(self, folder: str) -> None:
        self.tokenizer = Tokenizer.from_json(
            gzip.decompress(Path(folder, _TOKENIZER_ASSET).read_bytes())
        )

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "dtype": self.dtype_policy.name,
            "network": keras.saving.serialize_keras_object(self.network),
            "card": self.card.to_json(),
            "mode_is_open": self._mode_is_open,
            "frozen": [not layer.trainable for layer in _parts(self.network)],
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Rebuilds all but the tokenizer, which Keras restores next through `load_assets`."""
        card = Card.from_json(config["card"])
        network = keras.saving.deserialize_keras_object(config["network"])
        for layer, frozen in zip(_parts(network), config["frozen"], strict=True):
            layer.trainable = not frozen
        single_label = None if config["mode_is_open"] else card.single_label
        tokenizer: Any = None
        model = cls(
            tokenizer,
            network,
            card.labels,
            single_label,
            name=config["name"],
            dtype=config["dtype"],
        )
        model.card = card
        return model


def _parts(network: Network) -> list[keras.Layer]:
    """Returns the network and then its layers, with those of any network inside it."""
    inner = (_parts(layer) if isinstance(layer, Network) else [layer] for layer in network.layers)
    return [network, *(part for parts in inner for part in parts)]


def _label_list(labels: Sequence[str]) -> list[str]:
    check_labels(labels)
    return [str(label) for label in labels]
