import json
from pathlib import Path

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
