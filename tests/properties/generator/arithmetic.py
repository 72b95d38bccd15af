"""Recipes for operators that compute by element, reduce or multiply. Any other reads one tensor."""

import numpy as np
from onnx import numpy_helper

from .call import DOMAINS, recipe
from .scope import Unfit


def narrower(call, shape):
    """A shape that broadcasts to this one."""
    kept = shape[call.choose.integer(0, len(shape)) :]
    return [1 if call.choose.chance(25) else size for size in kept]


def compatible(call, shape):
    """A shape that broadcasts with this one."""
    if call.choose.chance(15):
        return [call.choose.size() if size == 1 else size for size in [1, *shape]][-4:]
    return narrower(call, shape)


@recipe("Add", "Sub", "Mul", "And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "StringConcat")
@recipe("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")
def binary(call):
    other = compatible(call, call.tensor().shape)
    if call.dtype(1).kind in "fi" and call.choose.chance(25):
        neutral = call.choose.pick([0, 1])
        call.weight(1, other, neutral, neutral)
    else:
        call.tensor(1, other)
    if call.choose.chance(30):
        call.inputs = {0: call.inputs[1], 1: call.inputs[0]}


@recipe("Div", "Mod")
def division(call):
    # A whole number divided by zero would end the process.
    other = compatible(call, call.tensor().shape)
    is_negative = call.dtype(1).kind != "u" and call.choose.chance(25)
    call.weight(1, other, *((-3, -2) if is_negative else (1, 3)))
    if call.op == "Mod" and call.dtype(0).kind == "f":
        call.give("fmod", 1)
    else:
        call.offer("fmod", call.choose.integer(0, 1))


@recipe("Pow", "BitShift")
def power(call):
    call.weight(1, compatible(call, call.tensor().shape), call.choose.integer(0, 2), 2)


@recipe("PRelu")
def prelu(call):
    call.weight(1, narrower(call, call.tensor().shape))


@recipe("Min", "Max", "Sum", "Mean")
def variadic(call):
    shape = call.tensor().shape
    for slot in range(1, call.choose.integer(1, 3)):
        call.tensor(slot, narrower(call, shape) if call.opset >= 8 else shape)


@recipe("Where")
def where(call):
    shape = call.tensor(1).shape
    call.tensor(0, compatible(call, shape))
    call.tensor(2, narrower(call, shape))


@recipe("Clip")
def clip(call):
    call.tensor()
    call.offer("min", call.choose.pick([0, 1] if call.dtype(0).kind == "u" else [0, -1, 2]))
    call.offer("max", call.choose.pick([1, 6, 0]))


@recipe("Cast", "CastLike")
def cast(call):
    source = call.tensor()
    if source.data.dtype.kind == "O" or (
        source.data.dtype.kind == "f" and not np.isfinite(source.data).all()
    ):
        raise Unfit("the result is not defined")
    if call.op == "CastLike":
        like = call.tensor(1).data.dtype
        if like.kind == "O" or (like.kind == "u" and source.data.dtype.kind == "f"):
            raise Unfit("the result is not defined")


@recipe("Sqrt", "Log", "Acosh", "Reciprocal")
def positive(call):
    if call.choose.chance(30):
        call.tensor()
    else:
        call.fresh(0, call.choose.shape(), 1, 4)


@recipe("Bernoulli")
def bernoulli(call):
    call.fresh(0, call.choose.shape(), 0, 1)


@recipe("Dropout")
def dropout(call):
    call.tensor()
    call.offer("ratio", call.choose.pick([0.5, 0]))
    call.offer("training_mode", call.choose.chance(20))


@recipe(*(op for op in DOMAINS if op.startswith("Reduce")))
def reduction(call):
    rank = call.tensor().rank
    if rank and call.wants("axes"):
        call.give_axes(call.some_axes(rank, fewest=0 if "axes" in call.slots else 1), rank)


@recipe("ArgMax", "ArgMin", "Softmax", "LogSoftmax", "Hardmax", "LpNormalization")
def along_axis(call):
    default = call.schema.attributes["axis"].default_value.i
    call.axis(call.tensor(ranks=(1, 4)).rank, default)


@recipe("CumSum")
def running_sum(call):
    call.axis(call.tensor(ranks=(1, 4)).rank)


@recipe("TopK")
def top_k(call):
    shape = call.tensor(ranks=(1, 4)).shape
    count = call.choose.integer(0, shape[call.axis(len(shape), -1)])
    call.give("K", [count])
    call.give("k", count)
    call.offer("sorted", 1)  # Otherwise the order is open.


@recipe("Unique")
def unique(call):
    value = call.fresh(0, [call.choose.integer(1, 4) for _ in range(call.choose.integer(1, 3))])
    if call.wants("axis"):
        call.axis(value.rank)


def right_factor(call, left):
    columns = call.choose.size()
    batch = compatible(call, left[:-2])
    return call.choose.pick([[left[-1], columns], [*batch, left[-1], columns], [left[-1]]])


@recipe("MatMul")
def matmul(call):
    call.weight(1, right_factor(call, call.tensor(ranks=(1, 4)).shape))


@recipe("Gemm")
def gemm(call):
    shape = call.tensor(ranks=(2, 2)).shape
    rows, inner = reversed(shape) if call.offer("transA", call.choose.integer(0, 1)) else shape
    columns = call.choose.size()
    call.weight(1, [columns, inner] if call.offer("transB", call.choose.integer(0, 1)) else [inner, columns])
    if call.wants("C"):
        call.weight(2, narrower(call, [rows, columns]))


@recipe("Einsum")
def einsum(call):
    equation = call.choose.pick(
        ["ij,jk->ik", "ij->ji", "ii->i", "ij", "ji", "ij,jk", "...ij,...jk->...ik", "i,j->ij", "ij->", "i, i"]
    )
    call.give("equation", equation)
    sizes = {letter: call.choose.integer(1, 4) for letter in "ijk"}
    for slot, term in enumerate(equation.partition("->")[0].split(",")):
        batch = call.choose.pick([[2], [1]]) if "." in term else []
        call.tensor(slot, batch + [sizes[letter] for letter in term.strip(" .")])


@recipe("Det")
def determinant(call):
    call.tensor(0, call.choose.shape(0, 1) + [call.choose.integer(1, 3)] * 2)


@recipe("Range")
def counting(call):
    step = call.choose.pick([1, 2, -1, -3, *([0.5, 0.1, 0.3] if call.dtype(0).kind == "f" else [])])
    start = call.choose.integer(-2, 3)
    call.give("start", start)
    call.give("limit", start + step * call.choose.integer(-1, 9) + call.choose.integer(0, 1))
    call.give("delta", step)


@recipe("Constant")
def constant(call):
    forms = {"value_int": 3, "value_ints": [2, 1], "value_float": 0.5, "value_floats": [1.0, -2.0]}
    forms["value"] = numpy_helper.from_array(call.choose.array(call.choose.shape(), "f"))
    call.give(*call.choose.pick(item for item in forms.items() if call.has(item[0])))


@recipe("ConstantOfShape")
def constant_of_shape(call):
    call.give("input", call.choose.shape())
    dtype = call.choose.pick(["float32", "int64", "bool", "float16"])
    call.offer("value", numpy_helper.from_array(call.choose.array([1], dtype)))


@recipe("RandomNormal", "RandomUniform")
def random(call):
    call.give("shape", call.choose.shape(1, 3))


@recipe("Multinomial", "EyeLike")
def matrix(call):
    call.tensor(ranks=(2, 2))


@recipe("BlackmanWindow", "HammingWindow", "HannWindow")
def window(call):
    call.give("size", call.choose.integer(2, 9))


@recipe("MelWeightMatrix")
def mel_weights(call):
    call.give("num_mel_bins", call.choose.integer(1, 4))
    call.give("dft_length", call.choose.pick([16, 15, 32]))
    call.give("sample_rate", 8000)
    call.give("lower_edge_hertz", 0)
    call.give("upper_edge_hertz", 3000)


@recipe("DFT")
def fourier(call):
    is_complex = call.choose.chance(30)
    signal = call.tensor(0, [*call.choose.integers(call.choose.integer(2, 3), 1, 6), 2 if is_complex else 1])
    axis = call.choose.integer(1, signal.rank - 2)
    call.offer("axis", call.signed(axis, signal.rank))
    call.offer("dft_length", call.choose.integer(1, 8))
    if not call.offer("inverse", call.choose.integer(0, 1)) and not is_complex:
        call.offer("onesided", call.choose.integer(0, 1))
    call.settled.add("onesided")


@recipe("STFT")
def short_time_fourier(call):
    call.tensor(0, [call.choose.integer(1, 2), call.choose.integer(8, 20), 1])
    length = call.choose.integer(2, 8)
    call.give("frame_step", call.choose.integer(1, 5))
    has_window = call.wants("window")
    if has_window:
        call.weight(2, [length])
    if not has_window or call.choose.chance():
        call.give("frame_length", length)
    call.offer("onesided", call.choose.integer(0, 1))
