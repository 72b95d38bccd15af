"""What the scripts that make models share: PyTorch's two exporters, and the command line."""

import argparse
import inspect
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

SEED = 0

Inputs = dict[str, NDArray[Any]]
Axes = Mapping[str, Mapping[int, str]]
Builder = Callable[[Path], Inputs]  # Writes the model to the path, and returns inputs for it.


def to_numpy(inputs: Mapping[str, Tensor]) -> Inputs:
    return {name: value.numpy() for name, value in inputs.items()}


def export_legacy(
    model: nn.Module,
    path: Path,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    axes: Axes,
    *,
    fold: bool = True,
    opset: int = 17,
) -> Inputs:
    """Export with the TorchScript-based exporter."""
    with torch.no_grad():
        torch.onnx.export(
            model.eval(),
            tuple(inputs.values()),
            str(path),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=opset,
            do_constant_folding=fold,
            dynamo=False,
        )
    return to_numpy(inputs)


def export_dynamo(
    model: nn.Module,
    path: Path,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    axes: Axes,
    *,
    opset: int = 20,
) -> Inputs:
    """Export with the exporter that is built on torch.export."""
    shapes: tuple[Any, ...] = tuple(axes.get(name) for name in inputs)
    if inspect.getfullargspec(model.forward).varargs:
        shapes = (shapes,)
    torch.onnx.export(
        model.eval(),
        tuple(inputs.values()),
        str(path),
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_shapes=shapes if axes else None,
        opset_version=opset,
        external_data=False,
        dynamo=True,
        verbose=False,
    )
    return to_numpy(inputs)


def build(builder: Builder, target: Path) -> None:
    """Build one model. NAME.onnx appears last, so its presence means the set is complete."""
    torch.manual_seed(SEED)
    with tempfile.TemporaryDirectory(prefix=f".{target.stem}.", dir=target.parent) as staging:
        path = Path(staging) / target.name
        np.savez(path.with_suffix(".inputs.npz"), **builder(path))
        for file in sorted(path.parent.iterdir(), key=lambda file: file == path):
            file.replace(target.with_name(file.name))


def build_from_command_line(models: Mapping[str, Builder], description: str) -> int:
    """Build the models that the arguments name, or all, and return the exit status."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out_dir", metavar="OUT_DIR", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*", help=f"any of: {', '.join(models)}")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in models]:
        parser.error(f"unknown model: {', '.join(unknown)}")

    warnings.filterwarnings("ignore", category=torch.jit.TracerWarning)
    args.out_dir.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in args.names or models:
        target = args.out_dir / f"{name}.onnx"
        if target.exists():
            print(f"{name}: exists, skipped", flush=True)
            continue
        start = time.monotonic()
        try:
            build(models[name], target)
        except Exception:
            traceback.print_exc()
            print(f"{name}: FAILED", flush=True)
            failed = True
        else:
            print(f"{name}: written in {time.monotonic() - start:.0f} s", flush=True)
    return int(failed)
