"""Reads a .keras or .h5 file, of Keras 3 or Keras 2, into a frozen graph."""

import json
import math
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import tensorflow as tf
from import_request import Refusal, Report, Request, cause, install_command, missing_modules, shapes_by_input
from imported_model import LARGEST_EMBEDDED_WEIGHTS
from tensorflow_sources import Frozen, sizes
from tf2onnx import tf_loader

ADVICE = "Export it as a SavedModel from the code that defines it, and import that."


def read_header(path: Path) -> tuple[str, str]:
    """Returns the version of Keras that wrote the file, and its layers as JSON."""
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            if "model_config" not in file.attrs:
                raise Refusal(f"{path.name} holds no model, at most its weights. {ADVICE}")
            version, layers = file.attrs.get("keras_version", "2"), file.attrs["model_config"]
            return tf.compat.as_str(version), tf.compat.as_str(layers)
    try:
        with zipfile.ZipFile(path) as archive:
            version = json.loads(archive.read("metadata.json"))["keras_version"]
            return version, archive.read("config.json").decode()
    except (zipfile.BadZipFile, KeyError) as error:
        raise Refusal(f"{path.name} is not a Keras model: {cause(error)}.") from error


def load_model(path: Path) -> Any:
    version, layers = read_header(path)

    # Keras 2 would run such a layer's code without asking.
    def refuse_code(entry: dict[str, Any]) -> dict[str, Any]:
        if entry.get("class_name") == "Lambda":
            raise Refusal(f"{path.name} has a Lambda layer, whose Python code is not run. {ADVICE}")
        return entry

    json.loads(layers, object_hook=refuse_code)
    # Keras 3 reads only some of the layers of Keras 2, which lives on as tf-keras.
    legacy = not version.startswith("3")
    keras = import_module("tf_keras" if legacy and not missing_modules("tf_keras") else "keras")
    try:
        return keras.models.load_model(str(path), compile=False)
    except Exception as error:
        if legacy and keras.__version__.startswith("3"):
            # Its dependency on "tensorflow" would overwrite tensorflow-cpu.
            command = install_command("--no-deps", f"tf-keras=={tf.__version__.rpartition('.')[0]}.*")
            raise Refusal(f"Keras 3 cannot read this file of Keras {version}. Run: {command}") from error
        raise Refusal(f"Keras cannot load {path.name}: {cause(error)}. {ADVICE}") from error


def input_name(tensor: Any) -> str:
    # The tensor's own name can be a generated one, so take that of its layer.
    name: str = tensor._keras_history[0].name
    return name


def load_keras(request: Request, report: Report) -> Frozen:
    model = load_model(Path(request.source))
    if not getattr(model, "inputs", None):
        raise Refusal(f"The Keras model does not declare its inputs. {ADVICE}")
    names = [input_name(tensor) for tensor in model.inputs]
    shapes = shapes_by_input(request, names)
    specs = [
        tf.TensorSpec(sizes(shapes[name]) if name in shapes else tensor.shape, tensor.dtype)
        for name, tensor in zip(names, model.inputs, strict=True)
    ]
    # A Sequential model of Keras 3 keeps its inputs and outputs in a functional one.
    functional = getattr(model, "_functional", None) or model
    if shapes:
        # Each layer still checks what it gets, but the model no longer insists on the saved sizes.
        functional.input_spec = None

    def call(*tensors: Any) -> Any:
        return functional(tf.nest.pack_sequence_as(functional.input, tensors), training=False)

    function = tf.function(call, autograph=False).get_concrete_function(*specs)
    inputs = [tensor.name for tensor in function.inputs[: len(names)]]
    outputs = [tensor.name for tensor in function.outputs]
    results = function.structured_outputs
    output_names = sorted(results) if isinstance(results, dict) else list(functional.output_names)
    public_names = dict(zip(inputs, names, strict=True))
    if len(set(output_names) - set(names)) != len(outputs):
        output_names = [f"output_{index}" for index in range(len(outputs))]
    public_names.update(zip(outputs, output_names, strict=True))

    size = sum(math.prod(weight.shape) * tf.as_dtype(weight.dtype).size for weight in model.weights)
    large = size > LARGEST_EMBEDDED_WEIGHTS
    graph_def, tables = tf_loader.from_trackable(model, function, inputs, outputs, large)
    return Frozen(graph_def, inputs, outputs, public_names, tables, large)
