"""Each import loads TensorFlow anew, which takes seconds, so most tests try several options at once."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from importing import (
    all_nodes,
    assert_results,
    has_external_data,
    import_error,
    import_model,
    opsets,
    shapes,
    unconverted,
)
from program import ROOT, ask

ENDS = ("--inputs", "x", "--outputs", "y:0")


@pytest.fixture
def models(tensorflow_models):
    return tensorflow_models


def test_saved_model(models):
    model, _ = import_model(
        models / "saved",
        *("--override-input-shapes", "image:[n,6,5,3]", "--save-external-data"),
        *("--extra-opset", "com.microsoft:1"),
    )
    assert_results(models / "saved.npz")
    assert shapes(model.graph.input) == {"image": ["n", 6, 5, 3]}
    assert (opsets(model)[""], opsets(model)["com.microsoft"]) == (17, 1)
    assert has_external_data(model)
    assert "Identity" not in {node.op_type for node in model.graph.node}
    assert ask("tf-ops", models / "saved", "--opset", 17)["unsupported"] == []


def test_another_signature_unoptimised(models):
    model, _ = import_model(models / "saved", "--signature", "difference", "--no-optimize", "--opset", 13)
    assert_results(models / "difference.npz")
    assert opsets(model)[""] == 13
    assert "Identity" in {node.op_type for node in model.graph.node}


def test_tags_of_a_tensorflow_1_model(models):
    assert "Its tags are: 'train', 'edge,serve'." in import_error(models / "tagged")
    import_model(models / "tagged", "--tag", "serve,edge")
    assert_results(models / "tagged.npz")


def test_text_graph_with_switch_and_merge(models):
    model, _ = import_model(models / "v1.pbtxt", *ENDS)
    assert_results(models / "v1.npz")
    assert {"If", "Loop"} <= {node.op_type for node in all_nodes(model.graph)}
    assert ask("tf-ops", models / "v1.pbtxt", "--opset", 17)["unsupported"] == []


def test_frozen_graph_from_an_inner_tensor_with_a_fixed_size_opened(models):
    lowest = ask("tf-ops", models / "frozen.pb")["lowest_opset"]
    model, messages = import_model(
        models / "frozen.pb",
        *(
            "--inputs",
            "hidden",
            "--outputs",
            "y",
            "--override-input-shapes",
            "hidden:[n,4]",
            "--opset",
            lowest,
        ),
    )
    assert_results(models / "frozen_inner.npz")
    assert shapes(model.graph.input) == {"hidden:0": ["n", 4]}
    assert "was saved with the shape (1, 4)" in messages
    assert "at opset 10: Cumsum ('y')" in import_error(models / "frozen.pb", *ENDS, "--opset", lowest - 1)


def test_keras_3_at_another_size(models):
    model, _ = import_model(models / "functional.keras", "--override-input-shapes", "image:[n,12,10,3]")
    assert_results(models / "functional.npz")
    assert shapes(model.graph.input)["image"] == ["n", 12, 10, 3]


@pytest.mark.parametrize("name", ["sequential", "legacy"])
def test_h5_of_either_keras(models, name):
    import_model(models / f"{name}.h5")
    assert_results(models / f"{name}.npz")


def test_tflite(models):
    model, _ = import_model(models / "lite.tflite", "--override-input-shapes", "image:[1,6,6,3]")
    assert_results(models / "lite.npz")
    assert shapes(model.graph.input) == {"image": [1, 6, 6, 3]}


def test_unconverted_operators_fail_or_are_flagged(models):
    error = import_error(models / "unconvertible")
    assert all(word in error for word in ("Bitcast", "bits", "Lgamma", "hidden"))
    model, _ = import_model(models / "unconvertible", "--continue-on-error")
    assert unconverted(model) == ["Bitcast", "Lgamma"]
    assert ask("tf-ops", models / "unconvertible", "--opset", 17)["unsupported"] == ["Bitcast", "Lgamma"]


def test_a_handler_that_throws_leaves_its_node_unconverted(models):
    model, messages = import_model(models / "throwing.pb", *ENDS, "--continue-on-error")
    assert unconverted(model) == ["FakeQuantWithMinMaxArgs"]
    assert "FakeQuantWithMinMaxArgs ('four_bits': " in messages


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("saved", ["--signature", "other"], "Its signatures are: difference, serving_default."),
        ("saved", ["--override-input-shapes", "other:[1]"], "The inputs are: image."),
        ("frozen.pb", ["--inputs", "x", "--outputs", "other"], "The likely outputs are: Identity."),
        ("unfrozen.pb", ENDS, "not frozen"),
        ("bitcast.tflite", [], "not converted at opset 17: TFL_"),
        ("lambda.h5", [], "Lambda layer"),
        ("lite.tflite", ["--override-input-shapes", "image:[1,9,9,3]"], "Its shape is [?, 6, 6, 3]."),
    ],
)
def test_refusals(models, source, flags, message):
    assert message in import_error(models / source, *flags)


def test_missing_packages_come_with_the_command_that_installs_them(models):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "../bare python"], check=True)
    python = str(Path("../bare python/bin").resolve() / "python")
    command = shlex.split(import_error(models / "saved", python=python).partition("run: ")[2])
    assert command[:4] == [python, "-m", "pip", "install"]
    tested = (ROOT / "tests/importers/requirements-tensorflow.txt").read_text().replace("_", "-").split()
    assert len(command[4:]) == 3
    assert set(command[4:]) <= set(tested)
