import numpy as np
import onnx
import pytest
from program import refusal, run, scalpel, write
from random_models import random_model

MODEL = """<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
    g (float[N,2] "in:0", bool c) => (float[N,2] y) <float[2] w = {1, 2}, float[2] early = {5, 6}> {
      a = Add("in:0", early)  b = Relu(a)
      y = If(c) <then_branch = p () => (float[N,2] t) { u = Mul(b, w) t = l.F(u) },
                 else_branch = q () => (float[N,2] e) { e = Neg(a) }> }
    <domain: "l", opset_import: ["" : 17]> F (v) => (z) { z = Exp(v) }"""
X = np.float32([[1, -9]])


def extract(*flags, target="out.onnx"):
    scalpel("extract", "in.onnx", "-o", target, *flags)
    onnx.checker.check_model(target, full_check=True)
    return onnx.load(target)


def test_a_head_drops_what_it_does_not_need():
    write(MODEL)
    head = extract("--outputs", "b:auto")
    assert [i.name for i in head.graph.input] == ["in:0"]
    assert ([t.name for t in head.graph.initializer], len(head.functions)) == (["early"], 0)
    assert run("out.onnx", **{"in:0": X})["b"].tolist() == [[6, 0]]


def test_captures_are_followed_and_what_is_missing_is_named():
    write(MODEL)
    assert "'in:0', 'c'" in refusal("extract", "in.onnx", "-o", "o.onnx", "--inputs", "b:auto:auto")
    tail = extract("--inputs", "a:[1,2]:float32", "c")
    assert ([t.name for t in tail.graph.initializer], len(tail.functions)) == (["w"], 1)
    assert tail.graph.output[0].type.tensor_type.shape.dim[0].dim_value == 1
    np.testing.assert_allclose(run("out.onnx", a=X, c=True)["y"], [[np.e, 1]], rtol=1e-6)


def test_a_part_of_a_branch_becomes_a_model():
    write(MODEL)
    part = extract("--outputs", "u")
    assert [i.name for i in part.graph.input] == ["b"]
    assert run("out.onnx", b=X)["u"].tolist() == [[1, -18]]


def test_one_result_of_a_node_becomes_an_input():
    write("g (float[2] x) => (float[1] y) { a, b = Split(x) y = Sub(a, b) }")
    extract("--inputs", "x", "a")
    assert run("out.onnx", x=X[0], a=np.float32([4]))["y"] == 13
    assert "not int64" in refusal("extract", "in.onnx", "-o", "o.onnx", "--outputs", "a:int64")


@pytest.mark.parametrize("seed", range(20))
def test_halves_give_the_original_results(seed):
    model = random_model(seed)
    onnx.save(model, "in.onnx")
    feed = {"x": np.float32([[1, -2, 3, 0.5]]), "c": True}
    cut = model.graph.node[len(model.graph.node) // 2].output[0]

    def part(*flags):
        names = [info.name for info in extract(*flags).graph.input]
        return run("out.onnx", **{name: feed[name] for name in names})

    want = run("in.onnx", **feed)
    feed |= part("--outputs", cut)
    np.testing.assert_equal(part("--inputs", cut, "--keep-inputs"), want)
