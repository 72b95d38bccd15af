"""A whole model around one operator, with inputs on which it runs."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper

from . import arithmetic, classic, control_flow, layers, movement, quantisation  # noqa: F401 (their recipes)
from .call import schema_at
from .growth import ML_OPSETS, OPSETS, grow
from .scope import Parts, Scope, Unfit, all_nodes, subgraphs


@dataclass
class Sample:
    model: onnx.ModelProto
    feeds: list  # The model runs on the first. The second has other sizes, and may not fit.
    values: dict  # Of every tensor, on the first feed.


def add_some(scope, most):
    for _ in range(scope.choose.integer(0, most)):
        with suppress(Unfit):
            grow(scope)


def choose_outputs(scope):
    read = {name for node in all_nodes(scope.nodes) for name in node.input}
    made = [value for value in scope.visible if value.producer is not None]
    # Most ends are returned, some inner tensors too, and the rest is dead code.
    chosen = [
        v for v in made[:-1] if (scope.choose.chance(8) if v.name in read else not scope.choose.chance(15))
    ]
    return [*chosen, made[-1]]


def other_feed(choose, parts):
    sizes, feed = {}, dict(parts.feed)
    for declared in parts.inputs:
        old = feed.get(declared.name)
        if not isinstance(old, np.ndarray):
            continue
        dims = declared.type.tensor_type.shape.dim
        for axis, dim in enumerate(dims):
            if dim.dim_param and dim.dim_param not in sizes:
                sizes[dim.dim_param] = max(choose.size(), int(axis == 0))
        shape = [sizes.get(dim.dim_param, size) for dim, size in zip(dims, old.shape, strict=True)]
        # The same values again, since they may be indices or divisors.
        feed[declared.name] = np.resize(old if old.size else np.ones(1, old.dtype), shape)
        if old.dtype == bool and old.ndim == 0:
            feed[declared.name] = np.array(not old)
    return feed


def assemble(scope):
    parts = scope.parts
    outputs = [value.declared() for value in choose_outputs(scope)]
    graph = helper.make_graph(scope.nodes, "g", parts.inputs, outputs, scope.initializers)
    model = parts.model(graph)
    model.ir_version = max(
        helper.find_min_ir_version_for(model.opset_import, True), 8 if parts.functions else 4
    )
    is_plain = not parts.functions and not any(subgraphs(node) for node in scope.nodes)
    if parts.opset <= 9 and is_plain and scope.choose.chance():
        model.ir_version = 3
        listed = {declared.name for declared in parts.inputs}
        model.graph.input.extend(
            helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
            for tensor in scope.initializers
            if tensor.name not in listed
        )
    return model


def draw_sample(choose, op):
    """Raises Unfit if the operator does not run with what was drawn."""
    versions = [(opset, ml) for opset in OPSETS for ml in ML_OPSETS if schema_at(op, opset, ml)]
    opset = choose.pick(sorted({opset for opset, _ in versions}))
    scope = Scope(choose, Parts(opset, choose.pick(sorted({ml for _, ml in versions}))))
    add_some(scope, 2)
    for result in grow(scope, op):
        if result.is_tensor and choose.chance(40):
            scope.op("Shape", result)
            scope.visible.append(scope.visible.pop(scope.visible.index(result)))
    add_some(scope, 2)
    model = assemble(scope)
    values = {name: value.data for name, value in scope.parts.values.items() if value.is_tensor}
    return Sample(model, [scope.parts.feed, other_feed(choose, scope.parts)], values)
