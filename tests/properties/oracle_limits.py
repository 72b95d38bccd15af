"""The cases in which ONNX Runtime is no oracle. `tensors` are those of one run, by name."""

import re

import numpy as np
from generator.scope import all_nodes
from onnx import helper

# On an empty operand, ONNX Runtime leaves the result of these uninitialised.
SUMMING = "MatMul.*|Gemm|Conv.*|QLinear.*|Einsum|Attention|RNN|GRU|LSTM"
# And these get shapes that ONNX does not give them.
REDUCING = "Reduce.*|ArgM.*"
POOLING = "MaxPool|AveragePool|LpPool"


def calls_of(model, pattern):
    """The nodes of those operators, with their attributes. Each of the model's functions is one node."""
    bodies = {function.name: function.node[0] for function in model.functions}
    for node in all_nodes(model.graph.node):
        body = bodies.get(node.op_type, node)
        if re.fullmatch(pattern, body.op_type):
            given = [entry for entry in [*body.attribute, *node.attribute] if not entry.ref_attr_name]
            yield node, {entry.name: helper.get_attribute_value(entry) for entry in given}


def is_empty(tensors, name):
    return isinstance(tensors.get(name), np.ndarray) and tensors[name].size == 0


def reads_empty(model, tensors, pattern):
    return any(is_empty(tensors, name) for node, _ in calls_of(model, pattern) for name in node.input[:2])


def reduces_despite_no_axes(model, tensors):
    """For an empty operand, it does not heed noop_with_empty_axes."""
    return any(
        attributes.get("noop_with_empty_axes") and is_empty(tensors, node.input[0])
        for node, attributes in calls_of(model, REDUCING)
    )


def stacks_nothing(model, tensors):
    """The stack of a Loop that did not go round has whatever shape the file declares."""
    return any(is_empty(tensors, name) for node, _ in calls_of(model, "Loop") for name in node.output)


def has_other_features(model, first, tensors):
    """These do not check the length of a row, and read past the end of an operand."""
    return any(
        np.shape(first.get(node.input[0]))[-1:] != np.shape(tensors.get(node.input[0]))[-1:]
        for node, _ in calls_of(
            model, "Linear.*|SVM.*|TreeEnsemble.*|RNN|GRU|LSTM|Col2Im|STFT|Attention|Rotary.*|AffineGrid"
        )
    )


def has_other_bias(model, first, tensors):
    """Nor does a convolution check the length of its bias."""
    biases = [name for node, _ in calls_of(model, "Conv|ConvTranspose") for name in node.input[2:]]
    return any(np.shape(first.get(name)) != np.shape(tensors.get(name)) for name in biases)


def has_unfitting_values(model, first, tensors):
    """Nor does Attention check the width of its keys, or that it has as many values."""
    return any(
        np.shape(tensors.get(node.input[1]))[:-1] != np.shape(tensors.get(node.input[2]))[:-1]
        or np.shape(tensors.get(node.input[1]))[-1:] != np.shape(first.get(node.input[1]))[-1:]
        for node, _ in calls_of(model, "Attention")
    )


def divides_by_no_variance(model, tensors):
    """The kernel lacks the epsilon of ONNX's definition, and gives NaN."""
    return any(
        np.isnan(tensors.get(node.output[0], 0)).any()
        for node, _ in calls_of(model, "MeanVarianceNormalization")
    )


def has_unfitting_window(model, tensors):
    """A pool whose window is larger than its padded input still gives a result."""
    for node, attributes in calls_of(model, POOLING):
        sides = np.array(np.shape(tensors.get(node.input[0]))[2:], int)
        kernel = np.array(attributes["kernel_shape"])
        extent = (kernel - 1) * attributes.get("dilations", 1) + 1
        padding = np.reshape(attributes.get("pads", [0, 0]), (2, -1)).sum(0)
        if len(sides) == len(kernel) and (sides + padding < extent).any():
            return True
    return False


def has_disputed_shape(model):
    """The optimiser may fold the Shape of such a node to other numbers than the kernel gives."""
    return any(calls_of(model, "Shape|Size")) and any(
        attributes.get("ceil_mode") or attributes.get("auto_pad", b"").startswith(b"SAME")
        for _, attributes in calls_of(model, f"ConvTranspose|{POOLING}")
    )
