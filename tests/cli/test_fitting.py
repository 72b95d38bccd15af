"""edit --for-target, with the tables as the judges. tests/targets holds the results to the real compilers."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from cure_cases import FLOATS, MASKS, SEQUENCES, SQUEEZE_THEN_CONV, SQUEEZE_THEN_SUM
from program import SAMPLES, ask, assert_same, edit, folder_contents, operators, scalpel, write


def misfit(model, *flags):
    before = folder_contents()
    messages = scalpel("edit", model, "-o", "out.onnx", *flags, status=1).stderr
    assert folder_contents() == before
    return messages


def own_table(**table):
    Path("npu.json").write_text(json.dumps(table))
    return "npu.json"


def test_the_cures_are_ordinary_steps_with_their_reasons():
    model = SAMPLES / "control_flow.onnx"
    _, messages = edit("--for-target", "tensorrt-rtx", "--save-recipe", "r.json", source=model)
    assert (
        "Give Loops a condition, because: Loop 'Loop_0': TensorRT for RTX needs the input 'cond'" in messages
    )
    assert "results match" in messages
    assert "Checked against a table" in messages
    assert json.loads(Path("r.json").read_text())["steps"] == [{"edit": "loop_conditions"}]
    edit("--recipe", "r.json", source=model, target="again.onnx")
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()


def test_a_model_that_fits_stays_as_it_is():
    edit("--for-target", "tensorrt-rtx", source=SAMPLES / "decoder.onnx")
    assert Path("out.onnx").read_bytes() == (SAMPLES / "decoder.onnx").read_bytes()


@pytest.mark.parametrize(
    ("sample", "target", "asked", "answer"),
    [
        ("speech", "tensorrt-rtx", "--freeze-input 'speed=VALUE'", ["--freeze-input", "speed=1"]),
        ("classifier", "qnn", "--set-dim 'batch=N'", ["--set-dim", "batch=2"]),
        ("decoder", "qnn", "--set-dim 'batch=N' 'length=N'", ["--set-dim", "batch=1", "length=5"]),
        (
            "detector",
            "tensorrt-rtx",
            "--extract-outputs 'boxes' 'scores'",
            ["--extract-outputs", "boxes", "scores"],
        ),
    ],
)
def test_what_needs_the_users_word_is_named_as_a_flag(sample, target, asked, answer):
    model = SAMPLES / f"{sample}.onnx"
    assert f"Add {asked}" in misfit(model, "--for-target", target)
    edit("--for-target", target, *answer, source=model)
    scalpel("check", "out.onnx", "--target", target)


def test_a_bound_is_never_guessed():
    messages = misfit(SAMPLES / "speech.onnx", "--for-target", "tensorrt", "--freeze-input", "speed=1")
    assert "Add --set-unbounded-dds-upper-bound 'frame_count:N'" in messages


def test_an_unnamed_dimension_is_asked_for_with_its_input():
    write("g (float[?,3] x) => (float[?,3] y) { y = Relu(x) }")
    assert "Add --override-input-shapes 'x:[?,3]'" in misfit("in.onnx", "--for-target", "qnn")


def test_shapes_are_folded_for_a_target_that_may_not_fold_them_all():
    write("g (float[2,3] x) => (float[2,3] y) { s = Shape(x) r = Relu(x) y = Reshape(r, s) }")
    assert [p["kind"] for p in ask("check", "in.onnx", "--target", "qnn")["problems"]] == ["target_unfolded"]
    edit("--for-target", "qnn")
    assert "Shape" not in operators()


def test_placeholders_are_untied_for_tensorrt():
    write('g (float["?",3,"?"] x) => (float["?",3,"?"] y) { y = Relu(x) }')
    model, _ = edit("--for-target", "tensorrt-rtx")
    assert [dim.dim_param for dim in model.graph.input[0].type.tensor_type.shape.dim] == ["", "", ""]


def test_what_has_no_cure_is_listed():
    write("g (float[2,2] x) => (float y) { y = Det(x) }")
    messages = misfit("in.onnx", "--for-target", "tensorrt-rtx")
    assert "has no operator Det" in messages
    assert "No cure is known" in messages


@pytest.mark.parametrize(
    "text", [SEQUENCES["joined by a loop"], SEQUENCES["listed and changed"], MASKS["dynamo"]]
)
def test_sequences_and_masks_are_cured(text):
    feed = {entry.name: FLOATS for entry in write(text).graph.input}
    edit("--for-target", "tensorrt-rtx")
    assert_same(**feed)


def test_an_if_is_resolved_only_where_one_branch_alone_can_work():
    write(SQUEEZE_THEN_CONV)
    edit("--for-target", "tensorrt-rtx", "--sample-dim", "n=1")
    assert operators() == {"Squeeze": 1, "Conv": 1}
    write(SQUEEZE_THEN_SUM)
    Path("out.onnx").unlink()
    assert "Add --take-branch 'r' --branch then|else" in misfit("in.onnx", "--for-target", "tensorrt-rtx")
    edit("--for-target", "tensorrt-rtx", "--set-dim", "n=3")
    assert "If" not in operators()


def test_an_old_chip_gets_its_opset_its_operators_and_its_types():
    write("""<ir_version: 9, opset_import: ["": 20, "local": 1]>
        g (double[2,4] x) => (double[2,4] y) <double[4] w = {1, 2, 3, 4}> { n = LayerNormalization(x, w)
        y = local.Twice(n) }
        <domain: "local", opset_import: ["": 20]> Twice (x) => (y) { y = Add(x, x) }""")
    known = ["Add", "Sub", "Mul", "Div", "Sqrt", "Pow", "ReduceMean", "Cast"]
    table = own_table(opsets=[11, 13], types=["float32", "int64"], takes_functions=False, operators=known)
    model, messages = edit("--for-target", table)
    assert model.opset_import[0].version == 13
    assert not model.functions
    assert model.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    assert "results match" in messages


def test_a_target_that_lacks_a_part_gets_the_whole():
    write(
        """g (float[4] x) => (float[4] y) <float root = {1.4142135}, float one = {1}, float half = {0.5}>
        { a = Div(x, root) e = Erf(a) b = Add(e, one) c = Mul(x, b) y = Mul(c, half) }"""
    )
    assert ask("check", "in.onnx", "--target", "qnn")["problems"] == []
    edit("--for-target", own_table(operators=["Gelu", "Div", "Add", "Mul"]))
    assert operators() == {"Gelu": 1}
    assert_same(x=np.float32([-1, 0, 1, 2]))


def test_a_cure_that_changes_the_results_writes_nothing():
    write("g (int64[2] x) => (int64[2] y) { y = Mul(x, x) }")
    table = own_table(operators={"Mul": {"types": "int32"}, "Cast": {}})
    np.save("x.npy", np.int64([1, 100_000]))
    assert "differ" in misfit("in.onnx", "--for-target", table, "--load-inputs", "x.npy")
