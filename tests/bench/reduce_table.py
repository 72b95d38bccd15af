"""Prints the table of docs/reducing.md. tests/bench/reduce sets up for it and calls it."""

import contextlib
import sys
import tempfile
from pathlib import Path

import onnx
from measure import PROGRAM
from timing import Command, measure_once

NODES = 2000
CHECK = ["--check", "sh", "-c", "echo >>checks; ! grep -q Erf polygraphy_debug.onnx"]
TOOLS: dict[str, Command] = {
    "Scalpel": [PROGRAM, "reduce"],
    "Polygraphy": [Path(sys.executable).with_name("polygraphy"), "debug", "reduce"],
}


def save_model(bad: int, is_residual: bool) -> None:
    """In the residual one, every fourth node adds the input of its block."""
    lines = []
    for i in range(1, NODES + 1):
        usual = f"Add(t{i - 1}, t{i - 4})" if is_residual and i % 4 == 0 else f"Tanh(t{i - 1})"
        lines.append(f"t{i} = {f'Erf(t{i - 1})' if i == bad else usual}")
    signature = f'<ir_version: 8, opset_import: ["": 17]> g (float[1,8] t0) => (float[1,8] t{NODES})'
    onnx.save(onnx.parser.parse_model(f"{signature} {{ {' '.join(lines)} }}"), "model.onnx")


def outcome(tool: Command) -> str:
    Path("checks").write_text("")
    Path("polygraphy_debug.onnx").unlink(missing_ok=True)
    sample = measure_once([*tool, "model.onnx", "-o", "small.onnx", *CHECK])
    if sample.failure:
        return sample.failure
    nodes = len(onnx.load("small.onnx").graph.node)
    return f"{nodes} left, {len(Path('checks').read_text())} checks, {sample.seconds:.1f} s"


if __name__ == "__main__":
    print(f"| Model | The bad node | {' | '.join(TOOLS)} |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for kind in ("Chain", "Residual"):
            for bad in (138, 1002, 1874):
                save_model(bad, kind == "Residual")
                print(f"| {kind} | {bad:,} | {' | '.join(map(outcome, TOOLS.values()))} |", flush=True)
