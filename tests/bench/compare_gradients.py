#!/usr/bin/env python3
"""Holds `testcase --gradients` against PyTorch's autograd on resnet50 and bert_base.

Usage: compare_gradients.py PROGRAM. Needs the packages of make_models.py.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
import torchvision
from make_models import Bert, as_if_trained, export_legacy
from onnx import numpy_helper


def compare(name: str, model: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # Without folding, each initializer keeps the name and the layout of its parameter.
        np.savez(
            folder / "inputs.npz", **export_legacy(model, folder / "m.onnx", inputs, outputs, {}, fold=False)
        )
        flags = ["--gradients", "--load-inputs", folder / "inputs.npz"]
        subprocess.run(
            [sys.argv[1], "testcase", folder / "m.onnx", "-o", folder / "case", *flags], check=True
        )
        tensors = map(onnx.load_tensor, folder.glob("case/test_data_set_0/gradient_*.pb"))
        ours = {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
    results = model(*inputs.values())
    sum(result.sum() for result in (results if isinstance(results, tuple) else [results])).backward()
    theirs = {key: parameter.grad.numpy() for key, parameter in model.named_parameters()}
    # A gradient that is zero in theory, such as that of an attention key's bias, is rounding noise in both.
    floor = 1e-4 * np.median([np.linalg.norm(gradient) for gradient in theirs.values()])
    errors = {
        key: np.linalg.norm(ours[key] - want) / np.linalg.norm(want)
        for key, want in theirs.items()
        if np.linalg.norm(want) > floor
    }
    worst = max(errors, key=errors.__getitem__)
    print(f"{name}: {len(errors)} of {len(theirs)} weights compared. Their relative errors:")
    print(f"  median {np.median(list(errors.values())):.1e}, largest {errors[worst]:.1e} ({worst})")


if __name__ == "__main__":
    torch.manual_seed(0)
    compare(
        "resnet50",
        as_if_trained(torchvision.models.resnet50()),
        {"image": torch.randn(2, 3, 224, 224)},
        ["logits"],
    )
    mask = torch.ones(2, 16, dtype=torch.int64)
    mask[1, 12:] = 0
    tokens = {"ids": torch.randint(1, 30000, mask.shape), "mask": mask, "types": torch.zeros_like(mask)}
    compare("bert_base", as_if_trained(Bert()), tokens, ["states", "pooled"])
