"""The exchange with the program, which sends request.json and reads result.json."""

import json
import logging
import shlex
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

Shape = list[int | str | None]


class Refusal(Exception):
    """A failure whose text is meant for the user."""


@dataclass
class Request:
    source: str
    format: str
    folder: str
    opset: int
    extra_opsets: dict[str, int] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    shapes: dict[str, Shape] = field(default_factory=dict)
    optimize: bool = True
    external_data: bool = False
    continue_on_error: bool = False
    tag: str = ""
    signature: str = ""
    graph: str = ""
    weights: str = ""


@dataclass
class Report:
    continue_on_error: bool
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def fault(self, message: str) -> None:
        """For a model that can be written, but cannot be trusted."""
        if not self.continue_on_error:
            raise Refusal(f"{message} Continue on error to get the model anyway.")
        self.warnings.append(message)


def listing(names: Iterable[str], limit: int = 20) -> str:
    items = list(names)
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest or "none"


def cause(error: BaseException) -> str:
    """One line of an exception's text, which in these frameworks can fill pages."""
    text = " ".join(str(error).split())
    return (text[:400] + "…" if len(text) > 400 else text).rstrip(".") or type(error).__name__


def install_command(*arguments: str) -> str:
    return shlex.join([sys.executable, "-m", "pip", "install", *arguments])


def missing_modules(*names: str) -> list[str]:
    return [name for name in names if find_spec(name) is None]


def shapes_by_input(request: Request, inputs: list[str]) -> dict[str, Shape]:
    """The requested shapes under the inputs' exact names. TensorFlow's ":0" may be left off."""
    exact = {name.removesuffix(":0"): name for name in inputs}
    for name in request.shapes:
        if name.removesuffix(":0") not in exact:
            raise Refusal(f"There is no input '{name}' to give a shape. The inputs are: {listing(inputs)}.")
    return {exact[name.removesuffix(":0")]: shape for name, shape in request.shapes.items()}


def serve(convert: Callable[[Request, Report], None]) -> int:
    request = Request(**json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
    report = Report(request.continue_on_error)
    logging.basicConfig(level=logging.INFO, format="%(levelname)s: %(message)s")
    result: dict[str, object]
    try:
        if request.format != "graphdef" and (request.inputs or request.outputs):
            raise Refusal("Only a frozen graph takes input and output names. Import it whole, and then cut.")
        convert(request, report)
        result = {"notes": report.notes, "warnings": report.warnings}
    except Refusal as refusal:
        if refusal.__cause__:
            traceback.print_exception(refusal.__cause__)
        result = {"error": str(refusal)}
    except Exception as error:
        traceback.print_exc()
        result = {"error": f"The conversion of {Path(request.source).name} failed: {cause(error)}."}
    Path(request.folder, "result.json").write_text(json.dumps(result), encoding="utf-8")
    return int("error" in result)
