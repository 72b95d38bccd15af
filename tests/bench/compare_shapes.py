#!/usr/bin/env python3
"""Count the tensors whose every dimension is known, beside ONNX Runtime's symbolic_shape_infer.

Usage: compare_shapes.py MODEL...   (in a Python with onnx, onnxruntime and sympy)

Known means a number, or a formula in the dimensions of the inputs. Only the results of the main graph's nodes
count, without those of Constants.
"""

import json
import multiprocessing
import re
import subprocess
import sys
from pathlib import Path

import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/onnx-scalpel"
PEER_LIMIT = 120
FUNCTIONS = {"floor", "ceiling", "Min", "Max", "Mod"}


def count_ours(path):
    info = json.loads(subprocess.check_output([PROGRAM, "info", path, "--nodes", "--json"]))
    types = [
        t for node in info["graphs"][0]["nodes"] if node["op"] != "Constant" for t in node["output_types"]
    ]
    return sum(t["shape"] is not None and None not in t["shape"] for t in types), len(types)


def count_peer(path):
    model = onnx.load(path)
    symbols = {dim.dim_param for info in model.graph.input for dim in info.type.tensor_type.shape.dim}
    results = {name for node in model.graph.node if node.op_type != "Constant" for name in node.output}
    del model.graph.value_info[:]
    try:
        graph = SymbolicShapeInference.infer_shapes(model, auto_merge=True).graph
    except Exception as error:  # It gives up with several kinds.
        return f"fails ({type(error).__name__})"

    def is_known(dim):
        words = set(re.findall(r"[A-Za-z_]\w*", dim.dim_param))
        return dim.HasField("dim_value") or (bool(words) and words <= symbols | FUNCTIONS)

    tensors = {info.name: info.type.tensor_type for info in (*graph.output, *graph.value_info)}
    known = [t for name, t in tensors.items() if name in results and t.HasField("shape")]
    return f"{sum(all(map(is_known, tensor.shape.dim)) for tensor in known):,}"


def ask_peer(path):
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(count_peer, [path]).get(PEER_LIMIT)
        except multiprocessing.TimeoutError:
            return f"not done after {PEER_LIMIT} s"


if __name__ == "__main__":
    print("| Model | Tensors | Scalpel | symbolic_shape_infer |\n|---|---|---|---|")
    for model_path in sys.argv[1:]:
        ours, total = count_ours(model_path)
        print(f"| {Path(model_path).stem} | {total:,} | {ours:,} | {ask_peer(model_path)} |", flush=True)
