import subprocess
import sys

import numpy as np
import pytest
from program import IS_SANITIZED, PROGRAM, ask, edit, refusal, run, write

EDIT = ("edit", "in.onnx", "-o", "o.onnx")


def shapes():
    info = ask("info", "out.onnx")
    return [entry["shape"] for entry in info["inputs"] + info["outputs"]]


@pytest.mark.parametrize(
    "body",
    [
        "<int64[2] t = {1, 24}> { y = Reshape(x, t) }",
        "<int64[2] t = {1, -1}> { y = Reshape(x, t) }",
        """<int64[3] t = {4, 2, 3}, int64[3] u = {4, 1, 6}>
           { a = Transpose<perm=[1,0,2]>(x) b = Reshape(a, t) c = Reshape(b, u)
             d = Transpose<perm=[1,0,2]>(c) y = Flatten(d) }""",
        """<int64[2] t = {4, 6}, int64[3] u = {1, 4, 6}>
           { a = Reshape(x, t) b = Softmax(a) c = Reshape(b, u) y = Flatten(c) }""",
        "<float[1,1,6] token = {1, 2, 3, 4, 5, 6}> { a = Concat<axis=1>(token, x) y = Flatten(a) }",
        "<int64[3] sizes = {1, 4, 12}> { a = Resize(x, , , sizes) y = Flatten(a) }",
    ],
)
@pytest.mark.parametrize("batch", ["n", 3])
def test_a_batch_is_repaired(body, batch):
    write("g (float[1,4,6] x) => (float[1,?] y)" + body)
    edit("--shape-inference", target="in.onnx")
    edit("--batch", batch, "--strict")
    assert [shape[0] for shape in shapes()] == [batch, batch]
    x = np.random.default_rng(0).random((3, 4, 6), "f")
    rows = [run("in.onnx", x=row[None])["y"] for row in x]
    np.testing.assert_allclose(run("out.onnx", x=x)["y"], np.concatenate(rows), rtol=1e-5)


def test_a_resize_is_repaired_at_opset_11():
    write(
        """g (float[1,1,2,2] x) => (float[1,1,4,4] y) <float[0] none = {}, int64[4] sizes = {1, 1, 4, 4}>
           { y = Resize(x, none, none, sizes) }""",
        opset=11,
    )
    edit("--batch", "n", "--strict")
    assert run("out.onnx", x=np.ones((3, 1, 2, 2), "f"))["y"].shape == (3, 1, 4, 4)


def write_masked(lookup):
    write(f"""g (float[1,4] x, int64[1,4] mask) => (float[1,4] y)
              <int64[1,4] at = {{0, 1, 2, 3}}, int64[2] row = {{1, 4}}, int64 first = {{0}}>
              {{ m = Cast<to=1>(mask) {lookup} y = Mul(x, kept) }}""")


def test_each_sample_keeps_its_own_mask():
    write_masked("flat = Flatten<axis=2>(m) picked = Gather(flat, at) kept = Reshape(picked, row)")
    edit("--batch", "n", "--strict")
    mask = np.int64([[1, 1, 1, 0], [1, 0, 0, 0], [1, 1, 1, 1]])
    np.testing.assert_array_equal(run("out.onnx", x=np.ones((3, 4), "f"), mask=mask)["y"], mask)


def test_one_mask_or_length_for_all_samples_is_refused():
    write_masked("kept = Gather(m, first)")
    assert "side by side" in refusal(*EDIT, "--batch", "n")
    write("""g (float[1,4] x, int64[1] lengths) => (float[1,4] y) <int64 first = {0}>
             { all = Cast<to=1>(lengths) length = Gather(all, first) y = Div(x, length) }""")
    assert "side by side" in refusal(*EDIT, "--batch", "n")


def test_a_batch_of_strings():
    write("g (string[1,8] x) => (string[1,8] y) { y = Identity(x) }")
    assert "same results" in edit("--batch", "n", "--strict")[1]
    write("g (string[1,8] x) => (string[8] y) <int64 zero = {0}> { y = Gather(x, zero) }")
    assert "side by side" in refusal(*EDIT, "--batch", "n")


def test_what_cannot_be_repaired_is_not_saved_silently():
    write("g (float[1,4] x) => (float[4] y) <int64[1] zero = {0}> { y = Squeeze(x, zero) }")
    assert "Squeeze" in refusal(*EDIT, "--batch", "n")
    write("g (float[1,4] x) => (float[4] y) <int64 zero = {0}> { y = Gather(x, zero) }")
    assert "side by side" in refusal(*EDIT, "--batch", "n")


# Attention with the sequence first, as PyTorch exports it.
ATTENTION = """
    g (float[1,5,6] x) => (float[1,5,6] y)
    <int64[3] heads = {5, 2, 3}, int64[4] split = {1, 2, 5, 3}, int64[2] rows = {5, 6},
     int64[3] back = {5, 1, 6}>
    { a = Transpose<perm=[1,0,2]>(x) b = Sin(a) c = Reshape(b, heads) d = Transpose<perm=[1,0,2]>(c)
      q = Reshape(d, split) k = Transpose<perm=[0,1,3,2]>(q) s = MatMul(q, k) p = Softmax(s) v = MatMul(p, q)
      e = Transpose<perm=[2,0,1,3]>(v) f = Reshape(e, rows) h = Cos(f) i = Reshape(h, back)
      j = Transpose<perm=[1,0,2]>(i) y = Add(j, x) }"""

# The first Reshape moves no element at a batch of 1, and stands for a Transpose at any other.
MERGED_TRANSPOSE = """
    g (float[1,5,6] x) => (float[1,5,6] z) <int64[3] t = {5, 1, 6}, int64 first = {0}>
    { a = Reshape(x, t) b = CumSum(a, first) y = Transpose<perm=[1,0,2]>(b) %s }"""


def assert_samples_stay_apart(shape):
    x = np.random.default_rng(0).random(shape, "f")
    [got] = run("out.onnx", x=x).values()
    rows = [result for row in x for result in run("in.onnx", x=row[None]).values()]
    np.testing.assert_allclose(got, np.concatenate(rows), rtol=1e-5, strict=True)


@pytest.mark.parametrize("model", [ATTENTION, MERGED_TRANSPOSE % "z = Neg(y)"], ids=["attention", "merged"])
@pytest.mark.parametrize("batch", ["n", 3])
def test_a_batch_is_repaired_after_simplifying(model, batch):
    write(model)
    edit("--simplify", target="simple.onnx")
    edit("--batch", batch, "--strict", source="simple.onnx")
    assert_samples_stay_apart((3, 5, 6))


@pytest.mark.parametrize(
    "ending",
    ["z = my.Op(y)", "r = RandomUniformLike(y) z = Add(y, r)", "e = Exp(y) z = Sign(e)"],
    ids=["does not run", "random", "one result for all"],
)
def test_a_reshape_in_doubt_is_refused_if_no_trial_can_tell(ending):
    header = '<ir_version: 8, opset_import: ["" : 17, "my" : 1]>'
    model = MERGED_TRANSPOSE.replace("y = Transpose<perm=[1,0,2]>(b)", "y = Reshape(b, u)")
    write(header + model.replace("<int64[3] t", "<int64[3] u = {1, 5, 6}, int64[3] t") % ending)
    assert "may stand for a Transpose" in refusal(*EDIT, "--batch", "n")

    write(
        f"""{header} g (float[1,5,6] x) => (float[1,30] z) <int64[2] t = {{1, 30}}>
            {{ y = Reshape(x, t) {ending} }}"""
    )
    assert "same results" not in edit("--batch", "n")[1]
    assert shapes()[0] == ["n", 5, 6]


def test_marked_tensors_are_part_of_the_trial():
    write(ATTENTION)
    edit("--outputs", "mark", "all", target="marked.onnx")
    assert "same results" in edit("--batch", "n", "--strict", source="marked.onnx")[1]
    write("""g (float[1,4] x) => (float[1,4] total, float[1,4] y) <int64 first = {0}>
             { total = CumSum(x, first) unread = Neg(total) y = Neg(x) }""")
    assert "'total' is not" in refusal(*EDIT, "--batch", "n")


# A child inherits its parent's peak, so a small process stands between.
PRINT_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def peak_megabytes(*command):
    """Of the program or its largest worker, as the kernel counts it. Sampling would miss a short peak."""
    return int(subprocess.check_output([sys.executable, "-S", "-c", PRINT_PEAK, *command])) / 1000


@pytest.mark.skipif(IS_SANITIZED, reason="ASan holds on to freed memory")
def test_the_trial_does_not_hold_the_marked_tensors():
    megabytes = 40
    chain = " ".join(f"t{i + 1} = Neg(t{i})" for i in range(megabytes))
    write(f"g (float[1,250000] t0) => (float[1,250000] t{megabytes}) {{ {chain} }}")
    edit("--outputs", "mark", "all", target="marked.onnx")
    plain, marked = (
        peak_megabytes(PROGRAM, "edit", source, "-o", "out.onnx", "--batch", "2", "--strict")
        for source in ["in.onnx", "marked.onnx"]
    )
    assert marked - plain < 2 * megabytes  # The trial makes four times as many.


def test_stored_shapes_follow():
    write("""<ir_version: 8, opset_import: ["" : 17, "my" : 1]>
             g (float[2,L] x, float[5] other) => (float[2,twice] y, float[2,9] z, float[five] same)
             <float[2,L] a> { a = Relu(x) y = Concat<axis=1>(a, a) z = my.Op(a) same = Neg(other) }""")
    model, _ = edit("--override-input-shapes", "x:[rows,3]")
    assert shapes() == [["rows", 3], [5], ["rows", 6], [None, None], ["five"]]
    assert model.graph.value_info[0].type == model.graph.input[0].type
    edit("--set-dim", "L=4")
    assert shapes()[:3] == [[2, 4], [5], [2, 8]]


def test_refusals():
    write("g (float[N,4] x) => (float[2,2] y) <int64[2] t = {2, 2}> { a = Relu(x) y = Reshape(a, t) }")
    assert "cannot be reshaped" in refusal(*EDIT, "--set-dim", "N=3")
    assert "'N'" in refusal(*EDIT, "--set-dim", "n=3")
    assert "not an input" in refusal(*EDIT, "--override-input-shapes", "a:[1,4]")
    assert "from 1 up" in refusal(*EDIT, "--batch", "0")
