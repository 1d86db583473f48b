from typing import Any

Tensor = Any  # A tensor of whichever Keras back end is active.
