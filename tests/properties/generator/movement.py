"""Recipes for operators that move elements, or change only the shape."""

import math

import numpy as np

from .arithmetic import compatible
from .call import recipe
from .scope import Unfit


def indices(call, shape, size):
    if size == 0:
        raise Unfit("nothing to index")
    return call.choose.array(shape, "int64", -size if call.opset >= 11 else 0, size - 1)


@recipe("Shape")
def shape_of(call):
    call.tensor()
    call.offer("start", call.choose.integer(-5, 5))
    call.offer("end", call.choose.integer(-5, 5))


@recipe("Reshape")
def reshape(call):
    source = call.tensor().shape
    target = call.choose.shuffled(source) if call.choose.chance(30) else list(source)
    if len(target) > 1 and call.choose.chance():
        first = call.choose.integer(0, len(target) - 2)
        target[first : first + 2] = [math.prod(target[first : first + 2])]
    if len(target) < 4 and call.choose.chance(40):
        target.insert(call.choose.integer(0, len(target)), 1)
    if not call.offer("allowzero", call.choose.integer(0, 1)):
        for axis, (old, new) in enumerate(zip(source, target, strict=False)):
            target[axis] = 0 if old == new and call.choose.chance(30) else new
    if target and call.choose.chance(40):
        target[call.choose.integer(0, len(target) - 1)] = -1
    call.give("shape", target)


@recipe("Flatten")
def flatten(call):
    rank = call.tensor().rank
    axis = call.choose.integer(-rank if call.opset >= 11 else 0, rank)
    (call.offer if rank else call.give)("axis", axis)


@recipe("Squeeze")
def squeeze(call):
    shape = call.tensor().shape
    ones = call.choose.shuffled(axis for axis, size in enumerate(shape) if size == 1)
    if ones and call.wants("axes"):
        call.give_axes(ones[: call.choose.integer(1, len(ones))], len(shape))
    elif "axes" in call.slots and call.choose.chance(20):
        call.give_axes([], len(shape))


@recipe("Unsqueeze")
def unsqueeze(call):
    added = call.choose.integer(1, 2)
    rank = call.tensor(ranks=(0, 3)).rank + added
    call.give_axes(call.choose.shuffled(range(rank))[:added], rank)


@recipe("Transpose")
def transpose(call):
    call.offer("perm", call.choose.shuffled(range(call.tensor(ranks=(1, 5)).rank)))


@recipe("Concat")
def concat(call):
    shape = call.tensor(ranks=(1, 4)).shape
    axis = call.axis(len(shape))
    for slot in range(1, call.choose.integer(1, 3)):
        shape[axis] = call.choose.size() if call.choose.chance() else shape[axis]
        call.tensor(slot, shape)


def partition(call, total, count):
    cuts = sorted(call.choose.integers(count - 1, 0, total))
    return [end - start for start, end in zip([0, *cuts], [*cuts, total], strict=True)]


@recipe("Split")
def split(call):
    shape = call.tensor(ranks=(1, 4)).shape
    size = shape[call.axis(len(shape), 0)]
    call.output_count = call.choose.integer(1, 3)
    if call.wants("split") or (size % call.output_count and not call.has("num_outputs")):
        call.give("split", partition(call, size, call.output_count))
    else:
        call.give("num_outputs", call.output_count)


@recipe("Slice")
def slicing(call):
    shape = call.tensor(ranks=(1, 4)).shape
    axes = call.some_axes(len(shape))
    if call.wants("axes"):
        call.give_axes(axes, len(shape))
    limits = np.iinfo(call.dtype(1) if "starts" in call.slots else "int64")
    far = [int(limits.max), int(limits.min), int(limits.max) - 1, -int(limits.max), 2**31 - 1]
    for name in ("starts", "ends"):
        call.give(
            name,
            [call.choose.pick(far) if call.choose.chance(25) else call.choose.integer(-7, 7) for _ in axes],
        )
    call.offer("steps", [call.choose.pick([1, -1, 2, -2, 9]) for _ in axes])


@recipe("Pad")
def pad(call):
    shape = call.tensor(ranks=(1, 4)).shape
    axes = list(range(len(shape)))
    if call.wants("axes"):
        axes = call.some_axes(len(shape))
        call.give_axes(axes, len(shape))
    modes = ["constant", "edge", "reflect", *(["wrap"] if call.opset >= 19 else [])]
    is_constant = call.offer("mode", call.choose.pick(modes), "constant") == "constant"
    if not is_constant and 0 in shape:
        raise Unfit("nothing to repeat")

    def amount(axis):
        if axis < 2 < len(shape) and not call.choose.chance(25):
            return 0
        # Past the tensor's own size, the runtime would read outside it.
        return call.choose.integer(-min(shape[axis] // 2, 1), 2) if is_constant else min(shape[axis] - 1, 1)

    call.give("pads", [amount(axis) for axis in axes * 2])
    call.offer("constant_value" if call.opset >= 11 else "value", call.choose.integer(0, 1))


@recipe("CenterCropPad")
def center_crop_pad(call):
    rank = call.tensor(ranks=(1, 3)).rank
    axes = list(range(rank))
    if call.wants("axes"):
        axes = call.some_axes(rank)
        call.give_axes(axes, rank)
    call.give("shape", call.choose.integers(len(axes), 1, 6))


@recipe("Expand")
def expand(call):
    call.give("shape", compatible(call, call.tensor().shape))


@recipe("Tile")
def tile(call):
    call.give("repeats", [call.choose.pick([1, 1, 2, 3, 0]) for _ in call.tensor(ranks=(1, 4)).shape])


@recipe("Gather")
def gather(call):
    shape = call.tensor(ranks=(1, 4)).shape
    call.give("indices", indices(call, call.choose.shape(0, 2), shape[call.axis(len(shape), 0)]))


@recipe("GatherElements")
def gather_elements(call):
    shape = call.tensor(ranks=(1, 3)).shape
    size = shape[call.axis(len(shape), 0)]
    call.give("indices", indices(call, [call.choose.integer(min(dim, 1), dim) for dim in shape], size))


@recipe("GatherND")
def gather_nd(call):
    shape = call.tensor(ranks=(1, 4)).shape
    batch = call.offer("batch_dims", call.choose.integer(0, len(shape) - 1), 0)
    depth = call.choose.integer(1, len(shape) - batch)
    wanted = [*shape[:batch], *call.choose.shape(0, 1), depth]
    call.give("indices", indices(call, wanted, min(shape)))


def offer_reduction(call):
    reductions = ["none", "add", "mul", *(["max", "min"] if call.opset >= 18 else [])]
    call.offer("reduction", call.choose.pick(reductions))


@recipe("Scatter", "ScatterElements")
def scatter_elements(call):
    shape = call.tensor(ranks=(1, 3)).shape
    axis = call.axis(len(shape), 0)
    size, shape[axis] = shape[axis], 1  # So that no place is written twice.
    call.give("indices", indices(call, shape, size))
    call.tensor(2, shape)
    offer_reduction(call)


@recipe("ScatterND")
def scatter_nd(call):
    shape = call.tensor(ranks=(1, 3)).shape
    depth = call.choose.integer(1, len(shape))
    call.give("indices", indices(call, [1, depth], min(shape)))
    call.tensor(2, [1, *shape[depth:]])
    offer_reduction(call)


@recipe("Compress")
def compress(call):
    value = call.tensor(ranks=(1, 3))
    size = value.shape[call.axis(value.rank)] if call.wants("axis") else value.data.size
    call.fresh(1, [call.choose.integer(0, size)])


@recipe("OneHot")
def one_hot(call):
    rank = call.fresh(0, call.choose.shape(0, 3), 0, 0 if call.dtype(0).kind == "f" else 3).rank
    depth = call.choose.integer(1, 4)
    call.give("depth", [depth] if call.choose.chance(30) else depth)
    call.give("values", [0, 2])
    call.axis(rank + 1, -1)


@recipe("Trilu")
def triangle(call):
    call.tensor(ranks=(2, 4))
    call.offer("k", call.choose.integer(-3, 3))


@recipe("ReverseSequence")
def reverse_sequence(call):
    shape = call.tensor(ranks=(2, 4)).shape
    batch = call.give("batch_axis", call.choose.integer(0, 1))
    time = call.give("time_axis", 1 - batch)
    call.give("sequence_lens", call.choose.integers(shape[batch], min(shape[time], 1), shape[time]))


@recipe("DepthToSpace", "SpaceToDepth")
def blocks(call):
    block = call.give("blocksize", call.choose.integer(1, 2))
    batch, channels, height, width = call.choose.integers(4, 1, 3)
    if call.op == "DepthToSpace":
        call.tensor(0, [batch, channels * block * block, height, width])
    else:
        call.tensor(0, [batch, channels, height * block, width * block])
