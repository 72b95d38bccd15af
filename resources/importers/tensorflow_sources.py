"""Reads a SavedModel or a GraphDef into a frozen graph that has the requested input shapes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import message, text_format
from import_request import Refusal, Report, Request, Shape, cause, listing, shapes_by_input
from imported_model import LARGEST_EMBEDDED_WEIGHTS
from tensorflow.python.saved_model.loader_impl import parse_saved_model
from tf2onnx import tf_loader

PLACEHOLDERS = {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"}
VARIABLES = {"Variable", "VariableV2", "VarHandleOp"}


@dataclass
class Frozen:
    graph_def: Any
    inputs: list[str]
    outputs: list[str]
    public_names: dict[str, str] = field(default_factory=dict)
    tables: dict[bytes, Any] = field(default_factory=dict)
    large: bool = False


def node_of(tensor: str) -> str:
    return tensor.partition(":")[0]


def sizes(shape: Shape) -> list[int | None]:
    return [size if isinstance(size, int) else None for size in shape]


def contradicts(shape: Shape, saved: Sequence[int | None]) -> bool:
    """Whether the shape does more than fill in what the saved one left open."""
    return len(shape) != len(saved) or any(
        old is not None and old != new for old, new in zip(saved, shape, strict=True)
    )


def override_shapes(frozen: Frozen, request: Request, report: Report) -> None:
    """tf2onnx's own override can only fill in unknown sizes, so the placeholders are edited instead."""
    tensors = {frozen.public_names.get(tensor, tensor): tensor for tensor in frozen.inputs}
    nodes = {node.name: node for node in frozen.graph_def.node}
    for name, shape in shapes_by_input(request, list(tensors)).items():
        node = nodes[node_of(tensors[name])]
        if node.op not in PLACEHOLDERS:
            raise Refusal(f"'{name}' is one of several outputs of a {node.op}, and cannot be given a shape.")
        saved = tf.TensorShape(node.attr["shape"].shape if "shape" in node.attr else None)
        changed = saved.rank is not None and contradicts(shape, saved.as_list())
        if changed:
            report.warnings.append(
                f"'{name}' was saved with the shape {saved}. Constants that TensorFlow derived from that, "
                "such as the target of a Reshape, keep their old values."
            )
        node.attr["shape"].shape.CopyFrom(tf.TensorShape(sizes(shape)).as_proto())
        for stale in nodes.values() if changed else [node]:
            stale.attr.pop("_output_shapes", None)


def choose_signature(request: Request) -> tuple[list[str], str, Any]:
    """Returns the tags of a meta graph, and the name and definition of one of its signatures."""
    meta_graphs = parse_saved_model(request.source).meta_graphs
    by_tags = {",".join(sorted(graph.meta_info_def.tags)): graph for graph in meta_graphs}
    tags = ",".join(sorted(request.tag.split(","))) or (next(iter(by_tags)) if len(by_tags) == 1 else "serve")
    if tags not in by_tags:
        choices = listing(f"'{choice}'" for choice in by_tags)
        raise Refusal(f"The SavedModel has no tag '{tags}'. Its tags are: {choices}.")
    names = sorted(name for name in by_tags[tags].signature_def if not name.startswith("_"))
    if not names:
        raise Refusal(
            "The SavedModel has no signature. Save it again with tf.saved_model.save(signatures=…)."
        )
    name = request.signature or (names[0] if len(names) == 1 else "serving_default")
    if name not in names:
        raise Refusal(f"The SavedModel has no signature '{name}'. Its signatures are: {listing(names)}.")
    return list(by_tags[tags].meta_info_def.tags), name, by_tags[tags].signature_def[name]


def load_saved_model(request: Request, report: Report) -> Frozen:
    tags, name, signature = choose_signature(request)
    report.notes.append(f"Imported the signature '{name}'.")
    size = sum(path.stat().st_size for path in Path(request.source).glob("variables/*"))
    large = size > LARGEST_EMBEDDED_WEIGHTS
    graph_def, inputs, outputs, tables, public_names = tf_loader.from_saved_model(
        request.source,
        None,
        None,
        tags,
        [name],
        large_model=large,
        return_initialized_tables=True,
        return_tensors_to_rename=True,
    )
    # tf2onnx misses the names that the signature of a TensorFlow 1 model gives to its inputs.
    public_names.update({info.name: key for key, info in signature.inputs.items() if info.name in inputs})
    frozen = Frozen(graph_def, inputs, outputs, public_names, tables, large)
    override_shapes(frozen, request, report)
    return frozen


def read_graphdef(path: Path) -> Any:
    content = path.read_bytes()
    try:
        return tf.compat.v1.GraphDef.FromString(content)
    except message.DecodeError:
        try:
            return text_format.Parse(content, tf.compat.v1.GraphDef())
        except (text_format.ParseError, UnicodeDecodeError) as error:
            raise Refusal(f"{path.name} is not a GraphDef, binary or text: {cause(error)}.") from error


def tensor_names(graph_def: Any, names: list[str], role: str, candidates: list[str]) -> list[str]:
    known = {node.name for node in graph_def.node}
    unknown = [name for name in names if node_of(name) not in known]
    if unknown or not names:
        problem = f"The graph has no {role} '{unknown[0]}'" if unknown else f"Name the graph's {role}s"
        raise Refusal(f"{problem}. The likely {role}s are: {listing(candidates)}.")
    return [name if ":" in name else f"{name}:0" for name in names]


def cut_at_inputs(graph_def: Any, inputs: list[str], outputs: list[str]) -> Any:
    """Turns inner nodes into placeholders, before constant folding can make use of what feeds them."""
    nodes = {node.name: node for node in graph_def.node}
    ends = [node_of(name) for name in inputs + outputs]
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.graph_util.extract_sub_graph(graph_def, ends), name="")
    for tensor in map(graph.get_tensor_by_name, inputs + outputs):
        if tensor.name in inputs and tensor.op.type not in PLACEHOLDERS and len(tensor.op.outputs) == 1:
            with tf.Graph().as_default():
                placeholder = tf.compat.v1.placeholder(tensor.dtype, tensor.shape, tensor.op.name)
            nodes[tensor.op.name].CopyFrom(placeholder.op.node_def)
    return tf.compat.v1.graph_util.extract_sub_graph(graph_def, ends)


def load_graphdef(request: Request, report: Report) -> Frozen:
    graph_def = read_graphdef(Path(request.source))
    read = {node_of(name.lstrip("^")) for node in graph_def.node for name in node.input}
    sources = [node.name for node in graph_def.node if node.op in PLACEHOLDERS]
    sinks = [node.name for node in graph_def.node if node.name not in read and node.op != "NoOp"]
    inputs = tensor_names(graph_def, request.inputs, "input", sources)
    outputs = tensor_names(graph_def, request.outputs, "output", sinks)
    frozen = Frozen(cut_at_inputs(graph_def, inputs, outputs), inputs, outputs)
    if variables := [node.name for node in frozen.graph_def.node if node.op in VARIABLES]:
        raise Refusal(f"The graph is not frozen: the file has no values for {listing(variables, 5)}.")
    override_shapes(frozen, request, report)
    with tf.Graph().as_default():
        frozen.graph_def = tf_loader.tf_optimize(inputs, outputs, frozen.graph_def)
    return frozen
