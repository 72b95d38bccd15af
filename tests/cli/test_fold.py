import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import ask, assert_same, backend_sweep, edit, operators, refusal, run, scalpel, write

FOLD = "--fold-constants"
X = np.float32([[1, -2, 3], [4, 5, -6]])


def test_an_empty_cache_is_not_assumed_away():
    write("""g (float[past] x) => (bool y) <int64 zero = {0}>
             { s = Shape(x) n = Gather(s, zero) y = Greater(n, zero) }""")
    edit(FOLD)
    assert_same(x=np.zeros(0, "f"))


def test_a_stale_shape_is_not_folded():
    write("""<ir_version: 8, opset_import: ["" : 17, "my" : 1]>
             g (float[2] x) => (int64[1] y) <float[7] t> { t = my.Op(x) y = Shape(t) }""")
    edit(FOLD)
    assert "Shape" in operators()


def test_weights_under_training_stay_weights():
    model = write("g (float x) => (float y) <float w = {2}> { n = Neg(w) y = Mul(x, n) }")
    model.training_info.add().update_binding.add(key="w", value="new_w")
    onnx.save(model, "in.onnx")
    assert edit(FOLD)[0] == model


def test_options():
    write("""g (float[2,3] x, float[3] gain = {1, 2, 3}) => (float[2,3] y, int64[2] s, float[3] a, float[3] b)
             <float[3] w = {1, 2, 3}> { g = Neg(gain) y = Mul(x, g) s = Shape(x) a = Abs(w) b = Exp(w) }""")
    edit(FOLD, "--no-fold-shapes", "--freeze-initializers", "--partitioning", "basic", "--num-passes", "1")
    assert operators() == {"Mul": 1, "Shape": 1}
    edit(FOLD, "--fold-only", "a")
    assert operators() == {"Exp": 1, "Mul": 1, "Neg": 1, "Shape": 1}
    assert_same(x=X)


def test_a_large_result_needs_the_threshold():
    write("g () => (float[3000,2000] y) <int64[2] s = {3000, 2000}> { y = ConstantOfShape(s) }")
    assert "too large" in edit(FOLD)[1]
    assert Path("out.onnx").stat().st_size < 1000
    edit(FOLD, "--fold-size-threshold", "30M")
    assert operators() == {}
    assert_same()


def test_a_large_shared_weight_is_not_stored_twice():
    model = write("g (float x) => (float[N] y, float[N] z) { v = Identity(w) y = Mul(x, v) z = Add(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2 << 20, "f"), "w"))
    onnx.save(model, "in.onnx")
    edit(FOLD)
    assert Path("out.onnx").stat().st_size < Path("in.onnx").stat().st_size + 100


def test_folding_some_nodes_leaves_the_unused_ones():
    write("g (float x) => (float y) <float w = {2}> { idle = Exp(x) n = Neg(w) y = Mul(x, n) }")
    model, _ = edit(FOLD, "--fold-only", "n")
    assert operators() == {"Exp": 1, "Mul": 1}
    assert [tensor.name for tensor in model.graph.initializer] == ["n"]


def test_a_failure_stays_local():
    write("""g () => (float[1] bad, float[2] good) <float[2] w = {1, 2}, int64[1] far = {9}>
             { a = Neg(w) b = Gather(a, far) bad = Abs(b) good = Exp(a) }""")
    assert "did not fold" in edit(FOLD)[1]
    assert operators() == {"Abs": 1, "Gather": 1}
    assert "did not fold" in refusal("edit", "in.onnx", "-o", "o.onnx", FOLD, "--strict")


def test_old_ir_and_functions():
    write("""<ir_version: 3, opset_import: ["" : 8]>
             g (float[2,3] x, float[3] w = {1, 2, 3}) => (float[2,3] y) { n = Neg(w) y = Mul(x, n) }""")
    assert edit(FOLD)[0].ir_version == 3
    assert operators() == {"Mul": 1}
    assert_same(x=X)
    write("""<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
             g (float[2,3] x) => (float[2,3] y) { y = l.F(x) }
             <domain: "l", opset_import: ["" : 17]> F (a) => (b)
             { k = Constant<value_float = 2.0>() n = Neg(k) b = Mul(a, n) }""")
    edit(FOLD)
    assert operators() == {"Constant": 1, "Mul": 1, "l.F": 1}
    assert_same(x=X)


def test_folded_weights_stay_external():
    ones = ",".join("1" * 400)
    write(f"g (float[400] x) => (float[400] y) <float[400] w = {{{ones}}}> {{ n = Neg(w) y = Mul(x, n) }}")
    edit("--save-external-data", target="a.onnx")
    edit(FOLD, source="a.onnx")
    assert ask("info", "out.onnx")["external_data"] == ["out.onnx.data"]
    assert_same(x=np.ones(400, "f"))


def random_nodes(rng, visible, depth):
    """Text for nodes over float[2,3] tensors, and the last one's name. Sibling branches reuse names."""
    visible, lines = list(visible), []
    for number in range(rng.randint(1, 6)):
        name, a, b = f'"t {depth}:{number}"', rng.choice(visible), rng.choice(visible)
        choices = [f"Add({a}, {b})", f"Min({a}, {b})", f"Neg({a})", f"Identity({a})", f"Expand({a}, dims)"]
        if depth < 3 and rng.random() < 0.35:
            (yes, y), (no, n) = (random_nodes(rng, visible, depth + 1) for _ in range(2))
            branches = f"then_branch = p () => (float[2,3] {y}) {{{yes}}}, "
            branches += f"else_branch = q () => (float[2,3] {n}) {{{no}}}"
            choices = [f"If({rng.choice(['c', 'wide', 'narrow'])}) <{branches}>"]
        lines.append(f"{name} = {rng.choice(choices)}")
        visible.append(name)
    return "\n".join(lines), visible[-1]


@pytest.mark.parametrize("seed", range(60))
def test_random_graphs_keep_their_results_and_settle(seed):
    nodes, last = random_nodes(random.Random(seed), ["x", "w", "w"], 0)
    write(f"""g (float[2,3] x, bool c) => (float[2,3] {last})
              <float[2,3] w = {{1, 2, 3, 4, 5, 6}}, int64 k = {{4}}>
              {{ dims = Shape(x) size = Size(x) wide = Greater(size, k) narrow = Not(wide) {nodes} }}""")
    once, _ = edit(FOLD)
    assert not {"Shape", "Size", "Greater", "Not"} & set(operators())
    for c in (True, False):
        assert_same(x=X, c=c)
    assert edit(FOLD, source="out.onnx")[0] == once


def fold_with_inputs_as_weights(path):
    """Whether all nodes folded. Raises if a result differs from ONNX Runtime's own."""
    model, name = onnx.load(path), f"{path.parent.name}.onnx"
    if not all(info.type.HasField("tensor_type") for info in (*model.graph.input, *model.graph.output)):
        return None
    for number, info in enumerate(model.graph.input):
        model.graph.initializer.append(onnx.load_tensor(path.parent / f"test_data_set_0/input_{number}.pb"))
        model.graph.initializer[-1].name = info.name
    model.graph.ClearField("input")
    model.ir_version = max(model.ir_version, 4)
    onnx.save(model, name)
    try:
        want = run(name)
    except Exception:  # ONNX Runtime lacks the opset, the kernel or the type
        return None
    scalpel("edit", name, "-o", name, FOLD)
    if onnx.load(name).graph.node:
        return False
    onnx.checker.check_model(name, full_check=True)
    np.testing.assert_equal(run(name), want, err_msg=name)
    return True


def test_backend_models_fold_to_their_results():
    cases = [path for path in backend_sweep(3) if path.parent.parent.name == "node"]
    with ThreadPoolExecutor(2) as pool:
        folded = list(pool.map(fold_with_inputs_as_weights, cases))
    assert folded.count(True) > max(0.57 * len(cases), 10 * folded.count(False))


@pytest.mark.parametrize(
    "nodes",
    [
        "s = SplitToSequence<keepdims=0>(w) e = SequenceAt(s, one)",
        "f = Gather(w, one) a = SequenceConstruct(f) s = SequenceInsert(a, f) e = SequenceAt(s, one)",
        "f = Gather(w, one) o = Optional(f) e = OptionalGetElement(o)",
    ],
)
def test_an_element_of_a_constant_container_folds(nodes):
    write(f"""g (float[2,3] x) => (float[2,3] y) <float[2,3] w = {{1, 2, 3, 4, 5, 6}}, int64 one = {{1}}>
              {{ {nodes} y = Add(x, e) }}""")
    edit(FOLD)
    assert operators() == {"Add": 1}
    np.testing.assert_array_equal(run("out.onnx", x=X)["y"], X + np.float32([4, 5, 6]))


def test_the_axes_of_a_pad_fold_to_a_type_that_the_checker_takes():
    write(
        """g (float[2,3] x) => (float[?,?] y) <int64[2] pads = {1, 0}, int32[1] minus = {-1}>
           { axes = Neg(minus) y = Pad(x, pads, , axes) }""",
        opset=18,
    )
    edit(FOLD)
    assert operators() == {"Pad": 1}
    np.testing.assert_array_equal(run("out.onnx", x=X)["y"], np.pad(X, [(0, 0), (1, 0)]))


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "int64"])
@pytest.mark.parametrize("dims", [(70, 130), (1, 5), (0, 3), (700, 900)])
def test_a_matrix_is_transposed(dtype, dims):
    matrix = np.random.default_rng(0).integers(-99, 99, dims).astype(dtype)
    model = write(
        f"g () => ({dtype.replace('float32', 'float')}[{dims[1]},{dims[0]}] a) {{ a = Transpose(w) }}"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(matrix, "w"))
    onnx.save(model, "in.onnx")
    edit("--fold-constants")
    assert operators() == {}
    np.testing.assert_array_equal(run("out.onnx")["a"], matrix.T, strict=True)
