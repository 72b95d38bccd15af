"""Imports through the program, and holds the result against what the framework computed."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
from program import refusal, run, scalpel

# Set by ./check --importers.
TENSORFLOW_PYTHON = os.environ["SCALPEL_TENSORFLOW_PYTHON"]
ONEFLOW_PYTHON = os.environ["SCALPEL_ONEFLOW_PYTHON"]


def environment(folder):
    """Keras would write its settings into the real home folder."""
    return {"KERAS_HOME": str(folder / "keras")}


def arguments(source, flags, python):
    if Path(source).suffix == ".py":
        return [
            "import",
            source,
            "-o",
            "out.onnx",
            "--python",
            python or ONEFLOW_PYTHON,
            "--trust-code",
            *flags,
        ]
    return ["import", source, "-o", "out.onnx", "--python", python or TENSORFLOW_PYTHON, *flags]


def import_model(source, *flags, python=None):
    """Returns the model, which must pass the full check, and the messages."""
    messages = scalpel(*arguments(source, flags, python), env=environment(Path.cwd().parent)).stderr
    onnx.checker.check_model("out.onnx", full_check=True)
    return onnx.load("out.onnx", load_external_data=False), messages


def import_error(source, *flags, python=None):
    """The last message of an import that must fail and write nothing. The converter's log comes before it."""
    messages = refusal(*arguments(source, flags, python), env=environment(Path.cwd().parent))
    error = ("\n" + messages).rpartition("\nerror: ")[2]
    assert "Traceback" not in error
    return error


def assert_results(recorded):
    arrays = np.load(recorded)
    feed, want = (
        {key.removeprefix(side): arrays[key] for key in arrays if key.startswith(side)}
        for side in ("in/", "out/")
    )
    got = run("out.onnx", **feed)
    assert got.keys() == want.keys()
    for name in want:
        np.testing.assert_allclose(got[name], want[name], rtol=1e-4, atol=1e-5, strict=True)


def shapes(values):
    return {
        value.name: [dim.dim_param or dim.dim_value or None for dim in value.type.tensor_type.shape.dim]
        for value in values
    }


def opsets(model):
    return {entry.domain: entry.version for entry in model.opset_import}


def all_nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


def unconverted(model):
    """The types of the flagged nodes, each of which `check` must list."""
    types = sorted(node.op_type for node in all_nodes(model.graph) if node.domain == "scalpel.unconverted")
    assert opsets(model)["scalpel.unconverted"] == 1
    problems = json.loads(scalpel("check", "out.onnx", "--json", status=(0, 1)).stdout)["problems"]
    assert sum(problem["kind"] == "unconverted" for problem in problems) == len(types)
    return types


def has_external_data(model):
    return any(weight.data_location == onnx.TensorProto.EXTERNAL for weight in model.graph.initializer)
