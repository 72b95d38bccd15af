import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from networks import (
    coding,
    constants,
    feeds,
    kernels,
    maker,
    named,
    network,
    residual_network,
    save_samples,
    snr,
    stack_of_products,
)
from program import ask, edit, refusal, run, scalpel, write

INT8 = ["--quantize", "int8"]


def test_static_int8_runs_on_integer_kernels():
    residual_network()
    model, messages = edit(*INT8, *save_samples())
    found = kernels()
    assert (found["QLinearConv"], found["QLinearAdd"], found["QGemm"]) == (2, 1, 1)
    assert (found["QuantizeLinear"], found["DequantizeLinear"], found["Relu"]) == (1, 0, 0)
    assert snr() > 35
    assert "on 24 sets" in messages
    assert "Folded 1 node" in messages
    assert not {"w1", "w2", "w3", "b2"} & constants(model).keys()


def test_weights_are_by_channel_and_the_bias_has_the_scale_of_the_products():
    original = constants(residual_network())
    model, _ = edit(*INT8, *save_samples())
    x, weight, bias = (coding(model, name) for name in named(model, "inner").input)
    np.testing.assert_allclose(weight[1], np.abs(original["w2"]).max(axis=(1, 2, 3)) / 127, rtol=1e-6)
    np.testing.assert_array_equal(weight[0], np.rint(original["w2"] / weight[1].reshape(-1, 1, 1, 1)))
    assert (weight[0].dtype, bias[0].dtype, x[2].dtype) == (np.int8, np.int32, np.uint8)
    np.testing.assert_array_equal(bias[1], x[1] * weight[1])
    np.testing.assert_allclose(bias[0] * bias[1], original["b2"], atol=bias[1].max())


@pytest.mark.parametrize(("dims", "kernel"), [("4,8", "QGemm"), ("1,4,8", "MatMulIntegerToFloat")])
def test_a_product_with_a_bias_keeps_its_integer_kernel(dims, kernel):
    network(
        f"g (float[{dims}] x) => (float[{dims}] y) {{ a = MatMul(x, w) y = Add(b, a) }}", w=(8, 8), b=(8,)
    )
    edit(*INT8, *save_samples())
    assert kernels()[kernel] == 1
    assert snr() > 30


def test_the_range_is_that_of_all_samples_and_holds_zero():
    network("g (float[2] x) => (float[2] y) { y = MatMul(x, w) }", w=(2, 2))
    model, _ = edit(*INT8, *save_samples([{"x": np.float32(x)} for x in ([1, 2], [3, 51], [4, 5])]))
    assert coding(model, maker(model, "y").input[0])[1:] == (np.float32(0.2), 0)


def test_a_bias_that_would_overflow_widens_the_scale():
    network("g (float[1,2] x) => (float[1,2] y) { y = Gemm(x, w, b) }", w=[[1e-9, 1], [0, 1]], b=[5, 1])
    edit(*INT8, *save_samples())
    assert snr(optimised=True) > 35


@pytest.mark.parametrize(
    ("method", "reaches_outlier"), [("minmax", True), ("percentile", False), ("mse", False)]
)
def test_calibration_can_pass_over_an_outlier(method, reaches_outlier):
    network("g (float[100000,2] x) => (float[100000,2] y) { y = MatMul(x, w) }", w=(2, 2))
    sets = feeds(8, seed=1)
    sets[3]["x"][0, 0] = 60
    model, _ = edit(*INT8, "--calibration", method, *save_samples(sets))
    _, scale, zero_point = coding(model, maker(model, "y").input[0])
    assert -5.5 < -int(zero_point) * scale < -3
    high = (255 - int(zero_point)) * scale
    assert high == pytest.approx(60, abs=0.3) if reaches_outlier else 3.5 < high < 40


def test_codes_are_not_spent_on_what_an_activation_ignores():
    network(
        "g (float[1,1,8,8] x) => (float[1,1,8,8] y) { [c] a = Conv(x, w) y = HardSwish(a) }",
        w=np.full((1, 1, 1, 1), 20),
    )
    model, _ = edit(*INT8, *save_samples())
    _, scale, zero_point = coding(model, "a")
    assert -int(zero_point) * scale == pytest.approx(-3, abs=scale)


def test_tensorrt_gets_symmetric_inputs_a_float_bias_and_the_skip():
    residual_network()
    model, _ = edit(*INT8, "--quantize-for", "tensorrt", *save_samples())
    zero_points = [
        coding(model, node.output[0])[2] for node in model.graph.node if node.op_type == "DequantizeLinear"
    ]
    assert all(point.dtype == np.int8 and not point.any() for point in zero_points)
    assert [bool(coding(model, name)) for name in named(model, "inner").input] == [True, True, False]
    assert [bool(coding(model, name)) for name in named(model, "skip").input] == [False, True]
    assert maker(model, "y").op_type == "Gemm"
    assert snr() > 30


@pytest.mark.parametrize(("opset", "domain"), [(17, "com.microsoft"), (21, "")])
def test_qnn_gets_every_node_wrapped_and_its_fixed_16_bit_outputs(opset, domain):
    network(
        """g (float[4,8] x) => (float[4,8] y) {
            a = MatMul(x, w) n = LayerNormalization(a, gain, shift) s = Sigmoid(n) t = Tanh(n) m = Mul(s, t)
            y = Sub(m, offset)
        }""",
        opset,
        w=(8, 8),
        gain=np.linspace(1, 2, 8),
        shift=(8,),
        offset=(8,),
    )
    model, _ = edit(*INT8, "--quantize-for", "qnn", "--quantize-activation-bits", "16", *save_samples())
    for node in model.graph.node:
        if not node.op_type.endswith("uantizeLinear"):
            assert all(coding(model, name) for name in node.input), node.op_type
    assert coding(model, "s")[1:] == (2.0**-16, 0)
    assert coding(model, "t")[1:] == (2.0**-15, 32768)
    assert (maker(model, "y").domain, coding(model, "y")[2].dtype) == (domain, np.uint16)
    assert snr() > 38


@pytest.mark.parametrize("target", ["onnxruntime", "qnn"])
def test_scores_survive_beside_boxes(target):
    network(
        """g (float[1,4,16] x) => (float[1,8,16] y) {
            a = Conv(x, w1) boxes = Mul(a, pixels) b = Conv(x, w2) scores = Sigmoid(b)
            y = Concat<axis=1>(boxes, scores)
        }""",
        w1=(4, 4, 1),
        w2=(4, 4, 1),
        pixels=640,
    )
    edit(*INT8, "--quantize-for", target, *save_samples())
    assert snr(np.s_[:, 4:]) > 35


def test_qnn_gets_a_spelled_out_gelu_as_one_node():
    network(
        """g (float[4,8] x) => (float[4,8] y) {
            a = MatMul(x, w) d = Div(a, root) e = Erf(d) p = Add(e, one) m = Mul(a, p) y = Mul(m, half)
        }""",
        w=(8, 8),
        root=2**0.5,
        one=1,
        half=0.5,
    )
    assert "In integers: 1 Gelu, 1 MatMul" in edit(*INT8, "--quantize-for", "qnn", *save_samples())[1]
    assert snr() > 30


@pytest.mark.parametrize("classes", [2, 16, 200])
def test_a_softmax_for_qnn_is_right_on_the_cpu_too(classes):
    network(
        f"g (float[4,8] x) => (float[4,{classes}] y) {{ a = MatMul(x, w) y = Softmax(a) }}",
        w=np.full((8, classes), 0.01),
    )
    edit(*INT8, "--quantize-for", "qnn", *save_samples())
    assert snr(optimised=True) > 25


@pytest.mark.parametrize("target", ["onnxruntime", "qnn"])
@pytest.mark.parametrize("after", ["Identity(s)", "Transpose<perm=[0,1,3,2]>(s)"])
def test_a_short_softmax_between_two_layers_does_not_overflow(target, after):
    network(
        f"""g (float[1,4,4,4] x) => (float[1,4,4,4] y) {{
            a = Conv(x, v) s = Softmax<axis=1>(a) t = {after} y = Conv(t, w) }}""",
        v=np.eye(4).reshape(4, 4, 1, 1) / 20,
        w=(4, 4, 1, 1),
    )
    edit(*INT8, "--quantize-for", target, *save_samples())
    assert snr(optimised=True) > 25


@pytest.mark.parametrize("bounds", [(0, 6), (0, 7.97), (-1, 6), (-1, 1), (1e-5, 6)])
@pytest.mark.parametrize("before", ["MatMul(x, v)", "Conv(x, u)"])
def test_any_clip_between_two_layers_loads(before, bounds):
    network(
        f"""g (float[1,4,4,4] x) => (float[1,4,4,4] y) {{
            [first] a = {before} c = Clip(a, low, high) y = MatMul(c, w) }}""",
        u=np.eye(4).reshape(4, 4, 1, 1) * 4,
        v=np.eye(4) * 4,
        w=(4, 4),
        low=bounds[0],
        high=bounds[1],
    )
    edit(*INT8, *save_samples())
    assert snr(optimised=True) > 20


@pytest.mark.parametrize("target", ["onnxruntime", "qnn"])
@pytest.mark.parametrize("factors", ["alpha=0.125", "alpha=-2.0", "beta=3.0", "alpha=0.5, beta=3.0"])
def test_the_factors_of_a_gemm_between_pairs_scale_what_they_should(target, factors):
    network(
        f"g (float[4,8] x) => (float[4,8] y) {{ a = Gemm<{factors}>(x, v, b) y = MatMul(a, w) }}",
        v=(8, 8),
        b=np.linspace(-2, 2, 8),
        w=(8, 8),
    )
    _, messages = edit(*INT8, "--quantize-for", target, *save_samples())
    assert "1 Gemm, 1 MatMul" in messages
    assert snr(optimised=True) > 25


def test_an_excluded_gemm_between_pairs_keeps_its_bias():
    network(
        """g (float[4,8] x) => (float[4,8] y) {
            h = MatMul(x, w) a = Gemm<alpha=0.125>(h, v, b) y = MatMul(a, w) }""",
        v=(8, 8),
        b=np.linspace(-2, 2, 8),
        w=(8, 8),
    )
    edit(*INT8, "--quantize-for", "qnn", "--quantize-exclude-ops", "Gemm", *save_samples())
    assert snr(optimised=True) > 25


def test_a_mask_stays_in_float():
    network(
        """g (float[4,8] x) => (float[4,8] y) { a = MatMul(x, w) m = Add(a, mask) y = Softmax(m) }""",
        w=(8, 8),
        mask=[0] * 6 + [-3e38] * 2,
    )
    _, messages = edit(*INT8, "--quantize-for", "qnn", *save_samples())
    assert "a mask would take up all its codes" in messages
    assert snr() > 30


def test_only_the_branch_that_the_samples_take_is_quantised():
    network(
        """g (float[4,8] x) => (float[4,8] y) {
            size = ReduceSumSquare<keepdims=0>(x) big = Greater(size, zero)
            y = If(big) <then_branch = t () => (float[4,8] p) { p = MatMul(x, w) },
                         else_branch = e () => (float[4,8] q) { n = Neg(x) q = MatMul(n, w) }>
        }""",
        w=(8, 8),
        zero=0,
    )
    _, messages = edit(*INT8, *save_samples())
    assert "In integers: 1 MatMul" in messages
    assert "the sample inputs never reach it" in messages
    assert 30 < snr() < 60


def test_a_rectified_convolution_in_a_branch_loads():
    network(
        """g (float[1,3,8,8] x) => (float[1,3,8,8] y) {
            size = ReduceSumSquare<keepdims=0>(x) big = Greater(size, zero)
            y = If(big) <then_branch = t () => (float[1,3,8,8] p) {
                             ["named"] c = Conv(x, w) r = Relu(c) p = Neg(r) },
                         else_branch = e () => (float[1,3,8,8] q) { q = Neg(x) }>
        }""",
        w=(3, 3, 1, 1),
        zero=0,
    )
    edit(*INT8, *save_samples())
    assert 30 < snr() < 60


def test_an_embedding_before_a_transpose_loads():
    network(
        """g (int64[5,5] ids, float[1,8,5,5] x) => (float[1,8,5,5] y) <int64[1] first = {0}> {
            e = Gather(table, ids) t = Transpose<perm=[2,0,1]>(e) u = Unsqueeze(t, first) y = Add(u, x) }""",
        table=(32, 8),
    )
    _, messages = edit("--quantize", "int8-dynamic")
    assert "In integers: 1 Gather" in messages
    assert 40 < snr(optimised=True) < 70


def save_tied_model(dims):
    network(
        f"""g (int64[{dims}] ids) => (float[{dims},4200] y) {{
            e = Gather(table, ids) h = Tanh(e) t = Transpose(table) p = MatMul(h, t) y = Add(p, bias) }}""",
        table=(4200, 256),
        bias=(4200,),
    )


@pytest.mark.parametrize("mode", ["int8", "int8-dynamic"])
@pytest.mark.parametrize("dims", ["5", "1,5"])
def test_a_head_shares_the_codes_of_its_embedding(mode, dims):
    save_tied_model(dims)
    model, messages = edit("--quantize", mode, *save_samples())
    assert "In integers: 1 Gather, 1 MatMul" in messages
    assert [values.dtype for values in constants(model).values() if values.size > 4200] == [np.int8]
    assert not {"MatMul", "Gemm", "Transpose"} & set(kernels())
    assert 35 < snr(optimised=True) < 60


@pytest.mark.parametrize(
    ("flags", "report"),
    [
        (["int8", "--quantize-for", "qnn"], "1 Gather, 1 MatMul"),
        (["int8", "--quantize-for", "tensorrt"], "In integers: 1 MatMul"),
        (["int8", "--quantize-exclude-ops", "Gather"], "In integers: 1 MatMul"),
        (["int8", "--quantize-exclude-ops", "MatMul"], "In integers: 1 Gather"),
        (["int4"], "it shares its weight with an embedding"),
    ],
)
def test_a_tied_head_is_never_passed_over_in_silence(flags, report):
    save_tied_model("1,5")
    _, messages = edit("--quantize", *flags, *save_samples())
    assert report in messages
    assert flags == ["int4"] or snr(optimised=True) > 25


@pytest.mark.parametrize("mode", ["int8-dynamic", "int4"])
def test_a_large_weight_that_is_shared_through_an_identity_is_quantised(mode):
    network(
        "g (float[2,1100] x) => (float[2,1100] y) { v = Identity(w) a = MatMul(x, w) y = MatMul(a, v) }",
        w=(1100, 1100),
    )
    _, messages = edit("--quantize", mode)
    assert "In integers: 2 MatMul" in messages
    assert snr() > 15


def test_an_old_opset_is_raised_and_a_computed_weight_is_folded():
    network("g (float[4,8] x) => (float[4,6] y) { t = Transpose(w) y = MatMul(x, t) }", opset=11, w=(6, 8))
    model, messages = edit(*INT8, *save_samples())
    assert model.opset_import[0].version == 13
    assert "In integers: 1 MatMul" in messages
    assert snr() > 30


@pytest.mark.parametrize(
    "flags",
    [
        ["--quantize-exclude-nodes", "inn*"],
        ["--quantize-exclude-tensors", "b"],
        ["--quantize-exclude-ops", "Conv"],
    ],
)
def test_exclusions_keep_their_weights(flags):
    original = constants(residual_network())
    model, messages = edit(*INT8, *flags, *save_samples())
    np.testing.assert_array_equal(constants(model)[named(model, "inner").input[1]], original["w2"])
    assert coding(model, named(model, "head").input[1])
    assert "it was excluded" in messages


def test_a_recipe_replays_without_the_data():
    residual_network()
    edit(*INT8, "--calibration", "mse", "--min-snr", "20", *save_samples(), "--save-recipe", "r.json")
    shutil.rmtree("samples")
    edit("--recipe", "r.json", target="again.onnx")
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()
    assert "min_snr" not in json.loads(Path("r.json").read_text())["steps"][0]


def test_a_folder_may_have_subfolders_and_labels():
    residual_network()
    for number, feed in enumerate(feeds(4, seed=1)):
        folder = Path(f"data/class{number % 2}")
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{number}.npy", feed["x"])
        (folder / f"{number}.txt").write_text("0 0.5 0.5")
    assert "on 4 sets" in edit(*INT8, "--load-inputs", "data")[1]
    assert "on 3 sets" in edit(*INT8, "--load-inputs", "data", "--iterations", "3")[1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (INT8, "needs real inputs"),
        (["--quantize", "int3"], "'int8', 'int8-dynamic' or 'int4', not 'int3'"),
        (["--quantize", "int4", "--quantize-block-size", "512"], "from 16 to 256, not 512"),
        (["--quantize", "int4", "--calibration", "mse"], "Only int8"),
        (["--quantize", "int8-dynamic", "--quantize-for", "tensorrt"], "is for ONNX Runtime"),
        ([*INT8, "--quantize-for", "tensorrt", "--quantize-activation-bits", "16"], "no 16-bit"),
        (["--quantize", "int4", "--min-snr", "loud"], "number of decibels"),
        (["--min-snr", "30"], "has no effect without"),
    ],
)
def test_refusals(flags, cause):
    residual_network()
    assert cause in refusal("edit", "in.onnx", "-o", "out.onnx", *flags)


def test_a_model_without_layers_is_left_as_it_is():
    write("g (float[2] x) => (float[2] y) { y = Relu(x) }", opset=11)
    assert "Nothing was quantised" in edit("--quantize", "int8-dynamic")[1]
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()


def test_a_weight_with_an_infinity_is_left():
    network("g (float[1,2] x) => (float[1,2] y) { y = MatMul(x, w) }", w=[[np.inf, 1], [0, 1]])
    assert "a NaN or an infinity" in edit("--quantize", "int8-dynamic")[1]


def test_dynamic_int8_needs_no_inputs():
    network(
        """g (int64[1,5] ids) => (float[1,5,8] y) {
            e = Gather(table, ids) a = MatMul(e, w1) b = MatMul(e, w2) y = Add(a, b)
        }""",
        table=(16, 8),
        w1=(8, 8),
        w2=(8, 8),
    )
    model, _ = edit("--quantize", "int8-dynamic")
    assert [node.op_type for node in model.graph.node].count("DynamicQuantizeLinear") == 1
    assert kernels()["MatMulIntegerToFloat"] == 2
    assert all(values.dtype == np.int8 for values in constants(model).values() if values.ndim == 2)
    assert snr() > 35


def test_dynamic_int8_of_convolutions():
    residual_network()
    edit("--quantize", "int8-dynamic")
    assert kernels()["ConvInteger"] == 2
    assert snr() > 35


@pytest.mark.parametrize(("mode", "least"), [("int8", 30), ("int8-dynamic", 30), ("int4", 17)])
@pytest.mark.parametrize(
    "form", ["transA=1", "transB=1", "alpha=0.5, beta=2.0", "transA=1, transB=1, beta=0.0"]
)
def test_every_form_of_gemm(mode, least, form):
    network(f"g (float[40,40] x) => (float[40,40] y) {{ y = Gemm<{form}>(x, w, b) }}", w=(40, 40), b=(40,))
    edit("--quantize", mode, *save_samples())
    assert least < snr() < 60


@pytest.mark.parametrize(
    ("rows", "columns", "block"), [(64, 6, 32), (70, 5, 32), (300, 3, 16), (10, 40, 256)]
)
def test_int4_is_the_nearest_code_of_each_block(rows, columns, block):
    original = network(
        f"g (float[4,{rows}] x) => (float[4,{columns}] y) {{ y = MatMul(x, w) }}", w=(rows, columns)
    )
    model, _ = edit("--quantize", "int4", "--quantize-block-size", block)
    (node,) = model.graph.node
    assert (node.op_type, node.domain) == ("MatMulNBits", "com.microsoft")
    packed, scales = (constants(model)[name] for name in node.input[1:])
    blocks = np.pad(constants(original)["w"].T, [(0, 0), (0, -rows % block)]).reshape(columns, -1, block)
    extremes = np.take_along_axis(blocks, np.abs(blocks).argmax(-1)[..., None], -1)
    np.testing.assert_array_equal(scales, extremes[..., 0] / -8)
    codes = np.stack([packed & 15, packed >> 4], -1).reshape(blocks.shape).astype(int) - 8
    np.testing.assert_array_equal(codes, np.clip(np.rint(blocks / scales[..., None]), -8, 7))
    assert snr(optimised=True) > 17


def test_int4_for_tensorrt_is_a_blocked_dq_with_positive_scales():
    network("g (float[4,128] x) => (float[4,7] y) { y = MatMul(x, w) }", w=(128, 7))
    model, _ = edit("--quantize", "int4", "--quantize-for", "tensorrt")
    assert model.opset_import[0].version == 21
    codes, scales = (each for each in model.graph.initializer)
    assert (codes.data_type, list(scales.dims)) == (onnx.TensorProto.INT4, [2, 7])
    assert (constants(model)[scales.name] > 0).all()
    assert snr() > 17


@pytest.mark.parametrize("target", ["onnxruntime", "tensorrt"])
@pytest.mark.parametrize("product", ["MatMul(x, w)", "Gemm<transB=1, alpha=0.5>(x, w)"])
def test_int4_of_an_fp16_model_has_fp16_scales(target, product):
    network(f"g (float[4,128] x) => (float[4,128] y) {{ y = {product} }}", w=(128, 128))
    edit("--fp-to-fp16", target="half.onnx")
    model, _ = edit("--quantize", "int4", "--quantize-for", target, source="half.onnx")
    stored = {onnx.TensorProto.DataType.Name(tensor.data_type) for tensor in model.graph.initializer}
    assert stored == {"FLOAT16", "UINT8" if target == "onnxruntime" else "INT4"}
    assert 17 < snr(optimised=True) < 25


def test_int8_of_an_fp16_model_says_what_to_do_and_that_works():
    stack_of_products(2)
    edit("--fp-to-fp16", target="half.onnx")
    _, messages = edit("--quantize", "int8-dynamic", source="half.onnx")
    assert "unquantised: INT8 takes float32. Compute float16 as float32 first" in messages
    _, messages = edit("--retype", "float16:float32", "--quantize", "int8-dynamic", source="half.onnx")
    assert "In integers: 2 MatMul" in messages
    assert 30 < snr() < 60


def test_zero_weights_stay_zero():
    network("g (float[1,32] x) => (float[1,2] y) { y = MatMul(x, w) }", w=np.zeros((32, 2)))
    for mode in ("int8-dynamic", "int4"):
        edit("--quantize", mode)
        assert not run("out.onnx", x=np.ones((1, 32), np.float32))["y"].any()


def test_compare_tells_the_snr_and_the_cost_before_and_after():
    residual_network()
    samples = save_samples(feeds(8, seed=4))
    assert "ratio of 20 dB" in edit(*INT8, *samples, "--verify")[1]
    answer = ask("compare", "in.onnx", "out.onnx", *samples, "--min-snr", "30")
    assert answer["outputs"][0]["snr_db"] == pytest.approx(snr(), abs=0.01)
    sizes = [answer[key]["bytes"] for key in ("reference_cost", "cost")]
    assert sizes == [Path(name).stat().st_size for name in ("in.onnx", "out.onnx")]
    assert answer["cost"]["microseconds"] > 0
    assert (
        "Latency" in scalpel("compare", "in.onnx", "out.onnx", *samples, "--min-snr", "80", status=1).stdout
    )


def test_a_quantised_model_is_drawn_like_its_original():
    def drawn(name, *flags):
        scalpel("render", name, "-o", "picture.json", *flags)
        return json.loads(Path("picture.json").read_text())

    residual_network()
    edit("--simplify", target="plain.onnx")
    edit(*INT8, "--quantize-for", "qnn", *save_samples())
    plain, quantised = drawn("plain.onnx"), drawn("out.onnx")
    assert [node["op"] for node in quantised["nodes"]] == [node["op"] for node in plain["nodes"]]
    unmarked = [quantised["nodes"][edge["to"]]["op"] for edge in quantised["edges"] if not edge["quantized"]]
    assert unmarked == ["Relu", "Relu"]
    assert "QuantizeLinear" in [node["op"] for node in drawn("out.onnx", "--qdq-nodes")["nodes"]]
