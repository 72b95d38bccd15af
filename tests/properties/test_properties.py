"""A quick seeded run of the properties, and proof that their judge can fail. sweep.py is the long run."""

import numpy as np
import onnx
import pytest
from batches import BROKEN_BATCHES, Batch, run_batch
from dimensions import require_true_facts
from generator.growth import OPERATORS
from generator.samples import Sample
from judge import Judge
from server import Finding, Server
from steps import ARGUMENTS

MODELS_FOR_EACH = 6


@pytest.mark.parametrize("op", OPERATORS)
def test_the_properties_hold(tmp_path, op):
    tally = run_batch(Batch(op, MODELS_FOR_EACH, tmp_path))
    assert not tally[BROKEN_BATCHES]
    for finding in tmp_path.glob("*/finding.txt"):
        pytest.fail(finding.read_text(), pytrace=False)
    if not tally["models"]:
        pytest.skip("no model with this operator ran")


def test_every_pass_of_the_registry_can_be_drawn():
    server = Server()
    passes = server.ask("passes")
    server.close()
    assert len(passes) > len(ARGUMENTS)
    assert {entry["edit"] for entry in passes if entry["needs_arguments"]} <= set(ARGUMENTS)


def model_of(body):
    header = '<ir_version: 8, opset_import: ["" : 17]> g (float[n] x) => (float[n] y)'
    return onnx.parser.parse_model(f"{header} {{ {body} }}")


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ("y = Abs(x)", "other results"),
        ("y = Cast<to = 7>(x)", "invalid"),
        ("s = Constant<value = int64[1] {2}>() y = Reshape(x, s)", "on feed 1"),
    ],
)
def test_the_judge_refuses_a_wrong_model(tmp_path, body, finding):
    feeds = [{"x": np.array(numbers, "f")} for numbers in ([1, 2], [-1, 2, 3])]
    judge = Judge(Sample(model_of("y = Identity(x)"), feeds, {}))
    onnx.save(model_of(body), tmp_path / "wrong.onnx")
    with pytest.raises(Finding, match=finding):
        judge.require_same(tmp_path / "wrong.onnx")


@pytest.mark.parametrize("dims", [[3], [2, 1], [{"formula": "n2+1", "has_unknowns": False}]])
def test_a_wrong_dimension_is_a_finding(dims):
    with pytest.raises(Finding, match="wrong dims"):
        require_true_facts([{"name": "y", "dims": dims, "values": None}], {"y": np.zeros(2)}, {"n2": 2})
