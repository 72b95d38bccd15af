"""Patterns and op: in lists of names, and the spellings that Polygraphy's users know."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from program import ask, edit, operators, refusal, scalpel, write

MODEL = """g (float[N,2] in_a, float[N,2] in_b) => (float[N,2] y) <float[2] layer_w = {1, 2}> {
    layer_1 = Add(in_a, layer_w) layer_2 = Softmax(layer_1) "odd*" = Relu(in_b) odd_one = Softmax("odd*")
    y = Mul(layer_2, odd_one) }"""
EDIT = ("edit", "in.onnx", "-o", "out.onnx")


@pytest.mark.parametrize(
    ("flags", "outputs"),
    [
        (["--outputs", "layer_*"], ["layer_1", "layer_2"]),
        (["--add-outputs", "op:Softmax"], ["y", "layer_2", "odd_one"]),
        (["--outputs", "odd*"], ["odd*"]),
        (["--outputs", "*", "--exclude-outputs", "op:Soft*"], ["y", "layer_1", "odd*"]),
        (["--extract-outputs", "op:Softmax"], ["layer_2", "odd_one"]),
    ],
)
def test_outputs_are_selected(flags, outputs):
    write(MODEL)
    assert [output.name for output in edit(*flags)[0].graph.output] == outputs


def test_nodes_and_inputs_are_selected():
    write(MODEL)
    result, _ = edit("--bypass", "op:Softmax", "--override-inputs", "in_*:[3,2]")
    assert "Softmax" not in operators()
    assert [given.type.tensor_type.shape.dim[0].dim_value for given in result.graph.input] == [3, 3]
    assert "Softmax" in edit("--fp-to-fp16", "--fp16-exclude-nodes", "op:Softmax")[1]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--outputs", "y", "block*"], "'block*' matches no tensor"),
        (["--bypass", "op:Softmix"], "Did you mean 'Softmax'"),
        (["--override-input-shapes", "layer*:[1,2]"], "matches no input"),
        (["--fp-to-fp16", "--fp16-exclude-nodes", "op:Conv"], "matches no node"),
    ],
)
def test_a_selector_that_matches_nothing_is_an_error(flags, complaint):
    write(MODEL)
    assert complaint in refusal(*EDIT, *flags)


def test_each_output_may_have_its_own_tolerance():
    text = "g (float[2] x) => (float[2] a, float[2] b) <float k = {{{}}}> {{ a = Neg(x) b = Add(x, k) }}"
    write(text.format(0))
    write(text.format(0.01), "other.onnx")
    models = ("in.onnx", "other.onnx")
    scalpel("compare", *models, "--atol", "1e-5", "a:0.1", status=1)
    assert "atol 1e-05 (0.1 for 'b')" in scalpel("compare", *models, "--atol", "1e-5", "b:0.1").stdout
    assert ask("compare", "--atol", "0.1", *models)["match"]
    assert "'c', which is not an output" in refusal("compare", *models, "--rtol", "c:1")


def test_shapes_and_iterations_of_made_up_inputs():
    write(MODEL)
    scalpel("run", "in.onnx", "--input-shapes", "in_a:[5,2]", "--iterations", "2", "--save-outputs", "o.npz")
    with np.load("o.npz") as results:
        assert results["0/y"].shape == (5, 2)
        assert not np.array_equal(results["0/y"], results["1/y"])
    assert "so it cannot be 5×3" in refusal("run", "in.onnx", "--input-shapes", "in_a:[5,3]")
    assert "which is not an input" in refusal("run", "in.onnx", "--input-shapes", "y:[5,2]")


def test_a_folder_has_a_set_of_inputs_in_each_file():
    write(MODEL)
    Path("sets").mkdir()
    for rows in (1, 2, 3):
        np.savez(f"sets/{rows}.npz", in_a=np.ones((rows, 2), np.float32), in_b=np.ones((rows, 2), np.float32))
    scalpel("run", "in.onnx", "--load-inputs", "sets", "--save-outputs", "o.npz")
    with np.load("o.npz") as results:
        assert [len(results[f"{number}/y"]) for number in range(3)] == [1, 2, 3]
    assert (
        ask("compare", "in.onnx", "in.onnx", "--load-inputs", "sets", "--iterations", "2")["inputs"]["sets"]
        == 2
    )


def test_an_array_may_hold_bfloat16():
    write("g (bfloat16[2] x) => (float[2] y) { y = Cast<to = 1>(x) }")
    np.save("x.npy", np.array([1.5, -300], ml_dtypes.bfloat16))
    assert "[1.5, -300]" in scalpel("run", "in.onnx", "--load-inputs", "x.npy").stdout
