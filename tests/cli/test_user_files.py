"""The files besides models that users give and get: JSON and arrays."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from program import refusal, scalpel, write

NEGATE = "g (float[2] x) => (float[2] y) { y = Neg(x) }"
DEPTH = 100_000
NESTED = {
    "lists": "[" * DEPTH + "]" * DEPTH,
    "objects": '{"x":' * DEPTH + "1" + "}" * DEPTH,
    "unclosed": '{"x": [' * DEPTH,
}


@pytest.mark.parametrize("nesting", NESTED)
@pytest.mark.parametrize(
    "command",
    [
        "run in.onnx --load-inputs deep.json",
        "edit in.onnx -o out.onnx --recipe deep.json",
        "check in.onnx --target deep.json",
        "tf-ops graph.pbtxt --ops-table deep.json",
    ],
)
def test_deep_json_is_refused(command, nesting):
    write(NEGATE)
    Path("graph.pbtxt").write_text('node { name: "x" op: "Placeholder" }')
    Path("deep.json").write_text(NESTED[nesting])
    message = refusal(*command.split())
    assert "'deep.json'" in message
    assert "nested too deeply" in message


@pytest.mark.parametrize("nesting", NESTED)
def test_deep_json_in_a_test_case_is_refused(nesting):
    write(NEGATE)
    scalpel("testcase", "in.onnx", "-o", "case")
    Path("case/data.json").write_text(NESTED[nesting])
    message = refusal("run", "case")
    assert "data.json" in message
    assert "nested too deeply" in message


@pytest.mark.parametrize("name", ["a\nb", "tab\t", "/é\\x:0", "\u202eé", "bell\a", "é\a"])
def test_saved_outputs_have_their_names_as_keys(name):
    model = write(NEGATE)
    model.graph.node[0].output[0] = model.graph.output[0].name = name
    onnx.save(model, "in.onnx")
    np.save("x.npy", np.float32([1, 2]))
    scalpel("run", "in.onnx", "--load-inputs", "x.npy", "--save-outputs", "out.npz")
    assert {key: value.tolist() for key, value in np.load("out.npz").items()} == {name: [-1, -2]}


def test_an_element_of_a_sequence_takes_no_output_s_key():
    write(
        """g (float[2] x) => (seq(float[2]) y, float[2] "y.0") { y = SequenceConstruct(x) "y.0" = Neg(x) }"""
    )
    np.save("x.npy", np.float32([1, 2]))
    scalpel("run", "in.onnx", "--load-inputs", "x.npy", "--save-outputs", "out.npz")
    saved = {key: value.tolist() for key, value in np.load("out.npz").items()}
    assert saved == {"y.0": [-1, -2], "y.0_": [1, 2]}
