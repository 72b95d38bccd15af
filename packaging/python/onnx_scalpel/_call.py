"""One call of the program: values become words and files, and its messages exceptions and warnings."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from onnx_scalpel._program import environment, program

if TYPE_CHECKING:
    from onnx import ModelProto

Model: TypeAlias = "str | os.PathLike[str] | ModelProto"


class ScalpelError(Exception):
    """`status` is 1 if the answer is no, as after a failed `verify`, and 2 for bad usage or input."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


class ScalpelWarning(UserWarning):
    """What the program warns of."""


class Call:
    def __init__(self, command: list[str], models: list[Model], flags: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="onnx-scalpel-")
        self.folder = Path(self._scratch.name)
        self._words = [*command, *map(self._model_file, models)]
        if flags.get("compile"):
            flags = {"python": sys.executable} | flags
        for keyword, value in flags.items():
            self.add_flag(keyword, value)

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *exception: object) -> None:
        self._scratch.cleanup()

    def add_flag(self, keyword: str, value: Any) -> None:
        if value is None or value is False:
            return
        flag = "--" + keyword.replace("_", "-")
        words = [] if value is True else self._words_for(keyword, value)
        if any(word.startswith("-") for word in words):
            self._words += [f"{flag}={word}" for word in words]
        elif words or value is True:
            self._words += [flag, *words]

    def run(self, may_say_no: bool = False) -> str:
        """Returns what the program prints."""
        done = subprocess.run(
            [program(), *self._words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment(),
            check=False,
        )
        if done.returncode != 0 and not (may_say_no and done.returncode == 1 and done.stdout):
            message = re.split("^error: ", done.stderr, maxsplit=1, flags=re.MULTILINE)[-1].strip()
            raise ScalpelError(message or f"The program ended with {done.returncode}.", done.returncode)
        for warning in re.findall("^warning: (.*)", done.stderr, re.MULTILINE):
            warnings.warn(warning, ScalpelWarning, stacklevel=3)
        return done.stdout

    def _new_file(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder)) / name

    def _model_file(self, model: Model) -> str:
        if isinstance(model, str | os.PathLike):
            # So that no name is taken for a flag or a command.
            return os.path.join(os.curdir, model)
        if type(model).__name__ != "ModelProto":
            raise TypeError(f"A model is a path or a ModelProto, not {type(model).__name__}.")
        file = self._new_file("model.onnx")
        file.write_bytes(model.SerializeToString())
        return str(file)

    def _words_for(self, keyword: str, value: Any) -> list[str]:
        if hasattr(value, "SerializeToString"):
            return [self._model_file(value)]
        if isinstance(value, Mapping):
            return self._words_for_mapping(keyword, value)
        if isinstance(value, str | bytes | os.PathLike):
            return [os.fsdecode(value)]
        if isinstance(value, Iterable):
            return [word for item in value for word in self._words_for(keyword, item)]
        return [str(value)]

    def _words_for_mapping(self, keyword: str, mapping: Mapping[str, Any]) -> list[str]:
        if keyword == "recipe":
            file = self._new_file("recipe.json")
            file.write_text(json.dumps(mapping, default=os.fspath))
        elif keyword == "load_inputs":
            import numpy as np

            file = self._new_file("inputs.npz")
            np.savez(file, **mapping)
        else:
            return [f"{key}={value}" for key, value in mapping.items()]
        return [str(file)]
