import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from networks import feeds, network, residual_network, save_samples
from program import ask, edit, refusal, scalpel, write

RESIDUAL_MACS = 144 * 8 * 27 + 144 * 8 * 72 + 80


def by_name(*flags, key, model="in.onnx"):
    return {node["name"]: node[key] for node in ask("profile", model, *flags)["nodes"]}


def test_each_node_has_its_cost():
    residual_network()
    answer = ask("profile", "in.onnx")
    assert (answer["parameters"], answer["macs"]) == (216 + 4 * 8 + 576 + 8 + 80 + 10, RESIDUAL_MACS)
    (inner,) = [node for node in answer["nodes"] if node["name"] == "inner"]
    assert (inner["op"], inner["parameters"], inner["macs"]) == ("Conv", 584, 144 * 8 * 72)
    assert inner["activation_bytes"] == 144 * 8 * 4
    assert inner["microseconds"] > 0
    assert answer["microseconds"] == pytest.approx(sum(node["microseconds"] for node in answer["nodes"]))
    assert "114 k multiply-accumulates" in scalpel("profile", "in.onnx").stdout


@pytest.mark.parametrize(
    ("inputs", "node", "macs"),
    [
        ("float[1,4,5,5] a, float[6,2,3,3] b", "Conv<group=2>(a, b)", 6 * 9 * 18),
        ("float[1,4,5,5] a, float[4,3,2,2] b", "ConvTranspose<strides=[2,2]>(a, b)", 100 * 12),
        ("float[2,3,4,5] a, float[5,6] b", "MatMul(a, b)", 24 * 30),
        ("float[5,4] a, float[6,5] b", "Gemm<transA=1, transB=1>(a, b)", 120),
        ("float[2,3,4] a, float[2,4,5] b", 'Einsum<equation="bij,bjk->bik">(a, b)', 120),
        ("float[7,2,3] a, float[1,16,3] b, float[1,16,4] c", "LSTM<hidden_size=4>(a, b, c)", 14 * 16 * 7),
        ("float[1,4,3,8] a, float[1,2,5,8] b, float[1,2,5,6] c", "Attention(a, b, c)", 4 * 3 * 5 * (8 + 6)),
        ("float[9] a", "Exp(a)", 0),
    ],
)
def test_multiply_accumulates(inputs, node, macs):
    write(f"g ({inputs}) => (y) {{ y = {node} }}", opset=23)
    assert ask("profile", "in.onnx")["macs"] == macs


@pytest.mark.parametrize("mode", ["int8", "int8-dynamic", "int4"])
def test_a_quantised_model_counts_as_its_original(mode):
    residual_network()
    edit("--simplify", target="plain.onnx")
    edit("--quantize", mode, *save_samples(), source="plain.onnx")
    plain, quantised = (ask("profile", name) for name in ("plain.onnx", "out.onnx"))
    assert (quantised["macs"], quantised["parameters"]) == (RESIDUAL_MACS, plain["parameters"])
    assert by_name(key="microseconds", model="out.onnx")["inner"] > 0


def test_open_dimensions_come_from_the_inputs_and_a_shared_weight_counts_once():
    network("g (float[n,8] x) => (float[n,8] y) { a = MatMul(x, w) y = MatMul(a, w) }", w=(8, 8))
    answer = ask("profile", "in.onnx", "--input-shapes", "x:[5,8]")
    assert (answer["macs"], answer["parameters"], answer["input_shapes"]) == (640, 64, {"x": [5, 8]})


def test_a_loop_counts_each_round_and_a_call_its_body():
    network(
        """<ir_version: 8, opset_import: ["" : 17, "local" : 1]>
        g (float[1,8] x) => (float[1,8] y) <int64 rounds = {3}> {
            [call] a = local.Twice(x, w)
            y = Loop(rounds, "", a) <body = b (int64 i, bool go, float[1,8] h) => (bool on, float[1,8] next) {
                on = Identity(go) [inner] next = MatMul(h, w)
            }>
        }
        <domain: "local", opset_import: ["" : 17]>
        Twice (p, q) => (r) { t = MatMul(p, q) r = MatMul(t, q) }""",
        w=(8, 8),
    )
    macs = by_name(key="macs")
    assert (macs["call"], macs["inner"], sum(macs.values())) == (128, 192, 320)


def test_layers_sum_their_nodes():
    model = network(
        "g (float[1,8] x) => (float[1,8] y) { a = MatMul(x, w) b = MatMul(a, v) y = Relu(b) }",
        w=(8, 8),
        v=(8, 8),
    )
    for node, name in zip(model.graph.node, ["/block/a", "/block/b", "/end"], strict=True):
        node.name = name
    onnx.save(model, "in.onnx")
    (layer,) = ask("profile", "in.onnx")["layers"]
    assert (layer["name"], layer["macs"], layer["parameters"], layer["activation_bytes"]) == (
        "block",
        128,
        128,
        64,
    )


def test_a_model_that_does_not_run_is_still_counted():
    network(
        '<ir_version: 8, opset_import: ["" : 17, "own" : 1]> g (float[1,8] x) => (float[1,8] y) '
        "{ a = MatMul(x, w) b = own.Thing(a) y = MatMul(b, w) }",
        w=(8, 8),
    )
    done = scalpel("profile", "in.onnx", "--json")
    assert "was not timed" in done.stderr
    assert "leave out 1 node" in done.stderr
    assert [(node["macs"], node["microseconds"]) for node in json.loads(done.stdout)["nodes"]] == [
        (64, None),
        (0, None),
        (None, None),
    ]


@pytest.mark.parametrize("level", ["ORT_DISABLE_ALL", "ORT_ENABLE_ALL"])
def test_the_trace_of_onnx_runtime_is_read(level):
    residual_network()
    options = ort.SessionOptions()
    options.enable_profiling = True
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
    session = ort.InferenceSession("in.onnx", options)
    for feed in feeds(3, seed=0):
        session.run(None, feed)
    trace = session.end_profiling()
    events = [
        event
        for event in json.loads(Path(trace).read_text())
        if "Conv" in event.get("args", {}).get("op_name", "")
    ]
    times = by_name("--load-profile", trace, key="microseconds")
    assert [times["stem"], times["inner"]] == [
        (events[2 + i]["dur"] + events[4 + i]["dur"]) / 2 for i in (0, 1)
    ]


def test_the_profile_of_trtexec_is_read():
    residual_network()
    layers = {
        "stem + r": 0.5,
        "PWN(skip)": 0.25,
        "Reformatting CopyNode for Input Tensor 0 to stem": 1,
        "myl_3": 2,
    }
    Path("p.json").write_text(
        json.dumps([{"count": 9}, *({"name": n, "averageMs": t} for n, t in layers.items())])
    )
    done = scalpel("profile", "in.onnx", "--load-profile", "p.json")
    assert "3.0 ms belong to no one node" in done.stderr
    metadata = "[ONNX Layer: inner]\x1f[ONNX Layer: head]\x1e[ONNX Layer: skip]"
    Path("l.json").write_text(json.dumps({"Layers": [{"Name": "myl_3", "Metadata": metadata}]}))
    times = by_name("--load-profile", "p.json", "l.json", key="microseconds")
    assert {name: time for name, time in times.items() if time} == {
        "stem": 500,
        "skip": 250,
        "inner": 1000,
        "head": 1000,
    }


@pytest.mark.parametrize(
    "values",
    [
        {"stem": 1.5, "t": -2, "skip": None},
        {"results": {"stem": {"value": 1.5}, "t": {"value": -2}}, "gradient": []},
        {"main_graph": {"results": {"a": {"value": 1.5}, "t": {"value": -2}}}},
    ],
)
def test_values_of_the_users_own(values):
    residual_network()
    Path("v.json").write_text(json.dumps(values), encoding="utf-8-sig")
    found = by_name("--load-profile", "v.json", key="value")
    assert {name: value for name, value in found.items() if value} == {"stem": 1.5, "t": -2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1, 2]", "no profile of ONNX Runtime"),
        ('{"stem": "hot"}', "a number"),
        ('{"other": 1}', "Nothing in the profile is about a node"),
        ('{"Layers": []}', "--exportProfile"),
        ("{", "Cannot read the profile"),
    ],
)
def test_a_bad_profile_is_refused(text, cause):
    residual_network()
    Path("p.json").write_text(text)
    assert cause in refusal("profile", "in.onnx", "--load-profile", "p.json")


def test_a_size_that_depends_on_data_is_measured():
    network(
        "g (float[6] x) => (float[1,n] y) { i = NonZero(x) f = Cast<to=1>(i) y = MatMul(w, f) }", w=(1, 1)
    )
    np.save("x.npy", np.float32([1, 0, 1, 1, 0, 0]))
    assert ask("profile", "in.onnx", "--load-inputs", "x.npy")["macs"] == 3
