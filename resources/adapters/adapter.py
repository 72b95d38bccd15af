"""The exchange with the program, which sends request.json and reads result.json. See docs/compilers.md."""

import importlib
import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import ModuleType


class CannotAsk(Exception):
    """The compiler has no opinion of the model. The text is meant for the user."""


@dataclass
class Input:
    name: str
    min: list[int]
    opt: list[int]
    max: list[int]
    values: list[int] | None = None  # Of a small integer input, if the user gave them.


@dataclass
class Request:
    model: str
    result: str = ""
    source: str = ""  # What the user calls the model.
    inputs: list[Input] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)


@dataclass
class Refusal:
    message: str
    node: str = ""
    operator: str = ""
    on_cpu: bool = False


@dataclass
class Verdict:
    compiler: str
    version: str
    refusals: list[Refusal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    command: str = ""


def require(module: str, installation: str) -> ModuleType:
    """`installation` is what follows "pip install"."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        command = f"{shlex.quote(sys.executable)} -m pip install {installation}"
        raise CannotAsk(f"This Python cannot import {module} ({error}). Install it with: {command}") from None


def tell_stage(text: str) -> None:
    print(f"stage: {text}", flush=True)


def one_line(text: str) -> str:
    return " ".join(text.split())


def serve(ask: Callable[[Request], Verdict]) -> None:
    fields = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    request = Request(**{**fields, "inputs": [Input(**entry) for entry in fields["inputs"]]})
    try:
        result = asdict(ask(request))
    except CannotAsk as error:
        result = {"error": str(error)}
    Path(request.result).write_text(json.dumps(result), encoding="utf-8")
