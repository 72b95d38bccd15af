"""The last steps for a model from either converter: declare its sizes, write it and check it."""

from pathlib import Path

import onnx
from import_request import Report, Request, Shape, cause, listing
from unconverted_nodes import graphs_in

# Protobuf holds 2 GB, and the nodes need some of that.
LARGEST_EMBEDDED_WEIGHTS = 1_900_000_000


def declare_shape(value: onnx.ValueInfoProto, shape: Shape) -> None:
    declared = onnx.helper.make_tensor_type_proto(value.type.tensor_type.elem_type, shape)
    value.type.CopyFrom(declared)


def write_model(model: onnx.ModelProto, request: Request) -> Path:
    path = Path(request.folder, "model.onnx")
    size = sum(len(weight.raw_data) for graph in graphs_in(model.graph) for weight in graph.initializer)
    external = request.external_data or size > LARGEST_EMBEDDED_WEIGHTS
    onnx.save(model, str(path), save_as_external_data=external, location="model.onnx.data")
    return path


def check_model(path: Path, report: Report) -> bool:
    """Returns whether the model is known to be valid."""
    graph = onnx.load(str(path), load_external_data=False).graph
    unranked = [
        value.name
        for value in (*graph.input, *graph.output)
        if value.type.HasField("tensor_type") and not value.type.tensor_type.HasField("shape")
    ]
    if unranked:
        # ONNX's checker stops at these, though runtimes accept them.
        report.warnings.append(f"The rank of {listing(unranked)} is unknown. Input shapes may settle it.")
        return False
    try:
        onnx.checker.check_model(str(path), full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        report.fault(f"The converter made an invalid model: {cause(error)}.")
        return False
    return True
