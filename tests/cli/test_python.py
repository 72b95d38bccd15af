"""The Python package. tests/packages/wheel.sh runs this file alone, on the installed wheel."""

import copy
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import onnx
import onnx_scalpel as scalpel
import onnxruntime as ort
import pytest

TEXT = """<ir_version: 8, opset_import: ["" : 17]> g (float[N,3] x) => (float[N,3] y)
    <float[3] w = {1, 2, 3}> { v = Neg(w) "-mid" = Mul(x, v) y = Relu("-mid") }"""
X = np.array([[1, -2, 3]], "f")


@pytest.fixture
def model(monkeypatch, tmp_path):
    """No call may leave a file behind."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    yield onnx.parser.parse_model(TEXT)
    assert not list((tmp_path / "scratch").iterdir())


def results(model):
    return [result.tolist() for result in ort.InferenceSession(model.SerializeToString()).run(None, {"x": X})]


def test_edit_returns_a_new_model(model):
    before = copy.deepcopy(model)
    edited = scalpel.edit(model, add_outputs=["-mid"], fold_constants=True, simplify=False, set_dim={"N": 1})
    onnx.checker.check_model(edited, full_check=True)
    assert [node.op_type for node in edited.graph.node] == ["Mul", "Relu"]
    assert results(edited) == [[[0, 4, 0]], [[-1, 4, -9]]]
    assert edited.graph.input[0].type.tensor_type.shape.dim[0].dim_value == 1
    assert model == before


@pytest.mark.parametrize("name", ["info", "-odd name.onnx", Path("é.onnx")])
def test_edit_writes_to_any_path(model, name):
    assert scalpel.edit(model, output=name, recipe={"steps": [{"edit": "fold"}]}) is None
    assert scalpel.info(name)["operators"] == {"Mul": 1, "Relu": 1}


def test_a_result_with_external_data_comes_back_whole(model):
    edited = scalpel.edit(model, save_external_data=True, external_data_size_threshold=1)
    assert results(edited) == [[[0, 4, 0]]]


def test_a_second_model_may_be_a_proto(model):
    assert results(scalpel.edit(model, merge=model, join={"y": "x"})) == [[[0, 0, 0]]]


def test_a_no_is_an_answer(model):
    other = scalpel.edit(model, bypass="y")
    assert scalpel.compare(model, model)["match"]
    verdict = scalpel.compare(model, other, load_inputs={"x": X})
    assert (verdict["match"], verdict["outputs"][0]["max_abs_error"]) == (False, 9)
    assert scalpel.check(model)["errors"] == 0
    model.graph.node[0].input[0] = "nowhere"
    assert "nowhere" in scalpel.check(model)["problems"][0]["message"]


def test_a_failure_raises_with_the_message(model):
    with pytest.raises(scalpel.ScalpelError, match=r"^The model has no tensor named 'z'") as raised:
        scalpel.edit(model, add_outputs=["z"])
    assert raised.value.status == 2
    with pytest.raises(scalpel.ScalpelError, match="Did you mean '--fold-constants'"):
        scalpel.edit(model, fold_constant=True)
    with pytest.raises(scalpel.ScalpelError, match="Nothing was written") as raised:
        scalpel.edit(model, output="out.onnx", bypass="y", verify=True, load_inputs={"x": X})
    assert raised.value.status == 1
    assert not Path("out.onnx").exists()
    with pytest.raises(scalpel.ScalpelError, match="absent"):
        scalpel.info("absent.onnx")
    with pytest.raises(TypeError, match="not GraphProto"):
        scalpel.info(model.graph)


def test_a_warning_is_one_in_python(model):
    with pytest.warns(scalpel.ScalpelWarning, match="Not every float32 fits float16"):
        scalpel.edit(model, io_type="y:float16")


@pytest.mark.parametrize("wait", [True, False])
def test_show_opens_the_window_beside_another_qt(model, monkeypatch, tmp_path, wait):
    for name in ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "QT_QPA_PLATFORM_PLUGIN_PATH"]:
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    earlier = set(threading.enumerate())
    scalpel.show(model, wait=wait, screenshot="window.png")
    for thread in set(threading.enumerate()) - earlier:
        thread.join()
    assert Path("window.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_passes_the_status_on():
    paths = {"PYTHONPATH": str(Path(scalpel.__file__).parents[1])}
    command = [sys.executable, "-B", "-m", "onnx_scalpel", "info", "absent.onnx"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | paths, check=False)
    assert done.returncode == 2
    assert done.stderr.startswith("error: ")
