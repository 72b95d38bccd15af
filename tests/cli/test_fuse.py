"""Spelled-out operators are fused however they are spelled, and lookalikes stay."""

import numpy as np
import onnx
import onnxruntime
import pytest
from program import ask, assert_same, edit, operators, refusal, run, write

CONSTANTS = """float one = {1}, float two = {2}, float three = {3}, float six = {6}, float zero = {0},
    float half = {0.5}, float root2 = {1.4142135}, float eps = {0.001}, float cubic = {0.044715},
    float slope = {0.7978845608}, float[4] gain = {1, 2, 0.5, -1}, float[4] bias = {0, 0.1, 3, -0.1},
    int64[1] last = {-1}"""
CENTRED = "m = ReduceMean(x, last) d = Sub(x, m)"
DEVIATION = "q = Pow(d, two) v = ReduceMean(q, last) e = Add(v, eps) s = Sqrt(e)"
NORMAL = f"{CENTRED} {DEVIATION} n = Div(d, s)"
ROOT_MEAN_SQUARE = "q = Pow(x, two) v = ReduceMean(q, last) e = Add(v, eps) s = Sqrt(e)"
ERF = "u = Div(x, root2) f = Erf(u) g = Add(f, one)"
TANH = "a = Mul(cubic, c) b = Add(x, a) u = Mul(slope, b) f = Tanh(u) g = Add(one, f)"


def model(body, signature="(float[N,3,4] x) => (float[N,3,4] y)", constants="", opset=24):
    held = ", ".join(filter(None, [CONSTANTS, constants]))
    write(f'<ir_version: 11, opset_import: ["" : {opset}]> g {signature} <{held}> {{ {body} }}')


def assert_same_results(tolerance=1e-5, **sizes):
    rng = np.random.default_rng(0)
    feed = {}
    for given in onnx.load("in.onnx").graph.input:
        tensor = given.type.tensor_type
        shape = [dim.dim_value or sizes.get(dim.dim_param, 2) for dim in tensor.shape.dim]
        values = rng.normal(0, 2, shape)
        kind = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feed[given.name] = values > 0 if kind == np.bool_ else values.astype(kind)
    want, got = run("in.onnx", **feed), run("out.onnx", **feed)
    for name, values in want.items():
        assert np.isfinite(values).all()
        np.testing.assert_allclose(got[name], values, rtol=tolerance, atol=tolerance, strict=True)


SPELLINGS = {
    "LayerNormalization": [
        f"{NORMAL} t = Mul(n, gain) y = Add(t, bias)",
        f"{NORMAL} t = Mul(gain, n) y = Add(bias, t)",
        f"{NORMAL} y = Mul(n, gain)",
        f"{CENTRED} {DEVIATION} y = Div(d, s)",
        f"{CENTRED} {DEVIATION} t = Mul(gain, d) n = Div(t, s) y = Add(n, bias)",
        # As tf2onnx writes Keras's.
        f"""{CENTRED} q = Mul(d, d) v = ReduceMean(q, last) e = Add(v, eps) s = Sqrt(e) r = Reciprocal(s)
            k = Mul(r, gain) a = Mul(x, k) b = Mul(m, k) c = Sub(bias, b) y = Add(a, c)""",
        """m = GlobalAveragePool(x) d = Sub(x, m) q = Mul(d, d) v = GlobalAveragePool(q) e = Add(eps, v)
           s = Sqrt(e) y = Div(d, s)""",
        f"{CENTRED} {DEVIATION} m2 = ReduceMean(x, last) d2 = Sub(x, m2) y = Div(d2, s)",
        f"""{CENTRED} q = Mul(d, d) w = ReduceMean(q, last) r = ReduceMean(d, last) k = Mul(r, r)
            u = Sub(w, k) v = Max(u, zero) e = Add(v, eps) s = Sqrt(e) y = Div(d, s)""",
        # As JAX writes Flax's.
        """m = ReduceMean<keepdims = 0>(x, last) q = Mul(x, x) w = ReduceMean<keepdims = 0>(q, last)
           k = Mul(m, m) u = Sub(w, k) p = Max(zero, u) v = Unsqueeze(p, last) c = Unsqueeze(m, last)
           d = Sub(x, c) e = Add(v, eps) s = Sqrt(e) r = Reciprocal(s) t = Mul(r, gain) y = Mul(d, t)""",
    ],
    "RMSNormalization": [
        f"{ROOT_MEAN_SQUARE} r = Reciprocal(s) n = Mul(x, r) y = Mul(gain, n)",
        f"{ROOT_MEAN_SQUARE} r = Div(one, s) n = Mul(r, x) c = Cast<to = 1>(n) y = Mul(c, gain)",
        """q = Mul(x, x) t = ReduceSum(q, last) four = Mul(two, two) v = Div(t, four) e = Add(v, eps)
           p = Neg(half) r = Pow(e, p) y = Mul(x, r)""",
    ],
    "Gelu": [
        f"{ERF} t = Mul(x, g) y = Mul(t, half)",
        f"{ERF} t = Mul(half, g) y = Mul(x, t)",
        f"{ERF} t = Mul(x, half) y = Mul(g, t)",
        f"{ERF} t = Mul(x, g) y = Div(t, two)",
        "n = Neg(x) u = Div(n, root2) f = Erf(u) g = Sub(one, f) t = Mul(half, x) y = Mul(t, g)",
        f"s = Mul(x, x) c = Mul(x, s) {TANH} t = Mul(x, g) y = Mul(half, t)",
        f"c = Pow(x, three) {TANH} t = Mul(half, g) y = Mul(x, t)",
        """a = Mul(x, slope) b = Mul(x, cubic) c = Mul(b, x) d = Add(c, one) u = Mul(a, d) f = Tanh(u)
           g = Add(f, one) t = Mul(x, half) y = Mul(t, g)""",
    ],
    "HardSwish": [
        "g = HardSigmoid<alpha = 0.16666667>(x) y = Mul(g, x)",
        "a = Add(x, three) g = Clip(a, zero, six) t = Mul(x, g) y = Div(t, six)",
        "a = Add(x, three) r = Relu(a) g = Clip(r, zero, six) t = Div(g, six) y = Mul(x, t)",
    ],
    "Swish": ["g = Sigmoid(x) y = Mul(x, g)", "a = Mul(x, root2) g = Sigmoid(a) y = Mul(g, x)"],
    "Mish": [
        "s = Softplus(x) g = Tanh(s) y = Mul(x, g)",
        "e = Exp(x) a = Add(e, one) s = Log(a) g = Tanh(s) y = Mul(g, x)",
    ],
}


@pytest.mark.parametrize(("op", "body"), [(op, body) for op, bodies in SPELLINGS.items() for body in bodies])
def test_each_spelling_becomes_one_node_and_comes_back(op, body):
    model(body)
    edit("--fuse")
    assert operators() == {op: 1}
    assert_same_results()
    edit("--fuse", "--decompose", op)
    assert op not in operators()
    assert_same_results()


@pytest.mark.parametrize(
    "body",
    [
        "u = Div(x, near) f = Erf(u) g = Add(f, one) t = Mul(x, g) y = Mul(t, half)",
        f"{ERF} y = Mul(x, g)",
        f"{ERF} z = Relu(x) t = Mul(z, g) y = Mul(t, half)",
        f"c = Pow(x, two) {TANH} t = Mul(half, g) y = Mul(x, t)",
        "g = HardSigmoid(x) y = Mul(g, x)",
        "a = Add(x, two) g = Clip(a, zero, six) t = Mul(x, g) y = Div(t, six)",
        "a = Add(x, one) g = Sigmoid(a) y = Mul(x, g)",
        f"{CENTRED} q = Pow(d, two) v = ReduceMean(q, last) s = Sqrt(v) e = Add(s, eps) y = Div(d, e)",
        f"{CENTRED} q = Pow(d, two) v = ReduceSum(q, last) e = Add(v, eps) s = Sqrt(e) y = Div(d, s)",
        f"{ROOT_MEAN_SQUARE} y = Mul(x, s)",
        "a = Cast<to = 10>(x) b = Cast<to = 1>(a) g = Sigmoid(b) y = Mul(x, g)",
    ],
)
def test_a_lookalike_stays(body):
    model(body, constants="float near = {1.414}")
    result, messages = edit("--fuse")
    assert "Nothing was fused" in messages
    assert result == onnx.load("in.onnx")


def test_a_constant_that_adds_an_axis_is_not_dropped():
    model(
        "a = Mul(x, wide) g = Sigmoid(a) y = Mul(x, g)",
        "(float[4] x) => (float[1,4] y)",
        "float[1,1] wide = {2}",
    )
    assert "Nothing was fused" in edit("--fuse")[1]


def test_a_mean_that_broadcasts_along_another_axis_stays():
    model(
        f"{ROOT_MEAN_SQUARE} y = Div(x, s)".replace("Mean", "Mean<keepdims = 0>"),
        "(float[4,4] x) => (float[4,4] y)",
    )
    assert "Nothing was fused" in edit("--fuse")[1]


def test_the_erfc_that_tf2onnx_leaves_becomes_a_gelu():
    gelu = """h{0} = Mul(half, {0}) n{0} = Neg({0}) u{0} = Div(n{0}, root2) e{0} = Erfc(u{0})
              {1} = Mul(h{0}, e{0})"""
    model(f"{gelu.format('x', 't')} {gelu.format('t', 'y')}", opset=15)
    edit("--fuse", "Gelu")
    assert operators() == {"Gelu": 2}


@pytest.mark.parametrize("op", SPELLINGS)
def test_the_newest_opset_that_the_runtime_has_still_loads(op):
    model(SPELLINGS[op][0], opset=25)
    edit("--fuse")
    assert (op in operators()) == (op != "Swish")


def test_a_default_that_the_caller_may_override_is_no_constant():
    model("a = Mul(x, k) g = Sigmoid(a) y = Mul(x, g)", "(float[4] x, float k = {2}) => (float[4] y)")
    assert "Freeze the initializers" in edit("--fuse")[1]
    assert "Swish" not in operators()
    assert "Fused 1 Swish" in edit("--fuse", "--freeze-initializers")[1]


def test_other_axes_are_left_and_named():
    model(f"{NORMAL} y = Mul(n, gain)".replace("last", "middle"), constants="int64[1] middle = {1}")
    assert "works on the last axes only" in edit("--fuse")[1]
    assert "LayerNormalization" not in operators()


def test_a_scale_for_each_row_stays_outside():
    model(f"{NORMAL} y = Mul(n, rows)", constants="float[3,1] rows = {1, 2, 3}")
    edit("--fuse")
    assert operators() == {"LayerNormalization": 1, "Mul": 1}
    assert_same_results()


def test_what_others_read_stays():
    signature = "(float[N,3,4] x) => (float[N,3,4] y, float[N,3,1] m, float[N,3,4] n)"
    model(f"{NORMAL} t = Mul(n, gain) y = Add(t, bias)", signature)
    edit("--fuse")
    assert operators() == {"LayerNormalization": 1, "ReduceMean": 1, "Mul": 1, "Add": 1}
    assert_same_results()


def test_casts_around_the_statistics_go():
    body = """w = Cast<to = 1>(x) q = Pow(w, two) v = ReduceMean(q, last) e = Add(v, eps) s = Sqrt(e)
              r = Div(one, s) n = Mul(w, r) h = Cast<to = 10>(n) y = Mul(scale, h)"""
    model(body, "(float16[N,3,4] x, float16[4] scale) => (float16[N,3,4] y)")
    edit("--fuse")
    assert operators() == {"RMSNormalization": 1}
    assert_same_results(4e-3)


def test_subgraphs_and_functions_are_fused_too():
    write(
        """<ir_version: 10, opset_import: ["" : 20, "local" : 1]>
        g (float[2] x, bool c) => (float[2] y) <float three = {3}, float zero = {0}, float six = {6}> {
            y = If(c) <then_branch = a () => (float[2] r) { r = local.Act(x) },
                       else_branch = b () => (float[2] r) {
                           a = Add(x, three) k = Clip(a, zero, six) t = Mul(x, k) r = Div(t, six) }>
        }
        <domain: "local", opset_import: ["" : 20]>
        Act (x) => (y) { s = Softplus(x) t = Tanh(s) y = Mul(x, t) }"""
    )
    assert "Fused 1 HardSwish, 1 Mish" in edit("--fuse")[1]
    for condition in (True, False):
        feed = {"x": np.array([-1, 2], np.float32), "c": condition}
        np.testing.assert_allclose(run("out.onnx", **feed)["y"], run("in.onnx", **feed)["y"], rtol=1e-5)


def test_only_a_name_raises_the_opset_and_only_if_it_is_found():
    model(f"{ERF} t = Mul(x, g) y = Mul(t, half)", opset=13)
    assert ask("find", "in.onnx")["fuse"] == [{"op": "Gelu", "count": 1, "opset": 20}]
    result, messages = edit("--fuse")
    assert result == onnx.load("in.onnx")
    assert "Opset 13 has no operator for 1 Gelu" in messages
    assert edit("--fuse", "Gelu", "Swish")[0].opset_import[0].version == 20
    assert operators() == {"Gelu": 1}
    assert "Those are LayerNormalization" in refusal("edit", "in.onnx", "-o", "x.onnx", "--fuse", "Conv")


@pytest.mark.parametrize(("ones", "is_fused"), [("1, 1", True), ("1, 2", False)])
def test_group_normalisation(ones, is_fused):
    body = """r = Reshape(x, groups) n = InstanceNormalization<epsilon = 0.01>(r, ones, zeros) s = Shape(x)
              b = Reshape(n, s) g = Unsqueeze(gain, axes) t = Mul(b, g) y = Add(t, shift)"""
    constants = f"""int64[3] groups = {{0, 2, -1}}, float[2] ones = {{{ones}}}, float[2] zeros = {{0, 0}},
                    int64[2] axes = {{1, 2}}, float[4,1,1] shift = {{1, 2, 3, 4}}"""
    model(body, "(float[N,4,H,3] x) => (float[N,4,H,3] y)", constants)
    edit("--fuse")
    assert (operators() == {"GroupNormalization": 1}) == is_fused
    assert_same_results(1e-4)


@pytest.mark.parametrize(
    ("order", "left"),
    [
        ("0, 3, 5, 1, 2, 4", {"SpaceToDepth": 1}),
        ("0, 1, 3, 5, 2, 4", {"SpaceToDepth": 1, "Gather": 1}),
        ("0, 1, 2, 4, 3, 5", {"Reshape": 2, "Transpose": 1}),
    ],
)
def test_space_to_depth_by_a_transpose(order, left):
    body = f"r = Reshape(x, cells) t = Transpose<perm = [{order}]>(r) y = Reshape(t, packed)"
    constants = "int64[6] cells = {-1, 3, 2, 2, 3, 2}, int64[4] packed = {-1, 12, 2, 3}"
    model(body, "(float[N,3,4,6] x) => (float[N,12,2,3] y)", constants)
    edit("--fuse")
    assert operators() == left
    assert_same_results()


def test_space_to_depth_by_slices():
    body = """top = Slice(x, i0, end, i2, i2) low = Slice(x, i1, end, i2, i2)
              a = Slice(top, i0, end, i3, i2) b = Slice(low, i0, end, i3, i2)
              c = Slice(top, i1, end, i3, i2) d = Slice(low, i1, end, i3, i2)
              y = Concat<axis = 1>(a, b, c, d)"""
    constants = ", ".join(f"int64[1] i{n} = {{{n}}}" for n in range(4)) + f", int64[1] end = {{{2**63 - 1}}}"
    model(body, "(float[1,3,H,W] x) => (float[1,12,?,?] y)", constants)
    edit("--fuse")
    assert operators() == {"SpaceToDepth": 1, "Gather": 1}
    assert_same_results(H=4, W=6)


HEADS = "float[B,2,S,4] q, float[B,2,T,4] k, float[B,2,T,4] v"
TRANSPOSED = "t = Transpose<perm = [0, 1, 3, 2]>(k)"
PRODUCT = f"{TRANSPOSED} p = MatMul(q, t)"
MIXED = "w = Softmax(s) y = MatMul(w, v)"
GUARDED = "w = Softmax(s) n = IsNaN(w) z = Where(n, zero, w) y = MatMul(z, v)"


@pytest.mark.parametrize(
    ("inputs", "body"),
    [
        (HEADS, f"{PRODUCT} s = Div(p, two) {MIXED}"),
        (
            HEADS,
            f"{TRANSPOSED} a = Mul(q, half) b = Mul(t, half) s = MatMul(a, b) {MIXED}",
        ),
        (f"{HEADS}, float[B,1,1,T] m", f"{PRODUCT} c = Mul(p, half) s = Add(m, c) {MIXED}"),
        (f"{HEADS}, float[S,T] m", f"{PRODUCT} c = Add(p, m) s = Mul(c, half) {MIXED}"),
        (f"{HEADS}, bool[B,1,S,T] m", f"{PRODUCT} s = Where(m, lowest, p) {MIXED}"),
        (f"{HEADS}, bool[B,2,S,1] m", f"{PRODUCT} b = Where(m, zero, never) s = Add(p, b) {GUARDED}"),
        ("float[B,2,S,4] q, float[B,1,4,T] t, float[B,1,T,4] v", f"s = MatMul(q, t) {MIXED}"),
    ],
)
def test_attention(inputs, body):
    model(body, f"({inputs}) => (float[B,2,S,4] y)", "float lowest = {-3.4e38}, float never = {-inf}")
    edit("--fuse")
    assert operators()["Attention"] == 1
    assert not {"Softmax", "MatMul"} & set(operators())
    assert_same_results(1e-4, S=3, T=5)


def test_attention_without_heads():
    signature = "(float[B,S,4] q, float[B,T,4] k, float[B,T,4] v, float[B,1,T] m) => (float[B,S,4] y)"
    model(f"t = Transpose<perm = [0, 2, 1]>(k) p = MatMul(q, t) s = Add(p, m) {MIXED}", signature)
    edit("--fuse")
    assert "Softmax" not in operators()
    assert_same_results(1e-4, S=3, T=5)


@pytest.mark.parametrize(("axis", "expands"), [(2, 0), (1, 2)])
def test_only_heads_repeated_side_by_side_are_grouped(axis, expands):
    repeat = "u{0} = Unsqueeze(g{0}, axis) e{0} = Expand(u{0}, wide) {0} = Reshape(e{0}, merged) "
    signature = "(float[1,4,3,4] q, float[1,2,5,4] gk, float[1,2,5,4] gv) => (float[1,4,3,4] y)"
    constants = (
        f"int64[1] axis = {{{axis}}}, int64[5] wide = {{1, 2, 2, 5, 4}}, int64[4] merged = {{1, 4, 5, 4}}"
    )
    model(
        f"{repeat.format('k')} {repeat.format('v')} {PRODUCT} s = Mul(p, half) {MIXED}", signature, constants
    )
    edit("--fuse")
    assert operators()["Attention"] == 1
    assert operators().get("Expand", 0) == expands
    assert_same_results(1e-4)


@pytest.mark.parametrize(
    ("inputs", "body"),
    [
        (HEADS, f"{PRODUCT} w = Softmax<axis = 2>(p) y = MatMul(w, v)"),
        (f"{HEADS}, bool[S,T] m", f"{PRODUCT} s = Where(m, mild, p) {MIXED}"),
        ("float[1,2,S,4] q, float[B,2,T,4] k, float[B,2,T,4] v", f"{PRODUCT} s = Mul(p, half) {MIXED}"),
    ],
)
def test_what_attention_would_compute_differently_stays(inputs, body):
    model(body, f"({inputs}) => (float[B,2,S,4] y)", "float mild = {-10000}")
    assert "Nothing was fused" in edit("--fuse")[1]


ROTATED = """lo = Slice(x, start, middle, last) hi = Slice(x, middle, end, last) n = Neg(hi)
             r = Concat<axis = -1>(n, lo) a = Mul(x, cos) b = Mul(sin, r) y = Add(a, b)"""
LIMITS = "int64[1] start = {0}, int64[1] middle = {2}, int64[1] end = {100}"


@pytest.mark.parametrize(
    ("heads", "angles"),
    [
        ("B,3,S,4", "B,1,S,2"),
        ("B,3,S,4", "S,2"),
        ("B,S,3,4", "1,S,1,2"),
        ("B,S,4", "S,2"),
        ("2,3,5,4", "1,5,2"),
    ],
)
def test_rotary_embedding(heads, angles):
    body = f"both = Concat<axis = -1>(f, f) cos = Cos(both) sin = Sin(both) {ROTATED}"
    model(body, f"(float[{heads}] x, float[{angles}] f) => (float[{heads}] y)", LIMITS)
    edit("--fuse")
    assert operators()["RotaryEmbedding"] == 1
    assert "Neg" not in operators()
    assert_same_results(S=5)


def test_angles_whose_halves_may_differ_stay():
    model(ROTATED, "(float[1,3,5,4] x, float[5,4] cos, float[5,4] sin) => (float[1,3,5,4] y)", LIMITS)
    assert "two halves are known to be equal" in edit("--fuse")[1]
    assert "RotaryEmbedding" not in operators()


def test_a_normalisation_without_a_scale_gets_one_of_its_width():
    """ONNX Runtime merges it with the Add, and then wants a whole scale."""
    write(
        """g (float[2,3,W] x) => (float[2,3,W] y) <float e = {1e-5}> {
        h = Tanh(x) a = Add(x, h) m = ReduceMean<axes=[-1]>(a) d = Sub(a, m) s = Mul(d, d)
        v = ReduceMean<axes=[-1]>(s) t = Add(v, e) r = Sqrt(t) y = Div(d, r) }"""
    )
    edit("--fuse")
    assert operators()["LayerNormalization"] == 1
    feed = {"x": np.random.default_rng(0).random((2, 3, 4), "f")}
    [expected], [got] = (
        onnxruntime.InferenceSession(name).run(None, feed) for name in ("in.onnx", "out.onnx")
    )
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)


def test_a_normalisation_whose_width_the_caller_chooses_stays():
    """A width of 1 spreads over the scale, which LayerNormalization refuses."""
    write(
        """g (float[2,W] x) => (float[2,4] y) <float e = {1e-5}, float[4] scale = {1, 2, 3, 4}> {
        m = ReduceMean<axes=[-1]>(x) d = Sub(x, m) s = Mul(d, d) v = ReduceMean<axes=[-1]>(s)
        t = Add(v, e) r = Sqrt(t) n = Div(d, r) y = Mul(n, scale) }"""
    )
    assert "pin it first" in edit("--fuse")[1]
    assert_same(x=np.ones((2, 1), "f"))
    edit("--set-dim", "W=4", "--fuse")
    assert operators() == {"LayerNormalization": 1}
