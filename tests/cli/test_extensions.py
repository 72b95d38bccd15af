"""--custom-ops and --provider, with the libraries of tests/support."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, refusal, scalpel, write

LIBRARIES = Path(PROGRAM).parents[1] / "tests"
OPERATORS = ("--custom-ops", "twice.so")
PROVIDER = ("--provider", f"Careless={LIBRARIES / 'libcareless_provider.so'}")


@pytest.fixture(autouse=True)
def model(in_scratch_folder):
    shutil.copy(LIBRARIES / "libcustom_operator.so", "twice.so")
    write("""<ir_version: 8, opset_import: ["": 17, "test": 1]>
        g (float[2] x) => (float[2] y) { t = test.Twice(x) y = Neg(t) }""")
    np.save("x.npy", np.float32([1, 2]))


def test_a_custom_operator_gets_its_type_runs_and_is_compared():
    assert "does not know this operator" in scalpel("check", "in.onnx", status=1).stdout
    assert scalpel("check", "in.onnx", *OPERATORS).stdout == "No problems.\n"
    assert (
        "results match"
        in scalpel("edit", "in.onnx", "-o", "out.onnx", "--add-outputs", "t", "--verify", *OPERATORS).stderr
    )
    scalpel("run", "out.onnx", "--load-inputs", "x.npy", "--save-outputs", "y.npz", *OPERATORS)
    assert np.load("y.npz")["t"].tolist() == [2, 4]


def test_a_recipe_does_not_hold_the_library():
    scalpel("edit", "in.onnx", "-o", "out.onnx", "--add-outputs", "t", "--save-recipe", "r.json", *OPERATORS)
    assert "twice" not in json.dumps(json.loads(Path("r.json").read_text()))


def test_a_comparison_holds_the_provider_to_the_cpu():
    write("g (float[2] x) => (float[2] y) { t = Relu(x) y = Neg(t) }")
    compare = ("compare", "in.onnx", "in.onnx", "--load-inputs", "x.npy", *PROVIDER)
    assert "Careless ran 1 node, and the CPU the rest" in scalpel(*compare).stderr
    assert "[-0.5, -1.5]" in scalpel("run", *compare[2:], "--provider-options", "error=0.5").stdout
    assert "'y'" in scalpel(*compare, "--provider-options", "error=0.5", status=1).stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--custom-ops", "absent.so"], "There is no library 'absent.so'"),
        (["--custom-ops", "x.npy"], "cannot use the library"),
        (["--provider", "Abacus"], "cannot use the provider 'Abacus'"),
        (["--provider", "Abacus=twice.so"], "cannot use the provider 'Abacus'"),
        (["--provider-options", "a=1"], "needs a name"),
    ],
)
def test_what_cannot_be_loaded_is_named(flags, words):
    assert words in refusal("run", "in.onnx", *flags)
