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
LOOSE_TOLERANCE = 5e-2

# The least difference can round an activation to the next of its 256 steps.
QUANTISED_MODELS = {"minilm_int8"}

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


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """Load the model as users do: with the default optimisations."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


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


def original_results(subject: Subject) -> Originals:
    session = open_session(subject.path)
    names = [info.name for info in session.get_outputs()]
    single = run(session, subject.inputs, names)
    has_fixed_batch = session.get_inputs()[0].shape[0] == 1
    if not has_fixed_batch:
        return Originals(single, run(session, batch_of_two(session, subject.inputs), names))
    second = run(session, second_sample(subject.inputs), names)
    if any(single[name].shape != second[name].shape for name in names):
        return Originals(single, None)
    return Originals(single, {name: np.concatenate([single[name], second[name]]) for name in names})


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


def judge(path: Path, subject: Subject, edit: Pass, originals: Originals) -> float:
    """Return the largest relative error of the model at `path`. Raises if the model is wrong."""
    onnx.checker.check_model(path, full_check=True)
    session = open_session(path)
    inputs = batch_of_two(session, subject.inputs) if edit.is_batched else subject.inputs
    wanted = originals.batch if edit.is_batched else originals.single
    if wanted is None:
        raise WrongModelError("the results of two samples differ in shape, so the model can have no batch")

    is_rounded = edit.is_half or subject.path.stem in QUANTISED_MODELS
    tolerance = LOOSE_TOLERANCE if is_rounded else TOLERANCE
    measure = speech_error if subject.path.stem in SPEECH_MODELS else relative_error
    errors = {name: measure(got, wanted[name]) for name, got in run(session, inputs, list(wanted)).items()}
    for name, error in errors.items():
        if not error <= tolerance:  # Also for NaN.
            raise WrongModelError(f"{name} is off by {error:.2g}, and {tolerance:g} is allowed")
    return max(errors.values())
