import numpy as np
import onnx
import pytest
from program import assert_same, edit, operators, write

RNG = np.random.default_rng(0)


def values(*shape):
    return RNG.uniform(0.5, 1, shape).astype("f")


def weight(name, *shape):
    return f"float[{','.join(map(str, shape))}] {name} = {{{','.join(map(str, values(*shape).flat))}}}"


NORM = ", ".join(weight(name, 4) for name in "stuv")
IMAGE = "g (float[N,2,3,3] x) => (float[N,?,?,?] y)"
CASES = {
    "no-ops": (
        """<int64[1] zero = {0}, int64[1] far = {99}, int64[1] one = {1}>
           { a = Identity(x) b = Cast<to=1>(a) c = Dropout(b) d = Slice(c, zero, far, one)
             e = Transpose<perm=[0,1,2,3]>(d) s = Shape(e) f = Reshape(e, s) r = Relu(f) y = Identity(r) }""",
        {"Relu": 1},
    ),
    "zeros of an open shape": (
        "{ r = Relu(x) s = Shape(r) z = ConstantOfShape<value=float[1] {0}>(s) y = Add(r, z) }",
        {"Relu": 1},
    ),
    "a reversal keeps its dimensions but is no no-op": (
        """<int64[1] last = {-1}, int64[1] far = {-9}, int64[1] one = {1}>
           { y = Slice(x, last, far, one, last) }""",
        {"Slice": 1},
    ),
    "a lossy cast stays": ("{ a = Cast<to=10>(x) y = Cast<to=1>(a) }", {"Cast": 2}),
    "equal weights and nodes": (
        """<float[3] p = {1, 2, 3}, float[3] q = {1, 2, 3}>
           { a = Mul(x, p) b = Mul(x, q) y = Add(a, b) }""",
        {"Add": 1, "Mul": 1},
    ),
    "transposes": (
        "{ a = Transpose<perm=[0,2,3,1]>(x) y = Transpose<perm=[0,2,1,3]>(a) }",
        {"Transpose": 1},
    ),
    "a computed target": (
        """<int64[1] zero = {0}, int64[3] rest = {1, 6, 3}>
           { s = Shape(x) n = Gather(s, zero) t = Concat<axis=0>(n, rest) y = Reshape(x, t) }""",
        {"Reshape": 1},
    ),
    "pad, conv and norm": (
        f"""<int64[8] pads = {{0,0,1,2,0,0,0,1}}, {weight("w", 4, 1, 2, 2)}, {NORM}>
            {{ p = Pad(x, pads) c = Conv<group=2, pads=[1,0,0,1]>(p, w)
               y = BatchNormalization(c, s, t, u, v) }}""",
        {"Conv": 1},
    ),
    "a grouped transposed conv and norm": (
        f"""<{weight("w", 2, 2, 2, 2)}, {weight("b", 4)}, {NORM}>
            {{ c = ConvTranspose<group=2>(x, w, b) y = BatchNormalization(c, s, t, u, v) }}""",
        {"ConvTranspose": 1},
    ),
    "a bias along the width is no channel bias": (
        f"<{weight('w', 3, 2, 1, 1)}, {weight('b', 3)}> {{ c = Conv(x, w) y = Add(c, b) }}",
        {"Add": 1, "Conv": 1},
    ),
    "a reflecting pad stays": (
        f"""<int64[8] pads = {{0,0,1,1,0,0,1,1}}, {weight("w", 1, 2, 2, 2)}>
            {{ p = Pad<mode="reflect">(x, pads) y = Conv(p, w) }}""",
        {"Conv": 1, "Pad": 1},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    body, left = CASES[name]
    write(IMAGE + body)
    edit("--simplify")
    assert operators() == left
    assert_same(x=values(2, 2, 3, 3))


@pytest.mark.parametrize(("rows", "left"), [("1", {"Gemm": 1}), ("5", {"Add": 1, "MatMul": 1})])
def test_gemm_unless_the_bias_widens_the_product(rows, left):
    write(f"""g (float[1,3] x) => (float[{rows},2] y) <{weight("w", 3, 2)}, {weight("b", int(rows), 2)}>
              {{ m = MatMul(x, w) y = Add(b, m) }}""")
    edit("--simplify")
    assert operators() == left
    assert_same(x=values(1, 3))


def test_the_size_threshold_holds_here_too():
    write("g () => (float[9] y) <int64[1] s = {9}> { y = ConstantOfShape(s) }")
    edit("--simplify", "--fold-size-threshold", "8")
    assert operators() == {"ConstantOfShape": 1}


def test_random_nodes_are_not_merged():
    write(IMAGE + "{ a = RandomNormalLike(x) b = RandomNormalLike(x) y = Sub(a, b) }")
    edit("--simplify")
    assert operators()["RandomNormalLike"] == 2


def test_one_name_for_two_lengths_is_not_believed():
    write("""g (float[N,L] a, float[N,L] b) => (int64[2] y)
             { s = Shape(a) t = Shape(b) y = Sub(s, t) }""")
    edit("--simplify")
    assert_same(a=values(1, 2), b=values(1, 5))


def test_no_detections_still_reshape():
    write("""g (float[1,9] image, float[K,M,2] boxes) => (float[K,?] y)
             <int64[1] zero = {0}, int64[1] one = {1}>
             { s = Shape(boxes) k = Gather(s, zero) m = Gather(s, one) w = Add(m, m)
               t = Concat<axis=0>(k, w) y = Reshape(boxes, t) }""")
    edit("--simplify")
    assert_same(image=values(1, 9), boxes=values(0, 3, 2))


def test_outputs_keep_their_names():
    write("""g (float[2] x) => (float[2] a, float[2] b, float[2] c)
             { a = Relu(x) b = Relu(x) c = Cast<to=1>(x) }""")
    edit("--simplify")
    assert operators() == {"Identity": 2, "Relu": 1}
    assert_same(x=values(2))


def test_a_bound_survives_and_can_be_removed():
    write("""g (int64 n) => (int64[?] y, int64 z) <int64 zero = {0}, int64 one = {1}, int64 nine = {9}>
             { y = Range(zero, n, one) z = Add(n, nine) }""")
    edit("--set-unbounded-dds-upper-bound", "9")
    edit("--simplify", source="out.onnx")
    edit("--remove-bounds", "n", source="out.onnx")
    assert_same(n=20)


def test_constant_calls_and_loops_fold():
    write("""<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
             g (float[2] x) => (float[2] y) <float[2] w = {1, 2}, int64 three = {3}, bool yes = {1}> {
               f = l.F(w)
               sum = Loop(three, yes, f) <body = b (int64 i, bool go, float[2] s) => (bool again, float[2] t)
                 { again = Identity(go) t = Add(s, w) }>
               y = Mul(x, sum) }
             <domain: "l", opset_import: ["" : 17]> F (a) => (b) { b = Exp(a) }""")
    edit("--simplify")
    assert operators() == {"Mul": 1}
    assert not onnx.load("out.onnx").functions
    assert_same(x=values(2))
