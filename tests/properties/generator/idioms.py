"""Runs of nodes that exporters write, and that ONNX Runtime's optimiser looks for."""

from onnx import TensorProto, helper


def activations(scope):
    earlier = [v for v in scope.tensors() if v.rank == 3 and v.data.dtype == "f" and min(v.shape) > 0]
    if earlier and earlier[-1].shape[-1] > 2:
        return earlier[-1]
    return scope.input(scope.choose.array([scope.choose.integer(1, 2), 3, 4], "f"))


def weight(scope, *shape):
    return scope.constant(scope.choose.array(shape, "f", -1, 1))


def mean(scope, x):
    if scope.parts.opset >= 18:
        return scope.op("ReduceMean", x, scope.constant([-1]))
    return scope.op("ReduceMean", x, axes=[-1 if scope.parts.opset >= 11 else 2])


def normalisation(scope):
    """LayerNorm or RMSNorm, with the residual sum before it and the gain after it."""
    choose, op = scope.choose, scope.op
    x = activations(scope)
    if choose.chance():
        x = op("Add", x, op("Tanh", x))
    if choose.chance(25):
        x = op("Cast", x, to=TensorProto.FLOAT)
    is_centred = choose.chance()
    if is_centred:
        x = op("Sub", x, mean(scope, x))
    squares = op("Mul", x, x) if choose.chance(25) else op("Pow", x, scope.constant(2, "f"))
    epsilon = scope.constant(choose.pick([1e-5, 1e-12, 1e-6]), "f")
    deviation = op("Sqrt", op("Add", mean(scope, squares), epsilon))
    way = choose.pick(["Div", "Div", "Reciprocal", "one over"])
    if way == "Div":
        y = op("Div", x, deviation)
    elif way == "Reciprocal":
        y = op("Mul", x, op("Reciprocal", deviation))
    else:
        y = op("Mul", x, op("Div", scope.constant(1, "f"), deviation))
    if choose.chance(25):
        y = op("Cast", y, to=TensorProto.FLOAT)
    y = op("Mul", *choose.shuffled([y, weight(scope, x.shape[-1])]))
    return [op("Add", y, weight(scope, x.shape[-1])) if is_centred else y]


def dense(scope):
    x = activations(scope)
    return [scope.op("Add", scope.op("MatMul", x, weight(scope, x.shape[-1], 4)), weight(scope, 4))]


def gelu(scope):
    op, x = scope.op, activations(scope)
    gate = op("Add", op("Erf", op("Div", x, scope.constant(2**0.5, "f"))), scope.constant(1, "f"))
    return [op("Mul", op("Mul", x, gate), scope.constant(0.5, "f"))]


def gated(scope):
    """Swish, Mish or HardSwish, and now and then a lookalike."""
    choose, op, x = scope.choose, scope.op, activations(scope)
    way = choose.pick(["Swish", "Mish", "HardSwish"])
    if way == "Swish":
        gate = op("Sigmoid", op("Mul", x, scope.constant(choose.pick([1, 1.702]), "f")))
    elif way == "Mish":
        gate = op("Tanh", op(choose.pick(["Softplus", "Softplus", "Softsign"]), x))
    else:
        gate = op("HardSigmoid", x, alpha=choose.pick([1 / 6, 1 / 6, 0.2]))
    return [op("Mul", *choose.shuffled([x, gate]))]


def masked_attention(scope):
    op, x = scope.op, activations(scope)
    scores = op("Div", op("MatMul", x, op("Transpose", x, perm=[0, 2, 1])), scope.constant(2, "f"))
    hidden = scope.input(scope.choose.array([x.shape[1]], "f", 0, 0))
    mask = op("Mul", hidden, scope.constant(scope.choose.pick([-1e4, -3.4e38]), "f"))
    return [op("MatMul", op("Softmax", op("Add", scores, mask), axis=2), x)]


def dynamic_quantisation(scope):
    op, x = scope.op, activations(scope)
    names = [scope.new_name() for _ in range(3)]
    codes, scale, zero = scope.add(helper.make_node("DynamicQuantizeLinear", [x.name], names))
    weights = scope.constant(scope.choose.array([x.shape[-1], 4], "int8", -60, 60))
    sums = op(
        "Cast", op("MatMulInteger", codes, weights, zero, scope.constant(0, "int8")), to=TensorProto.FLOAT
    )
    return [op("Mul", sums, op("Mul", scale, scope.constant(1 / 64, "f")))]


def quantised_tensor(scope):
    scale, zero = scope.constant(0.125, "f"), scope.constant(128, "uint8")
    return [
        scope.op("DequantizeLinear", scope.op("QuantizeLinear", activations(scope), scale, zero), scale, zero)
    ]


IDIOMS = [
    normalisation,
    normalisation,
    dense,
    gelu,
    gated,
    masked_attention,
    dynamic_quantisation,
    quantised_tensor,
]
