import io
import pickle
import resource
import shutil
import zipfile
from pathlib import Path

import pytest
from program import SAMPLES, refusal, scalpel, write

SPEECH = SAMPLES / "speech.onnx"


def zipped(name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, "x")
    return data.getvalue()


def field(number, payload):
    return bytes([number << 3 | 2, len(payload)]) + payload


TF_GRAPH = field(1, field(1, b"x") + field(2, b"Placeholder"))

FILES = {
    "empty": b"",
    "truncated": SPEECH.read_bytes()[:5000],
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "HTML page": b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>",
    "PyTorch file": zipped("model/data.pkl"),
    "PyTorch checkpoint": pickle.dumps({"weight": 1}),
    "TensorFlow graph": TF_GRAPH,
    "TensorFlow SavedModel": b"\x08\x01" + field(2, field(2, TF_GRAPH)),
    "TensorFlow Lite": b"\x1c\0\0\0TFL3" + bytes(32),
    "safetensors": b'\x10\0\0\0\0\0\0\0{"w":{}}',
    "not an ONNX model": bytes(range(255, 0, -1)),
    "damaged": SPEECH.read_bytes().replace(b"\x22\x06Gather", b"\x27\x06Gather"),
}


@pytest.mark.parametrize("cause", FILES)
def test_the_message_names_the_file_and_the_cause(cause):
    Path("my model.onnx").write_bytes(FILES[cause])
    message = refusal("edit", "my model.onnx", "-o", "out.onnx")
    assert cause in message
    assert "my model.onnx" in message


def test_a_folder_points_to_its_models():
    assert "It is a folder. Choose a model in it: 'classifier.onnx'" in refusal("info", SAMPLES)
    Path("saved_model.pb").touch()
    assert "TensorFlow SavedModel" in refusal("info", ".")


def test_a_missing_file():
    assert "no such file" in refusal("info", "absent.onnx")


def test_read_only_targets():
    shutil.copy(SPEECH, "out.onnx")
    Path("out.onnx").chmod(0o444)
    assert "the file is read-only" in refusal("edit", SPEECH, "-o", "out.onnx", "--save-external-data")
    Path("locked").mkdir(0o555)
    assert "is read-only" in refusal("edit", SPEECH, "-o", "locked/new/out.onnx")
    assert "it is a folder" in refusal("edit", SPEECH, "-o", "locked")


@pytest.mark.parametrize("flags", [[], ["--save-external-data"], ["--no-save-all-tensors-to-one-file"]])
def test_running_out_of_room_keeps_the_old_model(flags):
    shutil.copy(SAMPLES / "classifier.onnx", "out.onnx")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    assert "larger than this disk" in refusal("edit", SPEECH, "-o", "out.onnx", *flags, preexec_fn=limit)


def test_the_window_without_a_display_names_the_commands():
    assert "need none: info, bounds, edit, extract" in refusal(SPEECH)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["inf", SPEECH], "Did you mean 'info'"),
        (["edit", SPEECH], "--output is required"),
        (["edit", SPEECH, "-o", "o.onnx", "--clean-up"], "Did you mean '--cleanup'"),
        (["edit", SPEECH, "-o", "o.onnx", "--bound-all-readers"], "has no effect without"),
        (["edit", SPEECH, "-o", "o.onnx", "--inline-data", "--save-external-data"], "contradict"),
        (["edit", SPEECH, "-o", "o.onnx", "--external-data-size-threshold", "1X"], "not a byte count"),
        (["edit", SPEECH, "-o", "o.onnx", "--save-external-data", "../w.bin"], "in the model's folder"),
        (["render", SPEECH, "-o", "o.gif"], "must end in"),
        (["info", SPEECH, "other.onnx"], "one too many"),
    ],
)
def test_bad_usage(args, message):
    assert message in refusal(*args)


@pytest.mark.parametrize("count", [-(2**63), 2**63 - 1])
def test_a_scan_with_an_absurd_number_of_scanned_inputs(count):
    model = write("""g (float[2] x) => (float[2] y) {
        y = Scan(x) <num_scan_inputs = 1, body = b (float v) => (float w) { w = Neg(v) }> }""")
    model.graph.node[0].attribute[0].i = count
    Path("in.onnx").write_bytes(model.SerializeToString())
    assert "Saved" in scalpel("edit", "in.onnx", "-o", "out.onnx", "--fp-to-fp16").stderr
