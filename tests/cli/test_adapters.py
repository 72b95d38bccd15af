"""check --compile, with adapters of the tests' own. tests/targets has the real compilers."""

import json
import os
import sys
from pathlib import Path

import pytest
from program import SAMPLES, edit, operators, refusal, scalpel, write

MODEL = """g (float[n,2] x, int64[1] k) => (float[n,2] y) <float[2] w = {1, 1}>
    { [first] a = Relu(x) [second] b = LayerNormalization(a, w) [third] c = Tanh(b) y = Neg(c) }"""
COMPILE = ("--compile", "--python", sys.executable)
CHECK = ("check", "in.onnx", "--target", "chip/chip.json", *COMPILE)


@pytest.fixture(autouse=True)
def model(in_scratch_folder):
    write(MODEL)


def adapter(code, **table):
    """The code sees `request` and the `nodes` of the model, and sets `result`."""
    Path("chip").mkdir(exist_ok=True)
    Path("chip/chip.json").write_text(json.dumps({"name": "Chip", "adapter": "ask.py", **table}))
    Path("chip/ask.py").write_text(
        "import json, os, sys, time\nrequest = json.load(open(sys.argv[1]))\n"
        + ("import onnx\nnodes = onnx.load(request['model']).graph.node\n" if "nodes" in code else "")
        + f"{code}\njson.dump(result, open(request['result'], 'w'))"
    )


def verdict(*flags, status=1):
    return json.loads(scalpel(*CHECK, "--json", *flags, status=status).stdout)


def test_the_compiler_has_the_last_word_and_is_named():
    adapter("result = {'compiler': 'Chipc', 'version': '3.1', 'refusals': []}", operators=["Relu"])
    assert verdict(status=0)["judge"] == {"kind": "compiler", "name": "Chipc", "version": "3.1"}
    assert "compiler itself: Chipc 3.1" in scalpel(*CHECK).stderr
    by_table = json.loads(scalpel(*CHECK[:4], "--json", status=1).stdout)
    assert by_table["judge"] == {"kind": "table", "name": "Chip", "version": ""}


@pytest.mark.parametrize(
    ("entry", "node", "kind"),
    [
        ("{'node': nodes[0].name}", "first", "target_compiler"),
        ("{'node': nodes[3].name, 'on_cpu': True}", "y", "target_cpu"),
        ("{'node': nodes[3].name + '/fused_2'}", "y", "target_compiler"),
        ("{'operator': 'Neg'}", "y", "target_compiler"),
        ("{'message': f'layer {nodes[3].name}_1 has no kernel'}", "y", "target_compiler"),
        ("{'message': 'a bad day'}", None, "target_compiler"),
    ],
)
def test_a_refusal_lands_on_its_node(entry, node, kind):
    adapter(f"result = {{'refusals': [{entry}]}}")
    [problem] = verdict()["problems"]
    assert (problem["node"], problem["kind"]) == (node, kind)


def test_nodes_of_one_name_are_told_apart():
    write(MODEL.replace("second", "twin").replace("third", "twin"))
    adapter("result = {'refusals': [{'node': nodes[2].name}]}")
    assert verdict()["problems"][0]["message"].startswith("Tanh 'twin'")


def test_the_request_has_the_profile():
    adapter("result = {'refusals': [], 'notes': [json.dumps(request['inputs'][0])]}")
    shapes = ("--input-shapes", "x:[3,2]")
    assert '"min": [3, 2], "opt": [3, 2], "max": [6, 2]' in scalpel(*CHECK, *shapes).stderr
    assert (
        '"min": [1, 2], "opt": [3, 2], "max": [9, 2]'
        in scalpel(*CHECK, *shapes, "--min-shapes", "x:[1,2]", "--max-shapes", "x:[9,2]").stderr
    )
    assert "cannot be 9×3" in refusal(*CHECK, "--max-shapes", "x:[9,3]")


@pytest.mark.parametrize(
    ("code", "words"),
    [("os.abort()", "Chip crashed on the model (aborted)"), ("time.sleep(600)", "no answer within 3 s")],
)
def test_a_crash_or_a_hang_is_a_message(code, words):
    adapter(code)
    assert words in verdict("--compile-timeout", "3")["problems"][0]["message"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("result = {}", 'needs "refusals"'),
        ("result = {'refusals': [{'node': 3}]}", "cannot be read"),
        ("result = {'error': 'No licence.'}", "No licence."),
    ],
)
def test_a_broken_adapter_gives_no_verdict(code, words):
    adapter(code)
    assert words in refusal(*CHECK)


def test_only_the_flag_runs_an_adapter():
    adapter(
        "open('ran', 'w'); result = {'refusals': []}", operators=["Relu", "LayerNormalization", "Tanh", "Neg"]
    )
    scalpel(*CHECK[:4])
    edit("--for-target", "chip/chip.json")
    assert not Path("ran").exists()
    adapter("result = {'refusals': []}")
    assert "only its compiler can judge" in refusal(*CHECK[:4])


def test_what_only_the_compiler_refuses_is_cured_too():
    adapter("result = {'refusals': [{'node': n.name} for n in nodes if n.op_type == 'LayerNormalization']}")
    _, messages = edit("--for-target", "chip/chip.json", *COMPILE)
    assert "LayerNormalization" not in operators()
    assert "because: LayerNormalization 'second': Chip refuses it." in messages


def test_a_cure_that_the_compiler_ignores_is_taken_back():
    adapter("result = {'refusals': [{'message': 'never'}]}")
    write("g (float[2] x) => (float[2] y) <float k = {1}> { c = Neg(k) y = Mul(x, c) }")
    messages = scalpel(
        "edit", "in.onnx", "-o", "out.onnx", "--for-target", "chip/chip.json", *COMPILE, status=1
    ).stderr
    assert "never" in messages
    assert "because" not in messages


@pytest.mark.parametrize(
    ("target", "package"),
    [
        ("tensorrt", "tensorrt"),
        ("tensorrt-rtx", "tensorrt-rtx"),
        ("qnn", "onnxruntime-qnn"),
        ("openvino", "--no-deps openvino"),
    ],
)
def test_without_the_compiler_it_says_what_to_install(target, package):
    assert f"-m pip install {package}" in refusal(
        "check", SAMPLES / "classifier.onnx", "--target", target, *COMPILE
    )


def test_tensorrt_without_a_gpu_says_so():
    Path("tensorrt.py").write_text(
        "__version__ = '11'\nclass ILogger: pass\ndef Builder(log): raise TypeError('no builder')"
    )
    environment = {"PYTHONPATH": os.getcwd()}
    assert "needs an NVIDIA GPU" in refusal(
        "check", "in.onnx", "--target", "tensorrt", *COMPILE, env=environment
    )
