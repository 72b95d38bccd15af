import json
from concurrent.futures import ThreadPoolExecutor

import onnx
import onnxruntime as ort
import pytest
from program import SAMPLES, backend_sweep, edit, scalpel, write

BROKEN = """g (float[2] x, int64[2] n) => (float[2] y, float[3] z) <float[9] a, float idle = {0}> {
    [same] y = Neg(a)
    [same] a = Abs(x)
    mixed = Add(x, n)
    lost = Neg(nothing)
    odd = Relu<slope=1>(x)
    narrow = Cast<to=5>(x)
    nokernel = Pow(narrow, narrow)
    old = Max(narrow, narrow)
    z = my.Op(x)
}"""


def problems(path="in.onnx", status=1):
    return json.loads(scalpel("check", path, "--json", status=status).stdout)["problems"]


def test_every_problem_is_listed_with_its_node():
    write(BROKEN)
    found = {(problem["kind"], problem["node"] or problem["tensor"]) for problem in problems()}
    assert found >= {
        ("unsorted", "same"),
        ("duplicate_name", "same"),
        ("stale_type", "a"),
        ("operator", "mixed"),
        ("undefined", "lost"),
        ("operator", "odd"),
        ("runtime", "old"),
        ("opset", "z"),
        ("unused", "idle"),
    }


def test_the_fixes_make_a_valid_model():
    write("""g (float[2] x, bool c) => (float[5] y) <float[9] a> {
             [same] b = Neg(a) [same] a = Abs(x) t = Relu(b) t = Exp(t)
             y = If(c) <then_branch = p () => (float[2] b) { b = Abs(t) },
                        else_branch = q () => (float[2] e) { e = Neg(t) }> }""")
    assert {problem["fix"] for problem in problems()} >= {"toposort", "unique_names", "drop_stale_types"}
    edit("--toposort", "--unique-names", "--drop-stale-shapes")
    assert problems("out.onnx", status=0) == []


def test_a_misfit_in_one_call_is_not_hidden_by_the_next():
    write("""<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
             g (float[2] x, float[3] z) => (float[2] a, float[2] b) { a = l.F(x, z) b = l.F(x, x) }
             <domain: "l", opset_import: ["" : 17]> F (p, q) => (r) { r = Add(p, q) }""")
    assert any("the Add that makes 'r'" in problem["message"].replace("The", "the") for problem in problems())


def test_a_cycle_and_branches_that_disagree():
    write("""g (float x, bool c) => (float y) { a = Add(x, b) b = Neg(a)
             y = If(c) <then_branch = p () => (float t) { t = Abs(x) },
                        else_branch = q () => (int64 e) { e = Cast<to=7>(x) }> }""")
    assert {"cycle", "operator"} <= {problem["kind"] for problem in problems()}


@pytest.mark.parametrize("name", ["classifier", "control_flow", "speech"])
def test_the_samples_have_none(name):
    assert scalpel("check", SAMPLES / f"{name}.onnx").stdout == "No problems.\n"


def disagreement(path):
    ort.set_default_logger_severity(4)
    try:
        onnx.checker.check_model(path, full_check=True)
        ort.InferenceSession(path)
        is_refused = False
    except Exception:  # Each has several kinds.
        is_refused = True
    done = scalpel("check", path, status=(0, 1))
    return "" if done.returncode == is_refused else f"{path.parent.name}: {done.stdout[:200]}\n"


def test_the_verdict_is_that_of_onnx_and_its_runtime():
    with ThreadPoolExecutor(2) as pool:
        wrong = "".join(pool.map(disagreement, backend_sweep(7)))
    assert not wrong, wrong
