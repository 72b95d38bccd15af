"""The edits by hand, through recipes."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import ask, edit, operators, refusal, run, scalpel, write

CHAIN = """g (float[N,4] x) => (float[N,4] y) <float[4] w = {1, 2, 3, 4}>
           { a = Mul(x, w) b = Relu(a) c = Neg(b) y = LeakyRelu(c) }"""
LOOP = """g (float[N,4] x) => (float[N,4] y) <int64 two = {2}, bool yes = {1}> {
          y = Loop(two, yes, x) <body = b (int64 i, bool go, float[N,4] h) => (bool again, float[N,4] k)
                                 { again = Identity(go) j = Add(h, x) k = Neg(j) }> }"""
X = np.float32([[1, -1, 2, -2]])


def recipe(*steps):
    Path("r.json").write_text(json.dumps({"format": 1, "steps": steps}))
    return "--recipe", "r.json"


def apply(*steps):
    return edit(*recipe(*steps))[0]


def apply_custom_operator(step):
    """ONNX Runtime cannot load the result, which is no reason to refuse surgery."""
    messages = scalpel("edit", "in.onnx", "-o", "out.onnx", *recipe(step)).stderr
    assert "warning" in messages
    assert "npu:Fused" in messages
    onnx.checker.check_model("out.onnx", full_check=True)
    return onnx.load("out.onnx")


def refused(*steps):
    return refusal("edit", "in.onnx", "-o", "o.onnx", *recipe(*steps))


def results(**feed):
    return {name: value.tolist() for name, value in run("out.onnx", **(feed or {"x": X})).items()}


@pytest.mark.parametrize(
    ("model", "step", "want"),
    [
        (CHAIN, {"edit": "bypass", "nodes": ["b", "y"]}, [-1, 2, -6, 8]),
        (CHAIN, {"edit": "attributes", "node": "y", "set": "alpha=2"}, [-2, 0, -12, 0]),
        (CHAIN, {"edit": "connect", "node": "y", "input": 0, "tensor": "b"}, [1, 0, 6, 0]),
        (CHAIN, {"edit": "connect_output", "output": "y", "tensor": "a"}, [1, -2, 6, -8]),
        (CHAIN, {"edit": "replace", "nodes": ["b", "c", "y"], "op": "Abs"}, [1, 2, 6, 8]),
        (CHAIN, {"edit": "insert", "tensor": "c", "op": "Add", "inputs": ["c", 7]}, [6, 7, 1, 7]),
        (CHAIN, {"edit": "insert", "tensor": "y", "op": "Sign"}, [-1, 0, -1, 0]),
        (LOOP, {"edit": "bypass", "nodes": "k"}, [3, -3, 6, -6]),
        (LOOP, {"edit": "bypass", "nodes": ["j", "k"]}, [1, -1, 2, -2]),
        (LOOP, {"edit": "connect", "node": "j", "input": 1, "tensor": "[1, 1, 1, 1]"}, [1, -1, 2, -2]),
        (LOOP, {"edit": "insert", "tensor": "k", "op": "Abs"}, [3, 1, 6, 2]),
        (LOOP, {"edit": "insert", "tensor": "x", "readers": "j", "op": "Neg"}, [1, -1, 2, -2]),
        (LOOP, {"edit": "replace", "nodes": "j", "op": "Max"}, [-1, -1, -2, -2]),
        (LOOP, {"edit": "connect_output", "output": "k", "tensor": "x"}, [1, -1, 2, -2]),
    ],
)
def test_an_edit_gives_the_expected_result(model, step, want):
    write(model)
    apply(step)
    assert results() == {"y": [want]}


def test_an_identity_before_an_output_is_bypassed():
    write("g (float[N,4] x) => (float[N,4] y) <float[N,4] y, float[N,4] a> { a = Neg(x) y = Identity(a) }")
    model = apply({"edit": "bypass", "nodes": "y"})
    assert [(node.op_type, node.output) for node in model.graph.node] == [("Neg", ["y"])]
    assert not model.graph.value_info


def test_a_branch_declares_what_it_returns_now():
    write("""g (float[1,4] x, bool c) => (float[?,?] y) { y = If(c) <
             then_branch = a () => (float[4,1] p) { n = Neg(x) p = Transpose(n) },
             else_branch = b () => (float[1,4] q) { q = Abs(x) }> }""")
    apply({"edit": "bypass", "nodes": "p"})
    assert results(x=X, c=True) == {"y": (-X).tolist()}


def test_two_nodes_cannot_get_one_name():
    write(CHAIN)
    assert "Another node" in refused({"edit": "rename", "nodes": ["a=same", "b=same"]})


def test_declarations_follow_an_insertion():
    write(CHAIN)
    edit("--shape-inference", target="in.onnx")
    apply(
        {"edit": "insert", "tensor": "b", "op": "Transpose", "attributes": ["perm=1, 0"]},
        {"edit": "insert", "tensor": "y", "op": "Cast", "attributes": ["to=float16"]},
    )
    assert ask("info", "out.onnx")["outputs"][0]["type"] == "float16[4,N]"


def test_a_custom_operator_keeps_the_types_around_it():
    write(CHAIN)
    step = {"edit": "replace", "nodes": ["b", "c"], "op": "Fused", "domain": "npu"}
    model = apply_custom_operator(step | {"attributes": ["k=3", "scale=0.5", "pads=[1, 2]", "mode=fast"]})
    values = {a.name: onnx.helper.get_attribute_value(a) for a in model.graph.node[1].attribute}
    assert values == {"k": 3, "scale": 0.5, "pads": [1, 2], "mode": b"fast"}
    assert ([i.name for i in model.graph.value_info], model.opset_import[1].domain) == (["c"], "npu")


@pytest.mark.parametrize(
    ("body", "step", "want"),
    [
        ("v, i = TopK(x, one)", {"op": "TopK", "attributes": "largest=0"}, [[3]]),
        (
            "n = Neg(x) v, i = TopK(n, one)",
            {"nodes": ["n", "i"], "op": "TopK", "inputs": ["x", "one"]},
            [[2]],
        ),
        ("v, i = TopK(x, one)", {"op": "ArgMin", "attributes": "axis=1", "inputs": "x"}, [[3]]),
        ("a, b, i, c = Split<axis = 1>(x)", {"op": "Split", "attributes": "axis=-1"}, [[2]]),
        ("i, b = Split<axis = 1>(x)", {"op": "Split", "attributes": "axis=-1"}, [[1, -1]]),
        ("i, b = Split<axis = 1>(x)", {"op": "Neg"}, [[-1, 1, -2, 2]]),
        ('u, "", i = Unique(x)', {"op": "Unique", "attributes": "sorted=1"}, [2, 1, 3, 0]),
    ],
)
def test_a_replacement_keeps_each_result_in_its_slot(body, step, want):
    shape = ",".join("?" * np.ndim(want))
    write(f"g (float[1,4] x) => (float[{shape}] y) <int64[1] one = {{1}}> {{ {body} y = Cast<to = 1>(i) }}")
    apply({"edit": "replace", "nodes": "i"} | step)
    assert results() == {"y": want}


@pytest.mark.parametrize(("nodes", "want"), [(["e"], ["k", "x", "n"]), (["k", "e"], ["c", "x", "n"])])
def test_a_replacement_reads_what_the_subgraphs_read(nodes, want):
    write("""g (float[4] x, bool c) => (float[4] e) <float w = {2}> {
             n = Neg(x) k = Not(c) e = If(k) <
             then_branch = a () => (float[4] p) { p = Mul(x, w) },
             else_branch = b () => (float[4] q) { q = Abs(n) }> }""")
    model = apply_custom_operator({"edit": "replace", "nodes": nodes, "op": "Fused", "domain": "npu"})
    assert model.graph.node[-1].input == want


def test_deleting():
    write(CHAIN)
    apply({"edit": "delete", "nodes": "c", "downstream": True})
    assert results() == {"b": [[1, 0, 6, 0]]}
    done = scalpel("edit", "in.onnx", "-o", "out.onnx", *recipe({"edit": "delete", "nodes": "a"}))
    assert "Nothing makes 'a'" in done.stderr
    assert not onnx.load("out.onnx").graph.initializer
    apply({"edit": "delete", "nodes": "a"}, {"edit": "connect", "node": "b", "tensor": "x"})
    assert "without an output" in refused({"edit": "delete", "nodes": "a", "downstream": True})


def test_one_branch_takes_the_place_of_its_if():
    write("""g (float[N,4] x, bool c) => (float[N,4] y) { n = Not(c)
             y = If(n) <then_branch = p () => (float[N,4] t) { t = Abs(x) },
                        else_branch = q () => (float[N,4] t) { t = Neg(x) }> }""")
    apply({"edit": "take_branch", "node": "y", "branch": "else"})
    assert operators() == {"Neg": 1}


@pytest.mark.parametrize(("length", "opset"), [("10", 11), ("10", 18), ("N", 13)])
def test_a_split_is_balanced(length, opset):
    write(f"g (float[{length}] x) => (float[{length}] y) {{ y = Neg(x) }}", opset=opset)
    apply({"edit": "split", "tensor": "y", "parts": 4})
    assert [len(part) for part in results(x=np.zeros(10, "f")).values()] == [10, 3, 3, 2, 2]


def test_clone_concatenate_and_sum():
    write("g (int64[1] x) => (int64[1] y) { y = Neg(x) }")
    apply(
        {"edit": "clone", "tensor": "x", "copies": 2},
        {"edit": "concat", "tensors": ["x", "y", "x_identity"]},
        {"edit": "sum", "tensors": ["x", "x_identity_1", "x"]},
    )
    assert list(results(x=[2]).values()) == [[-2], [2], [2], [2, -2, 2], [6]]


def test_renames_reach_everywhere_and_may_swap():
    write(LOOP)
    model, _ = edit("--rename", "x=y", "y=x", "N=batch", "j=a=b")
    assert results(y=X) == {"x": [[1, -1, 2, -2]]}
    assert "'N'" not in str(model).replace('"', "'")
    assert model.graph.node[0].attribute[0].g.node[1].output == ["a=b"]
    assert "Another tensor" in refusal("edit", "in.onnx", "-o", "o.onnx", "--rename", "x=h")


def test_an_input_of_another_type_is_cast():
    write(CHAIN)
    edit("--override-input-shapes", "x:uint8")
    assert results(x=np.uint8([[0] * 4])) == {"y": [[0] * 4]}


def test_a_weight_becomes_an_input_and_back():
    original = write(CHAIN)
    apply({"edit": "make_input", "tensor": "w"})
    assert results(x=X, w=np.zeros(4, "f")) == {"y": [[0] * 4]}
    back = apply(
        {"edit": "make_input", "tensor": "w", "keep_default": True}, {"edit": "make_weight", "tensor": "w"}
    )
    assert back == original


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "<i2", "?"])
@pytest.mark.parametrize("order", "CF")
def test_a_weight_from_any_array(dtype, order):
    write("g () => (float[2,3,2] y) <float w = {0}> { y = Identity(w) }")
    array = np.asarray(np.arange(12).reshape(2, 3, 2), dtype, order=order)
    np.save("w.npy", array)
    apply({"edit": "weight", "tensor": "w", "file": "w.npy"})
    np.testing.assert_array_equal(run("out.onnx")["y"], array.astype("f"), strict=True)
    Path("w.npy").write_bytes(Path("w.npy").read_bytes()[:-1])
    assert "truncated" in refused({"edit": "weight", "tensor": "w", "file": "w.npy"})


@pytest.mark.parametrize(
    "name", ["INT4", "UINT2", "FLOAT8E4M3FN", "FLOAT4E2M1", "BFLOAT16", "INT64", "FLOAT16"]
)
def test_values_of_every_width_are_set(name):
    model = write("g (float x) => (float y) { y = Neg(x) }")
    dtype = onnx.helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, name))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(5, dtype), "w"))
    onnx.save(model, "in.onnx")
    weight = apply({"edit": "weight", "tensor": "w", "values": ["3=2", "4=0"]}).graph.initializer[0]
    assert onnx.numpy_helper.to_array(weight).astype("f").tolist() == [1, 1, 1, 2, 0]
    assert "does not fit" in refused({"edit": "weight", "tensor": "w", "values": "0=1e300"})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"edit": "connect", "node": "b", "tensor": "y"}, "cycle"),
        ({"edit": "replace", "nodes": ["a", "c"], "op": "Fused", "domain": "my"}, "cycle"),
        ({"edit": "insert", "tensor": "a", "op": "Softmx"}, "Did you mean 'Softmax'"),
        ({"edit": "insert", "tensor": "a", "op": "Cast"}, "needs the attribute 'to'"),
        ({"edit": "insert", "tensor": "a", "op": "Add"}, "needs its input 'B'"),
        ({"edit": "attributes", "node": "y", "set": "alpha=big"}, "not a number"),
        ({"edit": "bypass", "nodes": "x"}, "No node makes"),
    ],
)
def test_refusals(step, message):
    write(CHAIN)
    assert message in refused(step)


def test_concatenating_names_the_axis_that_fits():
    write("g (float[1,4] a, float[1,2] b) => (float[1,4] y) { y = Neg(a) }")
    message = refusal("edit", "in.onnx", "-o", "out.onnx", "--concat", "a", "b")
    assert "they are float32[1,4], float32[1,2]. They fit along axis 1." in message
