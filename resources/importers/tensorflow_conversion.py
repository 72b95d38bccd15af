"""Drives tf2onnx step by step, since its own entry points each drop some of the options."""

from pathlib import Path
from typing import Any
from unittest.mock import patch

import onnx
import tensorflow as tf
import tf2onnx
from import_request import Refusal, Report, Request, Shape, shapes_by_input
from imported_model import check_model, declare_shape, write_model
from keras_source import load_keras
from tensorflow_sources import Frozen, contradicts, load_graphdef, load_saved_model
from tf2onnx import constants, handler, optimizer, tf_utils, tfonnx
from unconverted_nodes import HandlerWatch

LOADERS = {"saved-model": load_saved_model, "graphdef": load_graphdef, "keras": load_keras}


class WatchedHandlers(dict[str, Any]):
    def __init__(self, handlers: dict[str, Any], watch: HandlerWatch, last_pass: bool) -> None:
        super().__init__(handlers)
        self.watch, self.last_pass = watch, last_pass

    def get(self, operator: str, default: Any = None) -> Any:
        if operator not in self and not self.last_pass:
            return default
        function, options = super().get(operator, (None, {}))
        return self.watch.wrap(operator, function), options


def translate(request: Request, frozen: Frozen | None, watch: HandlerWatch) -> onnx.ModelProto:
    """Without a frozen graph the source is TFLite, which tf2onnx first turns into TensorFlow's operators."""
    extra_opsets = [onnx.helper.make_opsetid(*entry) for entry in request.extra_opsets.items()]
    to_onnx = WatchedHandlers(handler.tf_op.create_mapping(request.opset, extra_opsets), watch, True)
    from_tflite = WatchedHandlers(handler.tfl_op.create_tfl_to_tf_mapping(), watch, False)
    large = bool(frozen and frozen.large)
    with (
        patch.object(handler.tf_op, "create_mapping", return_value=to_onnx),
        patch.object(handler.tfl_op, "create_tfl_to_tf_mapping", return_value=from_tflite),
        tf.Graph().as_default() as tf_graph,
    ):
        source: dict[str, Any] = {"tflite_path": request.source}
        if frozen:
            source = {
                "const_node_values": tf_utils.compress_graph_def(frozen.graph_def) if large else None,
                "input_names": frozen.inputs,
                "output_names": frozen.outputs,
                "tensors_to_rename": frozen.public_names,
                "initialized_tables": frozen.tables,
            }
            tf.import_graph_def(frozen.graph_def, name="")
        graph = tfonnx.process_tf_graph(
            tf_graph, request.continue_on_error, opset=request.opset, extra_opset=extra_opsets, **source
        )
    if request.optimize:
        graph = optimizer.optimize_graph(graph)
    model: onnx.ModelProto = graph.make_model("")
    return model


def check_tflite_header(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(8)[4:] != b"TFL3":
            raise Refusal(f"{path.name} is not a TFLite file.")


def check_tflite_shape(value: onnx.ValueInfoProto, shape: Shape) -> None:
    saved = [dim.dim_value or None for dim in value.type.tensor_type.shape.dim]
    if contradicts(shape, saved):
        raise Refusal(
            f"A TFLite file stores the size of every tensor, so only the unknown sizes of '{value.name}' "
            f"can be set. Its shape is [{', '.join(str(size or '?') for size in saved)}]."
        )


def convert(request: Request, report: Report) -> None:
    highest = max(constants.OPSET_TO_IR_VERSION)
    if not 1 <= request.opset <= highest:
        raise Refusal(f"tf2onnx {tf2onnx.__version__} writes opsets up to {highest}, not {request.opset}.")
    if request.format == "tflite":
        check_tflite_header(Path(request.source))
    frozen = None if request.format == "tflite" else LOADERS[request.format](request, report)
    if frozen and frozen.large and request.optimize:
        # Each of tf2onnx's passes copies every weight, and protobuf does not free the copies.
        request.optimize = False
        report.warnings.append("The model is too large for tf2onnx's optimiser, and was not optimised.")
    watch = HandlerWatch("type")
    try:
        model = translate(request, frozen, watch)
    except Exception as error:
        raise Refusal(watch.explain(error)) from error
    incomplete = watch.flag(model, report)

    inputs = {value.name: value for value in model.graph.input}
    for name, shape in shapes_by_input(request, list(inputs)).items():
        if not frozen:
            check_tflite_shape(inputs[name], shape)
        declare_shape(inputs[name], shape)
    drop_repeated_opsets(model)
    path = write_model(model, request)
    if not incomplete:
        check_model(path, report)
    report.notes.append(f"Converted by tf2onnx {tf2onnx.__version__} with TensorFlow {tf.__version__}.")


def drop_repeated_opsets(model: onnx.ModelProto) -> None:
    """tf2onnx always imports ai.onnx.ml, and does so again if that is among the extra opsets."""
    versions = {entry.domain: entry.version for entry in model.opset_import}
    del model.opset_import[:]
    model.opset_import.extend(onnx.helper.make_opsetid(*entry) for entry in versions.items())
