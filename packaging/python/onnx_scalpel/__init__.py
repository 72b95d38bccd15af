"""Scalpel in an export pipeline. Each function calls the program, and its keywords are the flags.

`fold_constants=True` is `--fold-constants`, and `add_outputs=["mel"]` is `--add-outputs mel`.
"""

from __future__ import annotations

import json
import os
import threading
from typing import TYPE_CHECKING, Any, overload

from onnx_scalpel._call import Call, Model, ScalpelError, ScalpelWarning

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["ScalpelError", "ScalpelWarning", "check", "compare", "edit", "info", "show"]


def _ask(command: str, models: list[Model], flags: dict[str, Any]) -> dict[str, Any]:
    with Call([command], models, flags | {"json": True}) as call:
        answer: dict[str, Any] = json.loads(call.run(may_say_no=True))
    return answer


def info(model: Model, **flags: Any) -> dict[str, Any]:
    """The versions, inputs, outputs and operator counts. With `nodes=True`, also every node."""
    return _ask("info", [model], flags)


def check(model: Model, **flags: Any) -> dict[str, Any]:
    """The model's problems, and what a `target` refuses. It has none if `errors` is 0."""
    return _ask("check", [model], flags)


def compare(reference: Model, model: Model, **flags: Any) -> dict[str, Any]:
    """Runs both on the same inputs. The key `match` says whether the results are the same."""
    return _ask("compare", [reference, model], flags)


@overload
def edit(model: Model, *, output: None = None, **flags: Any) -> ModelProto: ...
@overload
def edit(model: Model, *, output: str | os.PathLike[str], **flags: Any) -> None: ...
def edit(model: Model, *, output: str | os.PathLike[str] | None = None, **flags: Any) -> ModelProto | None:
    """Returns the edited model, or else writes it to `output`. The given model stays as it is."""
    if output is not None:
        with Call(["edit"], [model], flags | {"output": output}) as call:
            call.run()
        return None
    try:
        import onnx
    except ImportError:
        raise ScalpelError("A ModelProto needs the package onnx. Install it, or give output=.") from None
    with Call(["edit"], [model], flags) as call:
        target = call.folder / "edited.onnx"
        call.add_flag("output", target)
        call.run()
        return onnx.load(target)


def show(*models: Model, wait: bool = True, **flags: Any) -> None:
    """Opens the window. With `wait=False` the script goes on, and ends only when the window is closed."""
    call = Call([], list(models), flags)

    def run() -> None:
        with call:
            call.run()

    if wait:
        run()
    else:
        threading.Thread(target=run).start()
