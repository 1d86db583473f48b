"""The `emotion-keras` command. Each module here wraps one public function."""

import importlib
import logging
import os
import pkgutil
import sys

import typer

from emotion_keras.errors import InputError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Tell which emotions short texts express.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        if command := getattr(module, "command", None):
            app.command(found.name)(command)
    return app


def main(arguments: list[str] | None = None) -> int:
    """Runs the command line and returns its exit status."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    notices = logging.getLogger("emotion_keras")
    notices.handlers = [logging.StreamHandler(sys.stderr)]
    notices.setLevel(logging.INFO)
    try:
        return build_app()(arguments, standalone_mode=False) or 0
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
