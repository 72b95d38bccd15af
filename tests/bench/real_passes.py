"""The passes that the trained models go through, as flags of `onnx-scalpel edit`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

NEW_OPSET = 21
OLD_OPSET = 13
LOOSE_BOUND = "1000000"


@dataclass(frozen=True)
class Subject:
    """A model with its inputs."""

    path: Path
    inputs: Arrays
    symbols: dict[str, int]  # The sizes that the inputs give to the named dimensions.

    @classmethod
    def load(cls, path: Path) -> "Subject":
        with np.load(path.with_suffix(".inputs.npz")) as file:
            inputs = dict(file)
        symbols = {
            dim.dim_param: size
            for info in onnx.load(path).graph.input
            if info.name in inputs
            for dim, size in zip(info.type.tensor_type.shape.dim, inputs[info.name].shape, strict=True)
            if dim.dim_param not in ("", "?")
        }
        return cls(path, inputs, symbols)

    def fixed_shapes(self) -> list[str]:
        shapes = [f"{name}:{list(values.shape)}" for name, values in self.inputs.items()]
        return ["--override-input-shapes", *shapes]

    def pinned_symbols(self) -> list[str]:
        sizes = [f"{symbol}={size}" for symbol, size in self.symbols.items()]
        return ["--set-dim", *sizes] if sizes else []


Step = Callable[[Subject], list[str]]  # One run of `edit`. No flags means that there is nothing to do.


@dataclass(frozen=True)
class Pass:
    steps: tuple[Step, ...]
    is_half: bool = False  # Whether the tolerance is that of FP16.
    is_batched: bool = False  # Whether the result gets two samples at once.


def flags(*words: str) -> Step:
    return lambda _: list(words)


def at_fixed_shapes(*words: str) -> Step:
    return lambda subject: [*subject.fixed_shapes(), *words]


def calibrated(subject: Subject) -> list[str]:
    return ["--fp-to-fp16", "--fp16-calibrate", "--load-inputs", str(subject.path.with_suffix(".inputs.npz"))]


BOUND = ("--set-unbounded-dds-upper-bound", LOOSE_BOUND)
FUSED = ("*Normalization", "Gelu", "*Swish", "Mish", "SpaceToDepth", "Attention", "RotaryEmbedding")
TIDY = ("--freeze-initializers", "--unique-names", "--drop-stale-shapes", "--cleanup", "--toposort")

PASSES = {
    "fold": Pass((flags("--fold-constants"),)),
    "simplify": Pass((flags("--simplify"),)),
    "fp16": Pass((flags("--fp-to-fp16"),), is_half=True),
    f"opset{NEW_OPSET}": Pass((flags("--opset", str(NEW_OPSET)),)),
    f"opset{OLD_OPSET}": Pass((flags("--opset", str(OLD_OPSET)),)),
    "fuse": Pass((flags("--fuse", "*"),)),
    "unfuse": Pass((flags("--fuse", "*"), flags("--decompose", *FUSED))),
    "pin": Pass((Subject.pinned_symbols,)),
    "fixed-fold": Pass((at_fixed_shapes("--fold-constants"),)),
    "batch": Pass((flags("--batch", "2"),), is_batched=True),
    "rebatch": Pass((at_fixed_shapes("--simplify"), flags("--batch", "samples")), is_batched=True),
    "bound": Pass((flags(*BOUND),)),
    "mark": Pass((flags("--outputs", "mark", "all"),)),
    "tidy": Pass((flags(*TIDY, "--shape-inference"),)),
    "deploy": Pass((at_fixed_shapes("--simplify", *BOUND, "--fp-to-fp16", "--fp16-io"),), is_half=True),
}

# It runs the model many times, so it is taken only when it is named.
SLOW_PASSES = {"calibrate": Pass((calibrated,), is_half=True)}
