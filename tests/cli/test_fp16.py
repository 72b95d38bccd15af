import numpy as np
import onnx
import pytest
from networks import network, snr
from onnx import TensorProto
from program import ask, assert_same, edit, run, write

HALF = "--fp-to-fp16"
X = np.float32([[1, -2], [0.3, 4]])
START = "g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {0.5, -0.25, 0.1, 0.3}"


def singles():
    """The operators that compute in FP32, in every graph."""
    nodes = [node for graph in ask("info", "out.onnx", "--nodes")["graphs"] for node in graph["nodes"]]
    return sorted(n["op"] for n in nodes if "float32" in str(n["output_types"]) and n["op"] != "Cast")


def casts(model):
    return sum(node.op_type == "Cast" for node in model.graph.node)


def test_weights_round_like_numpy():
    weights = np.random.default_rng(0).normal(0, 9, 70_003).astype("f")
    weights[:4] = [65504, 1e-7, -0.0, np.inf]
    model = write("g (float[70003] x) => (float[70003] y) <float w = {1}> { y = Add(x, w) }")
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, "in.onnx", save_as_external_data=True, location="w.bin")
    converted, _ = edit(HALF)
    assert (
        onnx.numpy_helper.to_array(converted.graph.initializer[0]).tobytes() == weights.astype("e").tobytes()
    )
    assert ask("info", "out.onnx")["external_data"] == ["out.onnx.data"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--fp16-exclude-ops", "Exp"],
        ["--fp16-exclude-nodes", "/block/*"],
        ["--fp16-exclude-tensors", "b", "d"],
    ],
)
def test_exclusions_leave_no_hop(flags):
    model = write(START + "> { a = MatMul(x, w) b = Exp(a) c = Transpose(b) d = Exp(c) y = MatMul(d, w) }")
    model.graph.node[1].name, model.graph.node[3].name = "/block/1", "/block/2"
    onnx.save(model, "in.onnx")
    converted, messages = edit(HALF, *flags)
    assert singles() == ["Exp", "Exp", "Transpose"]
    assert casts(converted) == 4
    assert "excluded" in messages
    assert_same(rtol=1e-2, x=X)


def test_an_exclusion_that_matches_nothing_is_pointed_out():
    write(START + "> { y = Softmax(x) }")
    assert "Did you mean 'Softmax'" in edit(HALF, "--fp16-exclude-ops", "SoftMax")[1]


def test_an_epsilon_guards_its_division():
    write(
        START
        + """, float eps = {1e-12}>
          { h = MatMul(x, w) s = Mul(h, h) v = Add(s, eps) r = Sqrt(v) n = Div(h, r) y = MatMul(n, w) }"""
    )
    edit(HALF)
    assert singles() == ["Add", "Div", "Sqrt"]


def test_a_mask_stays_single_up_to_its_softmax_in_a_function():
    write(
        """<ir_version: 8, opset_import: ["" : 17, "l" : 1]>"""
        + START
        + """, float low = {-3e38}>
          { mask = Mul(x, low) y = l.F(x, w, mask) }
          <domain: "l", opset_import: ["" : 17]> F (a, k, m) => (b)
          { h = MatMul(a, k) s = Add(h, m) p = Softmax(s) b = MatMul(p, k) }"""
    )
    converted, _ = edit(HALF)
    assert singles() == ["Add", "Mul", "Softmax"]
    assert converted.graph.initializer[0].data_type == TensorProto.FLOAT16
    assert_same(rtol=1e-2, x=np.float32([[1, 1], [0, 1]]))


def test_sizes_and_angles_stay_exact():
    write("""g (float rate, int64[1] position) => (float[?] y, float[1] angle)
             <float k = {4099}, int64 zero = {0}, int64 one = {1}, float[1] f = {0.7}> {
               s = Mul(rate, k) n = Cast<to=7>(s) r = Range(zero, n, one) y = Cast<to=1>(r)
               p = Cast<to=1>(position) a = Mul(p, f) angle = Sin(a) }""")
    edit(HALF)
    assert singles() == ["Mul", "Mul", "Sin"]
    assert_same(rate=np.float32(1), position=[30001])


def test_interface():
    write(START + "> { y = MatMul(x, w) }")
    converted, _ = edit(HALF, "--fp16-io")
    assert casts(converted) == 0
    np.testing.assert_allclose(run("out.onnx", x=X.astype("e"))["y"], run("in.onnx", x=X)["y"], atol=1e-2)


def test_a_cast_that_has_nothing_left_to_do_still_loads():
    write(START + "> { a = Neg(x) b = Cast<to=1>(a) c = Mul(b, b) d = Cast<to=1>(c) y = Mul(d, w) }")
    assert casts(edit(HALF)[0]) == 2
    assert_same(rtol=1e-2, x=X)


def test_old_ir_and_a_shared_weight():
    write("""<ir_version: 3, opset_import: ["" : 8]>
             g (float[2,2] x, float[2,2] w = {1, 2, 3, 4}) => (float[2,2] y)
             { a = MatMul(x, w) y = Sub(a, w) }""")
    converted, _ = edit(HALF, "--fp16-exclude-ops", "Sub")
    assert (converted.ir_version, singles()) == (3, ["Sub"])
    assert_same(rtol=1e-2, x=X)


@pytest.mark.parametrize("square", ["Pow(h, two)", "Mul(h, h)"])
def test_a_spelled_out_normalisation_does_not_overflow(square):
    write(f"""{START}, float two = {{2}}, float epsilon = {{0.001}}> {{
                h = MatMul(x, w) s = {square} m = ReduceMean<axes=[-1]>(s) e = Add(m, epsilon)
                r = Sqrt(e) n = Div(h, r) y = MatMul(n, w) }}""")
    edit(HALF)
    assert "MatMul" not in singles()
    assert_same(rtol=2e-2, x=X * 1000)


def test_an_integer_product_is_rescaled_in_fp32():
    write("""g (float[1,4] x) => (float[1,1] y) <uint8[4,1] w = {255, 255, 255, 255}, float step = {0.01}> {
               q, scale, zero = DynamicQuantizeLinear(x) sum = MatMulInteger(q, w, zero)
               wide = Cast<to=1>(sum) both = Mul(scale, step) p = Mul(wide, both) y = Relu(p) }""")
    edit(HALF)
    assert_same(rtol=1e-2, x=np.ones((1, 4), "f"))


@pytest.mark.parametrize(
    "nodes", ["s = Add(a, tiny) d = Sqrt(s)", "d = Max(a, tiny)", "t = Identity(tiny) d = Add(a, t)"]
)
def test_a_weight_that_acts_as_an_epsilon_does_not_vanish(nodes):
    tiny = "1e-12, 1e-12" if "Identity" in nodes else "1e-12, 1e-10"
    write(
        f"g (float[2] x) => (float[2] y) <float[2] tiny = {{{tiny}}}> {{ a = Abs(x) {nodes} y = Div(x, d) }}"
    )
    edit(HALF)
    assert run("out.onnx", x=np.zeros(2, "f"))["y"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("shape", "node"),
    [
        ([2, 2, 2, 2], "MeanVarianceNormalization<axes=[0, 2, 3]>(a)"),
        ([1, 2, 3], "AffineGrid(a, size)"),
    ],
)
def test_an_operator_with_an_fp32_body_stays_single(shape, node):
    write(
        f"""g (float{shape} x) => (float[?,?,?,?] y) <int64[4] size = {{1, 1, 2, 2}}>
            {{ a = Abs(x) y = {node} }}""",
        opset=20,
    )
    edit(HALF)
    assert node.startswith(singles()[0])
    assert_same(rtol=2e-2, x=np.arange(np.prod(shape), dtype="f").reshape(shape) ** 2)


def test_attention_with_grouped_heads_in_one_axis_stays_single():
    write(
        """g (float[1,3,16] q, float[1,3,4] k) => (float[1,3,16] y)
           { v = Neg(k) y = Attention<q_num_heads=4, kv_num_heads=1>(q, k, v) }""",
        opset=23,
    )
    edit(HALF)
    random = np.random.default_rng(0)
    assert_same(rtol=1e-2, q=random.random((1, 3, 16), "f"), k=random.random((1, 3, 4), "f"))


def test_bitcast_reads_the_bits_of_fp32():
    write("""<ir_version: 13, opset_import: ["" : 26]>
             g (float[2] x) => (int32[2] y) { a = Neg(x) y = BitCast<to=6>(a) }""")
    edit(HALF)
    [nodes] = [graph["nodes"] for graph in ask("info", "out.onnx", "--nodes")["graphs"]]
    [bitcast] = [node for node in nodes if node["op"] == "BitCast"]
    [source] = [node for node in nodes if bitcast["inputs"][0] in node["outputs"]]
    assert source["output_types"][0]["dtype"] == "float32"


def test_onnx_runtimes_own_operators_are_converted():
    network(
        """<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
        g (float[1,4,8] x) => (float[1,4,8] y, float[1,4,8] total) {
            a = com.microsoft.Attention<num_heads=2>(x, w, b)
            n, "", "", total = com.microsoft.SkipLayerNormalization(a, x, gain, shift)
            y = com.microsoft.BiasGelu(n, shift)
        }""",
        w=(8, 24),
        b=(24,),
        gain=(8,),
        shift=(8,),
    )
    model, _ = edit("--fp-to-fp16", "--verify")
    assert {tensor.data_type for tensor in model.graph.initializer} == {onnx.TensorProto.FLOAT16}
    assert [node.op_type for node in model.graph.node].count("Cast") == 3
    assert 45 < snr(optimised=True) < 90
