"""Judges an edited model with ONNX's checker and ONNX Runtime, and with nothing of Scalpel's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from real_passes import Arrays, Pass, Subject

# The largest difference, as a share of the largest magnitude of the original's output.
TOLERANCE = 1e-3
HALF_TOLERANCE = 5e-2

# These magnify the rounding of a fusion: one takes the phase of a spectrum, and one rounds to 256 steps.
COMPARED_UNOPTIMISED = {"kokoro", "minilm_int8"}

# A rounding error moves the phase of synthetic speech, or a whole sound by a frame.
SPEECH_MODELS = {"piper", "kokoro"}
SPECTRUM_WINDOW = 512


class WrongModelError(Exception):
    pass


@dataclass(frozen=True)
class Originals:
    """What the model gave before the edit."""

    single: Arrays
    batch: Arrays | None  # For two samples, unless their results cannot be joined.
    rounding_error: float  # What it costs to round the weights to FP16, and to compute in FP32 as before.


def open_session(model: Path | bytes, is_optimised: bool = True) -> onnxruntime.InferenceSession:
    """By default, load the model as users do: with the default optimisations."""
    options = onnxruntime.SessionOptions()
    if not is_optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run(session: onnxruntime.InferenceSession, inputs: Arrays, names: list[str]) -> Arrays:
    halves = {info.name for info in session.get_inputs() if info.type == "tensor(float16)"}
    feed = {name: values.astype(np.float16) if name in halves else values for name, values in inputs.items()}
    return dict(zip(names, session.run(names, feed), strict=True))


def second_sample(inputs: Arrays) -> Arrays:
    """Other inputs of the same shapes, so that samples which get mixed show."""
    return {name: values[..., ::-1].copy() if values.ndim > 1 else values for name, values in inputs.items()}


def batch_of_two(session: onnxruntime.InferenceSession, inputs: Arrays) -> Arrays:
    """Join both samples, along the first axis of size 1 that the model lets grow."""
    second = second_sample(inputs)
    batch = dict(inputs)
    for info in session.get_inputs():
        first = inputs[info.name]
        axes = [axis for axis, size in enumerate(first.shape) if size == 1 and info.shape[axis] != 1]
        if axes:
            batch[info.name] = np.concatenate([first, second[info.name]], axes[0])
    return batch


def with_rounded_weights(path: Path) -> bytes:
    model = onnx.load(path)
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and len(weight.dims) > 0:
            rounded = onnx.numpy_helper.to_array(weight).astype(np.float16).astype(np.float32)
            weight.CopyFrom(onnx.numpy_helper.from_array(rounded, weight.name))
    return bytes(model.SerializeToString())


def batch_results(session: onnxruntime.InferenceSession, inputs: Arrays, single: Arrays) -> Arrays | None:
    names = list(single)
    has_fixed_batch = session.get_inputs()[0].shape[0] == 1
    if not has_fixed_batch:
        return run(session, batch_of_two(session, inputs), names)
    second = run(session, second_sample(inputs), names)
    if any(single[name].shape != second[name].shape for name in names):
        return None
    return {name: np.concatenate([single[name], second[name]]) for name in names}


def original_results(subject: Subject) -> Originals:
    is_optimised = subject.path.stem not in COMPARED_UNOPTIMISED
    session = open_session(subject.path, is_optimised)
    names = [info.name for info in session.get_outputs()]
    single = run(session, subject.inputs, names)
    rounded = run(open_session(with_rounded_weights(subject.path), is_optimised), subject.inputs, names)
    rounding_error = max(output_errors(subject, rounded, single).values())
    return Originals(single, batch_results(session, subject.inputs, single), rounding_error)


def mean_spectrum(sound: NDArray[Any]) -> NDArray[Any]:
    samples = sound.ravel().astype(np.float64)
    frames = np.lib.stride_tricks.sliding_window_view(samples, SPECTRUM_WINDOW)[:: SPECTRUM_WINDOW // 4]
    return np.abs(np.fft.rfft(frames * np.hanning(SPECTRUM_WINDOW))).mean(0)


def relative_error(got: NDArray[Any], wanted: NDArray[Any]) -> float:
    if got.shape != wanted.shape:
        raise WrongModelError(f"an output has the shape {got.shape} in place of {wanted.shape}")
    return float(np.abs(got.astype(np.float64) - wanted).max() / np.abs(wanted).max())


def speech_error(got: NDArray[Any], wanted: NDArray[Any]) -> float:
    length_error = abs(got.size - wanted.size) / wanted.size
    return float(np.max([length_error, relative_error(mean_spectrum(got), mean_spectrum(wanted))]))


def output_errors(subject: Subject, got: Arrays, wanted: Arrays) -> dict[str, float]:
    measure = speech_error if subject.path.stem in SPEECH_MODELS else relative_error
    return {name: measure(got[name], values) for name, values in wanted.items()}


def judge(path: Path, subject: Subject, edit: Pass, originals: Originals) -> float:
    """Return the largest relative error of the model at `path`. Raises if the model is wrong."""
    onnx.checker.check_model(path, full_check=True)
    session = open_session(path)
    inputs = batch_of_two(session, subject.inputs) if edit.is_batched else subject.inputs
    wanted = originals.batch if edit.is_batched else originals.single
    if wanted is None:
        raise WrongModelError("the results of two samples differ in shape, so the model can have no batch")

    got = run(session, inputs, list(wanted))
    if subject.path.stem in COMPARED_UNOPTIMISED:
        got = run(open_session(path, is_optimised=False), inputs, list(wanted))
    tolerance = max(HALF_TOLERANCE, 2 * originals.rounding_error) if edit.is_half else TOLERANCE
    errors = output_errors(subject, got, wanted)
    for name, error in errors.items():
        if not error <= tolerance:  # Also for NaN.
            raise WrongModelError(f"{name} is off by {error:.2g}, and {tolerance:.2g} is allowed")
    return max(errors.values())
