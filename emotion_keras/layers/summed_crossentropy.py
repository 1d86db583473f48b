from typing import Any

import keras
from keras import ops

from emotion_keras.layers.tensor import Tensor


@keras.saving.register_keras_serializable(package="emotion_keras")
class SummedCrossentropy(keras.losses.Loss):
    """The sum of each label's cross-entropy, averaged over texts. It takes probabilities.

    A sample weight may be one number for each text, or one for each text and label.

    Args:
        single_label: The probabilities come from a softmax, so only the true label's term counts.
    """

    def __init__(self, single_label: bool = False, **kwargs: Any) -> None:
        super().__init__(**{"name": "summed_crossentropy", **kwargs})
        self.single_label = single_label

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        # Adding, unlike clipping, leaves a confidently wrong label a gradient.
        epsilon = keras.config.epsilon()
        terms = y_true * ops.log(y_pred + epsilon)
        if not self.single_label:
            terms += (1 - y_true) * ops.log(ops.maximum(1 - y_pred, 0) + epsilon)
        # Keras weights the terms and then takes their mean, so this makes it a sum over labels.
        return -terms * y_pred.shape[-1]

    def __call__(
        self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor | None = None
    ) -> Tensor:
        if sample_weight is not None and len(sample_weight.shape) == 1:
            sample_weight = ops.expand_dims(sample_weight, -1)
        return super().__call__(y_true, y_pred, sample_weight)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "single_label": self.single_label}
