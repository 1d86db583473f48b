"""Writes the HTML pages. Every value is escaped, and a page's own policy forbids scripts."""

import base64
import io
import os
import re
import warnings
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from emotion_keras import __version__
from emotion_keras.atomic import atomic_path
from emotion_keras.errors import InputError
from emotion_keras.runtime.predictor import Predictor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# What fits on a page. The JSON and the DataFrames have everything.
MAX_LABELS = 30
MAX_GROUPS = 12
MAX_PAIRED = 12

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def check_output(path: str | os.PathLike[str], *inputs: object) -> None:
    """Refuses a destination before the work is done, if it may be a file of data."""
    target = Path(path)
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise InputError(f"The page is an HTML file, so {target} will not do. Try report.html.")
    files = [Path(item).resolve() for item in inputs if isinstance(item, str | os.PathLike)]
    if target.resolve() in files:
        raise InputError("The page would overwrite the input. Choose another name for it.")


def write(path: str | os.PathLike[str], page: str) -> None:
    check_output(path)
    with atomic_path(path) as draft:
        draft.write_text(page, "utf-8")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(version=__version__, **values)


def image(figure: "Figure") -> str:
    """Returns a plot as an address for `<img>`. The browser sets its text, in any script."""
    import matplotlib

    buffer = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "emotion-keras"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", metadata=metadata)
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def describe_model(
    predictor: Predictor, source: object, with_thresholds: bool = True
) -> dict[str, Any]:
    """What the methods say of a model. One whose card has no name goes by that of its folder."""
    card = predictor.card
    return {
        "name": card.name or (Path(source).name if isinstance(source, str | os.PathLike) else ""),
        "hash": predictor.fingerprint,
        "architecture": card.architecture,
        "single_label": card.single_label,
        "thresholds": card.thresholds if with_thresholds else None,
        "data": card.data,
    }


def records(table: pd.DataFrame) -> dict[str, Any]:
    """Returns the rows by their index, with None for NaN, which JSON lacks."""
    return table.astype(object).where(table.notna(), None).to_dict("index")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _percent(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:.1%}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("emotion_keras.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "grouped": "{:,}".format}
    return environment
