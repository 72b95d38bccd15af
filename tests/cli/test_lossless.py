from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from program import SAMPLES, ask, backend_sweep, refusal, run, scalpel, write
from wire import field

UNKNOWN_FIELDS = b"\xc0\x3e\x07" + b"\xca\x3e\x03abc" + b"\xd3\x3e\x08\x01\xd4\x3e"


def copied(source, target="out.onnx"):
    scalpel("edit", source, "-o", target)
    return Path(target).read_bytes()


def test_every_backend_model_comes_back_byte_for_byte():
    models = backend_sweep()
    assert len(models) > 1700
    with ThreadPoolExecutor(2) as pool:
        copies = pool.map(copied, models, (f"{i}.onnx" for i in range(len(models))))
        assert [path for path, copy in zip(models, copies, strict=True) if copy != path.read_bytes()] == []


def add_unknown_fields(message):
    for descriptor, value in message.ListFields():
        if descriptor.message_type:
            for child in value if descriptor.is_repeated else [value]:
                add_unknown_fields(child)
    message.MergeFromString(UNKNOWN_FIELDS)


def test_rare_and_unknown_fields_survive_an_edit():
    model = onnx.load(SAMPLES / "control_flow.onnx")
    values, indices = (
        numpy_helper.from_array(np.ones(1, "f"), "sparse"),
        numpy_helper.from_array(np.array([2])),
    )
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    model.training_info.add().algorithm.CopyFrom(model.graph)
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    model.graph.node[0].doc_string = ""
    model.graph.node[0].metadata_props.add(key="k", value="")
    model.graph.quantization_annotation.add(tensor_name="state")
    model.graph.initializer[0].data_location = TensorProto.DEFAULT
    model.model_version = 0
    add_unknown_fields(model)
    onnx.save(model, "in.onnx")
    assert copied("in.onnx") == Path("in.onnx").read_bytes()

    scalpel("edit", "in.onnx", "-o", "out.onnx", "--add-outputs", "final")
    edited = onnx.load("out.onnx")
    assert edited.graph.output.pop().name == "final"
    assert edited.SerializeToString() == model.SerializeToString()


@pytest.mark.parametrize(
    ("body", "opset", "complaint"),
    [
        ("y = Relu(x)", 99, ""),
        ("y = Mystery(x)", 17, "No Op registered"),
        ("y = Neg(t) t = Relu(x)", 17, "topologically sorted"),
        ("y = Add(x, nowhere)", 17, "nowhere"),
        ("t = Add(x, y) y = Neg(t)", 17, "topologically sorted"),
        ("y = Neg(x) y = Abs(x)", 17, "single static assignment"),
    ],
)
def test_flawed_models_open_draw_and_save(body, opset, complaint):
    write(f"g (float[2] x) => (float[2] y) {{ {body} }}", opset=opset)
    messages = scalpel("edit", "in.onnx", "-o", "out.onnx").stderr
    assert complaint in messages
    assert ("as it did the original" in messages) == bool(complaint)
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()
    assert ask("bounds", "in.onnx")["unbounded"] == []
    scalpel("render", "in.onnx", "-o", "out.svg")


@pytest.mark.parametrize(
    "values",
    [
        field(7, b"\x01\x02") + field(9, np.int64([3, 4]).tobytes()),
        field(7) + field(9, np.int64([3, 4]).tobytes()),
        field(5, b"\x01\x02") + field(7, b"\x03\x04"),
        field(7, b"\x03") + field(5, b"\x01") + field(5, b"\x02") + field(7, b"\x04"),
    ],
    ids=["raw", "empty", "typed", "runs"],
)
def test_of_several_value_fields_the_one_that_onnx_reads_counts(values):
    model = write("g (float x) => (float[?, ?] y) { t = Expand(x, w) y = Neg(t) }")
    weight = TensorProto(name="w", data_type=TensorProto.INT64, dims=[2]).SerializeToString() + values
    Path("in.onnx").write_bytes(model.SerializeToString() + field(7, field(5, weight)))
    assert onnx.load_from_string(copied("in.onnx")) == onnx.load("in.onnx")
    scalpel("edit", "in.onnx", "--add-outputs", "t", "-o", "out.onnx")
    dims = onnx.load("out.onnx").graph.output[1].type.tensor_type.shape.dim
    assert [dim.dim_value for dim in dims] == list(numpy_helper.to_array(TensorProto.FromString(weight)))


def test_an_empty_field_out_of_order_does_not_replace_its_later_value():
    model = write("g (float x) => (float y) { t = Neg(x) }")
    node = UNKNOWN_FIELDS + field(3) + helper.make_node("Abs", ["t"], ["y"], "last").SerializeToString()
    tail = field(7, field(1, node)) + UNKNOWN_FIELDS + field(2) + field(2, "maker") + b"\x08\x00\x08\x08"
    Path("in.onnx").write_bytes(model.SerializeToString() + tail)
    copy = onnx.load_from_string(copied("in.onnx"))
    assert (copy.producer_name, copy.ir_version, copy.graph.node[1].name) == ("maker", 8, "last")
    assert copy == onnx.load("in.onnx")


def test_the_text_form_says_that_it_drops_a_tensors_doc_string():
    model = write("g (float x) => (float y) { y = Neg(x) }")
    assert "doc strings" not in scalpel("edit", "in.onnx", "-o", "out.onnxtxt").stderr
    model.graph.input[0].doc_string = "metres"
    onnx.save(model, "in.onnx")
    assert "doc strings" in scalpel("edit", "in.onnx", "-o", "out.onnxtxt").stderr


def test_the_text_form_keeps_every_weight():
    model = onnx.load(SAMPLES / "speech.onnx")
    for dtype in ("f2", "f8", "i1", "u2", "u8", "?"):
        model.graph.initializer.append(
            numpy_helper.from_array(np.array([-7 / 3, 1, 0]).astype(dtype), f"w/{dtype}")
        )
    onnx.save(model, "in.onnx")
    scalpel("edit", "in.onnx", "-o", "text.onnxtxt")
    scalpel("edit", "text.onnxtxt", "-o", "out.onnx")
    for path in ("text.onnxtxt", "out.onnx"):
        for got, want in zip(onnx.load(path).graph.initializer, model.graph.initializer, strict=True):
            np.testing.assert_array_equal(
                numpy_helper.to_array(got), numpy_helper.to_array(want), strict=True
            )
    feed = {"phonemes": [1, 2, 3], "speed": np.float32(1)}
    np.testing.assert_array_equal(run("out.onnx", **feed)["audio"], run("in.onnx", **feed)["audio"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(encoding):
    text = '# größe\r\n<ir_version: 8, opset_import: ["" : 17]>\r\n'
    text += 'g (float[2] x) => (float[2] "é") { "é" = Neg(x) }\r\n'
    Path("in.onnxtxt").write_bytes(text.encode(encoding))
    assert ask("info", "in.onnxtxt")["outputs"][0]["name"] == "é"


def test_whole_numbers_in_float_attributes_survive_the_text_form():
    source = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 17, "local" : 1]>
        g (float[2] x, bool c) => (float[2] y) {
            a = Elu<alpha = 2.0>(x)
            y = If(c) <then_branch = t () => (float[2] b) { b = LeakyRelu<alpha = 0.0>(a) },
                       else_branch = e () => (float[2] d) { d = local.F<slope = 3.0>(a) }>
        }
        <domain: "local", opset_import: ["" : 17]>
        F <slope> (x) => (y) { y = Selu<alpha: float = @slope, gamma = 1.0>(x) }""")
    onnx.save(source, "in.onnx")
    scalpel("edit", "in.onnx", "-o", "text.onnxtxt")
    scalpel("edit", "text.onnxtxt", "-o", "out.onnx")
    assert onnx.load("out.onnx") == source


def test_the_text_form_does_not_drop_the_defaults_of_a_function():
    Path("in.onnxtxt").write_text("""<ir_version: 9, opset_import: ["" : 17, "local" : 1]>
        g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["" : 17]>
        F <slope: float = 3> (x) => (y) { y = Elu<alpha: float = @slope>(x) }""")
    scalpel("edit", "in.onnxtxt", "-o", "out.onnx")
    assert list(onnx.load("out.onnx").functions[0].attribute_proto) == [
        onnx.helper.make_attribute("slope", 3.0)
    ]
    assert "default attributes of the function 'F'" in refusal("edit", "out.onnx", "-o", "text.onnxtxt")


def test_a_text_error_gives_the_line():
    Path("in.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["" : 17]>\ng (float[2] x) => (float[2] y) {\n y = Neg(x\n}'
    )
    assert "line: 4" in refusal("info", "in.onnxtxt")
