"""Calls the program, and judges its results with ONNX's checker and ONNX Runtime."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime as ort
import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "resources/samples"
PROGRAM = os.environ.get("SCALPEL_PROGRAM", str(ROOT / "build/release/bin/onnx-scalpel"))
IS_SANITIZED = "SCALPEL_SANITIZED" in os.environ


def scalpel(*args, status=0, env=None, **options):
    """The environment is empty, since the program must need none."""
    command = [PROGRAM, *map(str, args)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=env or {}, check=False, **options
    )
    assert done.returncode in np.atleast_1d(status), done.stderr
    return done


def refusal(*args, **options):
    """The message of a call that must fail and change no file."""
    before = folder_contents()
    message = scalpel(*args, status=2, **options).stderr
    assert folder_contents() == before
    return message


def folder_contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def ask(*args):
    return json.loads(scalpel(*args, "--json").stdout)


def write(text, name="in.onnx", opset=17):
    header = "" if text.lstrip().startswith("<") else f'<ir_version: 8, opset_import: ["" : {opset}]>'
    model = onnx.parser.parse_model(header + text)
    onnx.save(model, name)
    return model


def edit(*flags, source="in.onnx", target="out.onnx"):
    """Returns the saved model and the messages. It must pass the full check, and load if the source does."""
    messages = scalpel("edit", source, "-o", target, *flags).stderr
    onnx.checker.check_model(target, full_check=True)
    if (failure := load_failure(target)) and "--no-load-check" not in flags:
        assert load_failure(source), failure
    return onnx.load(target), messages


def open_session(path, optimised=True):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    if not optimised:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(str(path), options, ["CPUExecutionProvider"], enable_fallback=False)


def load_failure(path):
    """With the default optimisations, as users load a model."""
    try:
        open_session(path)
    except Exception as error:
        return str(error)
    return None


def run(path, **feed):
    """The nodes run as written, so that no fusion hides a wrong one. The model must load both ways."""
    open_session(path)
    session = open_session(path, optimised=False)
    results = session.run(None, {name: np.asarray(value) for name, value in feed.items()})
    return {output.name: result for output, result in zip(session.get_outputs(), results, strict=True)}


def operators(path="out.onnx"):
    return ask("info", path)["operators"]


def assert_same(rtol=1e-5, **feed):
    want, got = run("in.onnx", **feed), run("out.onnx", **feed)
    assert list(got) == list(want)
    for name in want:
        np.testing.assert_allclose(got[name], want[name], rtol=rtol, strict=True)


def backend_models():
    return sorted((Path(onnx.__file__).parent / "backend/test/data").rglob("*.onnx"))


def backend_sweep(stride=1):
    if IS_SANITIZED:
        pytest.skip("thousands of starts take too long under the sanitizers")
    return backend_models()[:: 1 if "THOROUGH" in os.environ else stride]
