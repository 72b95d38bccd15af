"""One model out of two."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import SAMPLES, ask, edit, refusal, run, scalpel, write

X = np.array([[1, -2, 3], [-4, 5, -6]], "f")
SCALE = (
    """g (float[N,3] x) => (float[N,3] y) <float[3] w = {{{}}}> {{ [step] t = Mul(x, w) y = Identity(t) }}"""
)


def merge(*flags, first="a.onnx", second="b.onnx"):
    messages = scalpel("merge", first, second, "-o", "out.onnx", *flags).stderr
    onnx.checker.check_model("out.onnx", full_check=True)
    return messages


def refused(*flags):
    return refusal("merge", "a.onnx", "b.onnx", "-o", "out.onnx", *flags)


def ends():
    described = ask("info", "out.onnx")
    return [f"{end['name']} {end['type']}" for end in described["inputs"] + described["outputs"]]


@pytest.fixture
def namesakes():
    write(SCALE.format("1, 2, 3"), "a.onnx")
    write(SCALE.format("5, 5, 5"), "b.onnx")


def test_a_chain_keeps_the_outer_names(namesakes):
    assert "warning" not in merge("--join", "y=x")
    assert ends() == ["x float32[N,3]", "y float32[N,3]"]
    np.testing.assert_equal(run("out.onnx", x=X), {"y": X * [5, 10, 15]})


def test_side_by_side_shares_an_input_unless_told_not_to(namesakes):
    assert "'y' is now 'b_y'" in merge()
    np.testing.assert_equal(run("out.onnx", x=X), {"y": X * [1, 2, 3], "b_y": X * 5})
    merge("--share-nothing", "--clash-prefix", "two")
    assert ends()[1] == "two_x float32[two_N,3]"
    np.testing.assert_equal(run("out.onnx", x=X, two_x=X[:1]), {"y": X * [1, 2, 3], "two_y": X[:1] * 5})


def test_the_second_model_may_come_first():
    write("g (float[N,3] x, float[N,3] z) => (float[N,3] y) { y = Add(x, z) }", "a.onnx")
    write("g (float[N,3] raw) => (float[N,3] ready) { ready = Abs(raw) }", "b.onnx")
    merge("--join", "ready=x", "--keep-joined-outputs")
    assert ends() == [f"{name} float32[N,3]" for name in ["z", "raw", "y", "ready"]]
    np.testing.assert_equal(run("out.onnx", raw=X, z=X), {"y": abs(X) + X, "ready": abs(X)})


@pytest.mark.parametrize("order", [("a.onnx", "b.onnx"), ("b.onnx", "a.onnx")])
def test_opsets_and_ir_versions_are_reconciled(order):
    old = """<ir_version: 3, opset_import: ["" : 8]> g (float[2,3] x, float[3] w) => (float[1,2,3] y)
        <float[3] w = {1, 2, 3}> { t = Mul(x, w) u = Unsqueeze<axes = [0]>(t) y = Softmax<axis = 1>(u) }"""
    write(old, "a.onnx")
    write(
        '<ir_version: 10, opset_import: ["" : 21]> g (float[1,2,3] u) => (float[1,2,3] t) { t = Gelu(u) }',
        "b.onnx",
    )
    merge("--join", "y=u", first=order[0], second=order[1])
    assert ends() == ["x float32[2,3]", "t float32[1,2,3]"]
    want = run("b.onnx", u=run("a.onnx", x=X)["y"])["t"]
    np.testing.assert_allclose(run("out.onnx", x=X)["t"], want, atol=1e-7)


CALLING = """<ir_version: 8, opset_import: ["" : 17, "l" : {version}]>
    g (float[N,3] x) => (float[N,3] y) {{ y = l.Outer(x) }}
    <domain: "l", opset_import: ["" : 17, "l" : {version}]> Outer (a) => (b) {{ b = l.Inner(a) }}
    <domain: "l", opset_import: ["" : 17]> Inner (a) => (b) {{ b = {op}(a) }}"""


@pytest.mark.parametrize(("op", "count", "want"), [("Neg", 2, X), ("Relu", 4, np.maximum(-X, 0))])
def test_functions_are_shared_only_if_all_are_equal(op, count, want):
    write(CALLING.format(op="Neg", version=1), "a.onnx")
    write(CALLING.format(op=op, version=2), "b.onnx")
    merge("--join", "y=x")
    assert len(onnx.load("out.onnx").functions) == count
    np.testing.assert_equal(run("out.onnx", x=X)["y"], want)


def test_names_in_subgraphs_do_not_clash():
    branching = """g (float[N,3] {0}, bool c) => (float[N,3] {1}) {{ {2} = Neg({0})
        {1} = If(c) <then_branch = p () => (float[N,3] {3}) {{ {3} = Add({2}, {2}) }},
                     else_branch = q () => (float[N,3] {3}) {{ {3} = Abs({2}) }}> }}"""
    write(branching.format("x", "y", "t", "u"), "a.onnx")
    write(branching.format("y", "u", "x", "t"), "b.onnx")
    merge()
    for condition, want in [(True, X * 4), (False, abs(X))]:
        np.testing.assert_equal(list(run("out.onnx", x=X, c=condition).values()), [want])


def test_external_weights_come_from_both_folders():
    for name, seed in [("a", 1), ("b", 2)]:
        Path(name).mkdir()
        model = onnx.parser.parse_model(
            '<ir_version: 8, opset_import: ["" : 17]>'
            "g (float[2,64] x) => (float[2,64] y) { y = MatMul(x, w) }"
        )
        weight = np.random.default_rng(seed).normal(size=(64, 64)).astype("f")
        model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
        onnx.save(model, f"{name}/model.onnx", save_as_external_data=True, location="weights.bin")
    merge("--join", "y=x", first="a/model.onnx", second="b/model.onnx")
    assert Path("out.onnx.data").stat().st_size == 2 * 64 * 64 * 4
    given = np.ones((2, 64), "f")
    np.testing.assert_equal(
        run("out.onnx", x=given), run("b/model.onnx", x=run("a/model.onnx", x=given)["y"])
    )
    Path("b/weights.bin").unlink()
    assert "weights.bin' is missing" in refusal("merge", "a/model.onnx", "b/model.onnx", "-o", "other.onnx")


@pytest.mark.parametrize("kind", ["int64[N,3]", "float[N,4]", "float[3]", "seq(float[N,3])"])
def test_a_join_that_does_not_fit_is_refused_by_name(kind):
    write(SCALE.format("1, 2, 3"), "a.onnx")
    write(f"g ({kind} tokens) => ({kind} z) {{ z = Identity(tokens) }}", "b.onnx")
    assert "'y' cannot feed 'tokens': it is float32[N,3], and that input is " in refused("--join", "y=tokens")


def test_bad_joins_are_refused(namesakes):
    assert "has the outputs 'y', and 'b.onnx' has the inputs 'x'" in refused("--join", "y=z")
    assert "'x' is joined twice" in refused("--join", "y=x", "t=x")
    assert "cycle" in refusal("edit", "a.onnx", "-o", "out.onnx", "--feed", "y=x")
    assert "'t' is not an input" in refusal("edit", "a.onnx", "-o", "out.onnx", "--feed", "x=t")


def test_a_size_that_only_a_run_can_tell_is_warned_of():
    write(SCALE.format("1, 2, 3"), "a.onnx")
    write("g (float[1,3] y) => (float[1,3] z) { z = Neg(y) }", "b.onnx")
    assert "runs only if 'y'" in merge()


def test_a_custom_domain_at_two_versions_is_refused():
    for name, version in [("a.onnx", 1), ("b.onnx", 2)]:
        header = f'<ir_version: 8, opset_import: ["" : 17, "my" : {version}]>'
        write(header + "g (float[3] x) => (float[3] y) { y = my.Op(x) }", name)
    assert "'my' at opsets 1 and 2" in refused()


def test_the_halves_of_a_model_give_it_back():
    write("""g (float[N,3] x, float[N,3] z, float[3] gain) => (float[N,3] y)
        <float[3] w = {1, 2, 3}, float[3] gain = {2, 2, 2}> {
            a = Mul(x, w)  b = Mul(z, gain)  cut = Add(a, b)
            c = Mul(cut, w)  d = Sub(c, z)  y = Mul(d, gain) }""")
    scalpel("extract", "in.onnx", "-o", "a.onnx", "--outputs", "cut")
    scalpel("extract", "in.onnx", "-o", "b.onnx", "--inputs", "cut", "--keep-inputs")
    merge()
    assert ask("diff", "in.onnx", "out.onnx")["changes"] == []
    feed = {"x": X, "z": -X, "gain": X[0]}
    np.testing.assert_equal(run("out.onnx", **feed), run("in.onnx", **feed))


def test_a_recipe_finds_the_other_model_beside_it(namesakes):
    edit("--merge", "b.onnx", "--join", "y=x", "--save-recipe", "steps.json", source="a.onnx")
    assert json.loads(Path("steps.json").read_text())["steps"] == [
        {"edit": "merge", "file": "b.onnx", "joins": ["y=x"]}
    ]
    Path("moved").mkdir()
    for name in ["steps.json", "b.onnx"]:
        Path(name).rename(Path("moved", name))
    edit("--recipe", "moved/steps.json", source="a.onnx", target="again.onnx")
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()


@pytest.mark.parametrize("sample", ["classifier", "speech", "control_flow", "detector"])
def test_a_sample_beside_itself_is_unchanged(sample):
    path = SAMPLES / f"{sample}.onnx"
    merge("--side-by-side", first=path, second=path)
    names = [end["name"] for end in ask("info", path)["outputs"]]
    edit(
        "--outputs",
        *(f"{sample}_{name}" for name in names),
        "--cleanup",
        source="out.onnx",
        target="copy.onnx",
    )
    edit(
        "--rename", *(f"{sample}_{name}={name}" for name in names), source="copy.onnx", target="renamed.onnx"
    )
    assert ask("compare", path, "renamed.onnx")["match"]
