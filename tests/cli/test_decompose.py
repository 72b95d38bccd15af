"""A decomposed operator gives what ONNX Runtime's kernel gives, and computes no known shapes."""

import numpy as np
import onnx
import pytest
from onnx import helper
from program import edit, open_session, operators, refusal, run, write

RUN_TIME_SHAPES = {"Shape", "Size", "Range", "ConstantOfShape", "CastLike"}
RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.normal(0, 1, shape).astype(np.float32)


def ints(values, kind=np.int32):
    return np.array(values, kind)


def case(op, *inputs, outputs=1, opset=23, **attributes):
    return pytest.param(op, inputs, outputs, opset, attributes, id=f"{op}-{'-'.join(attributes)}")


def runtime_case(op, *inputs, **options):
    return case(f"com.microsoft.{op}", *inputs, opset=17, **options)


def save_node(op, inputs, outputs, opset, attributes, open_axes=0):
    """Returns the feed. `outputs` is a count, or tells for each slot whether it is used."""
    domain, _, name = op.rpartition(".")
    names = ["" if values is None else f"x{slot}" for slot, values in enumerate(inputs)]
    feed = {given: values for given, values in zip(names, inputs, strict=True) if given}
    used = [True] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{slot}" if is_used else "" for slot, is_used in enumerate(used)]

    def declare(given, values, is_open):
        shape = [f"n{size}" if is_open and axis == 0 else size for axis, size in enumerate(values.shape)]
        return helper.make_tensor_value_info(given, helper.np_dtype_to_tensor_dtype(values.dtype), shape)

    graph = helper.make_graph(
        [helper.make_node(name, names, results, domain=domain, **attributes)],
        "g",
        [declare(given, values, open_axes and values.ndim > 2) for given, values in feed.items()],
        [helper.make_empty_tensor_value_info(result) for result in results if result],
    )
    opsets = [helper.make_opsetid("", opset)] + [helper.make_opsetid(domain, 1)] * bool(domain)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
    onnx.save(model, "in.onnx")
    for output, values in zip(model.graph.output, run("in.onnx", **feed).values(), strict=True):
        kind = helper.np_dtype_to_tensor_dtype(values.dtype)
        output.CopyFrom(helper.make_tensor_value_info(output.name, kind, [None] * values.ndim))
    onnx.save(model, "in.onnx")
    return feed


def assert_same_results(feed):
    want, got = run("in.onnx", **feed), run("out.onnx", **feed)
    for name, values in want.items():
        tolerance = 1e-2 if values.dtype == np.float16 else 1e-4
        np.testing.assert_allclose(got[name], values, rtol=tolerance, atol=tolerance, strict=True)


IMAGE = floats(2, 4, 6, 4) * 3
TOKENS = floats(2, 3, 8)
QUERY, KEY, VALUES = floats(2, 4, 3, 8), floats(2, 2, 5, 8), floats(2, 2, 5, 6)
CACHE = floats(9, 4)
POSITIONS = ints([[0, 1, 2], [8, 4, 4]], np.int64)

STANDARD = [
    case("LayerNormalization", IMAGE, floats(6, 4), floats(6, 4), outputs=3, axis=2, epsilon=0.1),
    case("LayerNormalization", (IMAGE * 200).astype(np.float16), floats(4).astype(np.float16)),
    case("RMSNormalization", IMAGE, floats(4)),
    case("GroupNormalization", IMAGE, floats(4), floats(4), num_groups=2),
    case("Gelu", IMAGE),
    case("Gelu", IMAGE, approximate="tanh"),
    case("HardSwish", IMAGE),
    case("Swish", IMAGE, opset=24, alpha=1.5),
    case("Mish", IMAGE),
    case("Celu", IMAGE, alpha=2.0),
    case("CastLike", IMAGE, ints(1)),
    case("Trilu", np.full((2, 3, 4), -np.inf, np.float32), ints(1, np.int64)),
    case("GatherND", IMAGE, np.array([[1, -1], [0, 2]])),
    case("GatherND", IMAGE > 0, np.array([[[1, 2, -1, 0]]])),
    case("GatherND", IMAGE, np.array([-1])),
    case("Trilu", IMAGE > 0, upper=0),
    case("Attention", QUERY, KEY, VALUES, is_causal=1),
    case("Attention", QUERY, KEY, VALUES, floats(2, 1, 3, 5) > -1, scale=0.3),
    case("Attention", QUERY[:, :, :1], KEY, VALUES, is_causal=1),
    case("Attention", QUERY, KEY, VALUES, softcap=2.0),
    case("Attention", QUERY, KEY, VALUES, floats(3, 10), KEY, VALUES, outputs=4, qk_matmul_output_mode=3),
    case("Attention", QUERY, KEY, VALUES, None, KEY, VALUES, outputs=3, is_causal=1),
    case("Attention", TOKENS, floats(2, 5, 4), floats(2, 5, 6), q_num_heads=4, kv_num_heads=2),
    case("RotaryEmbedding", QUERY, CACHE, floats(9, 4), POSITIONS),
    case("RotaryEmbedding", QUERY, floats(2, 3, 4), floats(2, 3, 4), interleaved=1),
    case(
        "RotaryEmbedding", TOKENS, floats(9, 1), floats(9, 1), POSITIONS, num_heads=2, rotary_embedding_dim=2
    ),
    case("CenterCropPad", IMAGE, ints([8, 2], np.int64), axes=[2, 3]),
]

OLD = [
    case("DynamicQuantizeLinear", IMAGE, outputs=3),
    case("DynamicQuantizeLinear", IMAGE * 0, outputs=3),
    case("ReduceLogSumExp", IMAGE * 1000, opset=13, axes=[1], keepdims=0),
    case("Softplus", IMAGE * 100),
    case("Gemm", floats(3, 2), floats(4, 3), floats(4), transA=1, transB=1, alpha=2.0, beta=0.5),
    case("SpaceToDepth", IMAGE, blocksize=2),
    case("Softmax", IMAGE, axis=1),
    case("Softmax", IMAGE, opset=11),
    case("LeakyRelu", IMAGE, opset=13, alpha=0.3),
    case("Elu", IMAGE, opset=11),
    case("ReduceL2", IMAGE, opset=13, axes=[1]),
    case("MeanVarianceNormalization", IMAGE, opset=13),
    case("GreaterOrEqual", IMAGE, floats(4)),
    *(
        case("Einsum", *(floats(*shape) for shape in shapes), equation=equation)
        for equation, *shapes in [
            ("bhqd,bhkd->bhqk", (2, 3, 4, 5), (2, 3, 6, 5)),
            ("bchw,bnc->bnhw", (2, 3, 4, 5), (2, 6, 3)),
            ("abcd,cde", (2, 3, 4, 5), (4, 5, 6)),
            ("...ij,...jk->...ik", (2, 3, 4), (2, 4, 5)),
            ("i,j->ji", (2,), (3,)),
            ("i,i", (3,), (3,)),
            ("bii->bi", (2, 3, 3)),
            ("ij->", (2, 3)),
            ("ij,jk,kl->li", (2, 3), (3, 4), (4, 5)),
            ("ij,jk->ik", (2, 1), (3, 4)),
        ]
    ),
]

WEIGHTS, BIAS = floats(8, 24), floats(24)
PADDING = ints([[1, 1, 0], [1, 1, 1]])
PAST = floats(2, 2, 4, 4)
TABLES = [floats(5, 8), floats(7, 8), floats(2, 8), floats(8), floats(8)]
WIDE, NARROW, GROUPED_PAST = floats(2, 1, 64), floats(2, 1, 32), floats(2, 2, 6, 16)
PROMPT = [floats(1, 5, 64), floats(1, 5, 32), floats(1, 5, 32)]
NO_PAST = [floats(1, 2, 0, 16)] * 2
GROUPS = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
ANGLES = [floats(9, 8), floats(9, 8)]

RUNTIME = [
    runtime_case("Gelu", TOKENS),
    runtime_case("BiasGelu", TOKENS, floats(8)),
    runtime_case("FastGelu", TOKENS, floats(8)),
    runtime_case("QuickGelu", TOKENS),
    runtime_case("FusedMatMul", TOKENS, floats(4, 8), transB=1, alpha=0.5),
    runtime_case("FusedMatMul", floats(3, 2, 8), floats(2, 3, 4), transA=1, transBatchA=1),
    runtime_case(
        "FusedGemm", floats(2, 3), floats(3, 4), floats(4), activation="LeakyRelu", activation_alpha=0.3
    ),
    runtime_case("FusedConv", IMAGE, floats(2, 4, 1, 1), activation="Clip", activation_params=[0.0, 6.0]),
    case("SimplifiedLayerNormalization", TOKENS, floats(8), opset=17, axis=-1, epsilon=0.1),
    runtime_case(
        "SkipLayerNormalization",
        TOKENS,
        floats(2, 3, 8),
        floats(8),
        floats(8),
        floats(8),
        outputs=[1, 0, 0, 1],
    ),
    runtime_case("SkipSimplifiedLayerNormalization", TOKENS, floats(3, 8), floats(8), epsilon=0.1),
    runtime_case("EmbedLayerNormalization", ints([[4, 0, 2]] * 2), PADDING, *TABLES, PADDING, outputs=3),
    runtime_case("RotaryEmbedding", TOKENS, POSITIONS, floats(9, 2), floats(9, 2)),
    runtime_case("RotaryEmbedding", QUERY, ints([2], np.int64), CACHE, floats(9, 4), interleaved=1),
    runtime_case("Attention", TOKENS, WEIGHTS, BIAS, PADDING, num_heads=2),
    runtime_case("Attention", TOKENS, WEIGHTS, BIAS, ints([2, 3, 0, 1]), num_heads=2),
    runtime_case("Attention", TOKENS, WEIGHTS, BIAS, ints([2, 3]), num_heads=2, scale=0.1),
    runtime_case(
        "Attention",
        TOKENS,
        WEIGHTS,
        BIAS,
        None,
        None,
        floats(1, 2, 3, 3),
        num_heads=2,
        qkv_hidden_sizes=[6, 6, 12],
    ),
    runtime_case(
        "Attention",
        TOKENS,
        WEIGHTS,
        BIAS,
        None,
        floats(2, 2, 2, 4, 4),
        outputs=2,
        num_heads=2,
        unidirectional=1,
    ),
    runtime_case("MultiHeadAttention", TOKENS, floats(2, 3, 8), floats(2, 3, 8), BIAS, PADDING, num_heads=2),
    runtime_case("MultiHeadAttention", TOKENS, PAST, floats(2, 2, 4, 4), BIAS, num_heads=2),
    runtime_case(
        "MultiHeadAttention",
        TOKENS,
        TOKENS,
        TOKENS,
        None,
        None,
        None,
        PAST,
        PAST,
        outputs=3,
        num_heads=2,
        unidirectional=1,
    ),
    runtime_case("GroupQueryAttention", *PROMPT, *NO_PAST, ints([4]), ints(5), **GROUPS),
    runtime_case(
        "GroupQueryAttention",
        *PROMPT,
        *NO_PAST,
        ints([4]),
        ints(5),
        **GROUPS,
        local_window_size=2,
        softcap=2.0,
    ),
    runtime_case(
        "GroupQueryAttention",
        floats(1, 5, 128),
        None,
        None,
        *NO_PAST,
        ints([4]),
        ints(5),
        *ANGLES,
        **GROUPS,
        do_rotary=1,
    ),
    runtime_case(
        "GroupQueryAttention",
        WIDE,
        NARROW,
        NARROW * 2,
        GROUPED_PAST,
        -GROUPED_PAST,
        ints([6, 3]),
        ints(7),
        *ANGLES,
        **GROUPS,
        do_rotary=1,
        rotary_interleaved=1,
    ),
    runtime_case(
        "GroupQueryAttention",
        WIDE,
        NARROW,
        NARROW * 2,
        GROUPED_PAST,
        -GROUPED_PAST,
        ints([2, 3]),
        ints(4),
        **GROUPS,
        scale=0.2,
    ),
]
CASES = ("op", "inputs", "outputs", "opset", "attributes")


@pytest.mark.parametrize(CASES, STANDARD + OLD + RUNTIME)
def test_it_gives_the_kernels_results(op, inputs, outputs, opset, attributes):
    name = op.rpartition(".")[2]
    for open_axes in (0, 1):
        feed = save_node(op, inputs, outputs, opset, attributes, open_axes)
        result, _ = edit("--decompose", name)
        assert name not in operators()
        assert [opset.domain for opset in result.opset_import] == [""]
        assert open_axes or not RUN_TIME_SHAPES & set(operators())
        assert_same_results(feed)


@pytest.mark.parametrize(CASES, STANDARD)
def test_an_older_opset_gets_what_it_lacks_spelled_out(op, inputs, outputs, opset, attributes):
    feed = save_node(op, inputs, outputs, opset, attributes)
    result, messages = edit("--opset", "13")
    assert result.opset_import[0].version == 13
    assert op in ("Celu", "GatherND") or f"Decomposed what it lacks: 1 {op}" in messages
    assert not RUN_TIME_SHAPES & set(operators())
    assert_same_results(feed)


def test_open_lengths_are_read_at_run_time_and_layers_share_their_mask():
    write(
        """<ir_version: 11, opset_import: ["" : 23]> g (float[1,2,S,4] x) => (float[1,2,S,4] y) {
            a = Attention<is_causal = 1>(x, x, x) b = Attention<is_causal = 1>(x, x, a) y = Gelu(b) }"""
    )
    edit("--decompose", "Attention")
    assert operators()["Greater"] == operators()["Gelu"] == 1
    for length in (1, 6):
        assert_same_results({"x": floats(1, 2, length, 4)})


@pytest.mark.parametrize("align", [0, 1])
def test_an_affine_grid_of_known_size_is_computed_from_constants(align):
    write(
        f"""<ir_version: 9, opset_import: ["" : 20]> g (float[2,2,3] x) => (float[2,3,4,2] y)
            <int64[4] size = {{2, 1, 3, 4}}> {{ y = AffineGrid<align_corners = {align}>(x, size) }}"""
    )
    edit("--opset", "17")
    assert set(operators()) == {"Slice", "Reshape", "Mul", "Add"}
    assert_same_results({"x": floats(2, 2, 3)})


def test_a_doubles_epsilon_survives_the_runtimes_optimiser():
    feed = save_node(
        "RMSNormalization", [TOKENS.astype(float), floats(8).astype(float)], 1, 23, {"epsilon": 0.5}
    )
    edit("--decompose", "RMSNormalization")
    np.testing.assert_allclose(
        open_session("out.onnx").run(None, feed)[0], run("in.onnx", **feed)["y0"], rtol=1e-6
    )


def test_a_softcap_with_a_mask_says_whose_order_it_follows():
    feed = save_node("Attention", [QUERY, KEY, VALUES, floats(3, 5)], 1, 23, {"softcap": 2.0})
    assert "before the softcap" in edit("--decompose", "Attention")[1]
    assert_same_results(feed)


def test_the_runtimes_operators_go_by_one_word_and_only_one_step():
    feed = save_node("com.microsoft.SkipLayerNormalization", [TOKENS, TOKENS, floats(8)], 1, 17, {})
    edit("--decompose", "com.microsoft")
    assert operators() == {"Add": 1, "LayerNormalization": 1}
    edit("--decompose", "com.microsoft", "op:Layer*")
    assert "LayerNormalization" not in operators()
    assert_same_results(feed)


def test_what_cannot_be_decomposed_is_refused():
    write('g (float[2,3] a) => (float[2] y) { y = Einsum<equation = "ijk->i">(a) }')
    start = ("edit", "in.onnx", "-o", "out.onnx", "--decompose")
    assert "its equation 'ijk->i' does not fit" in refusal(*start, "Einsum")
    assert "Did you mean 'Gelu'" in refusal(*start, "Gelo")
    assert "'Conv' is not an operator that can be decomposed" in refusal(*start, "Conv")


FUNCTIONS = """<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
g (float[3] x, bool c) => (float[3] y, float[3] z) {
    t = local.Outer<slope = 0.2>(x, c)
    y, z = local.Leak(t)
}
<domain: "local", opset_import: ["" : 18]>
Leak <slope: float = 0.5> (x) => (y, t) { t = Neg(x) y = LeakyRelu<alpha: float = @slope>(t) }
<domain: "local", opset_import: ["" : 18, "local" : 1]>
Outer <slope> (x, c) => (y) {
    y = If(c) <then_branch = a () => (float[3] t) { t = local.Leak<slope: float = @slope>(x) },
               else_branch = b () => (float[3] z) { z = Abs(x) }>
}"""


def test_functions_are_inlined_with_their_attributes_and_defaults():
    write(FUNCTIONS)
    result, messages = edit("--inline-functions")
    assert "Inlined 3 calls of 2 functions" in messages
    assert not result.functions
    assert [opset.domain for opset in result.opset_import] == [""]
    x = np.array([-1, 2, 3], np.float32)
    np.testing.assert_allclose(run("out.onnx", x=x, c=True)["y"], [-0.5, 0.4, 0.6], rtol=1e-6)
    np.testing.assert_allclose(run("out.onnx", x=x, c=False)["z"], [-1, -2, -3])


def test_a_function_that_calls_itself_is_refused():
    write(FUNCTIONS.replace("t = Neg(x)", "t = local.Leak(x)"))
    assert "calls itself" in refusal("edit", "in.onnx", "-o", "out.onnx", "--inline-functions")
