"""Recipes for the operators of quantised models."""

import numpy as np

from .arithmetic import right_factor
from .call import recipe
from .layers import filters


@recipe("QuantizeLinear", "DequantizeLinear")
def linear(call):
    shape = call.tensor().shape
    if shape and call.wants("axis"):
        axis = call.axis(len(shape))
        is_blocked = call.wants("block_size")
        if is_blocked:
            shape[axis] = -(-shape[axis] // call.give("block_size", 2))
        shape = shape if is_blocked else [shape[axis]]
    else:
        shape = []
    if call.op == "QuantizeLinear":
        call.bound_types[call.formal(1).type_str] = call.dtype(0)
    call.weight(1, shape, 0.125, 1)
    if call.wants(call.formal(2).name):
        call.weight(2, shape, 0, 0 if call.dtype(2) == np.int32 else 3)


def give_scales(call):
    for name in call.slots:
        if name.endswith("_scale"):
            call.give(name, 0.5)
        if name.endswith("_zero_point"):
            call.offer(name, call.choose.integer(0, 1))


@recipe("MatMulInteger", "QLinearMatMul")
def integer_product(call):
    left = call.fresh(0, call.choose.integers(call.choose.integer(1, 3), 1, 4)).shape
    call.weight(1 if call.op == "MatMulInteger" else 3, right_factor(call, left))
    call.bound_types["T3"] = call.dtype(0)
    give_scales(call)


@recipe("ConvInteger", "QLinearConv")
def integer_convolution(call):
    channels = filters(call, 1 if call.op == "ConvInteger" else 3)
    call.bound_types["T3"] = call.dtype(0)
    give_scales(call)
    if call.wants("B"):
        call.weight(8, [channels])
