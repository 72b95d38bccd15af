"""Models of one node, and what a table can say about them."""

import itertools
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

TYPES = "float32 float16 bfloat16 float64 int64 int32 int16 int8 uint8 uint16 uint32 uint64 bool".split()  # noqa: SIM905
HIGHEST_RANK = 7
# What these mean depends on the shapes, so no list of values can judge them.
FREE_ATTRIBUTES = {
    "axis",
    "axes",
    "perm",
    "to",
    "dtype",
    "kernel_shape",
    "split",
    "shape",
    "seed",
    "hidden_size",
}
FREE_ATTRIBUTES |= {
    "starts",
    "ends",
    "num_outputs",
    "output_shape",
    "q_num_heads",
    "kv_num_heads",
    "num_groups",
}


@dataclass(frozen=True)
class Probe:
    node: onnx.NodeProto
    opset: int
    inputs: tuple  # Arrays, with None for an optional that is left out.
    outputs: tuple  # Shapes, with None where that is not known.
    fed: frozenset  # The slots that are inputs of the model. The others are weights.

    @property
    def operator(self):
        return f"{self.node.domain}::{self.node.op_type}" if self.node.domain else self.node.op_type

    @property
    def schema(self):
        return onnx.defs.get_schema(self.node.op_type, self.opset, self.node.domain)

    def feed(self):
        return {f"x{slot}": self.inputs[slot] for slot in sorted(self.fed)}

    def model(self):
        """Raises one of ONNX's errors if the node is not valid."""
        inputs = [f"x{slot}" if array is not None else "" for slot, array in enumerate(self.inputs)]
        outputs = [f"y{slot}" if name else "" for slot, name in enumerate(self.node.output)]
        node = helper.make_node(self.node.op_type, inputs, outputs, "probe", domain=self.node.domain)
        node.attribute.extend(self.node.attribute)
        graph = helper.make_graph(
            [node], "probe", [], [onnx.ValueInfoProto(name=name) for name in outputs if name]
        )
        for slot, array in enumerate(self.inputs):
            if slot in self.fed:
                element = helper.np_dtype_to_tensor_dtype(array.dtype)
                graph.input.append(helper.make_tensor_value_info(inputs[slot], element, array.shape))
            elif array is not None:
                graph.initializer.append(numpy_helper.from_array(array, inputs[slot]))
        opsets = {"": 17, self.node.domain: self.opset}
        model = helper.make_model(
            graph, ir_version=10, opset_imports=[helper.make_opsetid(*o) for o in opsets.items()]
        )
        model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        for declared in model.graph.output:
            if (shape := self.outputs[outputs.index(declared.name)]) is not None:
                declared.type.CopyFrom(
                    helper.make_tensor_type_proto(declared.type.tensor_type.elem_type, shape)
                )
        onnx.checker.check_model(model)
        return model


def attribute_values(attribute):
    value = helper.get_attribute_value(attribute)
    values = value if isinstance(value, list) else [value]
    return {
        item.decode() if isinstance(item, bytes) else item
        for item in values
        if isinstance(item, bytes | int | float)
    }


def type_name(element):
    name = onnx.TensorProto.DataType.Name(element).lower()
    return {"float": "float32", "double": "float64"}.get(name, name)


def features_of(probe, model):
    """For each thing that a form of a table can restrict, the values that the probe has."""
    schema = probe.schema
    features = defaultdict(set, {("opsets",): {schema.since_version}})
    bearers = {}  # The first operand of each type variable speaks for the others.

    def add_operand(side, formals, slot, element, rank):
        formal = formals[min(slot, len(formals) - 1)]
        features[*bearers.setdefault(formal.type_str, (side, formal.name)), "types"].add(type_name(element))
        features[side, formal.name, "rank"].add(rank)
        features[side, formal.name, "absent"].add(False)
        return side, formal.name

    for slot, array in enumerate(probe.inputs):
        if array is not None:
            operand = add_operand(
                "inputs", schema.inputs, slot, helper.np_dtype_to_tensor_dtype(array.dtype), array.ndim
            )
            if slot in probe.fed:
                features[*operand, "constant"].add(False)
    for declared in model.graph.output:
        tensor = declared.type.tensor_type
        add_operand(
            "outputs", schema.outputs, int(declared.name[1:]), tensor.elem_type, len(tensor.shape.dim)
        )
    given = {
        name: formal.default_value for name, formal in schema.attributes.items() if formal.default_value.type
    }
    for name, attribute in (
        given | {attribute.name: attribute for attribute in probe.node.attribute}
    ).items():
        if name not in FREE_ATTRIBUTES:
            features["attributes", name] = attribute_values(attribute)
    return dict(features)


def probes_in(case):
    """Each node of the main graph as it stands, and with nothing but its first input fed."""
    graph = case.model.graph
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    constants = {*stored, *(node.output[0] for node in graph.node if node.op_type == "Constant")}
    values = stored | case.values
    opsets = {opset.domain: opset.version for opset in case.model.opset_import}
    for node in graph.node:
        names = [name for name in [*node.input, *node.output] if name]
        is_plain = all(isinstance(values.get(name), np.ndarray) and values[name].size for name in names)
        has_body = any(attribute.HasField("g") for attribute in node.attribute)
        if (
            not is_plain
            or has_body
            or node.op_type == "Constant"
            or not onnx.defs.has(node.op_type, node.domain)
        ):
            continue
        inputs = tuple(values[name] if name else None for name in node.input)
        outputs = tuple(values[name].shape if name else None for name in node.output)
        first = frozenset([0] if inputs and inputs[0] is not None else [])
        computed = {slot for slot, name in enumerate(node.input) if name and name not in constants}
        for fed in (first, first | computed):
            yield Probe(node, opsets[node.domain], inputs, outputs, fed)


def retyped(probe):
    """Each type variable in turn gets each type."""
    schema = probe.schema
    variables = [
        schema.inputs[min(slot, len(schema.inputs) - 1)].type_str for slot in range(len(probe.inputs))
    ]
    for name in TYPES:
        element = getattr(onnx.TensorProto, {"float32": "FLOAT", "float64": "DOUBLE"}.get(name, name.upper()))
        if "to" in schema.attributes:
            node = helper.make_node(probe.node.op_type, probe.node.input, probe.node.output, to=element)
            yield replace(probe, node=node)
        for variable in dict.fromkeys(variables):
            with suppress(TypeError, ValueError), np.errstate(all="ignore"):
                inputs = tuple(
                    array.astype(helper.tensor_dtype_to_np_dtype(element))
                    if array is not None and own == variable
                    else array
                    for array, own in zip(probe.inputs, variables, strict=True)
                )
                yield replace(probe, inputs=inputs)


def plainer(probe):
    """With its attributes, but in float32, with weights for operands, and without optional results."""
    node = onnx.NodeProto()
    node.CopyFrom(probe.node)
    options = [formal.option for formal in probe.schema.outputs]
    if len(options) > 1 and options[1] == onnx.defs.OpSchema.FormalParameterOption.Optional:
        del node.output[1:]
    plain = replace(probe, node=node, fed=probe.fed & {0})
    yield plain
    yield from itertools.islice(retyped(plain), 1)


def refed(probe):
    """Each further operand in turn is fed."""
    for slot, array in enumerate(probe.inputs):
        if slot and array is not None:
            yield replace(probe, fed=probe.fed | {slot})


def reranked(probe):
    """The operands of the first one's rank get further leading axes, or lose some."""
    # ONNX's inference crashes on an Einsum whose equation does not fit.
    if not probe.inputs or probe.inputs[0] is None or probe.operator == "Einsum":
        return
    old = probe.inputs[0].ndim
    for rank in range(HIGHEST_RANK + 1):

        def moved(array, rank=rank):
            if array is None or array.ndim != old:
                return array
            return np.asarray(array[(0,) * (old - rank) + (np.newaxis,) * (rank - old)])

        node = onnx.NodeProto()
        node.CopyFrom(probe.node)
        for attribute in node.attribute:
            if attribute.name == "perm" and rank > old:
                attribute.ints[:] = [*range(rank - old), *(axis + rank - old for axis in attribute.ints)]
        unknown = (None,) * len(probe.outputs)
        yield replace(probe, node=node, inputs=(moved(probe.inputs[0]), *probe.inputs[1:]), outputs=unknown)
        yield replace(probe, node=node, inputs=tuple(map(moved, probe.inputs)), outputs=unknown)
