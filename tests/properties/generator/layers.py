"""Recipes for the layers of networks: windows, sampling, normalisation, recurrence, attention and losses."""

import math

import numpy as np

from .call import recipe
from .scope import Unfit


def image(call, spatial=None):
    """A tensor with a batch, channels and sides, none of them empty."""
    ranks = (3, 5) if spatial is None else (spatial + 2, spatial + 2)
    earlier = [
        value
        for value in call.scope.tensors()
        if ranks[0] <= value.rank <= ranks[1] and value.data.size and value.data.dtype == call.dtype(0)
    ]
    if earlier and not call.choose.chance(25):
        return call.connect(0, earlier[-1]).shape
    spatial = spatial or call.choose.pick([2, 1, 2, 1, 3])
    sides = call.choose.integers(spatial, 1, 10 if spatial < 3 else 4)
    return call.fresh(0, [call.choose.integer(1, 2), call.choose.integer(1, 4), *sides]).shape


def window(call, sides, may_exceed=False):
    """Chooses the window's attributes, and returns the kernel's shape."""
    count = len(sides)
    kernel = [call.choose.integer(1, 4 if may_exceed else min(side, 4)) for side in sides]
    call.offer("kernel_shape", kernel)
    call.offer("strides", call.choose.integers(count, 1, 4))
    spacious = [may_exceed or 2 * size - 1 <= side for size, side in zip(kernel, sides, strict=True)]
    call.offer("dilations", [call.choose.integer(1, 2 if fits else 1) for fits in spacious])
    auto_pad = call.choose.pick(["NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"])
    if call.offer("auto_pad", auto_pad, "NOTSET") == "NOTSET":
        call.offer("pads", [call.choose.integer(0, size - 1) for size in kernel * 2])
    return kernel


def filters(call, slot):
    """Chooses a convolution's data and weights, and returns how many channels it makes."""
    _, channels, *sides = image(call)
    groups = call.offer("group", call.choose.pick([1, channels]), 1)
    made = groups * call.choose.integer(1, 3)
    call.weight(slot, [made, channels // groups, *window(call, sides)])
    return made


@recipe("Conv")
def convolution(call):
    channels = filters(call, 1)
    if call.wants("B"):
        call.weight(2, [channels])


@recipe("ConvTranspose")
def transposed_convolution(call):
    _, channels, *sides = image(call)
    groups = call.offer("group", call.choose.pick([1, channels]), 1)
    made = call.choose.integer(1, 2)
    call.weight(1, [channels, made, *window(call, sides, may_exceed=True)])
    strides = call.attributes.get("strides", [1] * len(sides))
    call.offer("output_padding", [call.choose.integer(0, stride - 1) for stride in strides])
    if call.choose.chance(15):
        call.give("output_shape", [side * stride for side, stride in zip(sides, strides, strict=True)])
    if call.wants("B"):
        call.weight(2, [made * groups])


@recipe("MaxPool", "AveragePool", "LpPool")
def pool(call):
    window(call, image(call)[2:])


@recipe("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
def global_pool(call):
    image(call)


@recipe("LRN")
def local_response(call):
    image(call, spatial=2)
    call.offer("beta", 0.5)


@recipe("MaxUnpool")
def unpool(call):
    shape = image(call)
    call.give("kernel_shape", [2] * (len(shape) - 2))
    call.give("strides", [2] * (len(shape) - 2))
    call.give("I", np.arange(math.prod(shape)).reshape(shape) * 2)
    call.offer("output_shape", shape[:2] + [2 * side + call.choose.integer(0, 1) for side in shape[2:]])


@recipe("Col2Im")
def columns_to_image(call):
    sides = call.give("image_shape", call.choose.integers(2, 2, 5))
    block = call.give("block_shape", call.choose.integers(2, 1, 2))
    stride = call.offer("strides", [call.choose.integer(1, 2)] * 2, [1])[0]
    padding = call.offer("pads", [call.choose.integer(0, 1)] * 4, [0])[0]
    places = [(side + 2 * padding - size) // stride + 1 for side, size in zip(sides, block, strict=True)]
    call.tensor(
        0, [call.choose.integer(1, 2), math.prod(block) * call.choose.integer(1, 2), math.prod(places)]
    )


@recipe("Resize", "Upsample")
def resize(call):
    shape = image(call, spatial=2)
    is_modern = call.op == "Resize" and call.opset >= 11
    call.offer("mode", call.choose.pick(["nearest", "linear", *(["cubic"] if is_modern else [])]))
    if call.attributes.get("mode", "nearest") == "nearest":
        call.offer("antialias", 0)
    if call.attributes.get("mode") != "cubic":
        call.offer("exclude_outside", 0)
    modes = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel", "tf_crop_and_resize"]
    modes += ["half_pixel_symmetric"] * (call.opset >= 19) + ["tf_half_pixel_for_nn"] * (call.opset < 13)
    crops = call.offer("coordinate_transformation_mode", call.choose.pick(modes)) == "tf_crop_and_resize"
    skipped = 2 if call.wants("axes") else 0
    if skipped:
        call.give_axes([2, 3], 4)
    if crops:
        call.give("roi", [0, 0, 0.25, 0][skipped:] + [1, 1, 1, 0.5][skipped:])
    elif call.wants("roi"):
        call.give("roi", [])
    if call.wants("sizes"):
        call.give("sizes", (shape[:2] + call.choose.integers(2, 1, 9))[skipped:])
        policies = ["stretch", *(["not_larger", "not_smaller"] if skipped else [])]
        call.offer("keep_aspect_ratio_policy", call.choose.pick(policies))
        if call.opset < 13:
            call.give("scales", [])
        return
    scales = [2.0, 1.0, 1.5, 1.1, 2.3, *([0.5, 0.7, 0.6, 1 / 3] if call.op == "Resize" else [])]
    call.give("scales", [1.0, 1.0, call.choose.pick(scales), call.choose.pick(scales)][skipped:])


@recipe("GridSample")
def grid_sample(call):
    batch = image(call, spatial=2)[0]
    call.fresh(1, [batch, *call.choose.integers(2, 1, 3), 2], -1.25, 1.25)
    modes = ["linear", "nearest", "cubic"] if call.opset >= 20 else ["bilinear", "nearest", "bicubic"]
    call.offer("mode", call.choose.pick(modes))


@recipe("AffineGrid")
def affine_grid(call):
    spatial, batch = call.choose.integer(2, 3), call.choose.integer(1, 2)
    call.tensor(0, [batch, spatial, spatial + 1])
    call.give("size", [batch, 1, *call.choose.integers(spatial, 2, 4)])


@recipe("RoiAlign", "MaxRoiPool")
def regions(call):
    image(call, spatial=2)
    count = call.choose.integer(1, 2)
    batch = [0] if call.op == "MaxRoiPool" else []
    call.give("rois", [[*batch, 0, 0.5, 2, 3], [*batch, 1, 1, 1, 4]][:count])
    call.give("batch_indices", [0] * count)
    call.give("pooled_shape", call.choose.integers(2, 1, 2))


@recipe("NonMaxSuppression")
def suppression(call):
    batch, boxes, classes = call.choose.integers(3, 1, 3)
    call.fresh(0, [batch, boxes, 4], 0, 2)
    call.fresh(1, [batch, classes, boxes], 0, 2)
    call.offer("max_output_boxes_per_class", [call.choose.integer(0, 3)])
    call.offer("iou_threshold", [0.5])
    call.offer("score_threshold", [0.25])


@recipe("BatchNormalization", "InstanceNormalization")
def channel_normalisation(call):
    channels = image(call)[1]
    for slot in range(1, len(call.schema.inputs)):
        call.bound_types[call.formal(slot).type_str] = call.dtype(0)
        call.weight(slot, [channels], 0.25 if slot == 4 else -2)
    call.offer("training_mode", 0)  # In training, ONNX Runtime writes into the inputs.
    call.output_count = 1


@recipe("GroupNormalization")
def group_normalisation(call):
    channels = image(call)[1]
    call.give("num_groups", call.choose.pick(n for n in (2, 1, channels) if channels % n == 0))
    call.weight(1, [channels])
    call.weight(2, [channels])


@recipe("LayerNormalization", "RMSNormalization")
def layer_normalisation(call):
    shape = image(call)
    tail = shape[call.axis(len(shape), -1) :]
    call.bound_types[call.formal(1).type_str] = call.dtype(0)
    call.weight(1, tail)
    if call.wants("B"):
        call.weight(2, tail)


@recipe("MeanVarianceNormalization")
def mean_variance(call):
    image(call, spatial=2)
    call.offer("axes", call.choose.pick([[0, 2, 3], [2, 3], [0, 1, 2, 3]]))


@recipe("RNN", "GRU", "LSTM")
def recurrent(call):
    steps, batch, width, hidden = call.choose.integers(4, 1, 3)
    direction = call.offer("direction", call.choose.pick(["forward", "reverse", "bidirectional"]))
    ways = 2 if direction == "bidirectional" else 1
    gates = {"RNN": 1, "GRU": 3, "LSTM": 4}[call.op] * hidden
    call.give("hidden_size", hidden)
    call.tensor(0, [steps, batch, width])
    state = [ways, batch, hidden]
    shapes = {"W": [ways, gates, width], "R": [ways, gates, hidden], "B": [ways, 2 * gates]}
    shapes |= {"initial_h": state, "initial_c": state, "P": [ways, 3 * hidden]}
    for name, shape in shapes.items():
        if call.wants(name):
            call.weight(call.slots[name], shape, -1, 1)
    call.offer("sequence_lens", call.choose.integers(batch, 1, steps))


@recipe("Attention")
def attention(call):
    batch, queries, keys, past, shared = call.choose.integers(5, 1, 2)
    heads, width = shared * call.choose.integer(1, 2), 2 * call.choose.integer(1, 2)
    is_flat = call.choose.chance()
    if is_flat:
        call.give("q_num_heads", heads)
        call.give("kv_num_heads", shared)
    for slot, (count, length) in enumerate([(heads, queries), (shared, keys), (shared, keys)]):
        call.tensor(slot, [batch, length, count * width] if is_flat else [batch, count, length, width])
        call.bound_types["T2"] = call.dtype(0)
    if is_flat and heads != shared and call.dtype(0) == np.float16:
        raise Unfit("ONNX Runtime gives wrong values for this form")
    call.output_count = 1
    if call.choose.chance(30):
        call.tensor(4, [batch, shared, past, width])
        call.tensor(5, [batch, shared, past, width])
        call.output_count = call.choose.integer(3, 4)
        keys += past
    if call.wants("attn_mask"):
        call.bound_types["U"] = call.dtype(0)
        call.fresh(3, [queries, keys])


@recipe("RotaryEmbedding")
def rotary(call):
    batch, heads, length, half = call.choose.integers(4, 1, 2)
    if call.choose.chance():
        call.tensor(0, [batch, length, call.give("num_heads", heads) * 2 * half])
    else:
        call.tensor(0, [batch, heads, length, 2 * half])
    has_positions = call.wants("position_ids")
    for slot in (1, 2):
        call.weight(slot, [4, half] if has_positions else [batch, length, half], -1, 1)
    if has_positions:
        call.fresh(3, [batch, length], 0, 3)


@recipe("TensorScatter")
def cache_update(call):
    batch = call.tensor(0, [call.choose.integer(1, 2), 4, 2]).shape[0]
    call.tensor(1, [batch, call.choose.integer(1, 2), 2])
    call.offer("write_indices", call.choose.integers(batch, 0, 2))


@recipe("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
def loss(call):
    batch, classes, *rest = call.tensor(0, call.choose.integers(call.choose.integer(2, 3), 2, 3)).shape
    call.fresh(1, [batch, *rest], 0, classes - 1)
    call.offer("ignore_index", call.choose.pick([-100, 0]))
    if call.wants(call.formal(2).name):
        call.weight(2, [classes], 0.5, 2)
