"""Asks TensorRT, or its RTX edition, to parse and build a model. Only the RTX edition needs no GPU."""

import functools
import math
import re
import shlex
from typing import Any

from adapter import CannotAsk, Input, Refusal, Request, Verdict, one_line, require, serve, tell_stage

MADE_UP_VALUES = (1, 4, 8)

Profile = dict[str, list[list[int]]]  # For each input: the least, the usual and the most.


@functools.cache
def make_log(trt: Any) -> Any:
    """TensorRT keeps the first logger for as long as the process lives."""

    class Log(trt.ILogger):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.errors: list[str] = []

        def log(self, severity: Any, message: str) -> None:
            # Without a driver, each real error is followed by one about that.
            if severity in (self.Severity.ERROR, self.Severity.INTERNAL_ERROR) and "catchCuda" not in message:
                self.errors.append(message)

    return Log()


def plain(message: str) -> str:
    """Without the places in TensorRT's source code."""
    message = one_line(message).split(" [checkMacros.cpp::catchCudaError")[0]
    message = re.sub(r"\.? In \S+ at \S+:\d+\)", ")", message)
    return re.sub(r"\[\w+\.\w+::\w+::\d+\] |\w+::\w+: (?=Error Code)|Invalid Node - \S+ ", "", message)


def parser_refusals(parser: Any) -> list[Refusal]:
    refusals: list[Refusal] = []
    for error in map(parser.get_error, range(parser.num_errors)):
        message = plain(error.desc())
        if message in ("", "false"):
            message = "the operator is not supported"
        # An error in a subgraph is told again for each node around it.
        if all(
            message != earlier.message or error.node_operator() not in ("If", "Loop", "Scan")
            for earlier in refusals
        ):
            refusals.append(Refusal(message, node=error.node_name()))
    return refusals


def make_profile(network: Any, inputs: dict[str, Input], verdict: Verdict) -> tuple[Profile, Profile]:
    """The ranges of the open shapes, and those of the values that give shapes."""
    shapes: Profile = {}
    values: Profile = {}
    for tensor in map(network.get_input, range(network.num_inputs)):
        given = inputs.get(tensor.name)
        if -1 in tensor.shape and given:
            shapes[tensor.name] = [given.min, given.opt, given.max]
        elif tensor.is_shape_tensor and given and given.values is not None:
            values[tensor.name] = [given.values] * 3
        elif tensor.is_shape_tensor:
            values[tensor.name] = [[value] * math.prod(tensor.shape) for value in MADE_UP_VALUES]
            verdict.notes.append(
                f"The values of '{tensor.name}' give a shape. Their range of {MADE_UP_VALUES[0]} to "
                f"{MADE_UP_VALUES[-1]} is made up, so give real inputs."
            )
    return shapes, values


def trtexec_line(source: str, profile: Profile) -> str:
    words = ["trtexec", f"--onnx={source}"]
    for position, flag in enumerate(["--minShapes", "--optShapes", "--maxShapes"] if profile else []):
        entries = []
        for name, limits in profile.items():
            quoted = f"'{name}'" if ":" in name else name
            entries.append(f"{quoted}:{'x'.join(map(str, limits[position]))}")
        words.append(f"{flag}={','.join(entries)}")
    return shlex.join(words)


def open_builder(trt: Any, log: Any) -> Any:
    try:
        return trt.Builder(log)
    except (TypeError, RuntimeError) as error:
        cause = plain(log.errors[0] if log.errors else str(error))
        raise CannotAsk(
            f"TensorRT {trt.__version__} cannot start ({cause}). "
            "It needs an NVIDIA GPU and its driver; the target tensorrt-rtx needs neither."
        ) from None


def ask(request: Request) -> Verdict:
    is_rtx = request.options.get("edition") == "rtx"
    trt = require("tensorrt_rtx", "tensorrt-rtx") if is_rtx else require("tensorrt", "tensorrt")
    verdict = Verdict("TensorRT for RTX" if is_rtx else "TensorRT", trt.__version__)
    log = make_log(trt)
    log.errors.clear()
    builder = open_builder(trt, log)
    if not is_rtx:
        trt.init_libnvinfer_plugins(log, "")

    tell_stage("Parsing")
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, log)
    if not parser.parse_from_file(request.model):
        verdict.refusals = parser_refusals(parser) or [Refusal(plain(" ".join(log.errors[:1])))]
        return verdict

    tell_stage("Building")
    config = builder.create_builder_config()
    if is_rtx:
        config.num_compute_capabilities = 1
        capability = request.options.get("compute_capability", "SM89")
        config.set_compute_capability(getattr(trt.ComputeCapability, capability), 0)
    shapes, values = make_profile(network, {entry.name: entry for entry in request.inputs}, verdict)
    profile = builder.create_optimization_profile()
    for name, limits in shapes.items():
        profile.set_shape(name, *limits)
    for name, limits in values.items():
        profile.set_shape_input(name, *limits)
    config.add_optimization_profile(profile)
    verdict.command = trtexec_line(request.source, shapes | values)
    if builder.build_serialized_network(network, config) is None:
        verdict.refusals = [
            Refusal(plain(log.errors[0]) if log.errors else "the build fails without a message")
        ]
    return verdict


if __name__ == "__main__":
    serve(ask)
