"""Runs the user's file, finds its nn.Graph, and compiles that with the requested weights and shapes."""

import inspect
import sys
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import oneflow as flow
from import_request import Refusal, Report, Request, Shape, cause, listing, shapes_by_input
from oneflow.framework.dtype import convert_proto_dtype_to_oneflow_dtype


@dataclass
class Input:
    name: str
    shape: Shape
    dtype: Any


def run_file(path: Path) -> dict[str, Any]:
    sys.path.insert(0, str(path.parent))
    sys.argv = [str(path)]
    module = ModuleType(path.stem if path.stem != "__main__" else "main")
    module.__file__ = str(path)
    sys.modules.setdefault(module.__name__, module)
    try:
        SourceFileLoader(module.__name__, str(path)).exec_module(module)
    except (Exception, SystemExit) as error:
        raise Refusal(f"{path.name} raised {type(error).__name__}: {cause(error)}.") from error
    return vars(module)


def is_graph_class(value: Any) -> bool:
    return inspect.isclass(value) and issubclass(value, flow.nn.Graph) and value is not flow.nn.Graph


def find_graph(request: Request, report: Report) -> Any:
    path = Path(request.source)
    found = run_file(path)
    instances = [name for name, value in found.items() if isinstance(value, flow.nn.Graph)]
    classes = [name for name, value in found.items() if is_graph_class(value)]
    choices = f"Its graphs are: {listing(instances + classes)}."
    likely = instances or classes
    if not request.graph and len(likely) != 1:
        raise Refusal(f"Name the graph to import from {path.name}. {choices}")
    name = request.graph or likely[0]
    graph = found.get(name)
    if name in classes or inspect.isfunction(graph):
        try:
            graph = found[name]()
        except Exception as error:
            raise Refusal(f"Calling {name}() in {path.name} failed: {cause(error)}. {choices}") from error
    if not isinstance(graph, flow.nn.Graph):
        raise Refusal(f"{path.name} has no graph '{name}'. {choices}")
    report.notes.append(f"Imported the graph '{name}'.")
    return graph


def modules_of(graph: Any) -> dict[str, Any]:
    return {name: block.to(flow.nn.Module) for name, block in graph._blocks.items()}


def flatten(state: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    tensors = {}
    for key, value in state.items():
        if isinstance(value, dict):
            tensors.update(flatten(value, f"{prefix}{key}."))
        elif isinstance(value, flow.Tensor):
            tensors[f"{prefix}{key}"] = value
    return tensors


def load_weights(graph: Any, folder: str) -> None:
    """Takes the state_dict of the graph, or that of its only module."""
    try:
        saved = flatten(flow.load(folder))
    except Exception as error:
        raise Refusal(f"{folder} is not a state_dict written by flow.save: {cause(error)}.") from error
    modules = modules_of(graph)
    for name, module in modules.items():
        wanted = module.state_dict()
        nested = len(modules) > 1 or any(f"{name}.{key}" in saved for key in wanted)
        prefix = f"{name}." if nested else ""
        if missing := [prefix + key for key in wanted if prefix + key not in saved]:
            raise Refusal(f"The weights lack {listing(missing, 5)}. They hold {listing(saved, 5)}.")
        try:
            module.load_state_dict({key: saved[prefix + key] for key in wanted})
        except RuntimeError as error:
            raise Refusal(f"The weights do not fit the graph: {cause(error)}.") from error


def input_operators(graph: Any) -> list[Any]:
    return [op for op in graph._full_graph_proto.net.op if op.HasField("input_conf")]


def describe_inputs(graph: Any, request: Request) -> list[Input]:
    """A graph that the file has called knows its inputs. Otherwise they are float32, as requested."""
    parameters = inspect.signature(graph.build).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    known = {}
    for operator in input_operators(graph) if graph._is_compiled else []:
        # These end in "input.0.POSITION_SERIAL", or in "input.1.POSITION_KEYWORD".
        place, _, keyword = operator.name.rpartition("_input.")[2].partition("_")
        kind, position, *nesting = place.split(".")
        if nesting or (keyword not in names if kind == "1" else int(position) >= len(names)):
            raise Refusal("The graph's build() must take each input tensor as a parameter of its own.")
        name, blob = keyword if kind == "1" else names[int(position)], operator.input_conf.blob_conf
        known[name] = Input(name, list(blob.shape.dim), convert_proto_dtype_to_oneflow_dtype(blob.data_type))
    for name, shape in shapes_by_input(request, names).items():
        known[name] = Input(name, shape, known[name].dtype if name in known else flow.float32)
    required = [p.name for p in parameters if p.name in names and p.default is p.empty]
    if missing := [name for name in required if name not in known]:
        raise Refusal(f"The file never calls the graph, so give the shape of: {listing(missing)}.")
    return [known[name] for name in names if name in known]


def compile_copy(graph: Any, feed: dict[str, Any]) -> tuple[Any, Any]:
    """Returns the compiled copy and its results. A graph compiles only once, for one set of shapes."""
    copy = object.__new__(type(graph))
    flow.nn.Graph.__init__(copy)
    for name, value in vars(graph).items():
        vars(copy).setdefault(name, value)
    for name, module in modules_of(graph).items():
        setattr(copy, name, module.eval())
    try:
        return copy, copy(**feed)
    except Exception as error:
        shapes = listing(f"{name} {list(tensor.shape)}" for name, tensor in feed.items())
        raise Refusal(f"OneFlow cannot compile the graph for {shapes}: {cause(error)}.") from error


def variables_of(graph: Any) -> dict[str, Any]:
    """A compiled graph's weights and captured tensors, under the names of their operators."""
    buffers = {name: dict(module.named_buffers()) for name, module in modules_of(graph).items()}
    return flatten(buffers) | flatten(graph.state_dict())
