import numpy as np
import pytest
from program import ask, edit, refusal, run, write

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


def test_a_batch_of_strings():
    write("g (string[1,2] x) => (string[1,2] y) { y = Identity(x) }")
    assert "same results" in edit("--batch", "n", "--strict")[1]
    write("g (string[1,2] x) => (string[2] y) <int64 zero = {0}> { y = Gather(x, zero) }")
    assert "side by side" in edit("--batch", "n")[1]


def test_what_cannot_be_repaired_is_not_saved_silently():
    write("g (float[1,4] x) => (float[4] y) <int64[1] zero = {0}> { y = Squeeze(x, zero) }")
    assert "Squeeze" in refusal(*EDIT, "--batch", "n")
    write("g (float[1,4] x) => (float[4] y) <int64 zero = {0}> { y = Gather(x, zero) }")
    assert "warning" in edit("--batch", "n")[1]
    assert "side by side" in refusal(*EDIT, "--batch", "n", "--strict")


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
