#!/usr/bin/env python3
"""Usage: record.py PROGRAM FOLDER. Has a released program write the files that later ones are held to."""

import contextlib
import json
import re
import shutil
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import observe
import record_window
import scenarios


def require(program: str, line: str) -> str:
    done = observe.call(program, *line.split())
    if done.returncode != 0:
        sys.exit(f"{line}\n{done.stderr}")
    return done.stdout


def write_json(name: str, value: Any) -> None:
    Path(name).write_text(json.dumps(value, indent=1) + "\n")


@contextlib.contextmanager
def scratch_copy() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(".", scratch, dirs_exist_ok=True)
        with contextlib.chdir(scratch):
            yield


def field(number: int, payload: bytes) -> bytes:
    return bytes([number << 3 | 2, len(payload)]) + payload


def write_user_files() -> None:
    """These are what users write themselves, for the release to accept."""
    array = np.array([4, 3, 2, 1], np.float32)
    np.save("array.npy", array)
    Path("image.ppm").write_text("P3 2 1 255 255 0 0 0 0 255\n")
    record = field(1, field(1, b"row") + field(2, field(2, field(1, array.tobytes()))))
    Path("records-00").write_bytes((struct.pack("<q", len(record)) + record) * 2)
    Path("graph.pbtxt").write_text(scenarios.TENSORFLOW_GRAPH)
    write_json("operators.json", scenarios.TENSORFLOW_TABLE)
    write_json("table.json", scenarios.TABLE)


def write_models(program: str) -> None:
    for name, text in (scenarios.MODELS | {"table": scenarios.TABLE_MODEL}).items():
        Path("model.onnxtxt").write_text(text)
        require(program, f"edit model.onnxtxt -o {name}.onnx")
    Path("model.onnxtxt").unlink()
    for name in scenarios.BOUNDED:
        require(program, f"edit {name}.onnx -o {name}.bounded.onnx --set-unbounded-dds-upper-bound 2")
    require(program, "edit chain.onnx -o external.onnx --external-data-size-threshold 1")
    Path("moved").mkdir()
    shutil.copy("external.onnx", "moved")
    require(program, "testcase open.onnx -o case")


def write_recipes(program: str) -> None:
    for name, (model, steps) in scenarios.RECIPES.items():
        write_json("typed.json", {"steps": steps})
        require(
            program, f"edit {model}.onnx -o {name}.onnx --recipe typed.json --save-recipe {name}.recipe.json"
        )
    Path("typed.json").unlink()


def watch(program: str) -> dict[str, Any]:
    commands = re.findall(
        r"^  ([a-z-]+) ", require(program, "--help").partition("Commands,")[2], re.MULTILINE
    )
    calls = {}
    for line in scenarios.CALLS.replace("\n  ", " ").strip().splitlines():
        with scratch_copy():
            calls[line] = observe.behaviour(program, line)
    with scratch_copy():
        recipes = {path.name: json.loads(path.read_text()) for path in sorted(Path().glob("*.recipe.json"))}
        return {
            "flags": {command: observe.flags(program, command) for command in ["", *commands]},
            "calls": calls,
            "heeded_keys": {name: observe.heeded_keys(program, recipe) for name, recipe in recipes.items()},
            "table_problems": observe.problems(program, "table.onnx", "table.json"),
        }


def main() -> None:
    program, folder = (Path(word).resolve() for word in sys.argv[1:])
    folder.mkdir()
    with contextlib.chdir(folder):
        write_user_files()
        write_models(str(program))
        write_recipes(str(program))
        write_json("observed.json", watch(str(program)))
    record_window.record(str(program), folder)


if __name__ == "__main__":
    main()
