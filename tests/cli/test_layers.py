import json
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest
from networks import network
from onnx import helper
from program import ask, scalpel


def boxes(*flags):
    scalpel("render", "in.onnx", "-o", "out.json", *flags)
    return json.loads(Path("out.json").read_text())["nodes"]


def layers():
    return [box["name"] for box in boxes() if box["kind"] == "layer"]


def save_blocks(count, by_metadata):
    nodes = []
    for i in range(count * 100):
        block = f"layers.{i // 100}"
        node = helper.make_node("Neg", [f"t{i}"], [f"t{i + 1}"], f"/model/{block}/Neg_{i}")
        if by_metadata:
            node.name = f"node_{i}"
            helper.set_metadata_props(node, {"pkg.torch.onnx.name_scopes": str(["", block, f"neg_{i}"])})
        nodes.append(node)
    first, last = (
        helper.make_tensor_value_info(f"t{i}", onnx.TensorProto.FLOAT, [2]) for i in (0, len(nodes))
    )
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", [first], [last])), "in.onnx")


@pytest.mark.parametrize("by_metadata", [False, True])
def test_a_large_model_is_drawn_as_its_layers(by_metadata):
    save_blocks(12, by_metadata)
    assert layers() == ["layers × 12"]
    assert len(boxes("--expand-all")) == 1202


def test_a_small_model_is_flat():
    save_blocks(3, by_metadata=False)
    assert len(boxes()) == 302


def save_decoder(count=30, name=lambda layer, op: f"/layers.{layer}/{op}", widths=None):
    """A lookup, a mask, layers of 16 nodes with a cache each, and a head."""
    lines = ['["/embed/Gather"] h0 = Gather(table, ids)', "m0 = Cast<to=1>(mask)"]
    lines += [f"m{i + 1} = Neg(m{i})" for i in range(5)]
    weights = {"table": (256, 8)}
    for layer in range(count):
        width = (widths or {}).get(layer, 8)
        weights |= {f"up{layer}": (8, width), f"down{layer}": (width, 8)}
        steps = [
            f"MatMul(h{layer}, up{layer})",
            *["Tanh($)", "Abs($)", "Neg($)"] * 3,
            f"MatMul($, down{layer})",
        ]
        steps += ["Mul($, m5)", f'Add($, "past.{layer}.key")', "Relu($)", "Sigmoid($)", f"Add($, h{layer})"]
        for number, step in enumerate(steps):
            result = f"h{layer + 1}" if step is steps[-1] else f"t{layer}_{number}"
            lines.append(
                f'["{name(layer, number)}"] {result} = ' + step.replace("$", f"t{layer}_{number - 1}")
            )
        lines.append(f'["{name(layer, "copy")}"] "present.{layer}.key" = Exp(h{layer + 1})')
    lines.append(f'["/head/Softmax"] y = Softmax(h{count})')
    cache = lambda stem: "".join(f', float[4,8] "{stem}.{layer}.key"' for layer in range(count))  # noqa: E731
    text = f"g (int64[4] ids, int64[4,1] mask{cache('past')}) => (float[4,8] y{cache('present')})"
    return network(f"{text} {{ {' '.join(lines)} }}", **weights)


FIGURE = [
    "ids",
    "mask",
    "past.* × 30",
    "/embed/Gather",
    "shapes and masks",
    "@",
    "/head/Softmax",
    "y",
    "present.* × 30",
]


@pytest.mark.parametrize(
    ("name", "stack"),
    [
        (lambda layer, op: f"/layers.{layer}/{op}", "layers × 30"),
        (lambda layer, op: f"n{layer}_{op}", "blocks × 30"),
    ],
    ids=["named", "unnamed"],
)
def test_a_decoder_opens_as_its_figure(name, stack):
    save_decoder(name=name)
    assert [box["name"] for box in boxes()] == [stack if name == "@" else name for name in FIGURE]
    picture = json.loads(Path("out.json").read_text())
    assert len(picture["edges"]) == 8
    assert all(
        picture["nodes"][edge["from"]]["y"] < picture["nodes"][edge["to"]]["y"] for edge in picture["edges"]
    )


def test_numbered_layers_that_are_unlike_are_no_stack():
    save_decoder(widths={layer: 8 + layer for layer in range(30)})
    assert "layers × 30" not in layers()
    save_decoder(widths={7: 16})
    assert "layers × 30" in layers()


def test_unnamed_blocks_that_grow_wider_are_a_stack():
    save_decoder(name=lambda layer, op: f"n{layer}_{op}", widths={layer: 8 + layer for layer in range(30)})
    assert "blocks × 30" in layers()


def test_names_from_metadata_are_relative_and_the_exporters_own_are_no_layer():
    model = network(
        "g (float[2] x) => (float[2] y) { a = Neg(x) b = Neg(a) c = Neg(b) d = Neg(c) e = Neg(d) y = Neg(e) }"
    )
    inner = ["", "model", "model.block", "model.block.attn"]
    scopes = [["_empty_nn_module_stack_from_metadata_hook"]] * 2 + [[""], inner[:3], inner, inner]
    for node, names in zip(model.graph.node, scopes, strict=True):
        helper.set_metadata_props(node, {"pkg.torch.onnx.name_scopes": str([*names, "neg"])})
    onnx.save(model, "in.onnx")
    assert [layer["name"] for layer in ask("profile", "in.onnx")["layers"]] == ["model", "model/block/attn"]


def test_an_identity_of_a_weight_is_no_box():
    network("g (float[2] x) => (float[2] y) { v = Identity(w) y = Mul(x, v) }", w=(2,))
    assert [box["op"] for box in boxes()] == ["input", "Mul", "output"]


def test_a_model_without_scopes_does_not_join_its_last_step():
    lines = " ".join(f"t{i + 1} = Neg(t{i})" for i in range(9))
    network(f'g (float[2] t0) => (float[2] y) {{ {lines} ["/last/a"] a = Abs(t9) ["/last/b"] y = Exp(a) }}')
    assert [(layer["name"], layer["activation_bytes"]) for layer in ask("profile", "in.onnx")["layers"]] == [
        ("last", 16)
    ]


def save_chain(*parts, **weights):
    """Each part is a scope, which may be empty, and its operators. $ stands for the tensor before."""
    steps = [(scope, step) for scope, operators in parts for step in operators]
    lines = [
        f'["{scope and f"/{scope}/"}n{i}"] t{i + 1} = ' + step.replace("$", f"t{i}")
        for i, (scope, step) in enumerate(steps)
    ]
    return network(f"g (float[4,8] t0) => (float[4,8] t{len(steps)}) {{ {' '.join(lines)} }}", **weights)


def drawn_texts():
    scalpel("render", "in.onnx", "-o", "out.svg")
    return [text.text.strip() for text in ElementTree.parse("out.svg").iterfind(".//{*}text")]


def stack_in(scope, count):
    return [(f"{scope}/layers.{i}", ["Neg($)"] * 100) for i in range(count)] + [(scope, ["Abs($)"])]


def test_an_encoder_and_its_decoder_both_open_closed_and_name_their_stacks():
    save_chain(*stack_in("encoder", 4), *stack_in("decoder", 7))
    assert layers() == ["encoder", "decoder"]
    assert {"layers × 4", "layers × 7"} <= set(drawn_texts())
    save_chain(("stem", ["Neg($)"] * 50), *stack_in("decoder", 11))
    assert layers() == ["stem", "layers × 11"]


def test_a_long_stretch_between_layers_is_one_card():
    def save(length):
        stretch = ["Exp($)", "MatMul($, w)", *["Abs($)"] * (length - 3), "Relu($)"]
        parts = [("top/a", ["Neg($)"] * 550), ("top", stretch), ("top/b", ["Neg($)"] * 550)]
        save_chain(*parts, ("top", ["Sin($)"]), w=(8, 8))

    save(12)
    assert layers() == ["a", "Exp to Relu", "b"]
    assert "1 MatMul" in drawn_texts()
    save(11)
    assert layers() == ["a", "b"]


def test_stretches_do_not_close_around_a_layer_behind_quantisers():
    pair = ["QuantizeLinear($, scale)", "DequantizeLinear($, scale)"]
    loose = ("top", [*pair, "Exp($)", *["Abs($)"] * 5, *pair, *["Sin($)"] * 5, "Relu($)", *pair])
    save_chain(loose, ("top/a", ["Neg($)"] * 550), loose, ("top/b", ["Neg($)"] * 550), loose, scale=())
    assert layers() == ["Exp to Relu", "a", "Exp to Relu", "b", "Exp to Relu"]


def test_a_model_that_is_mostly_loose_stays_in_view():
    save_chain(("top/a", ["Neg($)"] * 20), ("top", ["Abs($)"] * 1100))
    assert layers() == ["a"]


def test_a_dynamic_quantiser_belongs_to_the_layer_that_reads_it():
    network(
        """g (float[4,8] x) => (float[4,8] y) {
            ["/a/Neg"] n = Neg(x) ["/a/Abs"] a = Abs(n)
            ["/a/Abs_output_0_QuantizeLinear"] q, scale, zero = DynamicQuantizeLinear(a)
            ["/b/Cast"] c = Cast<to=1>(q) ["/b/Mul"] y = Mul(c, scale) }"""
    )
    sizes = {layer["name"]: layer["activation_bytes"] for layer in ask("profile", "in.onnx")["layers"]}
    assert sizes == {"a": 256, "b": 256 + 32 + 4 + 1}


def test_long_dimension_names_give_way_before_any_dimension_does():
    batch, width = (f'"p2o.DynamicDimension.{i}"' for i in range(2))
    network(f"g (float[{batch},3,48,{width}] x) => (float[{batch},3,48,{width}] y) {{ y = Neg(x) }}")
    assert "p2o.Dyn…ension.0×3×48×p2o.Dyn…ension.1" in drawn_texts()


def test_the_last_layer_shows_the_shape_of_the_output():
    save_blocks(12, by_metadata=False)
    assert drawn_texts().count("2") == 2
