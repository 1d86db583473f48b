"""A static page that runs a model in the browser."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from emotion_keras.atomic import atomic_path
from emotion_keras.errors import InputError
from emotion_keras.runtime.store import DEFAULT_MODEL, TFLITE_FILE, ModelSource, read_lite_model

# setup.py copies the repository's export/js beside this module. A checkout has only the original.
_BUILT_IN = Path(__file__).with_name("js")
_BROWSER_CODE = _BUILT_IN if _BUILT_IN.is_dir() else Path(__file__).parents[2] / "export" / "js"

# Where each file from npm goes in the site. The page's import map names the scripts in lib/.
_FROM_NPM = {
    "lib/litert.js": "@litertjs/core/dist/index.js",
    "lib/litert-wasm-utils.js": "@litertjs/wasm-utils/dist/index.js",
    "lib/fflate.js": "fflate/esm/browser.js",
    "lib/fflate.LICENSE.txt": "fflate/LICENSE",
    # A browser fetches one of the two builds: "compat" if it lacks relaxed SIMD.
    **{
        f"wasm/{name}.{suffix}": f"@litertjs/core/wasm/{name}.{suffix}"
        for name in ("litert_wasm_internal", "litert_wasm_compat_internal")
        for suffix in ("js", "wasm")
    },
}


@dataclass(frozen=True)
class WebExport:
    path: Path

    def __str__(self) -> str:
        return (
            f"Wrote {self.path}. Put it on any file server, or try it with:\n"
            f'python -m http.server --bind 127.0.0.1 --directory "{self.path}"'
        )


def export_web(folder: str | os.PathLike[str], model: ModelSource = DEFAULT_MODEL) -> WebExport:
    """Writes a site that calls no other host. It needs npm, to fetch the Wasm runtime once.

    Args:
        folder: A new or empty folder, or an earlier export, which is replaced.
        model: A preset's name, a model folder or an exported `.tflite` file.
    """
    content = read_lite_model(model).to_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        sources = {
            **{path.name: path for path in _BROWSER_CODE.glob("demo/*")},
            **{f"lib/emotion-keras/{path.name}": path for path in _BROWSER_CODE.glob("src/*.js")},
            **{name: Path(scratch, "node_modules", path) for name, path in _FROM_NPM.items()},
        }
        _check_replaceable(Path(folder), {*sources, TFLITE_FILE})
        _install_packages(Path(scratch))
        with atomic_path(folder) as draft:
            for name, source in sources.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, draft / name)
            (draft / TFLITE_FILE).write_bytes(content)
    return WebExport(Path(folder))


def _check_replaceable(folder: Path, site_files: set[str]) -> None:
    """Refuses a destination that holds anything but an earlier export."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a folder for the site.")
    if folder.resolve() == Path.cwd():
        raise InputError("A site cannot replace the current folder. Choose a new folder inside it.")
    # Without this check, someone's own index.html would pass for ours.
    replaceable = site_files if (folder / "lib" / "emotion-keras").is_dir() else set()
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        is_file = path.is_symlink() or not path.is_dir()
        if is_file and name not in replaceable and path.name != ".DS_Store":
            raise InputError(
                f"{folder} holds {name}, which is not from an earlier export and would be lost. "
                "Choose a new or empty folder."
            )


def _install_packages(folder: Path) -> None:
    """Installs the versions that the lock file pins, from npm's cache if they are there."""
    npm = shutil.which("npm")
    if npm is None:
        raise InputError("The web export needs npm to fetch the Wasm runtime. Install Node.js.")
    for name in ("package.json", "package-lock.json"):
        shutil.copyfile(_BROWSER_CODE / name, folder / name)
    options = ["--omit=dev", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    run = subprocess.run(
        [npm, "ci", *options, "--loglevel=error"],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if run.returncode:
        cause = run.stderr.strip().partition("\n")[0]
        raise InputError(
            f"npm could not fetch the Wasm runtime ({cause}). "
            "Check that `npm view @litertjs/core` works, then try again."
        )
