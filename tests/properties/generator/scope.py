"""A graph under construction, with the real value of everything in it."""

from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper
from runtime import RuntimeRefusal, open_session, run_session

LARGEST_TENSOR = 4000
NAMES = ["t", "input:0", "a/b c", "ü", "x_fp16"]


class Unfit(Exception):
    """The operator cannot be used with what was drawn."""


@dataclass(eq=False)
class Value:
    name: str
    data: object
    type: onnx.TypeProto
    is_constant: bool = False
    producer: onnx.NodeProto | None = None

    @property
    def is_tensor(self):
        return self.type.HasField("tensor_type")

    @property
    def shape(self):
        return list(self.data.shape)

    @property
    def rank(self):
        return self.data.ndim

    def declared(self, with_rank=True):
        if not self.is_tensor or not with_rank:
            return helper.make_value_info(self.name, self.type)
        return helper.make_tensor_value_info(self.name, self.type.tensor_type.elem_type, [None] * self.rank)


@dataclass
class Parts:
    """What belongs to the whole model."""

    opset: int
    ml_opset: int
    values: dict = field(default_factory=dict)
    inputs: list = field(default_factory=list)
    feed: dict = field(default_factory=dict)
    functions: list = field(default_factory=list)
    name_count: int = 0

    def opsets(self, domains):
        versions = {"": self.opset, "ai.onnx.ml": self.ml_opset, "local": 1}
        return [helper.make_opsetid(domain, versions[domain]) for domain in sorted({"", *domains})]

    def model(self, graph, ir_version=10):
        everywhere = [*all_nodes(graph.node), *(node for f in self.functions for node in f.node)]
        domains = {node.domain for node in everywhere} | {function.domain for function in self.functions}
        return helper.make_model(
            graph, ir_version=ir_version, opset_imports=self.opsets(domains), functions=self.functions
        )


def subgraphs(node):
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def all_nodes(nodes):
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph.node)


def element_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def tensor_type(dtype):
    return helper.make_tensor_type_proto(element_of(dtype), None)


def parse_type(text):
    """From ONNX Runtime's spelling, such as seq(map(int64,tensor(float)))."""
    kind, _, inner = text.removesuffix(")").partition("(")
    if kind == "tensor":
        return helper.make_tensor_type_proto(onnx.TensorProto.DataType.Value(inner.upper()), None)
    if kind == "map":
        key, _, item = inner.partition(",")
        return helper.make_map_type_proto(onnx.TensorProto.DataType.Value(key.upper()), parse_type(item))
    wrap = helper.make_sequence_type_proto if kind == "seq" else helper.make_optional_type_proto
    return wrap(parse_type(inner))


class Scope:
    def __init__(self, choose, parts, parent=None):
        self.choose, self.parts = choose, parts
        self.main = parent.main if parent else self
        self.depth = parent.depth + 1 if parent else 0
        self.visible = list(parent.visible) if parent else []
        self.nodes, self.initializers = [], []

    def inner(self):
        return Scope(self.choose, self.parts, self)

    def new_name(self):
        self.parts.name_count += 1
        return f"{NAMES[self.parts.name_count % len(NAMES)]}{self.parts.name_count}"

    def add_value(self, value):
        self.parts.values[value.name] = value
        self.visible.append(value)
        return value

    def parameter(self, array):
        """An input of a subgraph, with its value in the first round."""
        return self.add_value(Value(self.new_name(), array, tensor_type(array.dtype)))

    def tensors(self):
        return [value for value in self.visible if value.is_tensor]

    def input(self, array, may_vary=True):
        """Dimensions of one size share their name, so that other sizes have a chance to fit too."""
        is_dynamic = may_vary and self.choose.chance()
        dims = [
            self.choose.pick([size, f"n{size}", f"n{size}", None]) if is_dynamic else size
            for size in array.shape
        ]
        if dims and dims[0] == "n0":
            dims[0] = 0  # A batch has at least one member.
        value = self.parameter(array)
        self.parts.inputs.append(helper.make_tensor_value_info(value.name, element_of(array.dtype), dims))
        self.parts.feed[value.name] = array
        return value

    def map_input(self, entries, type_text):
        value = self.add_value(Value(self.new_name(), entries, parse_type(type_text)))
        self.parts.inputs.append(value.declared())
        self.parts.feed[value.name] = entries
        return value

    def constant(self, array, dtype=None):
        array = np.asarray(array, dtype)
        for value in self.visible:
            is_alike = value.is_constant and value.data.dtype == array.dtype
            if is_alike and np.array_equal(value.data, array) and not self.choose.chance(30):
                return value
        value = self.parameter(array)
        value.is_constant = True
        tensor = numpy_helper.from_array(array, value.name)
        may_be_node = self.parts.opset >= 9 or array.dtype.kind == "f"
        if may_be_node and self.choose.chance(30):
            self.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
            return value
        self.initializers.append(tensor)
        if self.depth == 0 and self.choose.chance(4):
            self.parts.inputs.append(helper.make_tensor_value_info(value.name, tensor.data_type, array.shape))
        return value

    def source(self, array):
        return self.constant(array) if self.choose.chance(40) else self.input(array)

    def operand(self, array):
        """A tensor with just these values: stored, fed, or computed from a constant or from shapes."""
        way = self.choose.pick(["stored"] * 5 + ["fed", "copied", "measured", "measured"])
        if way == "fed":
            return self.input(array, may_vary=False)
        if way == "copied":
            return self.op("Identity", self.constant(array))
        if way == "measured" and array.dtype == np.int64 and array.ndim <= 1 and 0 < array.size <= 5:
            pieces = [self.measured(number) for number in array.reshape(-1, 1) if array.ndim] or [
                self.measured(array)
            ]
            return self.op("Concat", *pieces, axis=0) if array.ndim else pieces[0]
        return self.constant(array)

    def measured(self, number):
        sized = [value for value in self.tensors() if number.item() in value.shape]
        if not sized:
            return self.constant(number)
        value = self.choose.pick(reversed(sized))
        axis = np.full(number.shape, value.shape.index(number.item()), np.int64)
        return self.op("Gather", self.op("Shape", value), self.constant(axis))

    def op(self, op, *inputs, **attributes):
        names = [value.name for value in inputs]
        return self.add(helper.make_node(op, names, [self.new_name()], **attributes))[0]

    def add(self, node):
        """Runs the node and returns its results. It is kept only if it runs."""
        try:
            results = self.evaluate(node)
        except RuntimeRefusal as refusal:
            raise Unfit(str(refusal)) from None
        if any(value.is_tensor and value.data.size > LARGEST_TENSOR for value in results):
            raise Unfit("too large")
        if self.parts.name_count % 3:
            node.name = f"{node.op_type} {self.parts.name_count}"
        self.nodes.append(node)
        return [self.add_value(value) for value in results]

    def evaluate(self, node):
        # Sequences and optionals cannot always be fed, so they are made again from their tensors.
        known = {value.name: value for value in self.visible} | {
            name: self.parts.values[name] for name in self.parts.feed
        }
        nodes, fed = [], {}

        def gather(reader):
            for name in (name for inner in all_nodes([reader]) for name in inner.input if name in known):
                if known[name].is_tensor or known[name].producer is None:
                    fed[name] = known[name]
                elif known[name].producer not in nodes:
                    gather(known[name].producer)
            nodes.append(reader)

        gather(node)
        inputs = [value.declared(with_rank=False) for value in fed.values()]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        model = self.parts.model(helper.make_graph(nodes, "node", inputs, outputs))
        session = open_session(model.SerializeToString(), optimised=False)
        results = run_session(session, {name: value.data for name, value in fed.items()})
        values = [
            Value(output.name, results[output.name], parse_type(output.type), producer=node)
            for output in session.get_outputs()
        ]
        if any(value.is_tensor and not isinstance(value.data, np.ndarray) for value in values):
            raise Unfit("a result is missing")
        return values

    def graph(self, inputs, outputs):
        declared = [[value.declared(with_rank=False) for value in values] for values in (inputs, outputs)]
        return helper.make_graph(self.nodes, "body", *declared, self.initializers)
