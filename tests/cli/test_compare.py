import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import SAMPLES, ask, edit, scalpel, write
from random_models import random_model


def answer(command, status, *flags):
    return json.loads(scalpel(command, "in.onnx", "out.onnx", "--json", *flags, status=status).stdout)


def renumber(model):
    """Gives every inner tensor, weight and node another name."""
    kept = {info.name for info in (*model.graph.input, *model.graph.output)} | {""}
    for node in model.graph.node:
        node.name = ""
        for names in (node.input, node.output):
            names[:] = [name if name in kept else name[::-1] + "~" for name in names]
    for tensor in model.graph.initializer:
        tensor.name = tensor.name[::-1] + "~"


@pytest.mark.parametrize("is_renamed", [False, True])
def test_an_altered_weight_is_found(is_renamed):
    shutil.copy(SAMPLES / "classifier.onnx", "in.onnx")
    model = onnx.load("in.onnx")
    if is_renamed:
        renumber(model)
    onnx.save(model, "out.onnx")
    assert answer("compare", 0)["match"]
    assert answer("diff", 0)["changes"] == []

    conv = [node for node in model.graph.node if node.op_type == "Conv"][1]
    weight = next(tensor for tensor in model.graph.initializer if tensor.name == conv.input[1])
    weight.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weight) * 3, weight.name))
    onnx.save(model, "out.onnx")
    assert answer("compare", 1)["first_divergence"]["name"] == conv.output[0]
    assert [(c["subject"], c["name"]) for c in answer("diff", 1)["changes"]] == [("weight", weight.name)]


def test_the_noise_is_ranked_although_the_results_match():
    model = """g (float[4] x) => (float[4] y) <float small = {%s}, float large = {%s}> {
        ["/first/Mul"] a = Mul(x, small) ["/first/Neg"] b = Neg(a)
        ["/second/Mul"] c = Mul(b, large) ["/second/Neg"] y = Neg(c) }"""
    write(model % (1.0, 1.0))
    write(model % (1.01, 1.0), "out.onnx")
    loose = ("--rank", "--rtol", "0.1")
    assert answer("compare", 0, *loose)["ranking"]["nodes"][0]["address"] == "a"
    write(model % (1.01, 1.02), "out.onnx")
    ranking = answer("compare", 0, *loose)["ranking"]
    shares = [1 - (0.01 / 0.0302) ** 2, (0.01 / 0.0302) ** 2]
    assert [layer["path"] for layer in ranking["layers"]] == ["second", "first"]
    assert [node["address"] for node in ranking["nodes"]] == ["c", "a"]
    assert [node["share"] for node in ranking["nodes"]] == pytest.approx(shares, rel=1e-3)
    assert ranking["nodes"][1]["snr_db"] == pytest.approx(40, abs=0.01)
    assert "Mul '/second/Mul' adds 89.0%" in scalpel("compare", "in.onnx", "out.onnx", *loose).stdout
    assert "No node adds" in scalpel("compare", "in.onnx", "in.onnx", "--rank").stdout


def test_the_errors_are_numpy_s():
    write("g (float[99] x) => (float[99] y) { y = Identity(x) }")
    write("g (float[99] x) => (float[99] y) { y = Sin(x) }", "out.onnx")
    x = np.linspace(0, 2, 99, dtype="f")
    np.save("x.npy", x)
    [got] = answer("compare", 1, "--load-inputs", "x.npy")["outputs"]
    y = np.sin(x)
    want = [np.abs(x - y).max(), np.abs(x - y).max() / 2, x @ y / np.linalg.norm(x) / np.linalg.norm(y)]
    np.testing.assert_allclose([got["max_abs_error"], got["max_rel_error"], got["cosine"]], want, rtol=1e-5)
    assert got["mismatches"] == (~np.isclose(y, x, 1e-4, 1e-4)).sum()
    answer("compare", 0, "--atol", "2")


@pytest.mark.parametrize(
    ("first", "second", "remark"),
    [
        ("n = Neg(x) y = Sqrt(n)", "n = Neg(x) y = Log(n)", "both are all NaN"),
        ("y = Sqrt(x)", "n = Neg(x) y = Sqrt(n)", "one side only"),
        ("y = Neg(x)", "y = Concat<axis=0>(x, x)", "float32[4] in place of float32[2]"),
        ("y = RandomNormalLike(x)", "y = RandomUniformLike(x)", ""),
    ],
)
def test_nothing_is_called_equal_unseen(first, second, remark):
    write(f"g (float[2] x) => (float[?] y) {{ {first} }}")
    write(f"g (float[2] x) => (float[?] y) {{ {second} }}", "out.onnx")
    assert remark in answer("compare", 1)["outputs"][0]["remark"]


@pytest.mark.parametrize("flags", ["--simplify --rename x=z", "--rename r=s t=r", "--opset 18"])
def test_random_operators_are_seeded_and_said_to_be(flags):
    write("""g (float[9] x) => (float[9] y, float[9] u)
             { r = RandomNormalLike(x) y = Identity(r) t = RandomNormal<shape=[9]>() u = Identity(t) }""")
    assert "same seed" in edit(*flags.split(), "--verify", "--atol", "0", "--rtol", "0")[1]
    assert answer("compare", 0, "--atol", "0", "--rtol", "0")["complete"]


def test_two_random_operators_draw_other_numbers():
    draws = "g (float[9] x) => (float[9] y) { a = RandomNormalLike(x) b = RandomNormalLike(x) y = "
    write(draws + "Sub(a, b) }")
    write(draws + "Sub(a, a) }", "out.onnx")
    assert answer("compare", 1)["first_divergence"]["name"] == "y"


@pytest.mark.parametrize(
    "flags",
    [
        "--simplify --rename x=y y=x2",
        "--batch 3",
        "--batch n --outputs a",
        "--fp-to-fp16 --fp16-io",
        "--add-outputs a --rename a=y y=a",
    ],
)
def test_verify_follows_the_edit(flags):
    write(
        "g (float[1,4] x) => (float[1,4] y) <int64[2] t = {1, 4}> { a = Exp(x) b = Reshape(a, t) y = Sin(b) }"
    )
    assert "The results match" in edit(*flags.split(), "--verify")[1]


def test_a_part_is_fed_by_the_whole():
    write("g (float[2] x) => (float[2] y) { a = Exp(x) y = Sin(a) }")
    scalpel("extract", "in.onnx", "-o", "out.onnx", "--inputs", "a")
    assert answer("compare", 0)["outputs"][0]["max_abs_error"] == 0


def test_a_mismatch_writes_nothing():
    write("g (int64 n) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> { y = Range(zero, n, one) }")
    flags = ("--set-unbounded-dds-upper-bound", 5, "--verify", "--val-range")
    assert (
        "int64[5] in place of int64[9]"
        in scalpel("edit", "in.onnx", "-o", "out.onnx", *flags, "[9,9]", status=1).stderr
    )
    assert not Path("out.onnx").exists()
    edit(*flags, "[4,4]")


@pytest.mark.parametrize("seed", range(10))
def test_verify_passes_random_graphs(seed):
    onnx.save(random_model(seed), "in.onnx")
    edit("--simplify", "--verify", "--sample-dim", "N=3")
    edit("--fp-to-fp16", "--fp16-calibrate", "--verify")


def test_calibration_repairs_a_product_that_overflows():
    write("""g (float[2,2] x, float[2,2] z) => (float[2,2] y)
             <float[2,2] big = {900, 700, 500, 800}, float[2,2] w = {1, 2, 3, 4}> {
               h = MatMul(x, big) k = MatMul(z, big) product = Mul(h, k) s = Sqrt(product) n = Div(h, s)
               y = MatMul(n, w) }""")
    flags = ["--fp-to-fp16", "--verify", "--val-range", "[0.5,1]"]
    failed = scalpel("edit", "in.onnx", "-o", "out.onnx", *flags, status=1)
    assert "The first tensor that diverges is 'product'" in failed.stderr
    calibrated, _ = edit(*flags, "--fp16-calibrate", "--save-recipe", "r.json")
    nodes = ask("info", "out.onnx", "--nodes")["graphs"][0]["nodes"]
    singles = [n["op"] for n in nodes if n["output_types"][0]["dtype"] == "float32" and n["op"] != "Cast"]
    assert singles == ["Mul", "Sqrt"]
    assert edit("--recipe", "r.json")[0] == calibrated


def test_an_overflow_of_only_some_values_is_no_rounding():
    write("""g (float[3] x) => (float[3] y) <float[3] w = {1, 1, 1}> {
               square = Mul(x, x) y = Mul(square, w) }""")
    np.save("x.npy", np.float32([1000, 200, 0.1]))
    flags = ["--fp-to-fp16", "--verify", "--load-inputs", "x.npy"]
    failed = scalpel("edit", "in.onnx", "-o", "out.onnx", *flags, status=1)
    assert "The first tensor that diverges is 'square'" in failed.stderr


def with_sparse_weight(name, value):
    model = write("g (float[4] x) => (float[4] y) { a = Add(x, w) y = Mul(a, undefined) }")
    parts = (
        onnx.numpy_helper.from_array(np.float32([value]), "w"),
        onnx.numpy_helper.from_array(np.int64([2])),
    )
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [4]))
    onnx.save(model, name)


def test_diff_compares_sparse_weights():
    with_sparse_weight("out.onnx", 1)
    with_sparse_weight("in.onnx", 1)
    assert answer("diff", 0)["changes"] == []
    with_sparse_weight("in.onnx", 2)
    assert [(c["subject"], c["name"]) for c in answer("diff", 1)["changes"]] == [("weight", "w")]


@pytest.mark.parametrize(("old", "new", "words"), [("(p, q)", "(q, p)", "returns"), ("0.5", "0.7", "slope")])
def test_diff_looks_at_a_functions_header(old, new, words):
    text = """<ir_version: 9, opset_import: ["" : 17, "l" : 1]>
              g (float x) => (float y, float z) { y, z = l.F(x) }
              <domain: "l", opset_import: ["" : 17]> F <slope: float = 0.5> (a) => (p, q)
              { p = Neg(a) q = LeakyRelu<alpha: float = @slope>(a) }"""
    write(text)
    write(text, "out.onnx")
    assert answer("diff", 0)["changes"] == []
    write(text.replace(old, new), "out.onnx")
    [change] = answer("diff", 1)["changes"]
    assert words in change["message"]


def test_diff_lists_each_kind_of_change():
    write("g (float[N,2] x) => (float[N,2] y) { a = Elu(x) b = Neg(a) c = Abs(b) y = Sub(c, x) }")
    write(
        "g (float[1,2] x) => (float[N,2] y) { a = Elu<alpha=2.0>(x) c = Abs(a) d = Exp(x) y = Sub(c, d) }",
        "out.onnx",
    )
    changes = {(c["kind"], c["name"]): c["message"] for c in answer("diff", 1)["changes"]}
    assert set(changes) == {("changed", n) for n in "xacy"} | {("added", "d"), ("removed", "b")}
    assert "alpha" in changes["changed", "a"]
    assert "reads 'a' in place of 'b'" in changes["changed", "c"]
