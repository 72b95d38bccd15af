"""Judges what drive.sh saved. Usage: judge.py SAVED"""

import sys

import numpy as np
import onnx
import onnxruntime as ort

onnx.checker.check_model(sys.argv[1], full_check=True)
operators = [node.op_type for node in onnx.load(sys.argv[1]).graph.node]
assert "Min" in operators, "nothing was bounded"
assert "Sqrt" not in operators, "nothing was folded"
session = ort.InferenceSession(sys.argv[1])
y, positions = session.run(["y", "positions"], {"durations": np.int64([3, 1, 4])})
np.testing.assert_array_equal(positions, np.arange(8))
np.testing.assert_allclose(y, np.arange(8) * 2**0.5, rtol=1e-6)
assert len(session.run(["y"], {"durations": np.int64([3, 1, 400])})[0]) == 40
print("The saved model is marked, bounded and folded, and gives the right results.")
