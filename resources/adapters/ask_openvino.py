"""Asks OpenVINO to read a model and compile it for a device, which is the CPU by default."""

import re
import sys

from adapter import CannotAsk, Refusal, Request, Verdict, one_line, require, serve, tell_stage


def plain(message: str) -> str:
    """Without the places in OpenVINO's source code."""
    return one_line(re.sub(r"(Exception from|Check '.*' failed at) \S+:\d+:", "", message))


def refusals_in(message: str) -> list[Refusal]:
    refusals = [
        Refusal(plain(reason), node=node)
        for node, reason in re.findall(
            r"'<Node\(\w+\): (.*?)>':(.*?)(?=\n-- |\nSummary:|\Z)", message, re.DOTALL
        )
    ]
    for listing in re.findall(r"No conversion rule found for operations: (.*)", message):
        for name in listing.split(", "):
            operator = re.sub(r"^.*[.:]|-\d+$", "", name)
            refusals.append(Refusal(f"it has no conversion rule for {name}", operator=operator))
    return refusals or [Refusal(plain(message))]


def ask(request: Request) -> Verdict:
    # Importing OpenVINO would otherwise report its use to Intel.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    openvino = require("openvino", "--no-deps openvino numpy")
    core = openvino.Core()
    device = request.options.get("device", "CPU")
    if device not in {name.split(".")[0] for name in core.available_devices} | set(core.available_devices):
        raise CannotAsk(f"OpenVINO finds no {device}. It has: {', '.join(core.available_devices)}.")
    verdict = Verdict("OpenVINO", f"{openvino.__version__.split('-')[0]} for the {device}")
    try:
        tell_stage("Reading")
        model = core.read_model(request.model)
        tell_stage("Compiling")
        core.compile_model(model, device)
    except Exception as error:  # Those of its front ends have no common base.
        verdict.refusals = refusals_in(str(error))
    return verdict


if __name__ == "__main__":
    serve(ask)
