"""ONNX Runtime, as the generator and the judge use it."""

import onnxruntime as ort

ort.set_default_logger_severity(4)


class RuntimeRefusal(Exception):
    """Its own exceptions have no common base."""


def open_session(model, optimised=True):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    if not optimised:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        return ort.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:
        raise RuntimeRefusal(str(error)) from None


def run_session(session, feed):
    try:
        results = session.run(None, feed)
    except Exception as error:
        raise RuntimeRefusal(str(error)) from None
    return {output.name: result for output, result in zip(session.get_outputs(), results, strict=True)}
