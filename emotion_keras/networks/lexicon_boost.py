from typing import Any, Self

import keras
from keras import ops

from emotion_keras.layers.tensor import Tensor
from emotion_keras.networks.lexicon_counts import lexicon_counts, lexicon_layer
from emotion_keras.networks.network import Network


@keras.saving.register_keras_serializable(package="emotion_keras")
class LexiconBoost(Network):
    """Raises a label's logit when the text has one of its lexicon words: the paper's "nrc2".

    The boost applies outside training only. Fill the table with `network.lexicon.assign_rows`.
    """

    def __init__(self, network: Network, boost: float = 0.4, **kwargs: Any) -> None:
        super().__init__(network.vocabulary_size, network.num_labels, network.int8, **kwargs)
        self.network = network
        self.boost = boost
        self.lexicon = lexicon_layer(self.vocabulary_size, self.num_labels, self.int8)
        self.built = True

    @property
    def architecture(self) -> str:
        return f"{self.network.architecture} + lexicon"

    def default_optimizer(self) -> keras.optimizers.Optimizer:
        return self.network.default_optimizer()

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        logits = self.network(ids, training=training)
        if training:
            return logits
        return logits + self.boost * ops.minimum(lexicon_counts(self.lexicon, ids), 1.0)

    def rebuilt(self, **changes: Any) -> Any:
        network = self.network.rebuilt(**changes)
        if changes.get("num_labels"):
            return network  # The lexicon was for the old labels.
        copy = type(self)(network, self.boost)
        copy.lexicon.assign_rows(self.lexicon.rows())
        return copy

    def get_config(self) -> dict[str, Any]:
        network = keras.saving.serialize_keras_object(self.network)
        return {"name": self.name, "network": network, "boost": self.boost}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"network": keras.saving.deserialize_keras_object(config["network"])})
