"""Past a stated limit the answer is a clear refusal, and awkward graphs within them work."""

import os
import resource
import sys
from pathlib import Path

import onnx
import pytest
from program import IS_SANITIZED, ROOT, ask, operators, refusal, scalpel, write
from wire import field

sys.path.insert(0, str(ROOT / "tests/bench"))
import awkward_models


def cap():
    if not IS_SANITIZED:  # ASan reserves terabytes of addresses, and needs more stack
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))


@pytest.mark.parametrize("external", [False, True])
def test_a_tensor_that_claims_more_than_the_file_has(external):
    model = write("g (float[1] x) => (float[?] y) { n = Neg(w) y = Add(x, n) }")
    weight = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[2**38])
    if external:
        Path("w.data").write_bytes(bytes(16))
        weight.data_location = onnx.TensorProto.EXTERNAL
        weight.external_data.add(key="location", value="w.data")
        weight.external_data.add(key="length", value=str(2**40))
    else:
        weight.raw_data = bytes(16)
    Path("in.onnx").write_bytes(model.SerializeToString())
    checked = scalpel("check", "in.onnx", status=1, preexec_fn=cap)
    assert "'w'" in checked.stdout + checked.stderr
    assert "'w'" in refusal("run", "in.onnx", preexec_fn=cap)
    scalpel("render", "in.onnx", "-o", "graph.svg", preexec_fn=cap)
    for flag in ["--fold-constants", "--simplify", "--fp-to-fp16"]:
        messages = scalpel("edit", "in.onnx", "-o", "out.onnx", flag, status=[0, 2], preexec_fn=cap).stderr
        assert "memory" not in messages
        assert "warning" in messages or "error" in messages


def test_a_length_past_the_end_of_the_file():
    Path("in.onnx").write_bytes(b"\x08\x08\x3a" + b"\xff" * 7 + b"\x01" + bytes(8))
    assert "truncated" in refusal("info", "in.onnx", preexec_fn=cap)


@pytest.mark.parametrize("flags", [[], ["--fold-size-threshold", "1000G"]])
@pytest.mark.parametrize("body", ["c = ConstantOfShape(s) y = ReduceSum(c)", "y = local.Total(s)"])
def test_a_fold_that_would_fill_memory(body, flags):
    write(f"""<ir_version: 8, opset_import: ["": 17, "local": 1]>
        g () => (float[1] y) <int64[1] s = {{5000000000}}> {{ {body} }}
        <domain: "local", opset_import: ["": 17]> Total (s) => (y)
            {{ c = ConstantOfShape(s) y = ReduceSum(c) }}""")
    done = scalpel(
        "edit", "in.onnx", "-o", "out.onnx", "--fold-constants", "--strict", *flags, preexec_fn=cap
    )
    assert "large" in done.stderr
    assert Path("out.onnx").stat().st_size < 1000


@pytest.mark.parametrize("operator", ["ConstantOfShape(s)", "Expand(x, s)", "Reshape(x, s)"])
def test_a_shape_operand_of_absurd_length(operator):
    write(f"g (float[1] x, int64[40000000000] s) => (float[?] y) {{ z = {operator} y = Neg(x) }}")
    assert scalpel("render", "in.onnx", "-o", "graph.svg", preexec_fn=cap).stderr.startswith("Exported")
    assert "Neg" in Path("graph.svg").read_text()


def test_no_operator_gets_an_absurd_rank():
    text = (
        "g (float[1,n,12] x, int64[100000] s, int64[?] b) => (float[?] y) { c = Col2Im(x, s, b) y = Neg(c) }"
    )
    write(text, opset=18)
    nodes = ask("info", "in.onnx", "--nodes")["graphs"][0]["nodes"]
    assert not nodes[0]["output_types"][0]["shape"]


def test_random_inputs_that_would_fill_memory():
    write("g (float[100000,100000] x) => (float[100000,100000] y) { y = Neg(x) }")
    assert "'x'" in refusal("run", "in.onnx", preexec_fn=cap)


def test_nesting_past_the_limits():
    graph = b""
    for _ in range(300):
        graph = field(1, field(4, "If"), field(5, field(1, "then_branch"), field(6, graph)))
    Path("in.onnx").write_bytes(b"\x08\x08" + field(7, graph))
    assert "more than 100 deep" in refusal("info", "in.onnx", preexec_fn=cap)
    header = '<ir_version: 8, opset_import: ["": 17]> '
    for text in ["g () => () { y = If(c) <b = " * 50_000, "g (" + "seq(" * 50_000]:
        Path("in.onnxtxt").write_text(header + text)
        assert "more than 400 deep" in refusal("info", "in.onnxtxt", preexec_fn=cap)
    Path("recipe.json").write_text("[" * 100_000)
    write("g (float x) => (float y) { y = Neg(x) }")
    assert "nested too deeply" in refusal("edit", "in.onnx", "-o", "out.onnx", "--recipe", "recipe.json")


SCALE = 20 if IS_SANITIZED else 1
# ONNX Runtime's time to load a fan grows with the square of its width.
FAN = 10_000 if "THOROUGH" in os.environ else 2_000


@pytest.mark.parametrize(
    "make",
    [
        lambda: awkward_models.chain(100_000 // SCALE),
        lambda: awkward_models.fan(FAN // SCALE, 1),
        lambda: awkward_models.fan(FAN // SCALE, 3),
    ],
    ids=["chain", "readers", "branches"],
)
def test_awkward_shapes_need_little_stack(make):
    graph = make()
    awkward_models.save(graph, "in.onnx")
    scalpel("render", "in.onnx", "-o", "graph.json", preexec_fn=cap)
    flags = ["--simplify", "--fp-to-fp16", "--cleanup", "--toposort"]
    scalpel("edit", "in.onnx", "-o", "out.onnx", *flags, preexec_fn=cap)
    onnx.checker.check_model("out.onnx", full_check=True)
    assert sum(operators().values()) == len(graph.node) + 2


def test_thirty_nested_subgraphs():
    """ONNX Runtime's time to load them doubles with each level, so the check gives up on it and says so."""
    awkward_models.save(awkward_models.nest(30), "in.onnx")
    done = scalpel("edit", "in.onnx", "-o", "out.onnx", "--simplify", "--fp-to-fp16", "--shape-inference")
    assert "did not load the whole model" in done.stderr
    onnx.checker.check_model("out.onnx", full_check=True)
    assert operators()["If"] == 30
    [problem] = ask("check", "in.onnx")["problems"]
    assert (problem["severity"], problem["kind"]) == ("warning", "unchecked")
