import contextlib
import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from emotion_keras.classifier.examples import Examples, encode, label_weights
from emotion_keras.classifier.validation import KeepBestEpoch, LabelMatch, TuneThresholds
from emotion_keras.data import pipeline
from emotion_keras.data.targets import check_one_label_each, hold_out
from emotion_keras.errors import InputError
from emotion_keras.evaluation.thresholds import Metric, check_metric
from emotion_keras.layers.summed_crossentropy import SummedCrossentropy
from emotion_keras.networks.network import Network
from emotion_keras.runtime.card import Card
from emotion_keras.text.ids import TokenIds
from emotion_keras.text.language_learning import without_language
from emotion_keras.text.tokenizer import Tokenizer

_BATCH_SIZE = 32
_IDS_IN_A_SCORING_BATCH = 8192
_MAX_EPOCHS = 60
_EPOCHS_WITHOUT_VALIDATION = 10
_MAX_UNFAMILIAR_SHARE = 0.01


class TextTrainer(keras.Model):
    """The half of `TextClassifier` that makes Keras's training methods take raw text.

    Texts may be a list, an array, a Series or a `tf.data.Dataset`. Ids pass through unchanged.
    """

    tokenizer: Tokenizer
    network: Network
    threshold_values: keras.Variable
    _card: Card
    train_function: Any
    test_function: Any
    _mode_is_open: bool

    @property
    def labels(self) -> list[str]:
        return list(self._card.labels)

    @property
    def single_label(self) -> bool:
        return self._card.single_label

    def compile(
        self, optimizer: Any = "auto", loss: Any = "auto", *, metrics: Any = "auto", **kwargs: Any
    ) -> None:
        """As in Keras, with a default for each argument. The model's outputs are probabilities."""
        self._compiled_with = functools.partial(
            self.compile, optimizer, loss, metrics=metrics, **kwargs
        )
        if optimizer == "auto":
            optimizer = self.network.default_optimizer()
        if loss == "auto":
            loss = SummedCrossentropy(self.single_label)
        if metrics == "auto":
            metrics = [LabelMatch(self.threshold_values, self.single_label)]
        loss, metrics = keras.tree.map_structure(_for_target_rows, (loss, metrics))
        # XLA would compile anew for each length of batch.
        super().compile(optimizer, loss, metrics=metrics, **{"jit_compile": False, **kwargs})

    def get_compile_config(self) -> dict[str, Any] | None:
        given = self._compiled_with
        if (
            given.args == ("auto", "auto")
            and given.keywords == {"metrics": "auto"}
            and not self.optimizer.built
        ):
            return None  # A new model is compiled this way already.
        config = super().get_compile_config()
        if given.args[1] == "auto":
            config["loss"] = "auto"
        if given.keywords["metrics"] == "auto":
            config["metrics"] = "auto"
        return config

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)  # So that its saved state can be loaded.

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int | None = None,
        verbose: Any = "auto",
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: Mapping[Any, float] | None = None,
        sample_weight: Any = None,
        *,
        metric: Metric = "f1",
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Trains as Keras does, and tunes the thresholds on any validation data.

        Args:
            y: A 0/1 matrix, a DataFrame with a column for each label, class numbers or names.
            epochs: By default, until `metric` stops rising on the validation data, ending on the
                best epoch's weights. With no validation data, ten.
            validation_split: The share to hold out, drawn at random rather than from the end.
            class_weight: By name or number, the weight of each label where it is present.
            metric: What the thresholds and the stopping aim at.
        """
        check_metric(metric)
        endless = kwargs.get("steps_per_epoch") is not None
        validation = None
        if validation_data is not None and not pipeline.holds_ids(_first(validation_data)):
            validation = self._examples(validation_data, kwargs.pop("validation_steps", None))

        if pipeline.holds_ids(x):
            kwargs |= {"y": y, "batch_size": batch_size, "shuffle": shuffle}
            kwargs |= {"validation_split": validation_split, "sample_weight": sample_weight}
        elif pipeline.is_dataset(x) and not validation_split:
            if y is not None or sample_weight is not None:
                raise InputError(
                    "A dataset carries its own targets and weights. Leave out the others."
                )
            self._adapt_to(self._examples(pipeline.first_rows(x)))
            x = pipeline.streamed_batches(x, self.tokenizer, batch_size, counted=not endless)
            x = pipeline.with_target_rows(
                x.repeat() if endless else x, self.labels, self.single_label
            )
        else:
            examples = self._examples(x if pipeline.is_dataset(x) else (x, y, sample_weight))
            self._adapt_to(examples)
            if validation_split and validation_data is None:
                kept, held = hold_out(examples.targets, validation_split)
                examples, validation = examples[kept], examples[held]
            batches = pipeline.shuffled_batches if shuffle else pipeline.ordered_batches
            x = batches(examples.ids, examples.columns, batch_size or _BATCH_SIZE)
            x = x.repeat() if endless else x
        if class_weight:
            x = self._with_class_weights(x, class_weight)

        callbacks = list(callbacks or [])
        if validation is not None:
            validation_data = self._scoring_batches(validation.ids, validation.columns)[0]
            callbacks.insert(0, TuneThresholds(validation, metric))
            stops = any(isinstance(item, keras.callbacks.EarlyStopping) for item in callbacks)
            if epochs is None and not stops:
                callbacks.append(KeepBestEpoch(metric, self.single_label))
        if epochs is None:
            epochs = _EPOCHS_WITHOUT_VALIDATION if validation is None else _MAX_EPOCHS
        # What the card says of the old weights is about to stop being true.
        self._card = dataclasses.replace(
            self._card, name="", description="", metrics={}, command=""
        )
        kwargs.setdefault("shuffle", False)
        if self.optimizer and not self.optimizer.built:
            # If the step made the optimizer's variables, TensorFlow would trace it twice.
            with self._strategy_scope():
                self.optimizer.build(self.trainable_variables)
        return super().fit(
            x,
            epochs=epochs,
            verbose=verbose,
            callbacks=callbacks,
            validation_data=validation_data,
            **kwargs,
        )

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        **kwargs: Any,
    ) -> Any:
        """Returns the loss and the metrics, as Keras does."""
        if x is None or pipeline.holds_ids(x):
            return super().evaluate(x, y, batch_size, verbose, sample_weight, steps, **kwargs)
        examples = self._examples(x if pipeline.is_dataset(x) else (x, y, sample_weight), steps)
        batches, _ = self._scoring_batches(examples.ids, examples.columns, batch_size)
        return super().evaluate(batches, verbose=verbose, **kwargs)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: Any = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> np.ndarray:
        """Returns probabilities, `(texts, labels)`. An empty text scores zero for every label."""
        if pipeline.holds_ids(x):
            return super().predict(x, batch_size, verbose, steps, callbacks)
        texts = pipeline.text_column(x, steps)
        return self.predict_ids(
            encode(self.tokenizer, texts)[0], batch_size, verbose=verbose, callbacks=callbacks
        )

    def predict_ids(
        self, ids: TokenIds, batch_size: int | None = None, verbose: Any = 0, callbacks: Any = None
    ) -> np.ndarray:
        """Returns what `predict` does, for the output of `tokenizer.encode`."""
        scores = np.zeros((len(ids), len(self.labels)), np.float32)
        if len(ids):
            batches, order = self._scoring_batches(ids, [], batch_size)
            scores[order] = super().predict(batches, verbose=verbose, callbacks=callbacks)
        return scores

    def make_train_function(self, force: bool = False) -> Any:
        if force or self.train_function is None:
            super().make_train_function(force)
            self.train_function = self._traced_once(self.train_function)
        return self.train_function

    def make_test_function(self, force: bool = False) -> Any:
        if force or self.test_function is None:
            super().make_test_function(force)
            self.test_function = self._traced_once(self.test_function)
        return self.test_function

    def _traced_once(self, step: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Keras would trace the step anew for each of the first few shapes of batch."""
        is_graph = keras.backend.backend() == "tensorflow" and not self.run_eagerly
        return pipeline.traced_for_dataset(step) if is_graph else step

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        # Keras averages the devices' shares of the first batch, which fails unless they are equal.
        if iterator is not None and self.distribute_strategy.num_replicas_in_sync > 1:
            iterator, data_batch = None, next(iter(iterator.data_adapter.get_tf_dataset()))
        super()._maybe_symbolic_build(iterator, data_batch)

    def _examples(self, source: Any, steps: int | None = None) -> Examples:
        parts = pipeline.collect(source, steps) if pipeline.is_dataset(source) else source
        examples = Examples.read(self.tokenizer, self.labels, *parts)
        if self.single_label:
            check_one_label_each(examples.targets)
        return examples

    def _adapt_to(self, examples: Examples) -> None:
        if examples.unfamiliar_share > _MAX_UNFAMILIAR_SHARE:
            # The model is learning a language for which it would otherwise give no label.
            self.tokenizer = without_language(self.tokenizer)
        if self._mode_is_open:
            self._set_mode(examples.one_class_each)
        self._mode_is_open = False

    def _set_mode(self, single_label: bool) -> None:
        if single_label == self.single_label:
            return
        self._card = dataclasses.replace(self._card, single_label=single_label, thresholds={})
        self._mode_is_open = False
        given = self._compiled_with
        with self._strategy_scope():
            self.compile(self.optimizer, *given.args[1:], **given.keywords)

    def _strategy_scope(self) -> contextlib.AbstractContextManager:
        strategy = getattr(self, "distribute_strategy", None)
        return strategy.scope() if strategy else contextlib.nullcontext()

    def _scoring_batches(
        self, ids: TokenIds, columns: Sequence[np.ndarray], batch_size: int | None = None
    ) -> tuple[Any, np.ndarray]:
        """Returns a dataset of the rows sorted by length, and that order."""
        batches = list(ids.batches(_IDS_IN_A_SCORING_BATCH, batch_size))
        return pipeline.fixed_batches(ids, columns, batches), np.concatenate(batches)

    def _with_class_weights(self, batches: Any, class_weight: Mapping[Any, float]) -> Any:
        """Weights each label's term of the loss. Keras would weight a row by its first label."""
        if not pipeline.is_dataset(batches) or not (
            self.single_label or isinstance(self.loss, SummedCrossentropy)
        ):
            raise InputError(
                "`class_weight` needs raw texts and, if multi-label, the default loss. "
                "Use `sample_weight`."
            )
        by_label = label_weights(class_weight, self.labels)
        return pipeline.with_label_weights(batches, by_label, self.single_label)


def _for_target_rows(item: Any) -> Any:
    """Class numbers reach the loss and the metrics as one-hot rows, which sparse ones refuse."""
    if isinstance(item, str):
        return item.removeprefix("sparse_")
    if type(item).__name__.startswith("Sparse"):
        plain = type(item).__name__.removeprefix("Sparse")
        raise InputError(f"Use {plain} instead. This model takes class numbers with it too.")
    return item


def _first(data: Any) -> Any:
    return data if pipeline.is_dataset(data) else data[0]
