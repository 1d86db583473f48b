from collections.abc import Sequence
from typing import Any, Self

import keras
from keras import ops

from emotion_keras.layers.tensor import Tensor
from emotion_keras.networks.network import Network


@keras.saving.register_keras_serializable(package="emotion_keras")
class Ensemble(Network):
    """Averages the logits of networks that share a vocabulary and labels."""

    def __init__(self, members: Sequence[Network], **kwargs: Any) -> None:
        sizes = {(member.vocabulary_size, member.num_labels) for member in members}
        if len(sizes) != 1:
            raise ValueError(
                "An ensemble needs members with one vocabulary size and one number of labels; "
                f"these have {sorted(sizes)}."
            )
        super().__init__(*sizes.pop(), int8=all(member.int8 for member in members), **kwargs)
        self.members = list(members)
        self.built = True

    @property
    def architecture(self) -> str:
        return f"{len(self.members)} x {self.members[0].architecture}"

    def default_optimizer(self) -> keras.optimizers.Optimizer:
        return self.members[0].default_optimizer()

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        return ops.mean(
            ops.stack([member(ids, training=training) for member in self.members]), axis=0
        )

    def rebuilt(self, **changes: Any) -> Self:
        return type(self)([member.rebuilt(**changes) for member in self.members])

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "members": keras.saving.serialize_keras_object(list(self.members)),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"members": keras.saving.deserialize_keras_object(config["members"])})
