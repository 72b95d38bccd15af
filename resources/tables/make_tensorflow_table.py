#!/usr/bin/env python3
"""Write tensorflow.json next to this script: the first opset at which tf2onnx converts each operator.

Run it with a Python that has TensorFlow and tf2onnx. The table starts from tf2onnx's registry of handlers,
which alone would be wrong in two ways:

- It also holds names that tf2onnx makes up on the way, such as Dropout and TFL_WHILE. No TensorFlow graph
  has them, so only the names that TensorFlow defines are kept.
- Some operators have no handler and still convert, since a rewriter or the loader removes them first. Each
  probe below is a real graph with such operators, and is converted at every opset to find the first that
  works. A rewriter matches patterns, so for those operators the table holds for their usual use only.

Operators that only call functions, or save, restore or hold variables, are left to the program to ignore.
"""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tf2onnx import __version__, constants, tf_loader, tfonnx
from tf2onnx.handler import tf_op

OPSETS = sorted(constants.OPSET_TO_IR_VERSION)


def branch(x: Any) -> Any:
    return tf.cond(x[0, 0] > 0, lambda: x + x, lambda: -x)


def loop(x: Any) -> Any:
    return tf.while_loop(lambda _, y: y[0, 0] < 9, lambda i, y: (i + 1, y + x), (0, x))[1]


def loop_over_rows(x: Any, step: Callable[[Any, Any], Any] = tf.add) -> Any:
    """The loop that TensorFlow 1 built for a recurrent layer."""
    rows = tf.TensorArray(tf.float32, 2).unstack(tf.stack([x, x]))

    def body(i: Any, results: Any, state: Any) -> Any:
        state = step(rows.read(i), state)
        return i + 1, results.write(i, state), state

    results = tf.while_loop(lambda i, *_: i < 2, body, (0, tf.TensorArray(tf.float32, 2), x))[1]
    return results.gather(tf.range(tf.raw_ops.TensorArraySizeV3(handle=results.handle, flow_in=results.flow)))


def gru_cell(row: Any, state: Any) -> Any:
    shapes = {"w_ru": [4, 4], "w_c": [4, 2], "b_ru": [4], "b_c": [2]}
    with tf.compat.v1.get_default_graph().control_dependencies(None):
        weights = {name: tf.constant(0.5, shape=shape) for name, shape in shapes.items()}
    return tf.raw_ops.GRUBlockCell(x=row, h_prev=state, **weights)[3]


def printing(x: Any) -> Any:
    with tf.control_dependencies([tf.raw_ops.PrintV2(input="passed")]):
        return -x


LIMITS = {"input_min": -1.0, "input_max": 1.0, "range_given": True}
PROBES: list[Callable[[Any], Any]] = [
    branch,
    loop,
    loop_over_rows,
    lambda x: loop_over_rows(x, gru_cell),
    printing,
    lambda x: tf.raw_ops.QuantizeAndDequantizeV2(input=x, **LIMITS),
    lambda x: tf.raw_ops.QuantizeAndDequantizeV3(input=x, num_bits=8, **LIMITS),
    lambda x: tf.raw_ops.QuantizeAndDequantizeV4(input=x, **LIMITS),
    lambda x: tf.raw_ops.Snapshot(input=x),
    lambda x: tf.raw_ops.PreventGradient(input=x),
]


def converts(graph_def: Any, opset: int) -> bool:
    try:
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(tf_loader.tf_optimize(["x:0"], ["y:0"], graph_def), name="")
            converted = tfonnx.process_tf_graph(graph, opset=opset, input_names=["x:0"], output_names=["y:0"])
        onnx.checker.check_model(converted.make_model("probe"), full_check=True)
    except Exception:
        return False
    return True


def first_opsets() -> dict[str, int]:
    first: dict[str, int] = {}
    for opset, handlers in enumerate(tf_op.get_opsets()[constants.ONNX_DOMAIN]):
        for name in filter(op_def_registry.get, handlers):
            first.setdefault(name, opset)

    # Frozen graphs from TensorFlow 1 have Switch and Merge, where later ones have If and While.
    tf.compat.v1.disable_control_flow_v2()
    for probe in PROBES:
        with tf.Graph().as_default() as graph:
            tf.identity(probe(tf.compat.v1.placeholder(tf.float32, [2, 2], "x")), "y")
        graph_def = graph.as_graph_def(add_shapes=True)
        names = sorted({node.op for node in graph_def.node} - first.keys())
        lowest = next((opset for opset in OPSETS if converts(graph_def, opset)), None)
        print(", ".join(names) + ":", f"opset {lowest}" if lowest else "not converted")
        if lowest:
            first.update(dict.fromkeys(names, lowest))
    return first


def main() -> None:
    logging.disable(logging.CRITICAL)
    first = first_opsets()
    rows = [f'    "{n}": {json.dumps(sorted(op for op in first if first[op] == n))}' for n in OPSETS]
    source = "tf2onnx's registry of handlers, and trial conversions of the operators that it rewrites"
    lines = ["{", f'  "source": "{source}",', f'  "version": "{__version__}",', '  "opsets": {']
    lines += [",\n".join(rows), "  }", "}", ""]
    Path(__file__).with_name("tensorflow.json").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
