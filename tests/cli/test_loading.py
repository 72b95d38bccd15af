"""Models are judged as users load them: by ONNX Runtime with its default optimisations."""

import json
from pathlib import Path

import numpy as np
import pytest
from program import ROOT, edit, load_failure, refusal, run, scalpel, write


def write_gather(position, never="IsNaN(x)"):
    """No run reaches the Gather, but the optimiser folds it."""
    write(f"""g (float x) => (float y) <float[2] w = {{1, 2}}, int64 at = {{{position}}}> {{ never = {never}
                y = If(never) <then_branch = a () => (float p) {{ p = Gather(w, at) }},
                               else_branch = b () => (float q) {{ q = Neg(x) }}> }}""")


def write_without_kernel_at_opset_22():
    write("g (float[1,2,3,3] x) => (float[1,2,1,1] y) { y = GlobalLpPool(x) }")


@pytest.mark.parametrize("flags", [[], ["--target", "onnxruntime"]])
def test_check_names_what_the_optimiser_refuses(flags):
    write_gather(1)
    assert "No problems" in scalpel("check", "in.onnx", *flags).stdout
    write_gather(9)
    assert load_failure("in.onnx")
    [problem] = json.loads(scalpel("check", "in.onnx", *flags, "--json", status=1).stdout)["problems"]
    assert problem["severity"] == "error"
    assert "default optimisations" in problem["message"]
    assert "out of data bounds" in problem["message"]
    assert problem["fix"] is None


def test_folding_is_offered_if_the_optimiser_fails_beside_a_constant_condition():
    write_gather(9, never="Less(at, at)")
    assert load_failure("in.onnx")
    found = scalpel("check", "in.onnx", "--target", "onnxruntime", "--json", status=1)
    [problem] = json.loads(found.stdout)["problems"]
    assert problem["fix"] == "fold"
    edit("--for-target", "onnxruntime")
    assert not load_failure("out.onnx")


def test_a_pass_does_not_save_what_no_longer_loads():
    write_without_kernel_at_opset_22()
    message = refusal("edit", "in.onnx", "-o", "out.onnx", "--opset", "22", "--unique-names")
    for words in ("loaded before", "opset", "GlobalLpPool", "--no-load-check"):
        assert words in message


def test_ignoring_external_data_does_not_switch_the_check_off():
    write_without_kernel_at_opset_22()
    flags = ["--opset", "22", "--ignore-external-data"]
    assert "loaded before" in refusal("edit", "in.onnx", "-o", "out.onnx", *flags)


def test_a_pass_does_not_save_what_the_checker_no_longer_takes():
    write("g (float[1,3] x) => (float[?] y) <int64[0] none = {}> { a = Identity(none) y = Squeeze(x, a) }")
    message = refusal("edit", "in.onnx", "-o", "out.onnx", "--simplify")
    assert "checker took the model before the step 'Simplify'" in message
    done = scalpel("edit", "in.onnx", "-o", "out.onnx", "--simplify", "--no-load-check")
    assert "checker refuses the saved model" in done.stderr


def test_it_can_be_saved_for_another_runtime():
    write_without_kernel_at_opset_22()
    model, _ = edit("--opset", "22", "--no-load-check")
    assert model.opset_import[0].version == 22
    assert load_failure("out.onnx")


def test_a_model_that_did_not_load_before_is_saved():
    write_gather(9)
    model, messages = edit("--rename", "y=result")
    assert model.graph.output[0].name == "result"
    assert "loaded before" not in messages


def test_surgery_that_stops_the_loading_draws_a_warning():
    write_gather(1)
    Path("r.json").write_text(json.dumps({"steps": [{"edit": "weight", "tensor": "at", "values": ["0=9"]}]}))
    messages = scalpel("edit", "in.onnx", "-o", "out.onnx", "--recipe", "r.json").stderr
    assert "loaded before" in messages
    assert "out of data bounds" in messages
    assert load_failure("out.onnx")


def test_a_branch_that_the_optimiser_finds_not_to_fit_is_refused_with_advice():
    case = ROOT / "tests/cases/same/pinned_shape_breaks_other_branch.onnxtxt"
    assert "Replace the If" in refusal("edit", case, "-o", "out.onnx", "--set-dim", "N=4")
    freeze = {"edit": "make_weight", "tensor": "narrow", "value": "0"}
    Path("r.json").write_text(json.dumps({"steps": [freeze]}))
    edit("--recipe", "r.json", "--set-dim", "N=4", "--fold-constants", source=case)
    assert run("out.onnx", x=np.ones((1, 2, 4), "f"))["y"].tolist() == [[1, 1]]


def test_a_branch_that_the_pinned_shape_does_not_fit_stays_unfolded():
    write("""g (float[N,4] x, bool pairs) => (float[?,?] y)
               <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] rest = {-1}> {
               y = If(pairs) <then_branch = a () => (float[?,?] p) {
                                  s = Shape(x) n = Slice(s, zero, one) h = Div(n, two)
                                  t = Concat<axis=0>(h, two, one) r = Reshape(x, t) p = Flatten(r) },
                              else_branch = b () => (float[?,?] q) { q = Neg(x) }> }""")
    edit("--set-dim", "N=3", "--fold-constants")
    x = np.ones((3, 4), "f")
    assert np.array_equal(run("out.onnx", x=x, pairs=False)["y"], -x)
