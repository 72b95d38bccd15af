#!/usr/bin/env python3
"""Write the sample models and their pictures next to this script. Their weights are seeded random numbers."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

SPEECH = """
<ir_version: 8, opset_import: ["" : 17],
 doc_string: "A tiny text-to-speech model. Its length is the sum of predicted durations, which nothing caps.">
speech (int64[tokens] phonemes, float speed) => (float[1, 1, samples] audio)
<int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[1] second = {1}>
{
    embedded = Gather(embedding, phonemes)
    projected = MatMul(embedded, encoder_weight)
    normalised = LayerNormalization(projected, encoder_scale)
    text = Relu(normalised)

    log_durations = MatMul(text, duration_weight)
    natural_durations = Exp(log_durations)
    paced_durations = Div(natural_durations, speed)
    whole_durations = Ceil(paced_durations)
    durations = Cast <to = 7> (whole_durations)
    frame_count = ReduceSum <keepdims = 0> (durations)
    frames = Range(zero, frame_count, one)

    frame_column = Unsqueeze(frames, second)
    ends = CumSum(durations, zero)
    starts = Sub(ends, durations)
    has_started = GreaterOrEqual(frame_column, starts)
    has_not_ended = Less(frame_column, ends)
    is_spoken = And(has_started, has_not_ended)
    alignment = Cast <to = 1> (is_spoken)
    aligned = MatMul(alignment, text)

    channels_first = Transpose(aligned)
    batched = Unsqueeze(channels_first, first)
    mel = Conv <pads = [1, 1]> (batched, decoder_weight, decoder_bias)
    activated = LeakyRelu <alpha = 0.1> (mel)
    upsampled = ConvTranspose <strides = [8], pads = [4, 4]> (activated, vocoder_weight)
    audio = Tanh(upsampled)
}
"""

CLASSIFIER = """
<ir_version: 8, opset_import: ["" : 17], doc_string: "A tiny residual image classifier.">
classifier (float[batch, 3, 32, 32] image) => (float[batch, 10] probabilities)
{
    stem = Conv <pads = [1, 1, 1, 1]> (image, stem_weight, stem_bias)
    stem_active = Relu(stem)
    pooled = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (stem_active)
    inner = Conv <pads = [1, 1, 1, 1]> (pooled, inner_weight)
    inner_active = Relu(inner)
    residual = Conv <pads = [1, 1, 1, 1]> (inner_active, outer_weight)
    joined = Add(pooled, residual)
    block = Relu(joined)
    averaged = GlobalAveragePool(block)
    features = Flatten(averaged)
    logits = Gemm(features, head_weight, head_bias)
    probabilities = Softmax(logits)
}
"""

DETECTOR = """
<ir_version: 8, opset_import: ["" : 17],
 doc_string: "A tiny detector. Its batch is fixed, it has post-processing, and its norm overflows in FP16.">
detector (float[1, 3, 32, 32] image) => (float[found, 4] detections)
<float brightest = {255}, int64[3] four_rows = {1, 4, 64}, int64[3] one_row = {1, 1, 64},
 int64[1] most = {10}, float[1] overlap = {0.5}, int64 first = {0}, int64 last = {2}>
{
    pixels = Mul(image, brightest)
    patches = Conv <strides = [4, 4]> (pixels, patch_weight)
    energy = Mul(patches, patches)
    peak_energy = ReduceMax <axes = [1]> (energy)
    size = Sqrt(peak_energy)
    features = Div(patches, size)

    box_map = Conv(features, box_weight)
    box_rows = Reshape(box_map, four_rows)
    boxes = Transpose <perm = [0, 2, 1]> (box_rows)
    score_map = Conv(features, score_weight)
    score_row = Reshape(score_map, one_row)
    scores = Sigmoid(score_row)

    chosen = NonMaxSuppression(boxes, scores, most, overlap)
    positions = Gather <axis = 1> (chosen, last)
    image_boxes = Gather(boxes, first)
    detections = Gather(image_boxes, positions)
}
"""

CONTROL_FLOW = """
<ir_version: 8, opset_import: ["" : 17, "local" : 1],
 doc_string: "A loop, a branch and a function. Double-click one to go inside.">
control_flow (float[batch, 8] state, int64 steps, bool squash)
    => (float[batch, 8] result, float[?, batch, 8] trace)
{
    final, trace = Loop(steps, , state) <
        body = step (int64 i, bool going, float[batch, 8] h)
            => (bool goes_on, float[batch, 8] next, float[batch, 8] seen) {
            goes_on = Identity(going)
            mixed = MatMul(h, step_weight)
            next = local.Swish(mixed)
            seen = Identity(next)
        }>
    result = If(squash) <
        then_branch = squashing () => (float[batch, 8] squashed) { squashed = Tanh(final) },
        else_branch = passing () => (float[batch, 8] passed) { passed = Identity(final) }>
}
<domain: "local", opset_import: ["" : 17]>
Swish (x) => (y)
{
    gate = Sigmoid(x)
    y = Mul(x, gate)
}
"""

# A $ stands for the layer's name, and its tensors are quoted, since they have a path.
DECODER_LAYER = """
    "$squares" = Pow("$input", two)
    "$mean_square" = ReduceMean <axes = [-1]> ("$squares")
    "$shifted" = Add("$mean_square", epsilon)
    "$size" = Sqrt("$shifted")
    "$normal" = Div("$input", "$size")
    "$scaled" = Mul("$normal", "$gain")

    "$query" = MatMul("$scaled", "$query_weight")
    "$key" = Transpose <perm = [0, 2, 1]> ("$scaled")
    "$product" = MatMul("$query", "$key")
    "$scores" = Div("$product", root_of_width)
    "$attention" = Softmax("$scores")
    "$mixed" = MatMul("$attention", "$scaled")

    "$hidden" = MatMul("$mixed", "$hidden_weight")
    "$gate" = Sigmoid("$hidden")
    "$swish" = Mul("$hidden", "$gate")
    "$output" = Add("$input", "$swish")
"""
LAYER_WEIGHTS = {"gain": (16,), "query_weight": (16, 16), "hidden_weight": (16, 16)}
LAYERS = ["layers.0/", "layers.1/", "layers.2/"]
LAYER_INPUTS = ["tokens", *(f"{layer}output" for layer in LAYERS[:-1])]

DECODER = """
<ir_version: 8, opset_import: ["" : 17],
 doc_string: "Three layers, with their normalisation, attention and activation spelled out.">
decoder (float[batch, length, 16] tokens) => (float[batch, length, 16] "layers.2/output")
<float two = {2}, float epsilon = {0.00001}, float root_of_width = {4}>
{ LAYERS }
""".replace(
    "LAYERS",
    "".join(
        DECODER_LAYER.replace("$input", source).replace("$", layer)
        for layer, source in zip(LAYERS, LAYER_INPUTS, strict=True)
    ),
)

Weights = dict[str, tuple[int, ...]]

SAMPLES: dict[str, tuple[str, Weights]] = {
    "speech": (
        SPEECH,
        {
            "embedding": (64, 16),
            "encoder_weight": (16, 16),
            "encoder_scale": (16,),
            "duration_weight": (16,),
            "decoder_weight": (20, 16, 3),
            "decoder_bias": (20,),
            "vocoder_weight": (20, 1, 16),
        },
    ),
    "classifier": (
        CLASSIFIER,
        {
            "stem_weight": (8, 3, 3, 3),
            "stem_bias": (8,),
            "inner_weight": (8, 8, 3, 3),
            "outer_weight": (8, 8, 3, 3),
            "head_weight": (8, 10),
            "head_bias": (10,),
        },
    ),
    "detector": (
        DETECTOR,
        {"patch_weight": (8, 3, 4, 4), "box_weight": (4, 8, 1, 1), "score_weight": (1, 8, 1, 1)},
    ),
    "control_flow": (CONTROL_FLOW, {"step_weight": (8, 8)}),
    "decoder": (DECODER, {layer + name: shape for layer in LAYERS for name, shape in LAYER_WEIGHTS.items()}),
}


def build(text: str, weights: Weights) -> onnx.ModelProto:
    model = parser.parse_model(text)
    model.producer_name = "make_samples.py"
    random = np.random.default_rng(0)
    for name, shape in weights.items():
        values = random.normal(0, 0.4, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    for number, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{number}"
    onnx.checker.check_model(model, full_check=True)
    return model


def write_pictures(folder: Path) -> None:
    """Inputs for the classifier and the detector: waves of colour."""
    folder.mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    rows, columns = np.mgrid[:32, :32, :1][:2]
    for number in range(8):
        down, across, phase = random.uniform(-0.4, 0.4, (3, 3))
        pixels = 127.5 + 127.5 * np.sin(down * rows + across * columns + 8 * phase)
        (folder / f"{number}.ppm").write_bytes(b"P6 32 32 255\n" + pixels.astype(np.uint8).tobytes())


if __name__ == "__main__":
    for sample, (source, shapes) in SAMPLES.items():
        onnx.save(build(source, shapes), Path(__file__).with_name(f"{sample}.onnx"))
    write_pictures(Path(__file__).with_name("pictures"))
