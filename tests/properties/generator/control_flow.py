"""Recipes for subgraphs, sequences and optionals."""

from contextlib import suppress

import numpy as np
from onnx import TensorProto, helper

from .call import recipe
from .growth import grow
from .movement import partition
from .scope import Unfit, element_of, tensor_type

DEEPEST_GRAPH = 2


def body_of(call):
    if call.scope.depth == DEEPEST_GRAPH:
        raise Unfit("too deep")
    return call.scope.inner()


def result_of(body, dtype=None):
    """Adds some nodes, and returns a tensor that the body itself makes."""
    for _ in range(body.choose.integer(0, 2)):
        with suppress(Unfit):
            grow(body)
    fitting = [value for value in body.tensors() if dtype is None or value.data.dtype == dtype]
    if not fitting:
        fitting = [body.source(body.choose.array(body.choose.shape(), dtype or "f"))]
    is_made_here = any(fitting[-1].name in node.output for node in body.nodes)
    return fitting[-1] if is_made_here else body.op("Identity", fitting[-1])


def condition(call):
    scope = call.scope
    if scope.tensors() and call.opset >= 11 and call.choose.chance(40):
        count = scope.op("Size", call.choose.pick(scope.tensors()))
        return scope.op(call.choose.pick(["Greater", "Equal"]), count, scope.constant(call.choose.size()))
    return scope.source(np.array(call.choose.chance()))


@recipe("If")
def branch(call):
    call.connect(0, condition(call))
    dtype = None
    for name in ("then_branch", "else_branch"):
        body = body_of(call)
        result = result_of(body, dtype)
        dtype = result.data.dtype
        call.give(name, body.graph([], [result]))
    call.output_count = 1


def any_tensor(call, ranks=(0, 3)):
    fitting = [value for value in call.scope.tensors() if ranks[0] <= value.rank <= ranks[1]]
    if fitting and not call.choose.chance(25):
        return fitting[-1]
    return call.scope.source(call.choose.array(call.choose.shape(*ranks), "f"))


def next_state(body, state):
    """It keeps its shape, grows, or becomes something else."""
    way = body.choose.pick(["Add", "Identity", "Concat", "other"])
    if way == "Add":
        return body.op("Add", state, state)
    if way == "Concat":
        return body.op("Concat", state, state, axis=0)
    return body.op("Identity", state if way == "Identity" else result_of(body, state.data.dtype))


@recipe("Loop")
def loop(call):
    call.give("M", call.choose.integer(0, 3))
    call.offer("cond", not call.choose.chance(20))
    start = call.connect(2, any_tensor(call))
    body = body_of(call)
    step, going, state = (body.parameter(data) for data in (np.array(0), np.array(True), start.data))
    goes_on = body.op("Identity", going)
    if 1 in call.inputs and call.opset >= 9 and call.choose.chance(30):
        goes_on = body.op("Less", step, body.constant(1))
    outputs = [goes_on, next_state(body, state)]
    if call.choose.chance():
        outputs.append(body.op("Identity", result_of(body)))
    graph = body.graph([step, going, state], outputs)
    for position in (0, 1):
        graph.input[position].type.tensor_type.shape.SetInParent()
    call.give("body", graph)
    call.output_count = len(outputs) - 1


@recipe("Scan")
def scan(call):
    start = call.connect(0, any_tensor(call))
    scanned = call.connect(1, any_tensor(call, (1, 3)))
    if call.opset < 9 or scanned.data.size == 0:
        raise Unfit("nothing to scan")
    axis = call.offer("scan_input_axes", [call.choose.integer(0, scanned.rank - 1)], [0])[0]
    body = body_of(call)
    state = body.parameter(start.data)
    piece = body.parameter(np.asarray(scanned.data.take(0, axis), scanned.data.dtype))
    result = body.op("Identity", result_of(body))
    call.offer("scan_output_axes", [call.choose.integer(0, result.rank)])
    call.offer("scan_input_directions", [call.choose.integer(0, 1)])
    call.give("num_scan_inputs", 1)
    outputs = [body.op("Identity", state), result]
    graph = body.graph([state, piece], outputs)
    # ONNX Runtime needs the ranks of what a Scan stacks.
    for declared, value in zip(graph.output, outputs, strict=True):
        declared.CopyFrom(value.declared())
    call.give("body", graph)
    call.output_count = 2


def sequence(call):
    """Connects one that is not empty, and returns its members."""
    earlier = [
        value
        for value in call.scope.visible
        if value.type.sequence_type.elem_type.HasField("tensor_type") and len(value.data)
    ]
    if not earlier or call.choose.chance(20):
        earlier = grow(call.scope, call.choose.pick(["SequenceConstruct", "SplitToSequence"]))
    if not earlier[-1].data:
        raise Unfit("it is empty")
    return call.connect(0, earlier[-1]).data


@recipe("SequenceConstruct")
def construct(call):
    shape = call.tensor().shape
    for slot in range(1, call.choose.integer(1, 3)):
        call.tensor(slot, None if call.choose.chance(30) else shape)


@recipe("SplitToSequence")
def split_to_sequence(call):
    shape = call.tensor(ranks=(1, 3)).shape
    size = shape[call.axis(len(shape), 0)]
    if call.wants("split"):
        call.give("split", partition(call, size, 2) if call.choose.chance() else call.choose.integer(1, 3))


@recipe("SequenceEmpty")
def empty_sequence(call):
    pass


@recipe("SequenceAt", "SequenceErase", "SequenceLength")
def member(call):
    count = len(sequence(call))
    call.offer("position", call.choose.integer(-count, count - 1))


@recipe("SequenceInsert")
def insert(call):
    if call.choose.chance(30):
        members = [any_tensor(call).data]
        call.connect(0, call.scope.op("SequenceEmpty", dtype=element_of(members[0].dtype)))
    else:
        members = sequence(call)
        call.offer("position", call.choose.integer(-len(members), len(members)))
    call.bound_types["T"] = members[0].dtype
    call.tensor(1, None if call.choose.chance(30) else members[0].shape)


@recipe("ConcatFromSequence")
def join(call):
    members = sequence(call)
    if any(member.size == 0 for member in members):
        raise Unfit("ONNX Runtime does not check an empty member's shape, and leaves its part uninitialised")
    call.axis(members[0].ndim + call.offer("new_axis", call.choose.integer(0, 1), 0))


@recipe("SequenceMap")
def map_members(call):
    first = sequence(call)[0]
    body = body_of(call)
    item = body.parameter(first)
    call.give("body", body.graph([item], [result_of(body)]))
    call.output_count = 1


@recipe("Optional")
def optional(call):
    if call.wants("input"):
        call.tensor()
    else:
        call.give("type", tensor_type("float32"))


@recipe("OptionalGetElement", "OptionalHasElement")
def optional_element(call):
    if call.opset >= 18 and call.choose.chance(30):
        call.tensor()
    elif call.op == "OptionalHasElement" and call.choose.chance(30):
        call.connect(0, call.scope.op("Optional", type=helper.make_tensor_type_proto(TensorProto.FLOAT, [1])))
    else:
        call.connect(0, call.scope.op("Optional", any_tensor(call)))
