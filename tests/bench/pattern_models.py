#!/usr/bin/env python3
"""Make the models with whole operators that docs/patterns.md decomposes.

Usage: pattern_models.py OUT_DIR [NAME...]

Needs the packages of environment.yml.
"""

import sys
from functools import partial
from pathlib import Path

import real_models
from exporting import Builder, Inputs, build_from_command_line, export_dynamo
from onnxruntime.transformers.optimizer import optimize_model


def optimised(builder: Builder, model_type: str, path: Path) -> Inputs:
    """With ONNX Runtime's own operators, as its optimiser for transformers leaves a model."""
    inputs = builder(path)
    optimize_model(str(path), model_type, opt_level=2).save_model_to_file(str(path))
    return inputs


MODELS: dict[str, Builder] = {
    "smollm2_opset23": partial(
        real_models.smollm2, attention="sdpa", export=partial(export_dynamo, opset=23)
    ),
    "minilm_optimised": partial(optimised, real_models.MODELS["minilm"], "bert"),
}

if __name__ == "__main__":
    sys.exit(build_from_command_line(MODELS, "Make models with whole operators."))
