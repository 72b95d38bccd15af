"""Drives oneflow-onnx step by step, since its own entry point always optimises and hides what it skipped."""

import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import oneflow as flow
import onnx
import onnxruntime
from import_request import Refusal, Report, Request, cause
from imported_model import check_model, declare_shape, write_model
from oneflow_onnx import onnx_wrapper
from oneflow_onnx.oneflow2onnx import flow2onnx, handler, optimizer
from oneflow_source import (
    Input,
    compile_copy,
    describe_inputs,
    find_graph,
    input_operators,
    load_weights,
    variables_of,
)
from unconverted_nodes import HandlerWatch

# From 13 on, the converter gets sums and means wrong.
DEFAULT_OPSET = 12
OPSETS = range(10, 18)

# OneFlow compiles for fixed sizes, so an open size is tried at two. 1 would broadcast, and hide mistakes.
TRIAL_SIZES = (32, 64)


@dataclass
class Trial:
    model: onnx.ModelProto
    feed: dict[str, Any]
    expected: list[Any]
    watch: HandlerWatch


class WatchedHandlers(dict[str, Any]):
    def __init__(self, handlers: dict[str, Any], watch: HandlerWatch) -> None:
        super().__init__(handlers)
        self.watch = watch

    def get(self, operator: str, default: Any = None) -> Any:
        function, onnx_operator, options = super().get(operator, (None, None, {}))
        return self.watch.wrap(operator, function), onnx_operator, options


def translate(graph: Any, request: Request, watch: HandlerWatch) -> onnx.ModelProto:
    extra_opsets = [onnx.helper.make_opsetid(*entry) for entry in request.extra_opsets.items()]
    handlers = WatchedHandlers(handler.flow_op.CreateMapping(request.opset, extra_opsets), watch)
    variables = variables_of(graph)

    # The converter reads weights from disk and drops the module from their names, which mixes up two modules.
    def weight(_: Any, node: Any) -> Any:
        return variables[node.name].numpy()

    with (
        patch.object(handler.flow_op, "CreateMapping", return_value=handlers),
        patch.object(onnx_wrapper.Graph, "get_saved_tensor", weight),
        patch.object(flow, "load", return_value={}),
    ):
        converted = flow2onnx.ProcessFlowGraph(
            graph._full_graph_proto, "", opset=request.opset, extra_opset=extra_opsets
        )
        if request.optimize:
            converted = optimizer.OptimizeGraph(converted)
        model: onnx.ModelProto = converted.MakeModel("", "")
    model.ir_version = onnx.helper.find_min_ir_version_for([onnx.helper.make_opsetid("", request.opset)])
    return model


def rename(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    for value in (*graph.input, *graph.output):
        value.name = names.get(value.name, value.name)
    for weight in graph.initializer:
        weight.name = names.get(weight.name, weight.name)
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]


def tensors_in(results: Any) -> list[Any]:
    if isinstance(results, dict | list | tuple):
        parts = results.values() if isinstance(results, dict) else results
        return [tensor for part in parts for tensor in tensors_in(part)]
    return [] if results is None else [results.numpy()]


def try_at_size(graph: Any, inputs: list[Input], open_size: int, request: Request) -> Trial:
    random = np.random.default_rng(0)
    feed = {}
    for entry in inputs:
        shape = [size if isinstance(size, int) else open_size for size in entry.shape]
        values = random.random(shape) if entry.dtype.is_floating_point else random.integers(0, 2, shape)
        feed[entry.name] = flow.tensor(values, dtype=entry.dtype)
    arrays = {name: tensor.numpy().copy() for name, tensor in feed.items()}
    compiled, results = compile_copy(graph, feed)
    watch = HandlerWatch("op_type")
    try:
        model = translate(compiled, request, watch)
    except Exception as error:
        raise Refusal(watch.explain(error)) from error

    # OneFlow's own names are such as "_Graph_1_input.1.0_x/out".
    names = {value.name: f"output_{index}" for index, value in enumerate(model.graph.output)}
    parameters = dict(zip((operator.name for operator in input_operators(compiled)), feed, strict=True))
    for value in model.graph.input:
        names[value.name] = parameters[re.sub(r"(/out|_raw_output\d+)$", "", value.name)]
    rename(model.graph, names)
    model.graph.input.sort(key=lambda value: list(feed).index(value.name))
    return Trial(model, arrays, tensors_in(results), watch)


def reshape_targets(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    weights = {weight.name: weight for weight in model.graph.initializer}
    reshapes = (node for node in model.graph.node if node.op_type == "Reshape")
    return {node.name: weights[node.input[1]] for node in reshapes if node.input[1] in weights}


def open_reshapes(first: onnx.ModelProto, second: onnx.ModelProto) -> None:
    """The converter writes each target in full, even for a Flatten. A single size that varies can be -1."""
    others = reshape_targets(second)
    for name, target in reshape_targets(first).items():
        sizes, other = (onnx.numpy_helper.to_array(tensor) for tensor in (target, others.get(name, target)))
        if sizes.shape == other.shape and np.count_nonzero(sizes != other) == 1 and -1 not in sizes:
            target.CopyFrom(onnx.numpy_helper.from_array(np.where(sizes == other, sizes, -1), target.name))


def open_sizes(first: onnx.ModelProto, second: onnx.ModelProto, inputs: list[Input]) -> None:
    """Opens the requested sizes of the first model's inputs, and those of its outputs that follow them."""
    shapes = {entry.name: entry.shape for entry in inputs}
    for value in first.graph.input:
        declare_shape(value, shapes[value.name])
    for value, other in zip(first.graph.output, second.graph.output, strict=True):
        dims = zip(value.type.tensor_type.shape.dim, other.type.tensor_type.shape.dim, strict=True)
        declare_shape(value, [a.dim_value if a.dim_value == b.dim_value else None for a, b in dims])


def disagreement(path: Path, trial: Trial) -> str:
    """How ONNX Runtime's results differ from OneFlow's, or nothing."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        results = session.run(None, {value.name: trial.feed[value.name] for value in session.get_inputs()})
    except Exception as error:
        return f"ONNX Runtime cannot run it: {cause(error)}"
    if len(results) != len(trial.expected):
        return f"it has {len(results)} outputs, where OneFlow has {len(trial.expected)}"
    for index, (got, want) in enumerate(zip(results, trial.expected, strict=True)):
        if got.shape != want.shape:
            return f"output_{index} has the shape {list(got.shape)}, where OneFlow has {list(want.shape)}"
        got, want = got.astype(np.float64), want.astype(np.float64)
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        if not np.allclose(got, want, rtol=0, atol=1e-6 + 5e-3 * scale, equal_nan=True):
            return f"output_{index} is off OneFlow's by up to {np.abs(got - want).max():.3g}"
    return ""


def compare_with_oneflow(path: Path, trials: list[Trial], report: Report) -> None:
    """The converter drops the attributes that an opset lacks without a word, so valid need not mean right."""
    first, *resized = trials
    if problem := disagreement(path, first):
        report.fault(f"The converted model is wrong: {problem}. Another opset may work.")
    elif resized and (problem := disagreement(path, resized[0])):
        report.fault(
            f"oneflow-onnx wrote sizes into this graph, so give fixed shapes. At another size, {problem}."
        )
    else:
        report.notes.append("On random inputs, the results equal OneFlow's.")


def convert(request: Request, report: Report) -> None:
    request.opset = request.opset or DEFAULT_OPSET
    if request.opset not in OPSETS:
        raise Refusal(f"oneflow-onnx writes opsets {OPSETS[0]} to {OPSETS[-1]}, not {request.opset}.")
    graph = find_graph(request, report)
    if request.weights:
        load_weights(graph, request.weights)
    else:
        report.notes.append("No weights folder was given, so the weights are those that the file sets.")
    inputs = describe_inputs(graph, request)
    fixed = all(isinstance(size, int) for entry in inputs for size in entry.shape)
    trials = [try_at_size(graph, inputs, size, request) for size in TRIAL_SIZES[: 1 if fixed else 2]]
    model = trials[0].model
    open_reshapes(model, trials[-1].model)
    open_sizes(model, trials[-1].model, inputs)
    incomplete = trials[0].watch.flag(model, report)
    path = write_model(model, request)
    if not incomplete and check_model(path, report):
        compare_with_oneflow(path, trials, report)
    report.notes.append(
        f"Converted by oneflow-onnx {version('oneflow-onnx')} with OneFlow {flow.__version__}."
    )
