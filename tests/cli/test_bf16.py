import ml_dtypes
import numpy as np
import onnx
import pytest
from networks import constants, network, residual_network
from onnx.reference import ReferenceEvaluator
from program import scalpel


def convert(*flags):
    messages = scalpel("edit", "in.onnx", "-o", "out.onnx", "--fp-to-bf16", *flags).stderr
    onnx.checker.check_model("out.onnx", full_check=True)
    return onnx.load("out.onnx"), messages


def test_weights_are_rounded_to_the_nearest_and_a_mask_stays_finite():
    values = np.float32([1.00390625, 1.01171875, -1e-30, 1e30, np.inf, np.nan, np.finfo(np.float32).min])
    network("g (float[7] x) => (float[7] y) { y = Mul(x, w) }", w=values)
    model, messages = convert()
    want = values.astype(ml_dtypes.bfloat16)
    want[-1] = ml_dtypes.finfo(ml_dtypes.bfloat16).min
    np.testing.assert_array_equal(constants(model)["w"].astype(np.float32), want.astype(np.float32))
    assert "has no BF16 kernels" in messages


@pytest.mark.parametrize(("opset", "element"), [(17, np.float32), (22, ml_dtypes.bfloat16)])
def test_a_convolution_needs_opset_22(opset, element):
    residual_network(opset)
    model, messages = convert("--verify")
    assert (constants(model)["w2"].dtype, constants(model)["w3"].dtype) == (element, ml_dtypes.bfloat16)
    assert ("but does at 22" in messages) == (opset == 17)
    assert "The results match" in messages


def test_a_run_rounds_as_the_reference_implementation_does():
    network("g (float[64] x) => (float[64] y) { a = Mul(x, w) b = Add(a, w) y = Mul(b, a) }", w=(64,))
    model, _ = convert()
    x = np.random.default_rng(0).normal(size=64).astype(np.float32)
    np.save("x.npy", x)
    scalpel("run", "out.onnx", "--load-inputs", "x.npy", "--save-outputs", "y.npz")
    np.testing.assert_array_equal(np.load("y.npz")["y"], ReferenceEvaluator(model).run(None, {"x": x})[0])
