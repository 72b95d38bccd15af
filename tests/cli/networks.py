"""Small networks with random weights, for the tests of quantising, and the measures that judge them."""

from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper
from program import open_session, write


def network(text, opset=17, **weights):
    """A weight is its values, or the shape of random ones."""
    model = write(text, opset=opset)
    random = np.random.default_rng(1)
    for name, given in weights.items():
        values = random.normal(0, 0.3, given) if isinstance(given, tuple) else np.asarray(given)
        model.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    onnx.save(model, "in.onnx")
    return model


def residual_network(opset=17):
    return network(
        """g (float[1,3,12,12] x) => (float[1,10] y) {
            [stem] a = Conv<pads=[1,1,1,1]>(x, w1)
            n = BatchNormalization(a, gain, b1, mean, variance)
            r = Relu(n)
            [inner] b = Conv<pads=[1,1,1,1]>(r, w2, b2)
            [skip] s = Add(b, r)
            t = Relu(s)
            p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(t)
            g = GlobalAveragePool(p)
            f = Flatten(g)
            [head] y = Gemm<transB=1>(f, w3, b3)
        }""",
        opset,
        w1=(8, 3, 3, 3),
        gain=np.linspace(0.5, 2, 8),
        b1=(8,),
        mean=(8,),
        variance=np.linspace(1, 2, 8),
        w2=(8, 8, 3, 3),
        b2=(8,),
        w3=(10, 8),
        b3=(10,),
    )


def stack_of_products(count, outlier_at=None):
    """The input of one product has a channel that is 1000 times the rest, and that its weight ignores."""
    random = np.random.default_rng(2)
    weights = {f"w{i}": np.linalg.qr(random.normal(size=(32, 32)))[0] for i in range(count)}
    if outlier_at is not None:
        weights[f"w{outlier_at - 1}"][:, 0] *= 1000
        weights[f"w{outlier_at}"][0] = 0
    nodes = "\n".join(f"[layer{i}] t{i + 1} = MatMul(t{i}, w{i})" for i in range(count))
    return network(f"g (float[4,32] t0) => (float[4,32] t{count}) {{ {nodes} }}", **weights)


def feeds(count, seed, path="in.onnx"):
    random = np.random.default_rng(seed)
    inputs = open_session(path).get_inputs()
    return [
        {
            each.name: random.integers(0, 16, each.shape)
            if "int" in each.type
            else random.normal(size=each.shape).astype(np.float32)
            for each in inputs
        }
        for _ in range(count)
    ]


def save_samples(sets=None):
    """Returns the flags that load them."""
    Path("samples").mkdir()
    for number, feed in enumerate(sets or feeds(24, seed=3)):
        np.savez(f"samples/{number:02}.npz", **feed)
    return ["--load-inputs", "samples"]


def snr(part=..., optimised=False, path="out.onnx"):
    """Of the first output, on inputs that were not used to calibrate."""
    sessions = open_session("in.onnx"), open_session(path, optimised)
    right, got = (
        np.stack([session.run(None, feed)[0][part] for feed in feeds(8, seed=4)]) for session in sessions
    )
    return 10 * np.log10(np.square(right).sum() / np.square(got - right).sum())


def kernels(path="out.onnx"):
    """What ONNX Runtime makes of the model."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = "optimised.onnx"
    ort.InferenceSession(path, options)
    return Counter(node.op_type for node in onnx.load("optimised.onnx").graph.node)


def constants(model):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def named(model, name):
    (node,) = [node for node in model.graph.node if node.name == name]
    return node


def maker(model, tensor):
    return next((node for node in model.graph.node if tensor in node.output), None)


def coding(model, tensor):
    """The codes if they are stored, the scale and the zero point of the DQ that makes the tensor. Or None."""
    node = maker(model, tensor)
    if node is None or node.op_type != "DequantizeLinear":
        return None
    stored = constants(model)
    return tuple(stored.get(name) for name in [*node.input, ""][:3])
