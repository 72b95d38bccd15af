#!/usr/bin/env python3
"""Writes made-up graphs of awkward shapes and sizes. Usage: awkward_models.py OUT_DIR [NAME...]"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info

WIDTH = 8


def tensor(name: str) -> onnx.ValueInfoProto:
    return make_tensor_value_info(name, TensorProto.FLOAT, ["batch", WIDTH])


def weight(name: str, value: object, dtype: type = np.float32) -> onnx.TensorProto:
    return numpy_helper.from_array(np.asarray(value, dtype), name)


def chain(length: int) -> onnx.GraphProto:
    names = ["x", *(f"t{i}" for i in range(1, length)), "y"]
    nodes = [make_node("Neg" if i % 2 else "Tanh", [names[i]], [names[i + 1]]) for i in range(length)]
    return make_graph(nodes, "chain", [tensor("x")], [tensor("y")])


def fan(branches: int, depth: int) -> onnx.GraphProto:
    """One tensor with many readers, each at the head of a branch."""
    nodes = [
        make_node(
            "LeakyRelu",
            [f"t{branch}_{step - 1}" if step else "x"],
            [f"t{branch}_{step}"],
            alpha=branch / branches,
        )
        for branch in range(branches)
        for step in range(depth)
    ]
    nodes.append(make_node("Sum", [f"t{branch}_{depth - 1}" for branch in range(branches)], ["y"]))
    return make_graph(nodes, "fan", [tensor("x")], [tensor("y")])


def nest(depth: int) -> onnx.GraphProto:
    node = make_node("Tanh", ["x"], ["t0"])
    for level in range(1, depth + 1):
        inner = make_graph([node], f"then{level}", [], [tensor(node.output[0])])
        other = make_graph(
            [make_node("Neg", ["x"], [f"e{level}"])], f"else{level}", [], [tensor(f"e{level}")]
        )
        node = make_node(
            "If", ["c"], ["y" if level == depth else f"t{level}"], then_branch=inner, else_branch=other
        )
    return make_graph(
        [node], "nest", [tensor("x"), make_tensor_value_info("c", TensorProto.BOOL, [])], [tensor("y")]
    )


def blocks(node_count: int) -> onnx.GraphProto:
    """Residual blocks of ten nodes, with weights, shape arithmetic and something for each pass to do."""
    random = np.random.default_rng(0)
    nodes, weights, x = [], [], "x"
    for block in range(node_count // 10):
        p = f"/blocks.{block}/"
        y = "y" if block == node_count // 10 - 1 else p + "out"
        weights += [
            weight(p + "w", random.normal(size=(WIDTH, WIDTH)) / 99),
            weight(p + "b", random.normal(size=WIDTH) / 99),
        ]
        steps = [
            make_node("Transpose", [p + "w"], [p + "wt"]),
            make_node("MatMul", [x, p + "wt"], [p + "product"]),
            make_node("Add", [p + "product", p + "b"], [p + "sum"]),
            make_node("Tanh", [p + "sum"], [p + "active"]),
            make_node("Shape", [x], [p + "batch"], end=1),
            make_node("Constant", [], [p + "width"], value=weight("", [WIDTH], np.int64)),
            make_node("Concat", [p + "batch", p + "width"], [p + "shape"], axis=0),
            make_node("Reshape", [p + "active", p + "shape"], [p + "shaped"]),
            make_node("Identity", [p + "shaped"], [p + "same"]),
            make_node("Add", [x, p + "same"], [y]),
        ]
        for number, step in enumerate(steps):
            step.name = f"{p}{step.op_type}_{number}"
        nodes += steps
        x = y
    return make_graph(nodes, "blocks", [tensor("x")], [tensor("y")], weights)


GRAPHS: dict[str, Callable[[], onnx.GraphProto]] = {
    "blocks_20k": partial(blocks, 20_000),
    "blocks_200k": partial(blocks, 200_000),
    "chain_100k": partial(chain, 100_000),
    "readers_10k": partial(fan, 10_000, 1),
    "branches_10k": partial(fan, 10_000, 3),
    "nested_30": partial(nest, 30),
}


def save(graph: onnx.GraphProto, path: Path | str) -> None:
    onnx.save(make_model(graph, ir_version=8, opset_imports=[make_opsetid("", 17)]), path)


if __name__ == "__main__":
    for name in sys.argv[2:] or GRAPHS:
        if not (target := Path(sys.argv[1]) / f"{name}.onnx").exists():
            save(GRAPHS[name](), target)
