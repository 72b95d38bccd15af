import numpy as np
import onnx
import pytest
from program import SAMPLES, ask, edit, refusal, run, scalpel, write

CHAIN = """g (float[N,3] "in:0") => (float[N,3] y) {
    ["first"] "onnx::Add_1" = Relu("in:0")  k = Constant<value_float = 2.0>()
    "b b" = Mul("onnx::Add_1", k)  y = Neg("b b") }"""
OPAQUE = """<ir_version: 8, opset_import: ["" : 17, "my" : 1]>
    g (float[2] x) => (float[2] y) { a = Relu(x) "t:0" = my.Op(a) y = Identity("t:0") }"""


def names(model):
    return [output.name for output in model.graph.output]


@pytest.mark.parametrize(
    ("flags", "outputs"),
    [
        (["--add-outputs", "b b", "y", "b b"], ["y", "b b"]),
        (["--outputs", "b b", "y", "onnx::Add_1"], ["b b", "y", "onnx::Add_1"]),
        (["--outputs", "mark", "all"], ["y", "onnx::Add_1", "b b"]),
        (["--exclude-outputs", "y", "--outputs", "mark", "all"], ["onnx::Add_1", "b b"]),
    ],
)
def test_the_list_changes_and_nothing_else(flags, outputs):
    source = write(CHAIN)
    result, _ = edit(*flags)
    assert names(result) == list(run("out.onnx", **{"in:0": np.ones((2, 3), "f")})) == outputs
    for model in (source, result):
        model.graph.ClearField("output")
    assert result == source


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--outputs", "onnx::Add_2"], "Did you mean 'onnx::Add_1'"),
        (["--outputs", "first"], "is a node, not a tensor. It makes 'onnx::Add_1'"),
        (["--exclude-outputs", "y"], "at least one output"),
        (["--output-type", "y:int64"], "is float32[N,3], so it cannot be declared as int64"),
        (["--output-type", "y:flaot32"], "Did you mean 'float32'"),
        (["--output-type", "b b:float32"], "not an output"),
    ],
)
def test_refusals(flags, message):
    write(CHAIN)
    assert message in refusal("edit", "in.onnx", "-o", "out.onnx", *flags)


def test_an_unknown_type_is_given_or_skipped():
    write(OPAQUE)
    assert "--output-type" in refusal("edit", "in.onnx", "-o", "out.onnx", "--add-outputs", "t:0")
    result, messages = edit("--outputs", "mark", "all")
    assert names(result) == ["y", "a"]
    assert "Skipped 1 tensor" in messages
    edit("--add-outputs", "t:0", "--output-type", "t:0:float32:[?]")
    assert ask("info", "out.onnx")["outputs"][1]["type"] == "float32[?]"


def test_an_unknown_rank_is_left_unknown():
    write("g (float[4] x, int64[R] s) => (float y) { t = Reshape(x, s) y = ReduceSum<keepdims=0>(t) }")
    assert (
        "rank of 't' is unknown" in scalpel("edit", "in.onnx", "-o", "out.onnx", "--add-outputs", "t").stderr
    )
    assert not onnx.load("out.onnx").graph.output[1].type.tensor_type.HasField("shape")
    assert run("out.onnx", x=np.ones(4, "f"), s=[2, 2])["t"].shape == (2, 2)
    edit("--output-type", "t:auto:[a,b]", source="out.onnx")


def test_a_tensor_in_a_subgraph_says_why_not():
    message = refusal("edit", SAMPLES / "control_flow.onnx", "-o", "out.onnx", "--add-outputs", "mixed")
    assert "exists only while the body of Loop 'Loop_0' runs" in message
