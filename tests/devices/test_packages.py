"""The browser code reaches users through a wheel and through `npm pack`."""

import json
import os
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

CONSUMER = """
import { load, type Result } from "emotion-keras";

const model = await load("model.tflite");
const results: Result[] = await model.predict(["so happy", null]);
const joy: number = results[0].score_joy;
// @ts-expect-error: A score is not a string.
const wrong: string = results[0].score_joy;
"""


def run(*command, cwd, **options):
    return subprocess.check_output(command, cwd=cwd, text=True, **options)


def test_export_web_works_from_a_wheel_built_from_the_sdist(repository, model_folder, tmp_path):
    clutter = shutil.ignore_patterns(".*", "*.egg-info", "build", "node_modules", "presets")
    source = shutil.copytree(repository, tmp_path / "source", ignore=clutter)
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=source)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "installed", "zip")
    shutil.rmtree(source)

    # Python looks in the current folder first, so this runs the wheel's code.
    command = ["-m", "emotion_keras", "export", "web", "-m", model_folder, "-o", tmp_path / "site"]
    run(sys.executable, *command, cwd=tmp_path / "installed", env=os.environ | {"PYTHONPATH": ""})

    assert (tmp_path / "site" / "wasm" / "litert_wasm_internal.wasm").stat().st_size > 1e6
    for copy, original in [("index.html", "demo"), ("lib/emotion-keras/index.js", "src")]:
        path = tmp_path / "site" / copy
        assert path.read_bytes() == (repository / "export/js" / original / path.name).read_bytes()


def test_the_npm_package_installs_and_is_typed(repository, tmp_path):
    clutter = shutil.ignore_patterns("node_modules")
    source = shutil.copytree(repository / "export" / "js", tmp_path / "js", ignore=clutter)
    run("npm", "ci", "--prefer-offline", "--no-audit", cwd=source)
    run("npm", "run", "check", cwd=source)
    tarball = source / run("npm", "pack", "--silent", cwd=source).strip()
    app = tmp_path / "app"
    app.mkdir()
    (app / "package.json").write_text(json.dumps({"type": "module"}))
    (app / "app.ts").write_text(CONSUMER)

    run("npm", "install", "--prefer-offline", "--no-audit", tarball, cwd=app)

    options = ["--noEmit", "--strict", "--target", "es2022", "--module", "nodenext"]
    run(source / "node_modules" / ".bin" / "tsc", *options, "app.ts", cwd=app)
    script = "import('emotion-keras').then((module) => console.log(Object.keys(module).join()))"
    assert run("node", "-e", script, cwd=app) == "load\n"
