"""tf-ops on made-up graphs. tests/importers has the files of real TensorFlow."""

import json
from pathlib import Path

import pytest
from program import SAMPLES, ask, refusal, scalpel
from wire import field

TABLE = {"opsets": {"1": ["Placeholder", "Const", "Add"], "7": ["Cos"], "13": ["Late"], "14": ["Add"]}}

TEXT = r"""# op: "InComment"
node { name: "x" op: "Placeholder" attr { key: "op" value { s: "op: \"InString\" } \303" } } }
node: < name: 'c', op: 'Co' "nst" attr { key: "value" value { tensor { float_val: [-inf, 1e-3] } } } >
node { name: "y" op: "\101dd" input: ["x", "c:0"] experimental_debug_info { op: "Nested" } }
library { function { signature { name: "f" } node_def { name: "n" op: "Cos" }
  ret { key: "r" value: "n:y:0" } } }
versions { producer: 27 }
"""


def node(name, op, *inputs):
    return field(1, name) + field(2, op) + b"".join(field(3, source) for source in inputs)


def graph(nodes, **functions):
    library = [
        field(1, field(1, field(1, name)), *(field(3, inner) for inner in body))
        for name, body in functions.items()
    ]
    return b"".join(field(1, entry) for entry in nodes) + field(2, *library)


def saved_model(*graphs):
    Path("model").mkdir()
    Path("model/saved_model.pb").write_bytes(b"\x08\x01" + b"".join(field(2, field(2, g)) for g in graphs))


def listing(path, *flags):
    Path("table.json").write_text(json.dumps(TABLE))
    answer = ask("tf-ops", path, "--ops-table", "table.json", *flags)
    return answer, {entry["op"]: (entry["count"], entry["status"]) for entry in answer["operators"]}


def test_every_meta_graph_and_function_is_counted_and_bookkeeping_is_ignored():
    saver = [
        node("join", "StringJoin"),
        node("file", "ShardedFilename", "join:output:0"),
        node("save", "SaveV2", "file"),
    ]
    saved_model(
        graph([node("x", "Placeholder"), node("call", "PartitionedCall", "x"), node("direct", "f", "x")],
              f=[node("a", "Add"), node("l", "Late", "a")], save=saver),
        graph([node("x", "Placeholder"), node("v", "VariableV2"), node("r", "TruncatedNormal"),
               node("init", "Assign", "v", "r"), node("y", "Add", "x", "v")]),
    )  # fmt: skip
    for path in ["model", "model/saved_model.pb"]:
        answer, operators = listing(path)
        assert (answer["format"], answer["opset"], answer["lowest_opset"]) == ("saved-model", 12, 13)
        assert {op: entry for op, entry in operators.items() if entry[1] != "ignored"} == {
            "Add": (2, "supported"),
            "Late": (1, "unsupported"),
            "Placeholder": (2, "supported"),
        }
    flags = ["tf-ops", "model", "--ops-table", "table.json"]
    assert "warning: Late cannot convert at opset 12: needs opset 13" in scalpel(*flags).stderr
    scalpel(*flags, "--strict", status=1)
    scalpel(*flags, "--strict", "--opset", "13")


def test_what_serves_the_saver_and_the_computation_counts():
    nodes = [node("j", "StringJoin"), node("s", "SaveV2", "j"), node("y", "Identity", "j")]
    Path("frozen.pb").write_bytes(graph(nodes))
    answer = ask("tf-ops", "frozen.pb")
    assert (answer["format"], answer["unsupported"], answer["lowest_opset"]) == (
        "graphdef",
        ["StringJoin"],
        None,
    )


@pytest.mark.parametrize(
    "wrapper", ["%s", "\ufeffsaved_model_schema_version: 1\r\nmeta_graphs { graph_def { %s } }"]
)
def test_the_text_form(wrapper):
    Path("model.pbtxt").write_text(wrapper % TEXT)
    assert listing("model.pbtxt")[1] == dict.fromkeys(
        ["Add", "Const", "Cos", "Placeholder"], (1, "supported")
    )


def test_bad_input_is_named():
    saved_model(graph([node("x", "Placeholder")]))
    Path("cut").mkdir()
    Path("cut/saved_model.pb").write_bytes(Path("model/saved_model.pb").read_bytes()[:-4])
    Path("open.pbtxt").write_text('node { name: "x" }\nnode { op: "Add"')
    Path("deep.pbtxt").write_text("node { " + "a { " * 100_000)
    Path("table.json").write_text('{"opsets": {"one": []}}')
    assert "truncated" in refusal("tf-ops", "cut")
    assert "line 2" in refusal("tf-ops", "open.pbtxt")
    assert "deep" in refusal("tf-ops", "deep.pbtxt")
    assert "no saved_model.pb" in refusal("tf-ops", ".")
    assert "neither a SavedModel" in refusal("tf-ops", SAMPLES / "speech.onnx")
    assert "'one'" in refusal("tf-ops", "model", "--ops-table", "table.json")
    assert "from 1 up" in refusal("tf-ops", "model", "--opset", "0")


def test_import_says_what_it_lacks_before_any_converter_runs():
    Path("frozen.pb").write_bytes(
        graph([node("x", "Placeholder"), node("c", "Const"), node("y", "Add", "x", "c")])
    )
    Path("net.py").write_text("open('ran', 'w')")
    flags = ["import", "frozen.pb", "-o", "out.onnx"]
    assert "Likely inputs: 'x:0'\nLikely outputs: 'y:0'" in refusal(*flags)
    assert "Cannot start 'nowhere'" in refusal(
        *flags, "--inputs", "x", "--outputs", "y", "--python", "nowhere"
    )
    assert "exit status 1" in refusal(*flags, "--inputs", "x", "--outputs", "y", "--python", "/bin/false")
    assert "--trust-code" in refusal("import", "net.py", "-o", "out.onnx")
    assert "its own source" in refusal("import", "frozen.pb", "-o", "frozen.pb")
