"""The program's own reader of TensorFlow files, against TensorFlow's protobuf classes."""

import json

import pytest
from program import ask

SAVED_MODELS = [
    name + form for name in ("saved", "tagged", "unconvertible") for form in ("", "/saved_model.pb", "_text")
]
GRAPHS = [name + form for name in ("frozen", "v1", "unfrozen") for form in (".pb", ".pbtxt")]


@pytest.mark.parametrize("name", SAVED_MODELS + GRAPHS)
def test_counts(tensorflow_models, name):
    want = json.loads((tensorflow_models / "counts.json").read_text())[name]
    assert {row["op"]: row["count"] for row in ask("tf-ops", tensorflow_models / name)["operators"]} == want
