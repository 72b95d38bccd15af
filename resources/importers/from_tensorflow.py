"""Imports a SavedModel, a frozen graph, or a Keras or TFLite file. The argument is request.json."""

import os
import sys

from import_request import Refusal, Report, Request, install_command, listing, missing_modules, serve

# TensorFlow's build without CUDA has a name of its own only on x86.
TENSORFLOW = "tensorflow-cpu" if sys.platform == "linux" and os.uname().machine == "x86_64" else "tensorflow"
PACKAGES = {"tensorflow": f"{TENSORFLOW}==2.22.0", "tf2onnx": "tf2onnx==1.17.0", "onnx": "onnx==1.23.2"}


def main(request: Request, report: Report) -> None:
    if missing := missing_modules(*PACKAGES):
        command = install_command(*(PACKAGES[name] for name in missing))
        raise Refusal(f"This Python lacks {listing(missing)}. To install, run: {command}")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.update(CUDA_VISIBLE_DEVICES="-1", KERAS_BACKEND="tensorflow")
    print("Loading TensorFlow")
    from tensorflow_conversion import convert

    convert(request, report)


if __name__ == "__main__":
    sys.exit(serve(main))
