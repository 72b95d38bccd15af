"""The edits that cure what a target refuses, each on its own."""

import numpy as np
import onnx
import pytest
from cure_cases import FLOATS, MASKS, SEQUENCES, collecting, graph, masked, repeat_interleave
from program import SAMPLES, ask, assert_same, edit, operators, refusal, run, write

EDIT = ("edit", "in.onnx", "-o", "o.onnx")


def has_sequences():
    return any("Sequence" in op for op in operators())


@pytest.mark.parametrize("opset", [13, 17])
@pytest.mark.parametrize("name", SEQUENCES)
def test_sequences_become_tensors(name, opset):
    write(SEQUENCES[name], opset=opset)
    edit("--replace-sequences")
    assert not has_sequences()
    assert_same(x=FLOATS)


@pytest.mark.parametrize("counts", [[1, 1, 1], [2, 0, 3], [0, 0, 4]])
def test_repeat_interleave_needs_no_loop(counts):
    write(repeat_interleave())
    edit("--replace-sequences")
    assert not has_sequences()
    assert "Loop" not in operators()
    assert "yes" not in [tensor.name for tensor in onnx.load("out.onnx").graph.initializer]
    np.testing.assert_array_equal(run("out.onnx", x=FLOATS, counts=counts)["y"], FLOATS.repeat(counts, 1))


def test_a_loop_that_only_looks_like_repeat_interleave_stays():
    write(repeat_interleave(merged="0, -1, 2"))
    assert "no tensor can stand for" in edit("--replace-sequences")[1]
    assert_same(x=FLOATS, counts=[2, 1, 3])


def test_pieces_of_different_lengths_are_not_stacked():
    write(collecting("end = Unsqueeze(i, first) piece = Slice(x, first, end, second)", "axis=1", 3))
    edit("--replace-sequences")
    assert has_sequences()
    assert_same(x=FLOATS)


@pytest.mark.parametrize("shift", [-2, 0, 0.7, 2])
@pytest.mark.parametrize("name", MASKS)
def test_a_masked_assignment_becomes_where(name, shift):
    write(MASKS[name])
    edit("--masks-to-where")
    assert not {"NonZero", "GatherND"} & set(operators())
    chooser = FLOATS[..., 0] if name.startswith("rows") else FLOATS[::-1]
    if shift > -2 or not name.startswith(
        "rows"
    ):  # ONNX Runtime cannot reshape the original's empty selection.
        assert_same(x=FLOATS, y=chooser + np.float32(shift))


@pytest.mark.parametrize(
    "body",
    [
        "a = GatherND(x, places) m = ReduceMean(a) d = Sub(a, m)",
        "a = GatherND(x, places) d = CumSum(a, zero)",
        "a = GatherND(x, places) d = Slice(a, flat, far, first, flat)",
        "other = Less(y, half) f = NonZero(other) p = Transpose<perm=[1,0]>(f) d = GatherND(x, p)",
        "a = GatherND(x, places) s = Shape(a) n = Cast<to=1>(s) d = Div(a, n)",
        "a = GatherND(x, places) s = Size(a) r = Range(zero, s, one) f = Cast<to=1>(r) d = Add(a, f)",
    ],
    ids=["mean of the chosen", "running sum", "reversed", "another mask", "their number", "their positions"],
)
def test_an_assignment_that_mixes_the_chosen_elements_stays(body):
    write(masked(f"{body} z = ScatterND(x, places, d)", constants="int64[1] far = {-1000}"))
    edit("--masks-to-where")
    assert_same(x=FLOATS, y=FLOATS + np.float32(0.5))


def test_a_loop_gets_its_condition():
    onnx.save(onnx.load(SAMPLES / "control_flow.onnx"), "in.onnx")
    model, messages = edit("--loop-conditions")
    assert model.graph.node[0].input[1]
    assert "warning" not in messages
    assert_same(state=FLOATS.reshape(3, 8), steps=3, squash=True)


def test_a_loop_whose_body_can_end_it_draws_a_warning():
    body = "b (int64 i, bool go, float h) => (bool on, float next) { on = Less(i, one) next = Add(h, half) }"
    write(graph("(float x, int64 n) => (float y)", f"y = Loop(n, , x) <body = {body}>"))
    assert "can end it early" in edit("--loop-conditions")[1]
    assert_same(x=np.float32(1), n=5)


def types_in(model):
    inferred = onnx.shape_inference.infer_shapes(model).graph
    infos = [*inferred.input, *inferred.value_info, *inferred.output]
    return {
        info.name: onnx.helper.tensor_dtype_to_np_dtype(info.type.tensor_type.elem_type).name
        for info in infos
    }


def test_retyping_keeps_the_ends_unless_asked():
    write("g (double[2] x) => (double[2] y) <double k = {3}> { a = Mul(x, k) y = Tanh(a) }")
    assert "fewer digits" in edit("--retype", "float64:float32")[1]
    assert operators() == {"Cast": 2, "Mul": 1, "Tanh": 1}
    assert_same(x=np.array([0.1, -0.2]))
    model, messages = edit("--retype", "float64:float32", "--retype-ends")
    assert set(types_in(model).values()) == {"float32"}
    assert "'x' and 'y' as float32" in messages.replace(",", " and")
    np.testing.assert_allclose(run("out.onnx", x=np.float32([0.1, 0]))["y"], np.tanh([0.3, 0]), rtol=1e-6)


def test_narrowing_leaves_shapes_limits_and_large_constants_alone():
    body = "a = Add(x, one) b = Slice(a, second, far) c = Reshape(b, flat) y = Min(c, far)"
    write(graph("(int64[4] x) => (int64[3] y)", body, "int64[1] far = {9223372036854775807}"))
    model, messages = edit("--retype", "int64:int32")
    types = types_in(model)
    assert [types[node.output[0]] for node in model.graph.node if node.op_type != "Cast"] == [
        *["int32"] * 3,
        "int64",
    ]
    assert "does not fit int32" in messages
    assert_same(x=[1, -2, 3, 4])


def test_narrowing_leaves_the_axes_of_a_pad():
    write(
        graph("(int64[2] x) => (int64[4] y)", "y = Pad(x, pads, one, first)", "int64[2] pads = {1, 1}"),
        opset=18,
    )
    edit("--retype", "int64:int32")
    assert_same(x=[5, 6])


def test_a_widened_integer_still_wraps_around():
    write("g (int8[2] x) => (int8[2] y) <int8 two = {2}> { a = Add(x, x) y = Div(a, two) }")
    edit("--retype", "int8:int32")
    assert_same(x=np.int8([100, 3]))


def test_truth_values_are_only_moved_as_integers():
    write("g (bool[2,3] x) => (bool[3,2] y) { a = Not(x) y = Transpose(a) }")
    model, _ = edit("--retype", "bool:int32")
    assert [node.op_type for node in model.graph.node] == ["Not", "Cast", "Transpose", "Cast"]
    assert_same(x=FLOATS[..., 0] > 0)
    assert "cannot stand for" in refusal(*EDIT, "--retype", "float32:int32")


def test_one_number_fills_a_frozen_input():
    write(
        """g (float[2,2] x, float[2,2] k, int64[2] i, float[n] open) => (float[2,2] y)
        { a = Mul(x, k) y = Gather(a, i) }"""
    )
    edit("--freeze-input", "k=1.5", "i=[1, 0]", "--verify")
    assert [entry["name"] for entry in ask("info", "out.onnx")["inputs"]] == ["x", "open"]
    assert run("out.onnx", x=np.float32([[1, 2], [3, 4]]), open=np.float32([0]))["y"].tolist() == [
        [4.5, 6],
        [1.5, 3],
    ]
    for word, complaint in [
        ("open=1", "cannot fill"),
        ("i=0.5", "0.5"),
        ("k", "gives no value"),
        ("a=1", "not a tensor input"),
    ]:
        assert complaint in refusal(*EDIT, "--freeze-input", word)
