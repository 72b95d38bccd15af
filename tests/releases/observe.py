"""How a program is watched, in the same way when a release is recorded and when a later one is tested."""

import copy
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# The keys of these objects are the model's, not ours.
MAPS = {"opsets", "metadata", "operators"}
TYPE_NAMES = {bool: "boolean", int: "number", float: "number", str: "text", list: "list", dict: "object"}


def call(program: str, *words: str) -> subprocess.CompletedProcess[str]:
    environment = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(Path("home").resolve())}
    return subprocess.run(
        [program, *words], capture_output=True, text=True, errors="replace", timeout=120, env=environment
    )


def flags(program: str, command: str) -> list[str]:
    """Those that the help declares. The window's command is the empty one."""
    text = call(program, *command.split(), "--help").stdout
    declared = re.findall(r"^ {1,10}(?:(-\w), *)?(--[\w-]+)", text, re.MULTILINE)
    return sorted({flag for pair in declared for flag in pair if flag})


def typed_keys(value: Any, path: str = "") -> Iterator[str]:
    """Like '.inputs[].name: text'. A null only says that the key is there."""
    if path:
        yield path
    if path and value is not None:
        yield f"{path}: {TYPE_NAMES[type(value)]}"
    if isinstance(value, list):
        for item in value:
            yield from typed_keys(item, path + "[]")
    if isinstance(value, dict):
        for key, item in value.items():
            yield from typed_keys(item, f"{path}.{'*' if path[1:] in MAPS else key}")


def behaviour(program: str, line: str) -> dict[str, Any]:
    """The exit status of a call in the working folder, the files that it adds, and the keys of its JSON."""
    before = set(Path().rglob("*"))
    done = call(program, *line.split())
    added = [path for path in set(Path().rglob("*")) - before if path.is_file() and path.parts[0] != "home"]
    printed = done.stdout if "--json" in line else ""
    text = Path("out.json").read_text() if Path("out.json") in added else printed
    keys = set(typed_keys(json.loads(text or "{}")))
    brief = [key for key in keys if not any(other.startswith(key + ": ") for other in keys)]
    return {"status": done.returncode, "files": sorted(map(str, added)), "keys": sorted(brief)}


def replay(program: str, model: str, recipe: dict[str, Any]) -> bytes | None:
    Path("trial.json").write_text(json.dumps(recipe))
    done = call(program, "edit", model, "-o", "trial.onnx", "--recipe", "trial.json")
    return Path("trial.onnx").read_bytes() if done.returncode == 0 else None


def heeded_keys(program: str, recipe: dict[str, Any]) -> list[str]:
    """Like '2.axis': the keys without which the result is another. '2.edit' stands for the whole step."""
    whole = replay(program, recipe["source"], recipe)
    heeded = []
    for number, step in enumerate(recipe["steps"]):
        for key in step:
            lacking = copy.deepcopy(recipe)
            if key == "edit":
                del lacking["steps"][number]
            else:
                del lacking["steps"][number][key]
            if replay(program, recipe["source"], lacking) != whole:
                heeded.append(f"{number}.{key}")
    return heeded


def problems(program: str, model: str, table: str) -> list[str]:
    found = json.loads(call(program, "check", model, "--target", table, "--json").stdout)["problems"]
    return sorted({f"{p['severity']} {p['kind']} {p['node']} {p['tensor']}" for p in found})
