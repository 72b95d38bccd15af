import base64
import io
import json
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import backend_models, backend_sweep, refusal, run, scalpel, write

ECHO = "g (float[N,3] x, int64[N] n) => (float[N,3] y, int64[N] m) { y = Identity(x) m = Identity(n) }"
X = np.arange(6, dtype="f").reshape(2, 3)
N = np.int64([7, 8])


def outputs(*flags):
    scalpel("run", "in.onnx", "--save-outputs", "out.npz", *flags)
    return dict(np.load("out.npz"))


def as_polygraphy(array):
    file = io.BytesIO()
    np.save(file, array)
    return {"array": base64.b64encode(file.getvalue()).decode(), "polygraphy_class": "ndarray"}


def test_every_kind_of_file_feeds_the_model():
    write(ECHO)
    np.savez_compressed("a.npz", n=N.astype(">i8"), x=np.asfortranarray(X))
    np.savez("b.npz", X, N)
    np.save("first.npy", X.astype("d"))
    np.save("second.npy", N)
    onnx.save_tensor(numpy_helper.from_array(N, "n"), "t.pb")
    Path("p.json").write_text(json.dumps([{"x": as_polygraphy(X), "n": as_polygraphy(N)}]))
    scalpel("testcase", "in.onnx", "-o", "case", "--load-inputs", "a.npz")
    for files in ("a.npz", "b.npz", "first.npy second.npy", "t.pb x=first.npy", "p.json", "case"):
        np.testing.assert_equal(outputs("--load-inputs", *files.split()), {"y": X, "m": N}, err_msg=files)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"z": X}, "The model takes 'x' float32[N,3], 'n' int64[N]"),
        ({"x": X.T}, "float32[3,2] for the input 'x', which is float32[N,3]"),
        ({"n": X[0]}, "float32[3] for the input 'n', which is int64[N]"),
    ],
)
def test_a_wrong_array_is_explained(arrays, message):
    write(ECHO)
    np.savez("a.npz", **arrays)
    assert message in refusal("run", "in.onnx", "--load-inputs", "a.npz")


def test_a_total_length_follows_its_parts():
    write("""g (float[past_length] p, float[length] n, float[total_length] mask) => (float[?] y)
             { all = Concat<axis=0>(p, n) y = Mul(all, mask) }""")
    assert outputs("--sample-dim", "past_length=3")["y"].shape == (11,)


def test_random_inputs():
    write(ECHO)
    flags = ("--sample-dim", "N=500", "--val-range", "n:[3,5]", "--distribution", "normal")
    first = outputs(*flags)
    assert set(first["m"]) == {3, 4, 5}
    assert abs(first["y"].mean()) < 0.1 < 0.9 < first["y"].std() < 1.1
    np.testing.assert_equal(outputs(*flags), first)
    assert not np.array_equal(outputs(*flags, "--seed", 1)["y"], first["y"])


@pytest.mark.parametrize(("shape", "axis"), [("1,3,H,W", 1), ("1,H,W,3", 3)])
def test_an_image(shape, axis):
    write(f"g (float[{shape}] x) => (float[{shape}] y) {{ y = Identity(x) }}")
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 58, 54, 40, 1, 1, 1, 24)
    Path("orange.bmp").write_bytes(header + bytes([0, 51, 255, 0]))
    y = outputs("--load-inputs", "orange.bmp", "--image-size", "2x5", "--image-scale", "-1..1")["y"]
    np.testing.assert_allclose(np.moveaxis(y, axis, 3), np.tile([1, -0.6, -1], (1, 2, 5, 1)), atol=1e-6)


def test_a_failure_names_its_node():
    write("g (float[2] x) => (float[1] y) <int64[1] far = {9}> { a = Gather(x, far) y = Neg(a) }")
    assert "fails at the Gather that makes 'a'" in refusal("run", "in.onnx")
    write("g (int16[2] x) => (int16[2] y) { y = Max(x, x) }")
    assert "fails at the Max that makes 'y'" in refusal("run", "in.onnx")


def test_a_test_case_is_read_back_by_onnx():
    write("""g (float[2] gain = {2, 3}, float[2] x, seq(float[2]) s, optional(float[2]) o)
             => (float[2] y, seq(float[2]) t, optional(float[2]) p, bool has)
             { y = Mul(x, gain) t = SequenceInsert(s, y) p = Optional(y) has = OptionalHasElement(o) }""")
    scalpel("testcase", "in.onnx", "-o", "case")

    def read(name, kind):
        return kind.FromString(Path(f"case/test_data_set_0/{name}.pb").read_bytes())

    assert [i.name for i in onnx.load("case/model.onnx").graph.input] == ["x", "s", "o", "gain"]
    x, sequence = read("input_0", onnx.TensorProto), read("input_1", onnx.SequenceProto)
    assert (x.name, sequence.name) == ("x", "s")
    assert numpy_helper.to_optional(read("input_2", onnx.OptionalProto)) is None
    y = numpy_helper.to_array(x) * np.float32([2, 3])
    np.testing.assert_equal(numpy_helper.to_list(read("output_1", onnx.SequenceProto))[1], y)
    np.testing.assert_equal(numpy_helper.to_optional(read("output_2", onnx.OptionalProto)), y)
    assert "The results match" in scalpel("run", "case").stdout
    onnx.save_tensor(numpy_helper.from_array(y + 1, "y"), "case/test_data_set_0/output_0.pb")
    assert "differ in 1 of 4" in scalpel("run", "case", status=1).stdout
    assert "holds other files" in refusal("testcase", "in.onnx", "-o", ".")


def complaint(path):
    """Empty if the case passes, and None if ONNX Runtime itself does not pass it."""
    model = onnx.load(path)

    def read(stem, infos):
        files = (path.parent / f"test_data_set_0/{stem}_{i}.pb" for i in range(len(infos)))
        pairs = zip(infos, files, strict=True)
        return {info.name: numpy_helper.to_array(onnx.load_tensor(f)) for info, f in pairs if f.exists()}

    try:
        got = run(path, **read("input", model.graph.input))
        for name, want in read("output", model.graph.output).items():
            np.testing.assert_allclose(got[name], want, rtol=1e-3, atol=1e-7, strict=True)
    except Exception:  # Not tensors of numbers, no kernel, or other results.
        return None
    done = scalpel("run", path.parent, status=(0, 1, 2))
    return "" if done.returncode == 0 else f"{path.parent.name}: {done.stdout[-200:]} {done.stderr[:200]}\n"


def test_backend_cases_pass():
    paths = [path for path in backend_sweep(7) if path.name == "model.onnx" and "bernoulli" not in str(path)]
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(complaint, paths))
    assert not any(verdicts), "".join(filter(None, verdicts))
    assert verdicts.count("") > 150


@pytest.mark.parametrize("kind", ["int2", "uint2"])
def test_two_bit_results_keep_their_type(kind):
    (model,) = (path for path in backend_models() if path.parent.name == f"test_quantizelinear_{kind}")
    assert "match" in scalpel("run", model.parent).stdout


def test_a_refusal_leaves_out_onnx_runtimes_source_lines():
    write(ECHO, opset=99)
    message = refusal("run", "in.onnx")
    assert "Opset 99" in message
    assert "::" not in message


def test_a_string_that_is_no_unicode_is_named():
    write("g (string[1] x) => (string[1] y) { y = Identity(x) }")
    np.save("x.npy", np.array(["a"]))
    Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:-4] + b"\xff" * 4)
    assert "is not Unicode text" in refusal("run", "in.onnx", "--load-inputs", "x.npy")


def test_values_can_be_typed():
    write("g (float[3] scales, int64[2] rate) => (float[3] y, int64[2] z) { y = Neg(scales) z = Neg(rate) }")
    printed = scalpel("run", "in.onnx", "--load-inputs", "scales=[0.667, 1, 0.8]", "rate=16000").stdout
    assert "[-0.667, -1, -0.8]" in printed
    assert "[-16000, -16000]" in printed
    assert "which is float32[3]" in refusal("run", "in.onnx", "--load-inputs", "scales=[1, 2]")
    assert "'1.5' does not fit int64" in refusal("run", "in.onnx", "--load-inputs", "rate=1.5")


def test_a_failure_on_made_up_inputs_says_so():
    write("g (float[4] x, int64[1] dims) => (float[?] y) { y = Reshape(x, dims) }")
    flags = ["run", "in.onnx", "--val-range", "dims:[3,3]"]
    assert "'x', 'dims' were made up, which may be the cause" in refusal(*flags)
    assert "made up" not in refusal("run", "in.onnx", "--load-inputs", "x=0", "dims=3")
