import numpy as np
import onnx
import pytest
from program import assert_same, edit, refusal, write

X = np.arange(24, dtype="f").reshape(1, 2, 3, 4) / 9
IMAGE = "g (float[N,2,3,4] x) => (float[?,?,?,?] y)"


@pytest.mark.parametrize(
    ("body", "source", "target"),
    [
        ("{ y = Softmax<axis=1>(x) }", 11, 18),
        ("{ y = Hardmax<axis=1>(x) }", 11, 13),
        ("{ y = Softmax(x) }", 17, 11),
        ("<float[4] s = {1, 1, 1.7, 2.5}> { y = Resize(x, s) }", 10, 19),
        ("<float[4] s = {1, 1, 0.7, 0.6}> { y = Resize(x, s) }", 10, 13),
        ('<float[4] s = {1, 1, 2, 2}> { y = Upsample<mode="linear">(x, s) }', 9, 13),
        ("<int64[4] s = {0, 4, 3, 2}> { a = Reshape<allowzero=0>(x, s) y = Add(a, a) }", 17, 11),
        ("<int64[1] k = {1}> { y = ReduceMean(x, k) }", 18, 13),
        ("{ a, b = Split<axis=3, num_outputs=2>(x) y = Mul(a, b) }", 18, 12),
    ],
)
def test_results_stay(body, source, target):
    write(IMAGE + body, opset=source)
    model, _ = edit("--opset", target)
    assert model.opset_import[0].version == target
    assert_same(x=X)


def test_a_resize_that_might_shrink_draws_a_warning():
    write("g (float[N,2,3,4] x, float[4] s) => (float[?,?,?,?] y) { y = Resize(x, s) }", opset=10)
    assert "taken to be 1 or more" in edit("--opset", 13)[1]
    assert_same(x=X, s=np.float32([1, 1, 2, 1.5]))
    write(IMAGE + "<float[4] s = {1, 1, 2, 2}> { y = Resize(x, s) }", opset=10)
    assert "warning" not in edit("--opset", 13)[1]


def test_all_that_blocks_is_named():
    write(IMAGE + "{ a = Softmax<axis=1>(x) b = Relu(a) y = HardSwish(b) }")
    message = refusal("edit", "in.onnx", "-o", "out.onnx", "--opset", "12")
    assert "Softmax that makes 'a'" in message
    assert "HardSwish that makes 'y'" in message
    assert "Relu" not in message


def test_weights_stay_constant_when_the_ir_version_rises():
    model = write("""<ir_version: 3, opset_import: ["" : 8]>
                     g (float[N,2,3,4] x, float[1] w = {2}) => (float[N,2,3,4] y) { y = Mul(x, w) }""")
    model.graph.node[0].doc_string = "kept"
    onnx.save(model, "in.onnx")
    converted, _ = edit("--opset", "15")
    assert (converted.ir_version, [i.name for i in converted.graph.input]) == (8, ["x"])
    assert converted.graph.node == model.graph.node


def test_another_domain():
    write(IMAGE + "{ y = Relu(x) }")
    model, _ = edit("--opset", "com.microsoft:1")
    assert [(o.domain, o.version) for o in model.opset_import] == [("", 17), ("com.microsoft", 1)]
    assert "newest" in refusal("edit", "in.onnx", "-o", "o.onnx", "--opset", "99")
