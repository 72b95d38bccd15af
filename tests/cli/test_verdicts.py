"""A verdict says what it rests on, and compares like with like."""

import json
from pathlib import Path

import numpy as np
import pytest
from program import edit, load_failure, open_session, refusal, run, scalpel, write


def compare(status, *flags, models=("in.onnx", "out.onnx")):
    return json.loads(scalpel("compare", *models, "--json", *flags, status=status).stdout)


def recipe(*steps):
    template = json.loads((Path(__file__).parent / "format_1.recipe.json").read_text())
    Path("r.json").write_text(json.dumps(template | {"steps": steps}))
    return "--recipe", "r.json"


def pairs(entries):
    return {entry["name"]: entry["reference"] for entry in entries}


def test_a_verdict_names_its_inputs_and_tolerance():
    write("g (float[2] x, float[2] k) => (float[2] y) { y = Mul(x, k) }")
    np.savez("x.npz", x=np.float32([1, 2]))
    np.savez("both.npz", x=np.float32([1, 2]), k=np.float32([3, 4]))
    for flags, words in {
        "--seed 5": "Inputs: made up with seed 5. Tolerance: rtol 0.0001, atol 0.0001.",
        "--load-inputs both.npz --atol 0.5": "Inputs: 'both.npz'. Tolerance: rtol 0.0001, atol 0.5.",
        "--load-inputs x.npz": "Inputs: 'x.npz', and 'k' made up with seed 0.",
    }.items():
        assert words in edit("--verify", *flags.split())[1]
        assert words in scalpel("compare", "in.onnx", "out.onnx", *flags.split()).stdout
    origin = {"files": ["x.npz"], "made_up": ["k"], "seed": 0, "sets": 1}
    assert compare(0, "--load-inputs", "x.npz")["inputs"] == origin


def test_a_verdict_tells_how_near_a_bound_came():
    write("""g (int64[1] n) => (float[?,300] y) <int64[1] width = {300}>
             { size = Concat<axis=0>(n, width) y = ConstantOfShape(size) }""")
    messages = edit("--set-unbounded-dds-upper-bound", 30, "--verify", "--val-range", "[7,7]")[1]
    assert "The bound of 30 on 'size' does not bind: the inputs reach 7." in messages
    assert "Made-up inputs do not show" in messages
    np.save("n.npy", np.int64([351]))
    [bound] = compare(1, "--load-inputs", "n.npy")["bounds"]
    assert bound == {"address": "size", "bound": 30, "largest": 351, "binds": True}


SPEECH = """g (float[4] x, int64 sr, float[4] state) => (float[4] y)
            <int64 rate = {16000}, float[2] gains = {2, 3}>
            { i = Sub(sr, rate) gain = Gather(gains, i) h = Mul(x, gain) y = Add(h, state) }"""
FREEZE = {"edit": "make_weight", "tensor": "sr", "value": "16001"}


def save_speech(rate):
    np.savez("a.npz", x=np.float32([1, 2, 3, 4]), sr=np.int64(rate), state=np.float32([0, 1, 0, 1]))
    return "--load-inputs", "a.npz"


@pytest.mark.parametrize("flags", ["", "--fold-constants", "--simplify --rename x=audio", "--fp-to-fp16"])
@pytest.mark.parametrize("rate", [None, 16001, 16000])
def test_the_reference_gets_a_frozen_value(flags, rate):
    write(SPEECH)
    messages = edit(*recipe(FREEZE), *flags.split(), "--verify", *(save_speech(rate) if rate else ()))[1]
    assert "frozen value of 'sr': 16001" in messages
    assert ("another value for 'sr'" in messages) == (rate == 16000)


def test_made_up_inputs_grow_until_the_reference_runs():
    text = "g (float[?,?] x) => (float[?,?] y) <int64[2] frames = {-1, %d}> { y = Reshape(x, frames) }"
    write(text % 256)
    assert "an open last dimension is 512" in edit("--fold-constants", "--verify")[1]
    write(text % 3)
    assert "Input shape:{1,8}" in refusal("edit", "in.onnx", "-o", "o.onnx", "--fold-constants", "--verify")


def test_a_file_may_hold_an_input_that_is_gone():
    write(SPEECH)
    edit(*recipe(FREEZE))
    assert compare(0)["inputs"]["made_up"] == ["x", "state"]
    edit(*recipe(FREEZE), "--fold-constants")
    assert compare(0, *save_speech(16001))["inputs"]["made_up"] == []
    compare(1, *save_speech(16000))
    assert "no input for 'sr'" in scalpel("run", "out.onnx", *save_speech(16001)).stderr
    assert "Only the reference has 'sr'" in refusal("compare", "in.onnx", "out.onnx")


@pytest.mark.parametrize("sizes", [(3, 3), (1, 3)])
@pytest.mark.parametrize("has_file", [False, True])
def test_verify_follows_swapped_inputs(sizes, has_file):
    write("g (float[{}] a, float[{}] b) => (float[3] y) {{ y = Sub(a, b) }}".format(*sizes))
    np.savez("a.npz", a=np.ones(sizes[0], "f"), b=np.zeros(sizes[1], "f"))
    files = ("--load-inputs", "a.npz") if has_file else ()
    assert "The results match." in edit("--rename", "a=b", "b=a", "--verify", *files)[1]


def test_a_caller_of_two_files_feeds_them_by_name():
    write("g (float[3] a, float[3] b) => (float[3] y) { y = Sub(a, b) }")
    edit("--rename", "a=b", "b=a")
    compare(1)


def test_a_default_that_a_file_overrides_reaches_both_models():
    write("g (float[2] x, float[2] gain = {2, 3}) => (float[2] y) { y = Mul(x, gain) }")
    np.savez("a.npz", x=np.float32([1, 2]), gain=np.float32([5, 7]))
    edit("--rename", "x=z", "--verify", "--load-inputs", "a.npz")


BODY = "h = Exp(x) boxes = Sin(h) scores = Cos(h)"
DETECTOR = f"""g (float[1,4] x) => (float[1,8] output0)
               {{ {BODY} sure = Sigmoid(scores) output0 = Concat<axis=1>(boxes, sure) }}"""


@pytest.mark.parametrize(
    "names", [{"out": "boxes"}, {"output0": "boxes", "output1": "scores"}, {"a": "scores", "b": "boxes"}]
)
def test_cut_and_renamed_outputs_meet_their_own_tensors(names):
    write(DETECTOR)
    renames = [f"{old}={new}" for new, old in names.items()]
    cut = recipe({"edit": "extract", "outputs": list(names.values())})
    assert "only the reference returns it: 'output0'" in edit(*cut, "--rename", *renames, "--verify")[1]
    answer = compare(0)
    assert (pairs(answer["outputs"]), answer["left_out"], answer["complete"]) == (names, ["output0"], False)


@pytest.mark.parametrize(("body", "status"), [(BODY, 0), (BODY.replace("Cos", "Tan"), 1)])
def test_a_new_head_is_compared_at_the_last_shared_tensors(body, status):
    write(DETECTOR)
    write(f"g (float[1,4] x) => (float[1,4] new) {{ {body} new = Mul(boxes, scores) }}", "out.onnx")
    answer = compare(status)
    assert pairs(answer["outputs"]) == {"new": None}
    assert pairs(answer["last_shared"]) == {"boxes": "boxes", "scores": "scores"}
    assert "last tensors that both" in scalpel("compare", "in.onnx", "out.onnx", status=status).stdout


@pytest.mark.parametrize(
    "other",
    [
        "(float[2,3] y, float[2,3] z) { y = Exp(x) z = Sin(x) }",
        "(float[3,2] y) { a = Exp(x) y = Transpose(a) }",
        "(float[2,3] y, float[3,2] z) { a = Exp(x) z = Transpose(a) y = Sin(x) }",
    ],
    ids=["a lost last node", "a lost output", "swapped outputs"],
)
def test_a_broken_promise_is_no_cut(other):
    write("g (float[2,3] x) => (float[3,2] y, float[2,3] z) { a = Exp(x) y = Transpose(a) z = Sin(x) }")
    write("g (float[2,3] x) => " + other, "out.onnx")
    compare(1)


WEIGHTS = "float[2,2] w = {1, -0.5, 0.25, 2}"
PLAIN = f"""g (float[4,2] x) => (float[2,4] y) <{WEIGHTS}>
            {{ m = MatMul(x, w) r = Relu(m) t = Transpose(r) y = Neg(t) }}"""
SCALES = "float s = {0.02}, uint8 z = {10}, float ws = {0.25}, uint8 wz = {2}, uint8 zero = {0}"
QUANTISED = {
    "operators": f"""g (float[4,2] x) => (float[2,4] y) <{SCALES}, uint8[2,2] wq = {{6, 0, 3, 10}}> {{
        x_quantized = QuantizeLinear(x, s, z)
        r_quantized = QLinearMatMul(x_quantized, s, z, wq, ws, wz, s, zero)
        t = Transpose(r_quantized) back = DequantizeLinear(t, s, zero) y = Neg(back) }}""",
    "pairs": f"""g (float[4,2] x) => (float[2,4] y) <{SCALES}, {WEIGHTS}> {{
        r = MatMul(x, w) q = QuantizeLinear(r, s, zero) t = Transpose(q)
        back = DequantizeLinear(t, s, zero) y = Neg(back) }}""",
}


@pytest.mark.parametrize("form", QUANTISED)
@pytest.mark.parametrize("models", [("in.onnx", "out.onnx"), ("out.onnx", "in.onnx")])
def test_a_fault_is_found_behind_quantised_tensors(form, models):
    write(PLAIN)
    write(QUANTISED[form], "out.onnx")
    compare(0, "--atol", "0.05", models=models)
    assert compare(1, models=models)["first_divergence"]["max_abs_error"] < 0.05
    write(QUANTISED[form].replace("Neg", "Abs"), "out.onnx")
    assert compare(1, "--atol", "0.05", models=models)["first_divergence"]["name"] == "y"


@pytest.mark.parametrize(
    ("scales", "attributes"),
    [
        ("float s = {0.1}, int8 z = {3}", ""),
        ("float[2] s = {0.1, 0.3}, int8[2] z = {3, -7}", "<axis=0>"),
        ("float[2,2] s = {0.1, 0.3, 0.05, 0.2}, int8[2,2] z = {3, -7, 0, 1}", "<axis=-1, block_size=2>"),
    ],
)
def test_codes_are_dequantised_as_onnx_runtime_does(scales, attributes):
    header = '<ir_version: 10, opset_import: ["" : 21]> g (float[2,3] x) => '
    quantise = f"<{scales}> {{ e = Exp(x) y = QuantizeLinear{attributes}(e, s, z)"
    write(header + "(float[2,3] y) { y = Exp(x) }")
    write(f"{header} (int8[2,3] y) {quantise} }}", "out.onnx")
    write(f"{header} (float[2,3] d) {quantise} d = DequantizeLinear{attributes}(y, s, z) }}", "back.onnx")
    x = np.linspace(0, 1, 6, dtype="f").reshape(2, 3)
    np.save("x.npy", x)
    [got] = compare(1, "--load-inputs", "x.npy")["outputs"]
    error = np.abs(run("back.onnx", x=x)["d"] - np.exp(x)).max()
    assert (got["max_abs_error"], got["remark"]) == (pytest.approx(error, abs=1e-5), "dequantised")


@pytest.mark.parametrize("models", [("in.onnx", "out.onnx"), ("out.onnx", "in.onnx")])
def test_a_quantised_input_gets_the_same_numbers(models):
    write("g (float[9] x) => (float[9] y) { y = Neg(x) }")
    text = f"g (uint8[9] x) => (float[9] y) <{SCALES}> {{ d = DequantizeLinear(x, s, z) y = Neg(d) }}"
    write(text, "out.onnx")
    compare(0, "--atol", "0.011", models=models)


def write_unloadable(position):
    """No run reaches the Gather, but the optimiser folds it."""
    write(f"""g (float x) => (float y) <float[2] w = {{1, 2}}, int64 at = {{{position}}}> {{ never = IsNaN(x)
                y = If(never) <then_branch = a () => (float p) {{ p = Gather(w, at) }},
                               else_branch = b () => (float q) {{ q = Neg(x) }}> }}""")


def test_a_model_that_only_runs_unoptimised_is_no_match():
    write_unloadable(9)
    assert open_session("in.onnx", optimised=False).run(None, {"x": np.ones((), "f")}) == [-1]
    assert "out of data bounds" in load_failure("in.onnx")
    Path("in.onnx").rename("out.onnx")
    write_unloadable(1)
    answer = compare(1)
    assert [output["verdict"] for output in answer["outputs"]] == ["match"]
    for words in ("default optimisations", "out of data bounds", "The reference does load"):
        assert words in answer["load_failure"]
    assert compare(0, models=("out.onnx", "in.onnx"))["load_failure"] is None
    assert "fails in the same way" in compare(1, models=("out.onnx", "out.onnx"))["load_failure"]

    breaking = recipe({"edit": "weight", "tensor": "at", "values": ["0=9"]})
    messages = scalpel("edit", "in.onnx", "-o", "new.onnx", *breaking, "--verify", status=1).stderr
    assert "out of data bounds" in messages
    assert "The results match" not in messages
    assert not Path("new.onnx").exists()
