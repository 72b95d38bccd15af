"""Shapes on which ONNX's inference and ONNX Runtime disagree. Folding must keep the runtime's."""

import numpy as np
import pytest
from program import ask, edit, open_session, operators, run, write

LARGEST = 2**63 - 1
COUNT = "body = b (int64 i, bool c) => (bool d, float[2] o) { d = Identity(c) o = Identity(x) }"

# The opset, the shape of x, the constants, the nodes that make t, and the shape that t has in a run.
CASES = {
    "ceil_mode": (
        17,
        [1, 1, 5],
        "",
        "t = MaxPool<kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1>(x)",
        [1, 1, 3],
    ),
    "dilated SAME pool": (
        17,
        [1, 1, 7],
        "",
        't = MaxPool<kernel_shape=[3], dilations=[2], auto_pad="SAME_UPPER">(x)',
        [1, 1, 5],
    ),
    "SAME ConvTranspose": (
        17,
        [1, 1, 4],
        "float[1,1,1] w = {1}",
        't = ConvTranspose<strides=[3], auto_pad="SAME_UPPER">(x, w)',
        [1, 1, 10],
    ),
    "scale": (17, [1, 1, 10], "float[3] s = {1, 1, 0.7}", "t = Resize(x, , s)", [1, 1, 7]),
    "STFT": (17, [1, 16, 1], "int64 s = {4}, int64 n = {8}", "t = STFT(x, s, , n)", [1, 3, 5, 2]),
    "reversed Slice": (
        17,
        [5],
        f"int64[1] b = {{-1}}, int64[1] e = {{{LARGEST}}}, int64[1] a = {{0}}",
        "t = Slice(x, b, e, a, b)",
        [5],
    ),
    "NonZero of a scalar": (17, [1], "", "s = Squeeze(x) t = NonZero(s)", [1, 1]),
    "empty axes": (17, [1, 3], "int64[0] a = {}", "t = Squeeze(x, a)", [3]),
    "computed DFT length": (
        17,
        [1, 6, 1],
        "",
        "m = ReduceMax<keepdims=0>(x) k = Add(m, m) n = Cast<to=7>(k) t = DFT(x, n)",
        [1, 2, 2],
    ),
    "broadcast Einsum": (
        17,
        [1, 2],
        "float[3,2] w = {1, 2, 3, 4, 5, 6}",
        't = Einsum<equation="ij,ij->i">(x, w)',
        [3],
    ),
    "split without keepdims": (
        17,
        [2, 3],
        "int64 one = {1}",
        "s = SplitToSequence<keepdims=0>(x, one) t = SequenceAt(s, one)",
        [3],
    ),
    "axes out of order": (10, [1, 1, 3], "", "t = Squeeze<axes=[1, 0]>(x)", [3]),
    "PRelu's slope": (17, [1, 1], "float[3] s = {1, 2, 3}", "t = PRelu(x, s)", [1, 3]),
}


def write_shape_of_t(opset, shape, constants, nodes):
    write(f"g (float{shape} x) => (int64[?] y) <{constants}> {{ {nodes} y = Shape(t) }}", opset=opset)


@pytest.mark.parametrize("flag", ["--fold-constants", "--simplify"])
@pytest.mark.parametrize("name", CASES)
def test_the_shape_is_that_of_a_run(name, flag):
    opset, shape, constants, nodes, real_shape = CASES[name]
    write_shape_of_t(opset, shape, constants, nodes)
    x = np.ones(shape, "f")
    assert run("in.onnx", x=x)["y"].tolist() == real_shape
    edit(flag)
    assert run("out.onnx", x=x)["y"].tolist() == real_shape


def test_a_shape_that_both_agree_on_still_folds():
    write_shape_of_t(17, [1, 1, 5], "", "t = MaxPool<kernel_shape=[2], strides=[2], ceil_mode=1>(x)")
    edit("--fold-constants")
    assert "Shape" not in operators()
    assert run("out.onnx", x=np.ones((1, 1, 5), "f"))["y"].tolist() == [1, 1, 3]


def test_an_open_dimension_that_einsum_broadcasts_is_not_the_results():
    write("""g (float[a,2] x, float[b,2] w) => (float[?] t) { t = Einsum<equation="...j,...j">(x, w) }""")
    assert ask("info", "in.onnx", "--nodes")["graphs"][0]["nodes"][0]["output_types"][0]["shape"] == [
        "max(a,b)"
    ]


def test_the_scores_of_attention_cover_a_past_of_open_length():
    write(
        """g (float[1,1,2,4] x, float[1,1,n,4] past) => (int64[1] y)
           { a, k, v, scores = Attention(x, x, x, , past, past) y = Shape<start=3>(scores) }""",
        opset=23,
    )
    edit("--fold-constants")
    results = open_session("out.onnx", optimised=False).run(
        None, {"x": np.ones((1, 1, 2, 4), "f"), "past": np.ones((1, 1, 3, 4), "f")}
    )
    assert results[0].tolist() == [5]


def test_a_computed_target_of_zero_copies_the_source():
    write("""g (float[2,3] x, float[1,n] other) => (int64[1] y) <int64[1] three = {3}> {
               size = Shape<start=1>(other) target = Concat<axis=0>(size, three) t = Reshape(x, target)
               rows = Shape<end=1>(t) y = Sub(rows, size) }""")
    edit("--fold-constants")
    assert run("out.onnx", x=np.ones((2, 3), "f"), other=np.ones((1, 0), "f"))["y"].tolist() == [2]


def test_the_stack_of_a_loop_that_may_not_go_round_has_no_certain_shape():
    write(f"""g (float[2] x, int64 n) => (int64[?] y)
              {{ t = Loop<{COUNT}>(n, "") y = Shape<start=1>(t) }}""")
    edit("--fold-constants")
    assert "Loop" in operators()
