"""The `emotion-keras` command. Each module here wraps one public function."""

import importlib
import logging
import os
import pkgutil
import sys
from typing import Annotated

import typer

from emotion_keras import __version__
from emotion_keras.errors import DriftError, InputError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Tell which emotions short texts express.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        invoke_without_command=True,
    )

    @app.callback()
    def show_version(
        version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    ) -> None:
        if version:
            print(__version__)

    for found in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{found.name}")
        if command := getattr(module, "command", None):
            app.command(found.name.replace("_", "-"))(command)
    return app


def main(arguments: list[str] | None = None) -> int:
    """Runs the command line and returns its exit status."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    for chatty in ("tensorflow", "absl"):
        logging.getLogger(chatty).addFilter(lambda record: record.levelno >= logging.ERROR)
    notices = logging.getLogger("emotion_keras")
    notices.handlers = [logging.StreamHandler(sys.stderr)]
    notices.setLevel(logging.INFO)
    notices.propagate = False  # TensorFlow adds a root handler, which would repeat each notice.
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return build_app()(arguments or ["--help"], "emotion-keras", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(f"{error.format_message().rstrip('.')}. See --help.", 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}", 2)
    except InputError as error:
        return _fail(str(error), 2)
    except DriftError as error:
        return _fail(str(error), 1)


def _fail(message: str, status: int) -> int:
    """Prints one line. A message may quote a user's file, so it loses any terminal escapes."""
    printable = "".join(character if character.isprintable() else " " for character in message)
    print("error:", *printable.split(), file=sys.stderr)
    return status
