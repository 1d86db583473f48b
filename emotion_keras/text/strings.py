"""Whatever users pass as texts, as one Arrow array."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from emotion_keras.errors import InputError

Texts = Iterable[Any]  # A list, array, Series or Arrow array of strings, or one string.

# For large arrays that are soon dropped. Arrow's own pool has fresh pages cleared for each thread.
SCRATCH = pa.system_memory_pool()


def as_strings(texts: Any) -> pa.Array:
    """Returns valid UTF-8 strings. A missing value becomes the empty string."""
    if isinstance(texts, pa.LargeStringArray) and not texts.null_count:
        return texts
    if isinstance(texts, str | bytes):
        texts = [texts]
    elif hasattr(type(texts), "numpy"):
        texts = texts.numpy()
    if isinstance(texts, np.ndarray) and texts.shape[1:] in ((), (1,)):
        texts = texts.ravel().tolist()  # Arrow would end a fixed-width string at its first NUL.
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", ())) > 1:
        raise InputError("Expected one column of texts, not a table. Pass frame['text'].")
    if not hasattr(texts, "__len__"):
        texts = list(texts)

    try:
        is_arrow = isinstance(texts, pa.Array | pa.ChunkedArray)
        strings: Any = (
            texts if is_arrow else pa.array(texts, pa.large_string(), memory_pool=SCRATCH)
        )
    except (pa.ArrowException, UnicodeError, TypeError):
        strings = pa.array([_as_string(text) for text in texts], pa.large_string())
    if strings.type != pa.large_string():
        strings = strings.cast(pa.large_string())
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.combine_chunks()
    return strings.fill_null("") if strings.null_count else strings


def _as_string(value: Any) -> str:
    import pandas as pd

    if isinstance(value, str):
        value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if not pd.api.types.is_scalar(value):
        raise InputError(f"Expected each text to be a string, but one is a {type(value).__name__}.")
    return "" if pd.isna(value) else str(value)
