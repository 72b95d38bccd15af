"""testcase --gradients, against finite differences on ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper
from program import ROOT, refusal, scalpel, write

IMAGE = (2, 4, 5, 6)

# The body computes y from the weights a, b, c…, whose shapes follow. A third entry is the opset.
CASES = [
    *[(f"y = {op}(a)", [(2, 3)]) for op in ["Abs", "Cos", "Erf", "Exp", "Gelu", "Identity", "LeakyRelu"]],
    *[(f"y = {op}(a)", [(2, 3)]) for op in ["Neg", "Relu", "Sigmoid", "Sin", "Softplus", "Tanh"]],
    *[(f"p = Exp(a) y = {op}(p)", [(2, 3)]) for op in ["Log", "Reciprocal", "Sqrt"]],
    *[(f"y = {op}(a, b)", [(2, 1, 3), (4, 1)]) for op in ["Add", "Sub", "Mul", "Min", "Max"]],
    ("y = Mul(a, a)", [()]),
    ("y = Sum(a, b, a)", [(2, 3), (3,)]),
    ("p = Exp(b) y = Div(a, p)", [(2, 3), (2, 1)]),
    ("p = Exp(a) y = Pow(p, b)", [(2, 3), (3,)]),
    ("k = Constant<value_int = 3>() y = Pow(a, k)", [(2, 3)]),
    ("y = PRelu(a, b)", [(4, 3), (3,)]),
    ('y = Gelu<approximate = "tanh">(a)', [(2, 3)]),
    ("y = HardSigmoid<alpha = 0.9>(a)", [(4, 3)]),
    ("k = Constant<value_float = 3.1>() s = Mul(a, k) y = HardSwish(s)", [(6, 5)]),
    ("y = LeakyRelu<alpha = 0.3>(a)", [(4, 3)]),
    ("h = Abs(b) l = Neg(h) y = Clip(a, l, h)", [(4, 5), ()]),
    ("y = Clip(a, , b)", [(4, 5), ()]),
    ("y = Clip<min = -0.4, max = 0.5>(a)", [(4, 5)], 10),
    ("m = Less(a, b) y = Where(m, a, c)", [(4, 3), (3,), (4, 1)]),
    ("d = Cast<to = 11>(a) m = Mul(d, d) y = CastLike(m, a)", [(2, 3)]),
    ("y, m = Dropout(a)", [(2, 3)]),
    ("f = Floor(a) y = Mul(a, f)", [(2, 3)]),
    ("s = Constant<value_ints = [3, -1]>() y = Reshape(a, s)", [(2, 3, 2)]),
    ("y = Flatten<axis = 2>(a)", [(2, 3, 2)]),
    ("u = Unsqueeze<axes = [0]>(a) y = Squeeze(u)", [(2, 1, 3)], 11),
    ("y = Transpose<perm = [1, 2, 0]>(a)", [(2, 3, 4)]),
    ("y = Transpose(a)", [(2, 3, 4)]),
    ("s = Constant<value_ints = [2, 1, 4]>() y = Expand(a, s)", [(3, 1)]),
    ("y = Concat<axis = -1>(a, b, a)", [(2, 3), (2, 1)]),
    ("p, q, y = Split<axis = 1, num_outputs = 3>(a)", [(2, 8)]),
    ("i = Constant<value = int64[2, 2] {0, -1, 2, 0}>() y = Gather<axis = 1>(a, i)", [(2, 3, 2)]),
    ("i = Constant<value_int = 1>() y = Gather(a, i)", [(3, 2)]),
    ("i = Constant<value = int64[2, 2] {0, 0, 2, 1}>() y = GatherElements<axis = 1>(a, i)", [(2, 3)]),
    ("i = Constant<value = int64[3, 1] {1, 0, 1}>() y = GatherND(a, i)", [(2, 3)]),
    (
        "s = Constant<value_ints = [-1]>() e = Constant<value_ints = [-9]>() y = Slice(a, s, e, s, s)",
        [(2, 4)],
    ),
    ("y = Slice<starts = [1], ends = [3], axes = [1]>(a)", [(2, 4)], 9),
    ("p = Constant<value_ints = [1, -1, 0, 2]>() y = Pad(a, p, b)", [(2, 4), ()]),
    ('y = Pad<pads = [0, 2, 1, 1], mode = "reflect">(a)', [(3, 4)], 10),
    ("r = Constant<value_ints = [2, 3]>() y = Tile(a, r)", [(2, 2)]),
    ("y = Trilu<upper = 0>(a)", [(3, 4)]),
    ("s = SpaceToDepth<blocksize = 2>(a) y = Relu(s)", [(1, 2, 2, 4)]),
    ('y = DepthToSpace<blocksize = 2, mode = "CRD">(a)', [(1, 8, 2, 1)]),
    *[
        ("y = MatMul(a, b)", shapes)
        for shapes in [
            [(2, 3), (3, 4)],
            [(2, 1, 2, 3), (3, 3, 4)],
            [(3,), (2, 3, 4)],
            [(2, 4, 3), (3,)],
            [(3,), (3,)],
        ]
    ],
    ("y = Gemm(a, b)", [(2, 3), (3, 4)]),
    ("y = Gemm<transA = 1, transB = 1, alpha = 0.5, beta = 2.0>(a, b, c)", [(3, 2), (4, 3), (4,)]),
    *[
        (f"y = {op}<axis = 1>(a)", [(2, 3, 2)], opset)
        for op in ["Softmax", "LogSoftmax"]
        for opset in [11, 13]
    ],
    ("y = Softmax(a)", [(2, 3, 2)]),
    ("y = ReduceMean<axes = [0, -1], keepdims = 0>(a)", [(2, 3, 2)], 17),
    ("y = ReduceMean(a)", [(2, 3)]),
    ("x = Constant<value_ints = [1]>() y = ReduceSum(a, x)", [(2, 3, 2)]),
    ("y = ReduceSum<noop_with_empty_axes = 1>(a)", [(2, 3)]),
    ("y = GlobalAveragePool(a)", [IMAGE]),
    ("y = LayerNormalization(a, b, c)", [(2, 3, 5), (5,), (5,)]),
    ("y = LayerNormalization<axis = 1, epsilon = 0.3>(a, b)", [(2, 3, 4), (3, 4)]),
    ("y = RMSNormalization(a, b)", [(2, 3, 5), (5,)], 23),
    ("y = InstanceNormalization(a, b, c)", [(2, 3, 5), (3,), (3,)]),
    ("v = Exp(e) y = BatchNormalization(a, b, c, d, v)", [(2, 3, 2, 2), (3,), (3,), (3,), (3,)]),
    ("y = Conv(a, b, c)", [IMAGE, (3, 4, 3, 2), (3,)]),
    ("y = Conv<strides = [2, 3], pads = [1, 0, 2, 1]>(a, b)", [IMAGE, (3, 4, 3, 2)]),
    ("y = Conv<strides = [2, 2]>(a, b)", [IMAGE, (3, 4, 1, 1)]),
    ("y = Conv<group = 2, dilations = [2, 1], strides = [1, 2]>(a, b)", [IMAGE, (6, 2, 2, 3)]),
    ('y = Conv<auto_pad = "SAME_LOWER", strides = [2, 1]>(a, b)', [IMAGE, (2, 4, 2, 4)]),
    ('y = Conv<auto_pad = "SAME_UPPER", group = 3>(a, b)', [(2, 3, 7), (3, 1, 4)]),
    ("y = Conv(a, b)", [(1, 2, 3, 3, 3), (2, 2, 2, 1, 2)]),
    ("y = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(a)", [IMAGE]),
    ("y = MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1>(a)", [(2, 2, 5)]),
    ("y = AveragePool<kernel_shape = [3, 2], strides = [2, 2], pads = [1, 1, 1, 0]>(a)", [IMAGE]),
    ("y = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = 1>(a)", [IMAGE]),
    ("y = AveragePool<kernel_shape = [2], strides = [2], ceil_mode = 1>(a)", [(2, 2, 5)]),
]


def with_weights(text, weights, opset=21):
    model = write(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in weights.items())
    onnx.save(model, "in.onnx")
    return model


def written_gradients(data_set="case/test_data_set_0"):
    count = len(list(Path(data_set).glob("gradient_*")))
    tensors = [onnx.load_tensor(f"{data_set}/gradient_{i}.pb") for i in range(count)]
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_rule_agrees_with_finite_differences(case):
    body, shapes, opset = (*case, 21)[:3]
    random = np.random.default_rng(0)
    # Distinct values, well apart and off zero, so that no step crosses a kink.
    sizes = [int(np.prod(shape)) for shape in shapes]
    values = random.permutation((np.arange(sum(sizes)) + 0.37) / sum(sizes) * 2.6 - 1.3).astype(np.float32)
    parts = np.split(values, np.cumsum(sizes)[:-1])
    weights = {name: part.reshape(shape) for name, part, shape in zip("abcde", parts, shapes, strict=False)}
    # The sum of a Softmax is constant, so each element of y gets a factor of its own.
    model = with_weights(
        f"g (float[] factors) => (float[] z) {{ {body} z = Mul(y, factors) }}", weights, opset
    )
    model.graph.input.extend(onnx.helper.make_tensor_value_info(name, 1, None) for name in weights)
    del model.graph.initializer[:]
    session = ort.InferenceSession(model.SerializeToString())
    shape = session.run(None, {**weights, "factors": np.ones((), np.float32)})[0].shape
    factors = random.uniform(0.5, 2, shape).astype(np.float32)
    np.save("factors.npy", factors)

    scalpel("testcase", "in.onnx", "-o", "case", "--gradients", "--load-inputs", "factors.npy")
    gradients = written_gradients()

    def results(name, position, change):
        moved = weights[name].copy()
        moved[position] += change
        return session.run(None, {**weights, name: moved, "factors": factors})[0].astype(np.float64)

    step = 2**-8
    for name, value in weights.items():
        slopes = [
            (results(name, at, step) - results(name, at, -step)).sum() / (2 * step)
            for at in np.ndindex(value.shape)
        ]
        got = gradients.get(name, np.zeros_like(value))
        assert (got.shape, got.dtype) == (value.shape, value.dtype)
        np.testing.assert_allclose(got.ravel(), slopes, rtol=3e-3, atol=3e-3)


def test_every_rule_has_a_case():
    sources = "".join(path.read_text() for path in (ROOT / "core/gradient").glob("*.cpp"))
    tables = "".join(re.findall(r"\nGradientRules \w+\(\) \{.*?\n\}", sources, re.DOTALL))
    rules = set(re.findall(r'\{"([A-Z]\w+)",', tables))
    assert len(rules) > 50
    assert rules <= set(re.findall(r"= (\w+)", " ".join(case[0] for case in CASES)))


def test_all_outputs_are_summed_in_each_data_set_and_in_the_type_of_the_weight():
    with_weights(
        """g (float16[2] x) => (float16[2] y, float16[2] z, int64[1] n)
        { y = Mul(x, w) z = Add(y, w) n = Shape(w) }""",
        {"w": np.float16([3, 4])},
    )
    for number, values in enumerate([[1, 2], [5, 7]]):
        Path(f"sets/test_data_set_{number}").mkdir(parents=True)
        onnx.save_tensor(
            numpy_helper.from_array(np.float16(values)), f"sets/test_data_set_{number}/input_0.pb"
        )
    scalpel("testcase", "in.onnx", "-o", "case", "--gradients", "--load-inputs", "sets")
    np.testing.assert_array_equal(written_gradients()["w"], np.float16([3, 5]), strict=True)
    np.testing.assert_array_equal(written_gradients("case/test_data_set_1")["w"], np.float16([11, 15]))
    scalpel("run", "case")


def test_weights_without_a_gradient_draw_a_warning():
    one = np.float32([-1.5])
    with_weights(
        """g (float[1] x) => (float[1] y) {
            r = Round(stepped) p = Pow(base, two) d = Hardmax(dead) h = Hardmax(x) y = Sum(r, p, h) }""",
        {"unused": one, "stepped": one, "base": one, "two": np.float32(2), "dead": one},
    )
    messages = scalpel("testcase", "in.onnx", "-o", "case", "--gradients").stderr
    assert written_gradients() == {"base": [-3]}
    assert "'unused', 'stepped', 'dead'" in messages
    assert "not finite on these inputs: 'two'" in messages


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("t = Tan(w) y = Atan(t)", ["Tan", "Atan"]),
        ("t = Constant<value = bool {1}>() y = Dropout(w, , t)", ["Dropout", "training mode"]),
        ("u, m = LayerNormalization(w, w) y = Add(u, m)", ["LayerNormalization"]),
        (
            """t = Constant<value = bool {1}>()
            y = If(t) <then_branch = a () => (float[2] p) { p = Neg(w) },
                       else_branch = b () => (float[2] q) { q = Neg(x) }>""",
            ["If"],
        ),
    ],
)
def test_an_operator_without_a_rule_is_named_and_nothing_is_written(body, named):
    with_weights(f"g (float[2] x) => (float[2] y) {{ {body} }}", {"w": np.float32([1, 2])})
    message = refusal("testcase", "in.onnx", "-o", "case", "--gradients")
    assert all(word in message for word in named), message
