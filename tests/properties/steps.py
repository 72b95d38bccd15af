"""Steps of a recipe. A pass of the registry is used bare, unless it has an entry here."""

from dataclasses import dataclass, field

import numpy as np
from generator.growth import OPSETS


@dataclass
class Step:
    arguments: dict = field(default_factory=dict)
    feed_count: int = 2  # How many of the sample's feeds still fit afterwards.


def fed_tensors(sample):
    feed = sample.feeds[0]
    inputs = sample.model.graph.input
    return [(item, feed[item.name]) for item in inputs if isinstance(feed.get(item.name), np.ndarray)]


def named_sizes(sample, feed_number=0):
    return {
        dim.dim_param: size
        for declared, _ in fed_tensors(sample)
        for dim, size in zip(
            declared.type.tensor_type.shape.dim, sample.feeds[feed_number][declared.name].shape, strict=True
        )
        if dim.dim_param
    }


def opset(choose, _sample):
    return Step({"opsets": [str(choose.pick(reversed(OPSETS)))]})


def inputs(_choose, sample):
    shapes = [f"{declared.name}:{list(array.shape)}" for declared, array in fed_tensors(sample)]
    return Step({"inputs": shapes}, feed_count=1) if shapes else None


def pin(choose, sample):
    sizes = [f"{name}={size}" for name, size in named_sizes(sample).items()]
    if not sizes:
        return None
    return Step({"sizes": choose.shuffled(sizes)[: choose.integer(1, len(sizes))]}, feed_count=1)


def batch(choose, _sample):
    return Step({"size": "3"}, feed_count=0) if choose.chance(30) else Step({"size": "batch"}, feed_count=1)


def fold(choose, _sample):
    return Step(choose.pick([{}, {}, {}, {}, {"keep_shapes": True}, {"passes": "1"}]))


def fuse(choose, _sample):
    return Step(choose.pick([{}, {"operators": ["*"]}]))


def decompose(choose, _sample):
    return Step({"operators": [choose.pick(["*", "*", "*", "*Normalization", "G*"])]})


def quantize(choose, sample):
    forms = [{"to": "int8-dynamic"}, {"to": "int4"}, {"to": "int4", "for": "tensorrt"}]
    if len(fed_tensors(sample)) == len(sample.feeds[0]) and all(
        array.dtype != object for _, array in fed_tensors(sample)
    ):
        forms += [{"to": "int8", "for": target} for target in ("onnxruntime", "tensorrt", "qnn", "qnn")]
        forms.append({"to": "int8", "for": "qnn", "activation_bits": "16"})
    return Step(choose.pick(forms))


# Each returns None if the pass has nothing to work on.
ARGUMENTS = {
    function.__name__: function for function in (opset, inputs, pin, batch, fold, fuse, decompose, quantize)
}


def draw_step(choose, sample, entry):
    if entry["edit"] in ARGUMENTS:
        return ARGUMENTS[entry["edit"]](choose, sample)
    assert not entry["needs_arguments"], f"ARGUMENTS needs an entry for the pass {entry['edit']}"
    return Step()


def draw_connected_nodes(choose, sample):
    """A node of the main graph, and some of those that feed it. Each is named by a result."""
    makers = {name: node for node in sample.model.graph.node for name in node.output if name}
    if not makers:
        return []
    last = choose.pick(reversed(makers))
    return [last, *(name for name in makers[last].input if name in makers and choose.chance(70))]
