import json
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest
from program import SAMPLES, ask, scalpel, write


def layout(model, *flags):
    scalpel("render", model, "-o", "out.json", *flags)
    return json.loads(Path("out.json").read_text())


def test_constants_are_rows_and_a_square_has_two_edges():
    write(
        "g (float[N,2] x) => (float[N,2] y) { k = Constant<value_float = 2.0>() t = Mul(x, x) y = Add(t, k) }"
    )
    picture = layout("in.onnx")
    assert [node["op"] for node in picture["nodes"]] == ["input", "Mul", "Add", "output"]
    assert [(edge["tensor"], edge["from"], edge["to"], edge["label"]) for edge in picture["edges"]] == [
        ("x", 0, 1, "N×2"),
        ("x", 0, 1, "N×2"),
        ("t", 1, 2, "N×2"),
        ("y", 2, 3, "N×2"),
    ]
    tops = [node["y"] for node in picture["nodes"]]
    assert tops == sorted(set(tops))


def test_a_subgraph_shows_what_it_captures():
    picture = layout(SAMPLES / "control_flow.onnx", "--graph", "result.then_branch")
    assert {node["name"] for node in picture["nodes"] if node["kind"] == "captured"} == {"final"}


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_formats(ending, start):
    scalpel("render", SAMPLES / "speech.onnx", "-o", f"new/out.{ending}")
    assert Path(f"new/out.{ending}").read_bytes().startswith(start)


def test_the_end_of_a_slice_is_short():
    write("""g (float[N] x) => (float[?] y) <int64[1] s = {1}, int64[1] e = {9223372036854775807}>
             { y = Slice(x, s, e) }""")
    scalpel("render", "in.onnx", "-o", "out.svg")
    assert "= [max]" in Path("out.svg").read_text()


def test_names_stay_text():
    model = write("g (float[2] x) => (float[2] y) { y = Neg(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = '<b>&"\\N\n@'
    Path("in.onnx").write_bytes(model.SerializeToString().replace(b"\n@", b"\n\xff"))
    scalpel("render", "in.onnx", "-o", "out.svg")
    assert '<b>&"\\N\\n\\xff' in [text.strip() for text in ElementTree.parse("out.svg").getroot().itertext()]
    assert ask("info", "in.onnx")["inputs"][0]["name"] == '<b>&"\\N\n\ufffd'


def test_the_screenshot_waits_for_the_graph(tmp_path):
    env = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    scalpel(SAMPLES / "speech.onnx", "--screenshot", "drawn.png", env=env)
    onnx.save(onnx.ModelProto(), "empty.onnx")
    assert Path("drawn.png").read_bytes().startswith(b"\x89PNG")
    assert "empty" in scalpel("empty.onnx", "--screenshot", "none.png", env=env, status=2).stderr
    Path("net.tflite").write_bytes(b"\x1c\0\0\0TFL3" + bytes(32))
    assert "imported" in scalpel("net.tflite", "--screenshot", "none.png", env=env, status=2).stderr
    assert not Path("none.png").exists()
