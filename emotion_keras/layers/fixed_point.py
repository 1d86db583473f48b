from keras import ops

from emotion_keras.layers.tensor import Tensor

# A value times a weight has 19 binary places, so float32 adds such products exactly up to 32.
VALUE_PLACES = 8
WEIGHT_PLACES = 11


def to_fixed_point(values: Tensor, places: int = VALUE_PLACES) -> Tensor:
    """Rounds to a number of binary places. Gradients pass through unchanged."""
    constant = ops.stop_gradient(values)
    rounded = ops.floor(constant * 2.0**places + 0.5) * 2.0**-places
    return rounded + (values - constant)
