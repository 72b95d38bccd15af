"""Asks Qualcomm's compiler, through ONNX Runtime, which nodes its NPU takes. It needs no NPU."""

import contextlib
import functools
import os
import re
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from adapter import CannotAsk, Refusal, Request, Verdict, one_line, require, serve, tell_stage

PROVIDER = "QNNExecutionProvider"
VERBOSE = 0
STANDARD_ERROR = 2


@functools.cache
def load_provider() -> tuple[Any, Any]:
    ort = require("onnxruntime", "onnxruntime-qnn")
    qnn = require("onnxruntime_qnn", "onnxruntime-qnn")
    ort.disable_telemetry_events()
    ort.register_execution_provider_library(PROVIDER, qnn.get_library_path())
    return ort, qnn


@contextlib.contextmanager
def captured_log() -> Iterator[IO[str]]:
    """The provider gives its reasons only to the log."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        original = os.dup(STANDARD_ERROR)
        os.dup2(log.fileno(), STANDARD_ERROR)
        try:
            yield log
        finally:
            os.dup2(original, STANDARD_ERROR)
            os.close(original)


def reasons_by_node(log: str) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for nodes, reason in re.findall(r"Validation FAILED.*\n((?:\tOperator type.*\n)+)\tREASON : (.*)", log):
        reason = re.sub(r"^\S+\.cc:\d+ \S+ |(?<=QNN EP\.)\w+ node `.*", "", reason)
        # That one says only that the NPU's own check failed.
        if reason != "Failed to add node.":
            reasons |= dict.fromkeys(re.findall(r"Node name: (.*) Node index", nodes), reason)
    return reasons


def ask(request: Request) -> Verdict:
    ort, qnn = load_provider()
    verdict = Verdict("QNN", f"{qnn.__version__} with ONNX Runtime {ort.__version__}")
    devices = [device for device in ort.get_ep_devices() if device.ep_name == PROVIDER]
    if not devices:
        raise CannotAsk(f"QNN {qnn.__version__} offers ONNX Runtime {ort.__version__} no device.")
    options = ort.SessionOptions()
    options.log_severity_level = VERBOSE
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_provider_for_devices(devices, {"backend_path": qnn.get_qnn_htp_path(), **request.options})

    tell_stage("Compiling")
    with captured_log() as log:
        try:
            session = ort.InferenceSession(request.model, options, enable_fallback=False)
        except Exception as error:  # ONNX Runtime's exceptions have no common base.
            verdict.refusals = [
                Refusal(re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", one_line(str(error))))
            ]
            return verdict
        log.seek(0)
        reasons = reasons_by_node(log.read())
    verdict.refusals = [
        Refusal(reasons.get(node.name, ""), node=node.name, operator=node.op_type, on_cpu=True)
        for part in session.get_provider_graph_assignment_info()
        if part.ep_name != PROVIDER
        for node in part.get_nodes()
    ]
    return verdict


if __name__ == "__main__":
    serve(ask)
