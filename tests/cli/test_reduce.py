"""reduce, with a table, a recipe or a command as the judge."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import PROGRAM, folder_contents, refusal, run, scalpel, write

REDUCE = ("reduce", "in.onnx", "-o", "small.onnx")


def ladder(count, **others):
    """Each node reads the two before it. `t7="Erf(t6)"` puts another in the place of one."""
    nodes = {f"t{i}": f"Mean(t{i - 1}, t{max(i - 2, 0)})" for i in range(1, count + 1)} | others
    body = " ".join(f"{name} = {node}" for name, node in nodes.items())
    write(f"g (float[n,2] t0) => (float[n,2] t{count}) <float big = {{1000}}> {{ {body} }}")


def reduce(*flags):
    """Returns the operators that are left, and the number of checks."""
    messages = scalpel(*REDUCE, *flags).stderr
    onnx.checker.check_model("small.onnx", full_check=True)
    checks = int(re.search(r"in (\d+) checks?", messages)[1])
    return [node.op_type for node in onnx.load("small.onnx").graph.node], checks


def shell(script):
    return "--check", "/bin/sh", "-c", script


@pytest.mark.parametrize("place", [1, 777, 2000])
def test_one_bad_node_among_two_thousand(place):
    ladder(2000, **{f"t{place}": f"Erf(t{place - 1})"})
    left, checks = reduce(*shell("! /bin/grep -q Erf {}"))
    assert left == ["Erf"]
    assert checks <= 13


def test_a_failure_that_names_its_node_needs_no_search():
    ladder(300, t100="Erf(t99)")
    Path("npu.json").write_text('{"operators": ["Mean"]}')
    assert reduce("--target", "npu.json") == (["Erf"], 2)


def test_nodes_that_fail_only_together_all_stay():
    ladder(200, t20="Erf(t19)", t150="Sin(t149)")
    assert reduce(*shell("! { /bin/grep -q Erf {} && /bin/grep -q Sin {}; }"))[0] == ["Erf", "Sin"]


def test_another_failure_is_not_followed():
    ladder(60, t10="Erf(t9)", t40="Sin(t39)")
    script = "/bin/grep -q Sin {} && { echo sine; exit 3; }; /bin/grep -q Erf {} && exit 4; exit 0"
    assert reduce(*shell(script))[0] == ["Sin"]
    assert reduce("--fail-regex", "si.e", *shell(script.replace("exit 3", "exit 0")))[0] == ["Sin"]


def test_cut_tensors_have_their_real_values():
    ladder(
        40, t20="Mul(t19, big)", t21="Mul(t20, big)", t22="Div(t21, big)", t23="Div(t22, big)", t24="Neg(t23)"
    )
    np.save("x.npy", np.float32([[0.5, 0.25]]))
    Path("half.json").write_text(json.dumps({"format": 1, "steps": [{"edit": "fp16"}]}))
    assert reduce("--load-inputs", "x.npy", "--recipe", "half.json")[0] == ["Mul"]
    assert run("small.onnx", **np.load("small.inputs.npz"))["t21"].tolist() == [[500_000, 250_000]]

    verify = [
        PROGRAM,
        "edit",
        "{}",
        "-o",
        "half.onnx",
        "--fp-to-fp16",
        "--verify",
        "--load-inputs",
        "{inputs}",
    ]
    assert len(reduce("--load-inputs", "x.npy", "--check", *verify)[0]) == 1


def test_a_command_that_feeds_nothing_gets_the_values_as_weights():
    ladder(20, t10="Sub(t9, big)", t11="Sqrt(t10)")
    Path("nan.py").write_text("""import numpy, onnxruntime
session = onnxruntime.InferenceSession("polygraphy_debug.onnx")
results = session.run(None, {entry.name: numpy.ones((1, 2), "f") for entry in session.get_inputs()})
exit(any(numpy.isnan(result).any() for result in results))""")
    assert reduce("--check", sys.executable, "nan.py")[0] == ["Sqrt"]
    assert not Path("polygraphy_debug.onnx").exists()


def test_the_search_goes_into_subgraphs_and_functions():
    write("""<ir_version: 8, opset_import: ["": 17, "local": 1]>
        g (bool c, float[2,2] x) => (float y) { r = Relu(x)
            y = If(c) <then_branch = a () => (float p) { n = Neg(r) p = local.Size(n) },
                       else_branch = b () => (float q) { q = ReduceSum<keepdims=0>(r) }> }
        <domain: "local", opset_import: ["": 17]> Size (x) => (y) { a = Abs(x) d = Det(a) y = Abs(d) }""")
    assert reduce("--target", "tensorrt-rtx")[0] == ["Det"]


def test_a_file_in_the_candidates_place_is_not_lost():
    ladder(3)
    Path("polygraphy_debug.onnx").write_text("mine")
    assert "is in the way" in refusal(*REDUCE, "--check", "/bin/false")


def test_a_model_that_passes_is_not_reduced():
    ladder(3)
    before = folder_contents()
    assert "does not fail" in scalpel(*REDUCE, "--check", "/bin/true", "{}", status=1).stderr
    assert folder_contents() == before


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Say what the failure is"),
        (["--check"], "command is empty"),
        (["--check", "absent-program", "{}"], "Cannot start 'absent-program'"),
        (["--fail-regex", "(", "--check", "/bin/false"], "not a regular expression"),
    ],
)
def test_bad_usage_is_refused(flags, words):
    ladder(3)
    assert words in refusal(*REDUCE, *flags)
