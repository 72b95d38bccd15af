"""A word that an exporter writes for every unknown dimension never says that two of them are equal."""

import numpy as np
import onnx
import pytest
from program import edit, refusal, run, scalpel, write

EDIT = ("edit", "in.onnx", "-o", "o.onnx")
IMAGE = "g (float[U,3,U,U] x) => (float[U,3,U,U] y) { a = Relu(x) y = Neg(a) }"


@pytest.fixture(params=["?", "None", "-1", "", "unknown"])
def word(request):
    return request.param


def write_with(word, text):
    """Every dimension named U gets the word."""
    model = write(text)
    for info in [*model.graph.input, *model.graph.output, *model.graph.value_info]:
        for dim in info.type.tensor_type.shape.dim:
            if dim.dim_param == "U":
                dim.dim_param = word
    onnx.save(model, "in.onnx")


def dims(info):
    return [dim.dim_value or dim.dim_param for dim in info.type.tensor_type.shape.dim]


@pytest.mark.parametrize("batch", [2, "n"])
def test_only_the_batch_is_set(word, batch):
    write_with(word, IMAGE)
    graph = edit("--batch", batch)[0].graph
    assert dims(graph.input[0]) == dims(graph.output[0]) == [batch, 3, word, word]
    assert run("out.onnx", x=np.ones((2, 3, 4, 5), "f"))["y"].shape == (2, 3, 4, 5)


def test_another_input_gets_the_batch_only_where_the_graph_pairs_them(word):
    write_with(
        word,
        """g (float[U,4] x, float[U,4] mask, float[U,4] table) => (float[U,U] y)
           { a = Add(x, mask) t = Transpose(table) y = MatMul(a, t) }""",
    )
    model, messages = edit("--batch", 2)
    assert [dims(info) for info in model.graph.input] == [[2, 4], [2, 4], [word, 4]]
    assert "'table' has no name" in messages
    rows = np.ones((2, 4), "f")
    assert run("out.onnx", x=rows, mask=rows, table=np.ones((7, 4), "f"))["y"].shape == (2, 7)


def test_a_placeholder_for_several_dimensions_takes_no_size_and_no_name():
    write_with("?", IMAGE)
    assert "placeholder" in refusal(*EDIT, "--set-dim", "?=2")
    assert "placeholder" in refusal(*EDIT, "--rename", "?=side")
    assert "placeholder" in refusal("run", "in.onnx", "--sample-dim", "?=2")


def test_a_placeholder_for_one_dimension_of_the_inputs_means_that_one():
    write_with("None", "g (float[U,3] x) => (float[U,3] y, int64[2,U] z) { y = Neg(x) z = NonZero(x) }")
    graph = edit("--set-dim", "None=5")[0].graph
    assert [dims(info) for info in [*graph.input, *graph.output]] == [[5, 3], [5, 3], [2, "None"]]
    graph = edit("--rename", "None=rows")[0].graph
    assert dims(graph.input[0]) == ["rows", 3]
    assert dims(graph.output[1]) == [2, "None"]


def test_a_placeholder_that_the_user_gives_is_not_written_as_a_name():
    write("g (float[1,3,4,4] x) => (float[1,3,4,4] y) { y = Neg(x) }")
    graph = edit("--override-input-shapes", "x:[None,3,None,?]", "--shape-inference")[0].graph
    assert dims(graph.input[0]) == dims(graph.output[0]) == ["", 3, "", ""]


def test_sample_inputs_size_each_dimension_alone(word):
    write_with(word, IMAGE)
    scalpel("run", "in.onnx", "--save-outputs", "out.npz")
    assert np.load("out.npz")["y"].shape == (1, 3, 224, 224)


def test_a_given_input_does_not_size_the_others(word):
    write_with(
        word, "g (float[U,U] x, float[U,2] w) => (float[U,U] y, float[U,2] z) { y = Neg(x) z = Neg(w) }"
    )
    np.save("x.npy", np.ones((3, 50), "f"))
    scalpel("run", "in.onnx", "--load-inputs", "x=x.npy", "--save-outputs", "results.npz")
    assert np.load("results.npz")["z"].shape == (1, 2)


def test_folding_does_not_take_them_for_equal(word):
    write_with(
        word,
        """g (float[U,U] x) => (int64 y) <int64 zero = {0}, int64 one = {1}>
           { s = Shape(x) rows = Gather(s, zero) columns = Gather(s, one) y = Sub(rows, columns) }""",
    )
    edit("--simplify", "--shape-inference")
    assert run("out.onnx", x=np.ones((5, 3), "f"))["y"] == 2


def test_a_stored_shape_takes_a_name_over_a_placeholder():
    write_with("?", "g (float[rows,U] x) => (float[U,U] y) { y = Neg(x) }")
    assert dims(edit("--shape-inference")[0].graph.output[0]) == ["rows", "?"]
