"""check --target, with the two built-in tables and with users' own."""

import json
import runpy
from pathlib import Path

import onnx
import onnxruntime as ort
import pytest
from program import ROOT, SAMPLES, backend_sweep, refusal, scalpel, write

TABLES = ROOT / "resources/tables"


def problems(target, model="in.onnx"):
    done = scalpel("check", model, "--target", target, "--json", status=[0, 1])
    answer = json.loads(done.stdout)
    assert done.returncode == (answer["errors"] > 0)
    return answer["problems"]


def own_table(**table):
    Path("npu.json").write_text(json.dumps(table))
    return "npu.json"


@pytest.mark.parametrize(
    ("text", "opset", "kind", "words"),
    [
        ("(float[2,2] x) => (float y) { y = Det(x) }", 17, "target_operator", "no operator Det"),
        ("(float[2] x) => (float[2] y) { y = Relu(x) }", 8, "target_opset", "opset 9 to 24"),
        ("(float[2] x) => (float[2] y) { y = Relu(x) }", 25, "target_opset", "has 25"),
        ("(uint32[2] x) => (uint32[2] y) { y = Min(x, x) }", 17, "target_type", "uint32"),
        (
            "(float[2] x) => (float[2] y) { u = Cast<to=2>(x) y = Cast<to=1>(u) }",
            17,
            "target_type",
            "'u' is neither",
        ),
        ("(double[2] x) => (double[2] y) { y = Neg(x) }", 17, "target_narrowed", "as float32"),
        (
            "(float[2,2] x, int64[1] a) => (float[?,?] y) { y = ReduceSum(x, a) }",
            17,
            "target_operand",
            "'axes'",
        ),
        (
            "(float[5000] x) => (float[?] y, int64[?] i) <int64[1] k = {3840}> { y, i = TopK(x, k) }",
            17,
            "target_operand",
            "3840",
        ),
        (
            """(float[1,1,4,4] x) => (float[?,?,?,?] y, int64[?,?,?,?] i)
            { y, i = MaxPool<kernel_shape=[2,2]>(x) }""",
            17,
            "target_operand",
            "'Indices'",
        ),
        (
            """(float[1,1,4,4] x) => (float[?,?,?,?] y)
            { y = MaxPool<kernel_shape=[2,2], dilations=[1,2]>(x) }""",
            17,
            "target_attribute",
            "dilations = 2",
        ),
        (
            """(float[1,1,4,4] x) => (float[?,?,?,?] y) <float[4] s = {1,1,2,2}>
            { y = Resize<mode="linear", antialias=1>(x, , s) }""",
            18,
            "target_attribute",
            "antialias = 1",
        ),
        (
            "(float[1] x, float[n] d) => (float[?] y) { e = Exp(x) i = Cast<to=7>(e) y = Reshape(d, i) }",
            17,
            "target_shape_input",
            "float32 input 'x' reaches this shape",
        ),
        (
            "(float[1,c,4] x, float[1,2,1] w) => (float[1,1,4] y) { y = Conv(x, w) }",
            17,
            "target_operand",
            "axis 1",
        ),
        (
            """(float[2] x) => (float[2] y) <float s = {1}, int8 z = {3}>
            { q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z) }""",
            17,
            "target_operand",
            "which has 3",
        ),
    ],
)
def test_tensorrt_refuses(text, opset, kind, words):
    write(f'<ir_version: 10, opset_import: ["": {opset}]> g {text}')
    found = problems("tensorrt")
    assert {problem["kind"] for problem in found} == {kind}
    assert words in found[0]["message"]


def test_tensorrt_takes_what_onnx_runtime_has_no_kernel_for():
    write(
        """g (bfloat16[2] x, uint8[2] image) => (bfloat16[2] y, float[2] z) <float s = {1}, int8 zero = {0}> {
            y = Sin(x) f = Cast<to=1>(image)
            q = QuantizeLinear(f, s, zero) z = DequantizeLinear(q, s, zero) }""",
        opset=22,
    )
    assert problems("tensorrt") == []
    [problem] = problems("onnxruntime")
    assert (problem["kind"], problem["node"]) == ("target_type", "y")
    assert "bfloat16" in problem["message"]


def test_unbounded_sizes_matter_to_tensorrt_until_they_are_bounded():
    model = SAMPLES / "speech.onnx"
    assert "target_unbounded" in [problem["kind"] for problem in problems("tensorrt", model)]
    assert problems("onnxruntime", model) == []
    scalpel("edit", model, "-o", "out.onnx", "--set-unbounded-dds-upper-bound", "100")
    assert "target_unbounded" not in [problem["kind"] for problem in problems("tensorrt", "out.onnx")]


def test_subgraphs_and_called_functions_are_checked():
    write("""<ir_version: 9, opset_import: ["": 18, "local": 1]>
        g (bool c, float[2,2] x, float[1,1,2,2] image) => (float y, float[?,?,?,?] good, float[?,?,?,?] bad) {
            y = If(c) <then_branch = a () => (float p) { p = Det(x) },
                       else_branch = b () => (float q) { q = ReduceSum<keepdims=0>(x) }>
            good = local.Grow<how="half_pixel">(image)
            bad = local.Grow(image) }
        <domain: "local", opset_import: ["": 18]>
        Grow <how: string = "tf_crop_and_resize"> (x) => (y) {
            s = Constant<value_floats=[1.0, 1.0, 2.0, 2.0]>()
            y = Resize<coordinate_transformation_mode: string = @how>(x, , s) }
        <domain: "local", opset_import: ["": 18]>
        Unused (x) => (y) { y = Det(x) }""")
    found = problems("tensorrt")
    assert [(problem["kind"], problem["graph"]) for problem in found] == [
        ("target_operator", [{"node": "y", "attribute": "then_branch"}]),
        ("target_attribute", [{"function": "local.Grow"}]),
    ]


def test_a_table_of_ones_own():
    write("g (float[n,2] x) => (float[n,2] y) { r = Relu(x) s = Softmax(r) y = Tanh(s) }")
    [problem] = problems(own_table(name=None, operators=["Relu", "Softmax"]))
    assert "npu has no operator Tanh" in problem["message"]
    table = own_table(
        name="Chip",
        needs_static_shapes=True,
        types=["float"],
        operators={
            "Relu": [{"types": "int8"}, {"inputs": {"X": {"rank": 2}}}],
            "Softmax": {"attributes": {"axis": 1}},
            "Tanh": {"opsets": [6, 12]},
        },
    )
    assert [problem["message"].split(": ")[-1] for problem in problems(table)] == [
        "Chip does not take axis = -1. It takes 1.",
        "Chip does not have it at opset 17, but at 6 to 12.",
        "Chip needs fixed shapes, and 'x' is float32[n,2].",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not valid JSON"),
        ("{}", 'needs "operators"'),
        ('{"operator": []}', "Did you mean 'operators'"),
        ('{"operators": {"Relu": {"types": ["flot32"]}}}', "operators.Relu.types"),
        ('{"operators": {"Relu": {}, "Relu": {}}}', "stands twice"),
        ('{"operators": [], "opsets": [13, 9]}', "[lowest, highest]"),
    ],
)
def test_a_bad_table_is_refused(text, words):
    Path("npu.json").write_text(text)
    assert words in refusal("check", SAMPLES / "speech.onnx", "--target", "npu.json")


def test_an_unknown_target_is_refused():
    assert "tensorrt-rtx, qnn, openvino or" in refusal("check", SAMPLES / "speech.onnx", "--target", "trt")


def test_the_onnx_runtime_table_is_what_its_script_makes():
    made = runpy.run_path(TABLES / "make_onnxruntime_table.py")["make_table"]()
    assert json.loads(made) == json.loads((TABLES / "onnxruntime.json").read_text())


def test_the_onnx_runtime_table_alone_agrees_with_onnx_runtime():
    """As a file, the table gets no help from the runtime. It may miss a failure inside a function."""
    ort.set_default_logger_severity(4)
    caught = []
    for path in backend_sweep(29):
        refused = [p for p in problems(TABLES / "onnxruntime.json", path) if p["kind"].startswith("target_")]
        try:
            ort.InferenceSession(path)
        except Exception as error:
            if "Could not find an implementation" in str(error):
                caught.append(bool(refused))
        else:
            assert not refused, path
    assert sum(caught) > len(caught) / 2


def test_nodes_that_an_import_left_are_flagged():
    model = write("""<ir_version: 8, opset_import: ["": 17, "scalpel.unconverted": 1]>
        g (float[2] x) => (float[2] y)
        { t = scalpel.unconverted.Lgamma(x) y = scalpel.unconverted.Zeta(t) }""")
    onnx.checker.check_model(model)
    for target in ["onnxruntime", "tensorrt"]:
        assert [problem["kind"] for problem in problems(target)] == ["unconverted"] * 2
