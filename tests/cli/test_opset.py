import itertools
import re
from collections import defaultdict

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from opset_cases import CONVERTIBLE, REFUSED, THERE_AND_BACK
from program import assert_same, edit, refusal, scalpel, write

X = np.arange(24, dtype="f").reshape(1, 2, 3, 4) / 9
IMAGE = "g (float[N,2,3,4] x) => (float[?,?,?,?] y)"
SIZES = {"N": 2, "C": 4, "H": 5, "W": 6}


def random_feed(model):
    random = np.random.default_rng(0)
    feed = {}
    for info in model.graph.input:
        tensor = info.type.tensor_type
        values = random.normal(size=[SIZES.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim])
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        feed[info.name] = np.asarray(values > 0 if dtype.kind in "biu" else values, dtype)
    return feed


def results(model, feed):
    """With the default optimisations."""
    options = ort.SessionOptions()
    options.log_severity_level = 4
    return ort.InferenceSession(model.SerializeToString(), options).run(None, feed)


def assert_results(model, feed, want):
    for got, expected in zip(results(model, feed), want, strict=True):
        tolerance = 1e-2 if expected.dtype == np.float16 else 1e-5
        np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance, strict=True)


def write_case(opset, declarations, nodes, functions=""):
    """Returns a feed and its results, from which the outputs get their types."""
    inputs, *constants = declarations.split("; ")
    outputs = dict.fromkeys(re.findall(r"\by\d?\b", nodes))
    imports = f'"" : {opset}' + (', "local" : 1' if functions else "")
    model = onnx.parser.parse_model(
        f"<ir_version: 10, opset_import: [{imports}]> g ({inputs}) => ({', '.join(outputs)})"
        f" <{', '.join(constants)}> {{ {nodes} }} {functions}"
    )
    feed = random_feed(model)
    want = results(model, feed)
    for output, value in zip(model.graph.output, want, strict=True):
        element = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, [None] * value.ndim))
    onnx.save(model, "in.onnx")
    return feed, want


def convert(target, source="in.onnx", *flags):
    model, _ = edit("--opset", target, *flags, source=source)
    assert model.opset_import[0].version == target
    return model


def name_of(case):
    return "-".join([*dict.fromkeys(operators_in(case)), str(case[0]), str(case[1])])


def operators_in(case):
    return re.findall(r"= ([A-Z]\w+)", case[3])


@pytest.mark.parametrize("case", CONVERTIBLE, ids=name_of)
def test_results_stay(case):
    source, target, declarations, nodes = case
    feed, want = write_case(source, declarations, nodes)
    assert_results(convert(target), feed, want)
    assert_results(convert(source, "out.onnx"), feed, want)


@pytest.mark.parametrize("case", THERE_AND_BACK, ids=name_of)
def test_results_stay_after_the_way_back(case):
    source, target, declarations, nodes = case
    feed, want = write_case(source, declarations, nodes)
    convert(target, "in.onnx", "--no-load-check")
    assert_results(convert(source, "out.onnx"), feed, want)


@pytest.mark.parametrize("case", REFUSED, ids=name_of)
def test_a_refusal_names_the_node_and_the_cause(case):
    source, target, declarations, nodes, cause = case
    write_case(source, declarations, nodes)
    message = refusal("edit", "in.onnx", "-o", "out.onnx", "--opset", target)
    assert f"{operators_in(case)[0]} that makes" in message
    assert cause in message


def form_of(schema):
    attributes = {
        name: (attribute.type, attribute.required, str(attribute.default_value))
        for name, attribute in schema.attributes.items()
        if name != "consumed_inputs"
    }
    return attributes, [i.option for i in schema.inputs], [o.option for o in schema.outputs]


def test_every_change_of_an_operators_form_has_a_case():
    """A newer ONNX fails here until its changes have been looked at."""
    crossed = {
        (op, version)
        for case in CONVERTIBLE + THERE_AND_BACK + REFUSED
        for op in operators_in(case)
        for version in range(min(case[:2]) + 1, max(case[:2]) + 1)
    }
    history = defaultdict(list)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
        if schema.domain == "":
            history[schema.name].append(schema)
    changed = {
        (op, new.since_version)
        for op, schemas in history.items()
        for old, new in itertools.pairwise(schemas)
        if form_of(old) != form_of(new)
    }
    assert sorted(changed - crossed) == []


@pytest.mark.parametrize(
    ("operand", "nodes", "formula"),
    [
        ("float[3] z", "y = Add<broadcast=1, axis=1>(x, z)", lambda x, z: x + z[:, None]),
        ("float[3,3] z", "y = Sub<broadcast=1, axis=0>(x, z)", lambda x, z: x - z[:, :, None]),
        ("float[3] z", "y = Div<broadcast=1>(x, z)", lambda x, z: x / z),
        (
            "float[3] z",
            "a = Mul<broadcast=1, axis=0>(x, z) y = Add<broadcast=1, axis=1>(a, z)",
            lambda x, z: x * z[:, None, None] + z[:, None],
        ),
        ("float[3] z", "y = PRelu(x, z)", lambda x, z: np.where(x < 0, x * z[:, None], x)),
    ],
)
@pytest.mark.parametrize("is_constant", [False, True])
def test_opset_6_places_an_operand_at_an_axis(operand, nodes, formula, is_constant):
    model = write(f"g (float[3,3,3] x, {operand}) => (float[3,3,3] y) {{ {nodes} }}", opset=6)
    feed = random_feed(model)
    want = formula(**feed)
    if is_constant:
        model.graph.initializer.append(onnx.numpy_helper.from_array(feed.pop("z"), "z"))
        model.graph.input.pop()
        onnx.save(model, "in.onnx")
    assert_results(convert(13), feed, [want])


@pytest.mark.parametrize("op", ["RNN", "GRU"])
def test_a_batch_first_layer_is_transposed(op):
    rows = 2 if op == "RNN" else 6
    operands = f"float[3,4,5] x, float[1,{rows},5] w, float[1,{rows},2] r"
    # ONNX Runtime does not run that layout, so the results come from the usual one.
    usual = f"""t = Transpose<perm=[1, 0, 2]>(x) a, b = {op}<hidden_size=2>(t, w, r)
                y = Transpose<perm=[2, 0, 1, 3]>(a) y2 = Transpose<perm=[1, 0, 2]>(b)"""
    feed, want = write_case(17, operands, usual)
    write(f"""g ({operands}) => (float[3,4,1,2] y, float[3,1,2] y2) {{
                  y, y2 = {op}<hidden_size=2, layout=1>(x, w, r) }}""")
    assert_results(convert(13), feed, want)


def test_subgraphs_are_converted():
    branches = """
        then_branch = t () => (float16[] a) { a = Clip<min=0.0>(e) },
        else_branch = f () => (float16[] b) { c = Softmax(x) b = ReduceSum<axes=[1]>(c) }"""
    body = f"""b (int64 i, bool go, float16[] e) => (bool on, float16[] r) {{
        on = Identity(go) odd = Cast<to=9>(i) r = If<{branches}>(odd) }}"""
    declarations = "float16[N,2,3] x; int64 n = {2}; bool c0 = {1}"
    feed, want = write_case(10, declarations, f"y = Loop<body = {body}>(n, c0, x)".replace("[]", "[?,?,?]"))
    assert_results(convert(21), feed, want)
    assert_results(convert(11, "out.onnx"), feed, want)


def function(opset, nodes):
    return f'<domain: "local", opset_import: ["" : {opset}]> F <k> (a) => (b) {{ {nodes} }}'


@pytest.mark.parametrize(
    ("source", "target", "calls", "nodes"),
    [
        (10, 18, ["k=0.5", "k=-1.0"], "b = Clip<min: float = @k>(a)"),
        (13, 18, ["k=[1]", "k=[0, 2]"], "b = ReduceMean<axes: ints = @k>(a)"),
        (11, 13, ["k=1", "k=1"], "b = Softmax<axis: int = @k>(a)"),
        (18, 11, ["k=0", "k=1"], "s = Constant<value_ints=[1]>() b = ReduceMax<keepdims: int = @k>(a, s)"),
    ],
)
def test_functions_are_converted(source, target, calls, nodes):
    main = " ".join(f"y{i} = local.F<{given}>(x)" for i, given in enumerate(calls))
    feed, want = write_case(source, "float16[N,2,3] x", main, function(source, nodes))
    converted = convert(target)
    assert converted.functions[0].opset_import[0].version == target
    assert_results(converted, feed, want)


def test_calls_that_need_different_conversions_are_refused():
    softmax = function(11, "b = Softmax<axis: int = @k>(a)")
    write_case(11, "float[N,2,3] x", "y = local.F<k=1>(x) y2 = local.F<k=2>(x)", softmax)
    assert "differs between the calls" in refusal("edit", "in.onnx", "-o", "out.onnx", "--opset", 13)


def test_an_opset_that_the_runtime_lacks_draws_a_warning():
    write(IMAGE + "{ y = Relu(x) }")
    assert "warning" not in edit("--opset", 25)[1]
    assert (
        "runs opsets up to 25"
        in scalpel("edit", "in.onnx", "-o", "out.onnx", "--opset", onnx.defs.onnx_opset_version()).stderr
    )


def test_a_resize_that_might_shrink_draws_a_warning():
    write("g (float[N,2,3,4] x, float[4] s) => (float[?,?,?,?] y) { y = Resize(x, s) }", opset=10)
    assert "taken to be 1 or more" in edit("--opset", 13)[1]
    assert_same(x=X, s=np.float32([1, 1, 2, 1.5]))
    write(IMAGE + "<float[4] s = {1, 1, 2, 2}> { y = Resize(x, s) }", opset=10)
    assert "warning" not in edit("--opset", 13)[1]


def test_all_that_blocks_is_named():
    write(IMAGE + "{ a = GridSample(x, x) b = Relu(a) y = DFT(b) }")
    message = refusal("edit", "in.onnx", "-o", "out.onnx", "--opset", "12")
    assert "GridSample that makes 'a'" in message
    assert "DFT that makes 'y'" in message
    assert "Relu" not in message


def test_weights_stay_constant_when_the_ir_version_rises():
    model = write("""<ir_version: 3, opset_import: ["" : 8]>
                     g (float[N,2,3,4] x, float[1] w = {2}) => (float[N,2,3,4] y) { y = Mul(x, w) }""")
    model.graph.node[0].doc_string = "kept"
    onnx.save(model, "in.onnx")
    converted, _ = edit("--opset", "15")
    assert (converted.ir_version, [i.name for i in converted.graph.input]) == (8, ["x"])
    assert converted.graph.node == model.graph.node


def test_another_domain():
    write(IMAGE + "{ y = Relu(x) }")
    model, _ = edit("--opset", "com.microsoft:1")
    assert [(o.domain, o.version) for o in model.opset_import] == [("", 17), ("com.microsoft", 1)]
    assert "newest" in refusal("edit", "in.onnx", "-o", "o.onnx", "--opset", "99")
