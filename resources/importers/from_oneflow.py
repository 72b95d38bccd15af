"""Imports the nn.Graph that a Python file defines, by running that file. The argument is request.json."""

import os
import sys
from importlib import import_module

from import_request import Refusal, Report, Request, cause, install_command, missing_modules, serve

# oneflow-onnx needs NumPy's old aliases. OneFlow links to cuBLAS and cuDNN even to run on a CPU, and does
# not declare that.
PACKAGES = [
    "oneflow==0.9.0",
    "oneflow-onnx==0.6.2",
    "numpy==1.23.5",
    "onnx==1.13.1",
    "onnxruntime==1.16.3",
    "onnx-simplifier==0.4.36",
    "nvidia-cublas-cu11==11.10.3.66",
    "nvidia-cudnn-cu11==8.5.0.96",
]


def require_packages() -> None:
    if missing_modules("oneflow") and sys.version_info[:2] != (3, 10):
        raise Refusal(
            f"This is Python {sys.version_info.major}.{sys.version_info.minor}, and OneFlow 0.9.0 needs "
            "Python 3.10 on Linux. Make one with `conda create -n oneflow -c conda-forge python=3.10 pip`, "
            "and choose its interpreter."
        )
    try:
        for name in ("oneflow", "oneflow_onnx", "onnxruntime"):
            import_module(name)
    except Exception as error:
        raise Refusal(
            f"This Python cannot load {name}: {cause(error)}. To install, run: {install_command(*PACKAGES)}"
        ) from error


def main(request: Request, report: Report) -> None:
    # Otherwise OneFlow's logs go to the working directory, and bytecode goes beside the user's modules.
    os.environ["GLOG_log_dir"] = request.folder  # noqa: SIM112
    sys.dont_write_bytecode = True
    print("Loading OneFlow")
    require_packages()
    from oneflow_conversion import convert

    convert(request, report)


if __name__ == "__main__":
    sys.exit(serve(main))
