import numpy as np
import onnx
import pytest
from program import SAMPLES, ask, edit, refusal, run, write

BOUND = "--set-unbounded-dds-upper-bound"
TWO = """g (int64 "n:0", int32 m) => (int64[?] a, int32[?] b, int64 twice, int64 limit)
    <int64 zero = {0}, int64 one = {1}, int32 zero32 = {0}, int32 one32 = {1}>
    { limit = Abs("n:0") a = Range(zero, limit, one)
      b = Range(zero32, m, one32) twice = Add(limit, limit) }"""
BIG = {"n:0": 50, "m": np.int32(50)}


def listed(path="out.onnx"):
    found = ask("bounds", path)
    return [row["address"] for row in found["unbounded"]], {
        row["address"]: row["bound"] for row in found["bounded"]
    }


def sizes(results):
    return [value.size if value.ndim else int(value) for value in results.values()]


@pytest.mark.parametrize("opset", [11, 12, 21])
def test_by_name_for_all_again_and_away(opset):
    source = write(TWO, opset=opset)
    first, messages = edit(BOUND, "8", "m:5")
    assert "results change or the run fails" in messages
    assert listed() == ([], {"limit": 8, "m": 5})
    assert sizes(run("out.onnx", **BIG)) == [8, 5, 100, 50]

    second, _ = edit(BOUND, "20", source="out.onnx")
    assert len(second.graph.node) == len(first.graph.node)
    assert sizes(run("out.onnx", **BIG)) == [20, 20, 100, 50]
    assert edit("--remove-bounds", "limit", "m", source="out.onnx")[0] == source


def test_all_readers_includes_the_outputs():
    source = write(TWO)
    edit(BOUND, "limit:8", "--bound-all-readers")
    assert sizes(run("out.onnx", **BIG)) == [8, 50, 16, 8]
    edit(BOUND, "limit:9", source="out.onnx")
    assert sizes(run("out.onnx", **BIG)) == [9, 50, 18, 9]
    assert edit("--remove-bounds", "limit", source="out.onnx")[0] == source


@pytest.mark.parametrize("opset", [7, 8, 9, 13])
def test_a_vector_keeps_its_fixed_elements_at_any_opset(opset):
    header = f'<ir_version: 4, opset_import: ["" : {opset}]>'
    write(
        header
        + """g (float[1,1] x, int64[1] n) => (float[?,?] y) <int64[1] w = {768}>
                      { r = Concat<axis=0>(n, w) y = Tile(x, r) }"""
    )
    edit(BOUND, "4")
    edit(BOUND, "6", source="out.onnx")
    assert listed() == ([], {"r": 6})
    assert [run("out.onnx", x=np.ones((1, 1), "f"), n=[n])["y"].shape for n in (3, 99)] == [
        (3, 768),
        (6, 768),
    ]


def test_a_bound_further_up_the_path():
    _, messages = edit(BOUND, "paced_durations:7", "1000", source=SAMPLES / "speech.onnx")
    assert "needs no bound" not in messages
    assert listed() == ([], {"paced_durations": 7})
    assert run("out.onnx", phonemes=[1, 2, 3], speed=np.float32(1e-4))["audio"].size == 3 * 7 * 8


def test_a_models_own_min_is_left_alone():
    source = write("""g (int64 n) => (int64[?] y) <int64 zero = {0}, int64 one = {1}, int64 cap = {12}>
                      { limit = Min(n, cap) y = Range(zero, limit, one) }""")
    assert edit(BOUND, "5")[0] == source
    result, messages = edit(BOUND, "limit:5")
    assert "'limit' needs no bound" in messages
    assert result.graph.node[0] == source.graph.node[0]
    assert run("out.onnx", n=9)["y"].size == 5


def test_fractions_for_scales():
    write("g (float[1,1,4,4] x, float[4] s) => (float[?,?,?,?] y) { y = Resize(x, , s) }")
    edit(BOUND, "2.5")
    assert run("out.onnx", x=np.ones((1, 1, 4, 4), "f"), s=np.float32([1, 1, 9, 2]))["y"].shape == (
        1,
        1,
        10,
        8,
    )


def test_sibling_branches_with_one_name():
    branch = "() => (int64[?] r) { limit = Abs(n) r = Range(zero, limit, one) }"
    write(f"""g (bool c, int64 n) => (int64[?] y) <int64 zero = {{0}}, int64 one = {{1}}>
              {{ y = If(c) <then_branch = p {branch}, else_branch = q {branch}> }}""")
    assert ask("bounds", "in.onnx")["unbounded"][0]["graph"] == [{"node": "y", "attribute": "then_branch"}]
    assert "'limit@y.then_branch', 'limit@y.else_branch'" in refusal(
        "edit", "in.onnx", "-o", "o.onnx", BOUND, "limit:3"
    )
    edit(BOUND, "limit@y.else_branch:3", "6")
    assert [run("out.onnx", c=c, n=9)["y"].size for c in (True, False)] == [6, 3]


def test_inside_a_function_with_an_older_ir():
    write("""<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
             g (int64[1] n) => (float[?] y) { y = l.Zeros(n) }
             <domain: "l", opset_import: ["" : 17]> Zeros (k) => (z) { z = ConstantOfShape(k) }""")
    edit(BOUND, "4")
    assert run("out.onnx", n=[9])["y"].size == 4


def test_a_run_time_step_is_said_to_be_out_of_reach():
    write("g (float s) => (float[?] y) <float zero = {0}, float one = {1}> { y = Range(zero, one, s) }")
    assert ask("bounds", "in.onnx")["unbounded"][0]["can_bound"] is False
    assert "no Min can bound it" in edit(BOUND, "4")[1]
    assert onnx.load("out.onnx") == onnx.load("in.onnx")
    assert "no Min can bound it" in refusal("edit", "in.onnx", "-o", "o.onnx", BOUND, "s:4")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["limti:4"], "Did you mean 'limit'"),
        (["n:0"], "has no bound in it"),
        (["4,000"], "has no bound in it"),
        (["3000000000"], "'m' is int32, which cannot hold"),
        (["2.5"], "cannot hold"),
        (["m:-1"], "negative"),
        (["4", "5"], "contradicts"),
    ],
)
def test_refusals(words, message):
    write(TWO)
    assert message in refusal("edit", "in.onnx", "-o", "out.onnx", BOUND, *words)


def test_measuring_finds_the_largest_size_and_whether_a_bound_binds():
    write(TWO)
    np.savez("inputs.npz", **{"n:0": -70, "m": np.int32(9)})
    edit(BOUND, "limit:20")
    measured = ask("bounds", "out.onnx", "--measure", "--load-inputs", "inputs.npz")["measured"]
    assert "inputs.npz" in measured["inputs"]
    assert measured["sizes"] == [
        {"address": "m", "largest": 9, "binds": False},
        {"address": "limit", "largest": 70, "binds": True},
    ]
    assert "no effect without --measure" in refusal("bounds", "out.onnx", "--load-inputs", "inputs.npz")
