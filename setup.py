"""Copies the browser code into the built package. setup.cfg holds everything else."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithBrowserCode(build_py):
    def run(self) -> None:
        super().run()
        shutil.copytree(
            Path("export", "js"),
            Path(self.build_lib, "emotion_keras", "export", "js"),
            ignore=shutil.ignore_patterns("node_modules", "*.tgz"),
            dirs_exist_ok=True,
        )


setup(cmdclass={"build_py": BuildWithBrowserCode})
