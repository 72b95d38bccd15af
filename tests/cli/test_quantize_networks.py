"""Quantises random networks, whose layers stand among what ONNX Runtime's optimiser moves and fuses.

With THOROUGH in the environment, it takes more seeds.
"""

import os
import re

import numpy as np
import pytest
from networks import network, save_samples, snr
from program import edit

# Each step makes `out` of `in`, both of this type. `old` is an earlier tensor, and `w_3x3` a weight.
TENSOR = "float[1,8,8,8]"
LAYERS = [
    "out = Conv(in, w_8x8x1x1, w_8)",
    "out = Conv<pads=[1,1,1,1]>(in, w_8x8x3x3)",
    "out = Conv<pads=[1,1,1,1], group=8>(in, w_8x1x3x3, w_8)",
    "a = Pad(in, border) out = Conv(a, w_8x8x3x3, w_8)",
    "out = ConvTranspose(in, w_8x8x1x1, w_8)",
    "out = ConvTranspose<group=2>(in, w_8x4x1x1)",
    "out = MatMul(in, w_8x8)",
    "out = MatMul(in, shared)",
    "a = MatMul(in, w_8x8) out = Add(a, w_8)",
    "a = Reshape(in, rows) b = MatMul(a, w_8x8) c = Add(w_8, b) out = Reshape(c, whole)",
    "a = Reshape(in, rows) b = Gemm<transB=1>(a, w_8x8, w_8) out = Reshape(b, whole)",
    "a = Reshape(in, rows) b = Gemm(a, w_8x8, w_8) c = Relu(b) out = Reshape(c, whole)",
    "a = Gather(w_16x8, ids) out = Add(a, in)",
    "a = Gather(w_16x8, ids) b = Transpose<perm=[0,3,1,2]>(a) out = Add(b, in)",
    "a = Gather(w_16x8, ids) b = Reshape(a, rows) c = MatMul(b, shared) "
    "d = Reshape(c, whole) out = Add(d, in)",
]
OTHERS = [
    *[
        f"out = {op}(in)"
        for op in ("Relu", "Relu", "LeakyRelu", "Tanh", "HardSigmoid", "Identity", "Dropout")
    ],
    "out = Cast<to=1>(in)",
    "out = Softmax<axis=1>(in)",
    "out = Clip(in, zero, six)",
    "out = Clip(in, minus, six)",
    "a = Sigmoid(in) out = Mul(in, a)",
    "a = Softmax<axis=3>(in) out = Mul(a, six)",
    "out = Add(in, old)",
    "a = Add(old, in) out = Relu(a)",
    "out = Mul(in, w_8x1x1)",
    "out = Add(in, w_8x1x1)",
    "out = BatchNormalization(in, w_8, w_8, w_8, variance)",
    "out = InstanceNormalization(in, variance, w_8)",
    "out = Transpose<perm=[0,2,3,1]>(in)",
    "out = Transpose<perm=[0,3,1,2]>(in)",
    "out = Transpose<perm=[0,1,3,2]>(in)",
    "out = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(in)",
    "out = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(in)",
    "a = GlobalAveragePool(in) b = Sigmoid(a) out = Mul(in, b)",
    "a, b = Split<axis=1>(in, halves) out = Concat<axis=1>(b, a)",
    "a = Concat<axis=1>(in, old) out = Slice(a, four, twelve, one)",
    'a = MaxPool<kernel_shape=[2,2], strides=[2,2]>(in) out = Resize(a, "", twice)',
    "a = Unsqueeze(in, one) out = Squeeze(a, one)",
    "a = Transpose<perm=[0,1,3,2]>(old) out = MatMul(in, a)",
]
CONSTANTS = """float zero = {0}, float six = {6}, float minus = {-1}, float[4] twice = {1, 1, 2, 2},
    int64[2] rows = {64, 8}, int64[4] whole = {1, 8, 8, 8}, int64[8] border = {0, 0, 1, 1, 0, 0, 1, 1},
    int64[2] halves = {4, 4}, int64[1] one = {1}, int64[1] four = {4}, int64[1] twelve = {12},
    int64 once = {1}"""
PLACES = [
    "{nodes} y = Identity({last})",
    "{nodes} y = Identity({last})",
    """size = ReduceSumSquare<keepdims=0>(t0) taken = Greater(size, zero)
    y = If(taken) <then_branch = yes () => ({tensor} {last}) {{ {nodes} }},
                   else_branch = no () => ({tensor} other) {{ other = Neg(t0) }}>""",
    """y = Loop(once, "", t0) <body = round (int64 i, bool on, {tensor} carried)
        => (bool next, {tensor} {last}) {{ next = Identity(on) {nodes} }}>""",
]
FORMS = [
    "int8",
    "int8 --quantize-for tensorrt",
    "int8 --quantize-for qnn",
    "int8 --quantize-for qnn --quantize-activation-bits 16",
    "int8-dynamic",
]


def save_network(random):
    weights = {"shared": (8, 8), "variance": np.linspace(1, 2, 8)}

    def name_in(step, word):
        if word.startswith("w_"):
            weights[name := f"w{len(weights)}"] = tuple(map(int, word[2:].split("x")))
            return name
        tensors = {"in": step, "out": step + 1, "old": random.integers(step + 1)}
        return f"t{tensors[word]}" if word in tensors else f"{word}{step}"

    steps = [random.choice(LAYERS if random.random() < 0.45 else OTHERS) for _ in range(6)]
    steps.insert(random.integers(7), random.choice(LAYERS))
    nodes = " ".join(
        re.sub(r"\b(in|out|old|[a-d]|w_\w+)\b", lambda word, step=step: name_in(step, word[0]), text)
        for step, text in enumerate(steps)
    )
    body = random.choice(PLACES).format(nodes=nodes, last=f"t{len(steps)}", tensor=TENSOR)
    text = f"g ({TENSOR} t0, int64[1,8,8] ids) => ({TENSOR} y) <{CONSTANTS}> {{ {body} }}"
    # Exporters name their nodes, and the optimiser makes use of that.
    network(
        re.sub(r"(\w+)((?:, \w+)? = [A-Z])", r"[node_\1] \1\2", text), int(random.choice([13, 17])), **weights
    )


@pytest.mark.parametrize("seed", range(300 if "THOROUGH" in os.environ else 20))
def test_a_network_loads_and_is_right_with_and_without_the_optimiser(seed):
    save_network(np.random.default_rng(seed))
    samples = save_samples()
    for form in FORMS:
        _, messages = edit("--quantize", *form.split(), *samples)
        assert "In integers" in messages or "TensorRT looks up only floats" in messages
        assert min(snr(optimised=False), snr(optimised=True)) > 12, form
