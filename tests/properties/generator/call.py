"""One node, shaped by its schema. A recipe names an operand, and the schema says where it goes."""

from collections import defaultdict
from functools import cache

import numpy as np
import onnx
from onnx import TensorProto, helper
from onnx.defs import OpSchema
from onnxruntime.capi._pybind_state import get_all_opkernel_def

from .attributes import ATTRIBUTE_VALUES
from .scope import Unfit, subgraphs

ML = "ai.onnx.ml"
# What NumPy can feed.
ELEMENTS = ["float", "int64", "int32", "double", "float16", "bool", "uint8", "int8", "int16", "uint16"]
ELEMENTS += ["uint32", "uint64", "string"]
DTYPES = {
    f"tensor({name})": helper.tensor_dtype_to_np_dtype(TensorProto.DataType.Value(name.upper()))
    for name in ELEMENTS
}
OPTIONAL = OpSchema.FormalParameterOption.Optional

KERNELS = defaultdict(list)
for kernel in get_all_opkernel_def():
    if kernel.provider == "CPUExecutionProvider" and kernel.domain in ("", ML):
        KERNELS[kernel.op_name].append(kernel)

DOMAINS = {schema.name: schema.domain for schema in onnx.defs.get_all_schemas() if schema.domain in ("", ML)}

RECIPES = {}


def recipe(*ops):
    def register(function):
        RECIPES.update(dict.fromkeys(ops, function))
        return function

    return register


@cache
def schema_at(op, opset, ml_opset):
    """None if the opset lacks the operator."""
    try:
        schema = onnx.defs.get_schema(op, ml_opset if DOMAINS[op] == ML else opset, DOMAINS[op])
    except onnx.defs.SchemaError:
        return None
    return None if schema.deprecated else schema


@cache
def runnable_dtypes(schema, variable):
    """Those of the schema for which there is a kernel, or one that the runtime can cast to."""
    constraints = {constraint.type_param_str: constraint for constraint in schema.type_constraints}
    allowed = set(constraints[variable].allowed_type_strs) if variable in constraints else {variable}
    with_kernel = {
        name
        for kernel in KERNELS[schema.name]
        if kernel.version_range[0] <= schema.since_version <= kernel.version_range[1]
        for name in kernel.type_constraints.get(variable, [])
    }
    if "tensor(float)" in with_kernel:
        with_kernel.add("tensor(float16)")
    usable = allowed & with_kernel or allowed
    return [dtype for name, dtype in DTYPES.items() if name in usable]


class Call:
    def __init__(self, scope, op):
        self.scope, self.choose, self.op = scope, scope.choose, op
        self.opset = scope.parts.opset
        self.schema = schema_at(op, self.opset, scope.parts.ml_opset)
        if self.schema is None:
            raise Unfit("not in this opset")
        self.slots = {formal.name: slot for slot, formal in enumerate(self.schema.inputs)}
        self.inputs, self.attributes, self.bound_types = {}, {}, {}
        self.settled = set()  # The attributes that the recipe has decided about.
        self.output_count = None

    def formal(self, slot):
        return self.schema.inputs[min(slot, len(self.schema.inputs) - 1)]

    def dtype(self, slot):
        variable = self.formal(slot).type_str
        if variable not in self.bound_types:
            options = runnable_dtypes(self.schema, variable)
            if not options:
                raise Unfit("no type")
            self.bound_types[variable] = self.choose.pick(options) if self.choose.chance(35) else options[0]
        return self.bound_types[variable]

    def connect(self, slot, value):
        self.inputs[slot] = value
        if value.is_tensor:
            self.bound_types[self.formal(slot).type_str] = value.data.dtype
        return value

    def tensor(self, slot=0, shape=None, ranks=(0, 4)):
        """Any tensor that fits, most often the newest."""
        variable = self.formal(slot).type_str
        is_bound = variable in self.bound_types
        dtypes = [self.bound_types[variable]] if is_bound else runnable_dtypes(self.schema, variable)

        def fits(value):
            has_shape = ranks[0] <= value.rank <= ranks[1] if shape is None else value.shape == list(shape)
            return has_shape and value.data.dtype in dtypes

        fitting = [value for value in reversed(self.scope.tensors()) if fits(value)]
        if fitting and not self.choose.chance(20):
            return self.connect(slot, self.choose.pick(fitting) if self.choose.chance(30) else fitting[0])
        return self.fresh(slot, self.choose.shape(*ranks) if shape is None else shape)

    def fresh(self, slot, shape, low=-2, high=2):
        return self.connect(slot, self.scope.source(self.choose.array(shape, self.dtype(slot), low, high)))

    def weight(self, slot, shape, low=-2, high=2):
        array = self.choose.array(shape, self.dtype(slot), low, high)
        return self.connect(
            slot, (self.scope.input if self.choose.chance(15) else self.scope.constant)(array)
        )

    def has(self, name):
        return name in self.slots or name in self.schema.attributes

    def wants(self, name):
        """Whether to give this operand: always if it is required, and never if this opset lacks it."""
        self.settled.add(name)
        if name in self.slots:
            return self.formal(self.slots[name]).option != OPTIONAL or self.choose.chance(60)
        return self.has(name) and (self.schema.attributes[name].required or self.choose.chance(60))

    def give(self, name, value):
        self.settled.add(name)
        if name in self.slots:
            dtype = self.dtype(self.slots[name])
            array = np.asarray(value, str if dtype == np.dtype(object) else None).astype(dtype)
            self.connect(self.slots[name], self.scope.operand(array))
        elif name in self.schema.attributes:
            self.attributes[name] = value
        return value

    def offer(self, name, value, otherwise=None):
        """Gives it or leaves it out, and returns what then holds."""
        return self.give(name, value) if self.wants(name) else otherwise

    def signed(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.choose.chance(35) else axis

    def axis(self, rank, default=None):
        """Chooses the operand `axis`, and returns it counted from the front."""
        if rank == 0:
            raise Unfit("no axis")
        if default is not None and -rank <= default < rank and not self.wants("axis"):
            return default % rank
        return self.give("axis", self.signed(self.choose.integer(0, rank - 1), rank)) % rank

    def some_axes(self, rank, fewest=1):
        return self.choose.shuffled(range(rank))[: self.choose.integer(fewest, rank)]

    def give_axes(self, axes, rank):
        self.give("axes", [self.signed(axis, rank) for axis in axes])

    def make_attributes(self):
        made = []
        for name, formal in sorted(self.schema.attributes.items()):
            values = ATTRIBUTE_VALUES.get((self.op, name), ATTRIBUTE_VALUES.get(name))
            is_open = name not in self.settled
            if is_open and values and (formal.required or name == "seed" or self.choose.chance()):
                self.attributes[name] = self.choose.pick(values)
            elif is_open and formal.default_value.name and self.choose.chance(30):
                made.append(formal.default_value)
            if name in self.attributes:
                value = self.attributes[name]
                if formal.type == OpSchema.AttrType.FLOAT:
                    value = float(value)
                is_list = isinstance(value, list)
                made.append(
                    helper.make_attribute(name, value, attr_type=int(formal.type) if is_list else None)
                )
        return made

    def make_outputs(self):
        if self.output_count is not None:
            return [self.scope.new_name() for _ in range(self.output_count)]
        names = [
            "" if formal.option == OPTIONAL and self.choose.chance() else self.scope.new_name()
            for formal in self.schema.outputs
        ]
        while names and not names[-1]:
            names.pop()
        return names or [self.scope.new_name()]

    def finish(self):
        count = max(self.inputs, default=-1) + 1
        inputs = [self.inputs[slot].name if slot in self.inputs else "" for slot in range(count)]
        node = helper.make_node(self.op, inputs, self.make_outputs(), domain=self.schema.domain)
        node.attribute.extend(self.make_attributes())
        may_be_wrapped = inputs and all(inputs) and all(node.output) and not subgraphs(node)
        if may_be_wrapped and self.choose.chance(6):
            return self.add_as_function(node)
        return self.scope.add(node)

    def add_as_function(self, node):
        """The node goes into a function of the model's own, and some attributes come from the call."""
        parts = self.scope.parts
        name = f"F{parts.name_count}"
        call = helper.make_node(name, node.input, node.output, domain="local")
        node.input[:] = [f"in{slot}" for slot in range(len(node.input))]
        node.output[:] = [f"out{slot}" for slot in range(len(node.output))]
        for attribute in node.attribute:
            if self.choose.chance(30):
                call.attribute.append(attribute)
                attribute.CopyFrom(helper.make_attribute_ref(attribute.name, attribute.type))
                attribute.ref_attr_name = attribute.name
        passed = [attribute.name for attribute in call.attribute]
        opsets = parts.opsets([node.domain])
        parts.functions.append(
            helper.make_function("local", name, node.input, node.output, [node], opsets, passed)
        )
        try:
            return self.scope.add(call)
        except Unfit:
            parts.functions.pop()
            raise


def add_operator(scope, op):
    """Returns the node's results."""
    call = Call(scope, op)
    RECIPES.get(op, Call.tensor)(call)
    return call.finish()
