import json
from pathlib import Path

import onnx
import pytest
from onnx import helper
from program import scalpel


def boxes(*flags):
    scalpel("render", "in.onnx", "-o", "out.json", *flags)
    return json.loads(Path("out.json").read_text())["nodes"]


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
    assert [box["name"] for box in boxes() if box["kind"] == "layer"] == [f"layers.{i}" for i in range(12)]
    assert len(boxes("--expand-all")) == 1202


def test_a_small_model_is_flat():
    save_blocks(3, by_metadata=False)
    assert len(boxes()) == 302
