import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from importing import (
    TENSORFLOW_PYTHON,
    assert_results,
    has_external_data,
    import_error,
    import_model,
    opsets,
    shapes,
    unconverted,
)
from program import folder_contents, run, scalpel, write


def test_a_class_with_weights(oneflow_file, oneflow_models):
    before = set(folder_contents())
    model, _ = import_model(
        oneflow_file,
        *("--graph", "ClassifierGraph", "--weights", oneflow_models / "classifier_weights"),
        *("--override-input-shapes", "image:[2,3,8,8]"),
    )
    assert_results(oneflow_models / "classifier.npz")
    assert set(folder_contents()) - before == {Path("out.onnx")}
    assert "Identity" not in {node.op_type for node in model.graph.node}


def test_an_instance_with_every_option(oneflow_file, oneflow_models):
    model, _ = import_model(
        oneflow_file,
        *("--graph", "spare", "--weights", oneflow_models / "classifier_weights"),
        *("--override-input-shapes", "image:[n,3,8,8]", "--opset", 11, "--extra-opset", "com.microsoft:1"),
        *("--no-optimize", "--save-external-data"),
    )
    assert_results(oneflow_models / "classifier.npz")
    assert shapes(model.graph.input) == {"image": ["n", 3, 8, 8]}
    assert opsets(model) == {"": 11, "com.microsoft": 1}
    assert has_external_data(model)
    assert "Identity" in {node.op_type for node in model.graph.node}


def test_a_graph_that_the_file_has_called(oneflow_file, oneflow_models):
    model, _ = import_model(oneflow_file, "--graph", "towers")
    assert shapes(model.graph.input) == {"x": [1, 3], "counts": [1, 2]}
    import_model(
        oneflow_file,
        *("--graph", "towers", "--weights", oneflow_models / "towers_weights"),
        *("--override-input-shapes", "x:[5,3]", "counts:[5,2]"),
    )
    assert_results(oneflow_models / "towers.npz")


def test_the_only_graph_needs_no_name():
    Path("one.py").write_text(
        "import oneflow\nclass Twice(oneflow.nn.Graph):\n    def build(self, x):\n        return x * 2\n"
    )
    import_model("one.py", "--override-input-shapes", "x:[2]")
    assert run("out.onnx", x=np.float32([1, 2]))["output_0"].tolist() == [2, 4]


def test_unconverted_operators_fail_or_are_flagged(oneflow_file):
    flags = ("--graph", "unconvertible", "--override-input-shapes", "x:[4]")
    assert "lgamma ('lgamma-0')" in import_error(oneflow_file, *flags)
    model, _ = import_model(oneflow_file, *flags, "--continue-on-error")
    assert unconverted(model) == ["lgamma"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Its graphs are: towers, spare, ClassifierGraph, Towers."),
        ("--graph other", "no graph 'other'. Its graphs are: towers, spare, ClassifierGraph, Towers."),
        ("--graph Towers", "Calling Towers() in graphs.py failed"),
        ("--graph spare", "give the shape of: image."),
        ("--graph towers --override-input-shapes other:[1]", "The inputs are: x, counts."),
        ("--graph towers --override-input-shapes x:[1,7]", "cannot compile the graph for x [1, 7]"),
        ("--graph towers --opset 9", "opsets 10 to 17"),
        ("--graph fixed_reshape --override-input-shapes x:[n,m]", "wrote sizes into this graph"),
        ("--graph summed --override-input-shapes x:[3,4] --opset 13", "The converter made an invalid"),
        ("--graph variance --override-input-shapes x:[2,3,4] --opset 14", "output_0 is off OneFlow's"),
    ],
)
def test_refusals(oneflow_file, flags, message):
    assert message in import_error(oneflow_file, *flags.split())


def test_weights_of_another_model(oneflow_file, oneflow_models):
    error = import_error(
        oneflow_file, "--graph", "towers", "--weights", oneflow_models / "classifier_weights"
    )
    assert "The weights lack left.weight, left.bias." in error


def test_a_file_that_raises():
    Path("broken.py").write_text("import absent_module")
    assert "broken.py raised ModuleNotFoundError: No module named 'absent_module'" in import_error(
        "broken.py"
    )


def test_an_interpreter_without_oneflow(oneflow_file):
    command = shlex.join([TENSORFLOW_PYTHON, "-m", "pip", "install", "oneflow==0.9.0", "oneflow-onnx==0.6.2"])
    assert command in import_error(oneflow_file, python=TENSORFLOW_PYTHON)
    assert "needs Python 3.10" in import_error(oneflow_file, python=sys.executable)


def test_ofrecord_batches_equal_those_of_oneflows_reader(oneflow_models):
    write("""g (float[n, 2, 3] a, int64[n, 1] b, int32[n, 4] c)
          => (float[n, 2, 3] pixels, int64[n, 1] label, int32[n, 4] raw)
          { pixels = Identity(a)  label = Identity(b)  raw = Identity(c) }""")
    scalpel(
        *("run", "in.onnx", "--save-outputs", "out.npz", "--ofrecord", oneflow_models / "records"),
        *("--ofrecord-feature", "a=pixels:[2,3]:float32", "b=label:[1]:int64", "c=raw:[4]:int32"),
        *("--ofrecord-parts", 2, "--ofrecord-prefix", "shard-", "--ofrecord-suffix-length", 3),
        *("--ofrecord-batch", 3, "--ofrecord-batches", 4),
    )
    got, want = np.load("out.npz"), np.load(oneflow_models / "records.npz")
    assert sorted(got) == sorted(want)
    for name in want:
        np.testing.assert_array_equal(got[name], want[name], strict=True)
