"""The user's own rules, and rules that are made from a model's nodes."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import ask, assert_same, edit, operators, refusal, run, scalpel, write

X = np.array([[-1, 0.5, 2, 3]], np.float32)
REWRITE = ("--rewrite", "rules.onnxtxt")
SWISH = "(x) => (y) { s = Sigmoid(x) y = Mul(x, s) }"
SPELLED_SWISH = (
    "(x) => (y) { n = Neg(x) e = Exp(n) k = Constant<value_float = 1.0>() d = Add(e, k) y = Div(x, d) }"
)


def rule_text(find, replace, opset=17):
    return f"""<ir_version: 8, opset_import: ["" : {opset}]> rules () => () {{}}
        <domain: "find", opset_import: ["" : {opset}]>
        Rule {find}
        # The domain "replace" has the other side of the Rule.
        <domain: "replace", opset_import: ["" : {opset}, "plugins" : 2]>
        Rule {replace}
        """


def write_rule(*sides, **options):
    Path("rules.onnxtxt").write_text(rule_text(*sides, **options))


def chain(body, outputs="float[1,4] y", **options):
    write(f"g (float[1,4] x) => ({outputs}) {{ {body} }}", **options)


def test_operands_may_be_swapped_and_inner_tensors_read():
    chain("s = Sigmoid(x) a = Mul(s, x) t = Sigmoid(a) y = Mul(x, t)", "float[1,4] y, float[1,4] s")
    write_rule(SWISH, SPELLED_SWISH)
    assert [match["nodes"] for match in ask("find", "in.onnx", "--rules", "rules.onnxtxt")["matches"]] == [
        ["s", "a"]
    ]
    assert "Replaced 1 Rule" in edit(*REWRITE)[1]
    assert operators()["Sigmoid"] == 2
    assert operators()["Div"] == 1
    assert_same(x=X)


def test_a_recipe_holds_the_rule_itself():
    chain("s = Sigmoid(x) y = Mul(s, x)")
    write_rule(SWISH, SPELLED_SWISH)
    first, _ = edit(*REWRITE, "--save-recipe", "r.json")
    Path("rules.onnxtxt").unlink()
    assert "Sigmoid" in "".join(json.loads(Path("r.json").read_text())["steps"][0]["rules"])
    assert edit("--recipe", "r.json")[0] == first


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_without_a_header(encoding):
    chain("s = Sigmoid(x) y = Mul(s, x)")
    text = rule_text(SWISH, SPELLED_SWISH).partition("\n")[2]
    Path("rules.onnxtxt").write_text(text, encoding=encoding, newline="\r\n")
    assert "Replaced 1 Rule" in edit(*REWRITE)[1]


def test_a_plugin_gets_attributes_constants_and_a_declared_type():
    chain("k = Constant<value = float {0.25}>() a = LeakyRelu<alpha = 0.5>(x) b = Add(k, a) y = Neg(b)")
    write_rule(
        """<a, e> (x) => (y) { k = Constant<value_float: float = @e>() t = LeakyRelu<alpha: float = @a>(x)
           y = Add(t, k) }""",
        "<a, e> (x) => (y) { y = plugins.Fused<slope: float = @a, shift: float = @e>(x) }",
    )
    assert "warning" in scalpel("edit", "in.onnx", "-o", "out.onnx", *REWRITE).stderr
    result = onnx.load("out.onnx")
    onnx.checker.check_model(result, full_check=True)
    assert [node.op_type for node in result.graph.node] == ["Fused", "Neg"]
    assert {given.name: given.f for given in result.graph.node[0].attribute} == {"slope": 0.5, "shift": 0.25}
    assert {opset.domain: opset.version for opset in result.opset_import} == {"": 17, "plugins": 2}
    assert [info.name for info in result.graph.value_info] == ["b"]


def test_several_outputs_of_several_nodes():
    chain("a = Sin(x) u = Neg(a) b = Cos(x) y = Add(u, b)")
    write_rule(
        "(x) => (s, c) { s = Sin(x) c = Cos(x) }", "(x) => (s, c) { c = Cos(x) t = Tan(x) s = Mul(t, c) }"
    )
    edit(*REWRITE)
    assert "Sin" not in operators()
    assert_same(x=X)


def test_a_match_whose_input_depends_on_its_output_stays():
    chain("a = Abs(x) u = Neg(a) y = Add(a, u)")
    write_rule(*["(x, z) => (a, b) { a = Abs(x) b = Add(a, z) }"] * 2)
    assert "matches nothing" in edit(*REWRITE)[1]
    assert "matches nothing" in refusal("edit", "in.onnx", "-o", "strict.onnx", *REWRITE, "--strict")


def test_matches_do_not_overlap():
    chain("a = Neg(x) b = Neg(a) y = Neg(b)")
    write_rule("(x) => (y) { t = Neg(x) y = Neg(t) }", "(x) => (y) { y = Identity(x) }")
    edit(*REWRITE)
    assert operators() == {"Identity": 1, "Neg": 1}
    assert_same(x=X)


def test_a_rule_of_another_opset_is_converted():
    chain("k = Constant<value_ints = [1]>() m = ReduceMean(x, k) y = Sub(x, m)", opset=18)
    write_rule(
        "(x) => (y) { m = ReduceMean<axes = [1]>(x) y = Sub(x, m) }",
        "(x) => (y) { n = Neg(x) m = ReduceMean<axes = [1]>(n) y = Add(x, m) }",
    )
    edit(*REWRITE)
    assert "Sub" not in operators()
    assert_same(x=X)


def test_a_newer_operator_raises_the_opset():
    chain("s = Softplus(x) t = Tanh(s) y = Mul(x, t)", opset=13)
    write_rule(
        "(x) => (y) { s = Softplus(x) t = Tanh(s) y = Mul(x, t) }", "(x) => (y) { y = Mish(x) }", opset=18
    )
    assert edit(*REWRITE)[0].opset_import[0].version == 18
    assert operators() == {"Mish": 1}


@pytest.mark.parametrize(
    ("find", "replace", "line", "complaint"),
    [
        ("(x) => (y) { y = Neg(x }", SWISH, 3, "cannot be read"),
        (
            SWISH,
            "(x, z) => (y) { y = Add(x, z) }",
            6,
            "it has 2 inputs and 1 output, but its pattern in line 3",
        ),
        (SWISH, "(x) => (y) { y = Add(x, z) }", 6, "nothing makes 'z'"),
        (SWISH, "(x) => (y) { y = Elu<alpha: float = @a>(x) }", 6, "does not bind"),
        (SWISH, "(x) => (y) { y = Sigmod(x) }", 6, "Did you mean 'Sigmoid'"),
        (SWISH, "(x) => (y) { y = Gelu(x) }", 6, "Gelu needs opset 20"),
        ("(x, z) => (y) { y = Neg(x) }", SWISH, 3, "nothing reads the input 'z'"),
        (SWISH, "(x) => (y) { y = Transpose(x) }", 6, "it gives float32[4,1] for 'y', which is float32[1,4]"),
        (SWISH, "(x) => (y) { k = Constant<value_int = 1>() y = Add(x, k) }", 6, "does not fit this model"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(find, replace, line, complaint):
    chain("s = Sigmoid(x) y = Mul(s, x)")
    write_rule(find, replace)
    message = refusal("edit", "in.onnx", "-o", "out.onnx", *REWRITE)
    assert complaint in message
    assert f"line {line}" in message.replace("line: ", "line ")


def test_a_side_without_its_partner_is_refused():
    chain("y = Neg(x)")
    Path("rules.onnxtxt").write_text(rule_text(SWISH, SWISH).replace("Rule", "Other", 1))
    assert "line 3 of the rules, find.Other" in refusal("edit", "in.onnx", "-o", "out.onnx", *REWRITE)


def write_layers(factors):
    weights = ", ".join(
        f"float[4] w{n} = {{1, {n}, 2, 3}}, float k{n} = {{{k}}}" for n, k in enumerate(factors)
    )
    body = " ".join(
        f"a{n} = Add(t{n}, w{n}) b{n} = Mul(a{n}, k{n}) t{n + 1} = Tanh(b{n})" for n in range(len(factors))
    )
    write(f"g (float[1,4] t0) => (float[1,4] t{len(factors)}) <{weights}> {{ {body} }}")


def test_all_like_some_nodes_differ_in_weights_but_not_in_single_numbers():
    write_layers([0.1, 0.1, 0.2, 0.1])
    found = ask("find", "in.onnx", "--like", "a1", "b1", "t2")["matches"]
    assert [match["nodes"][0] for match in found] == ["a0", "a1", "a3"]
    assert "must hang together" in refusal("find", "in.onnx", "--like", "a0", "a2")


def test_a_node_between_the_chosen_ones_is_named():
    chain("a = Neg(x) b = Exp(a) y = Add(a, b)")
    assert "Exp" in refusal("find", "in.onnx", "--like", "a", "y")


def test_a_whole_number_in_a_float_attribute_can_be_wrapped():
    chain("a = Elu<alpha = 2.0>(x) y = LeakyRelu<alpha = 0.0>(a)")
    scalpel("find", "in.onnx", "--like", "a", "y", "--save-rule", "rules.onnxtxt", "--as-function", "Both")
    result, _ = edit(*REWRITE)
    assert [node.op_type for node in result.graph.node] == ["Both"]
    assert_same(x=X)


def test_a_function_that_the_checker_refuses_is_not_added():
    chain("y = Neg(x)")
    helper = '<domain: "plugins", opset_import: ["" : 17]> Bad (x) => (y) { y = Neg<axis = 1>(x) }'
    rule = rule_text("(x) => (y) { y = Neg(x) }", "(x) => (y) { y = plugins.Bad(x) }")
    Path("rules.onnxtxt").write_text(rule + helper)
    assert "axis" in refusal("edit", "in.onnx", "-o", "out.onnx", *REWRITE)


def test_they_can_be_wrapped_in_a_function():
    write_layers([0.1] * 3)
    scalpel(
        "find",
        "in.onnx",
        "--like",
        "a1",
        "b1",
        "t2",
        "--save-rule",
        "rules.onnxtxt",
        "--as-function",
        "Layer",
    )
    result, _ = edit(*REWRITE)
    assert [node.op_type for node in result.graph.node] == ["Layer"] * 3
    assert [node.op_type for node in result.functions[0].node] == ["Add", "Constant", "Mul", "Tanh"]
    assert_same(t0=X)
    edit("--inline-functions", source="out.onnx", target="back.onnx")
    np.testing.assert_array_equal(run("back.onnx", t0=X)["t3"], run("in.onnx", t0=X)["t3"])
