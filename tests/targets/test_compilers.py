"""The real compilers have the last word on the tables, the cures and the manual."""

import json
import os
import re
import shlex
import shutil
import subprocess
from itertools import islice
from pathlib import Path

import onnx
import pytest
from agreement import small_verdicts, tally
from compilers import TARGETS
from corpus import backend_cases
from cure_cases import MASKS, SEQUENCES, SQUEEZE_THEN_CONV, repeat_interleave
from networks import network, save_samples
from program import PROGRAM, ROOT, SAMPLES, ask, edit, scalpel, write

PYTHON = os.environ["SCALPEL_COMPILERS_PYTHON"]
COMPILE = ("--compile", "--python", PYTHON)


def compiled(model, target, *flags):
    return json.loads(
        scalpel("check", model, "--target", target, "--json", *COMPILE, *flags, status=[0, 1]).stdout
    )


def assert_fitting_cures(model, target, *answers, inputs=(), profile=()):
    """The table alone chooses the cures, and the compiler judges them."""
    assert compiled(model, target, *inputs)["errors"]
    fit = [PROGRAM, "edit", model, "-o", "fit.onnx", "--for-target", target, *answers, *inputs]
    done = subprocess.run(fit, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "The results match." in done.stderr
    assert compiled("fit.onnx", target, *profile)["problems"] == []


@pytest.mark.parametrize(
    ("sample", "target", "answers"),
    [
        ("speech", "tensorrt-rtx", ["--freeze-input", "speed=1"]),
        ("control_flow", "tensorrt-rtx", []),
        ("control_flow", "openvino", []),
        ("classifier", "qnn", ["--set-dim", "batch=1"]),
    ],
)
def test_the_samples_are_cured(sample, target, answers):
    assert_fitting_cures(SAMPLES / f"{sample}.onnx", target, *answers)


CURED = {
    "repeat_interleave": (repeat_interleave(), "tensorrt-rtx"),
    "collecting loop": (SEQUENCES["joined by a loop"], "tensorrt-rtx"),
    "mask": (MASKS["dynamo"], "tensorrt-rtx"),
    "two ranks": (SQUEEZE_THEN_CONV, "tensorrt-rtx"),
    "placeholders": ('g (float["?",3,"?"] x) => (float["?",3,"?"] y) { y = Relu(x) }', "tensorrt-rtx"),
    "list": (SEQUENCES["listed and changed"], "qnn"),
    "float64": ("g (double[2] x) => (double[2] y) { y = Tanh(x) }", "qnn"),
    "bool": ("g (bool[2] c, bool[2] a) => (bool[2] y) { y = Equal(c, a) }", "qnn"),
}


@pytest.mark.parametrize("name", CURED)
def test_each_cure_satisfies_the_compiler(name):
    text, target = CURED[name]
    write(text)
    sizes = {"two ranks": ["--sample-dim", "n=1"], "placeholders": ["--input-shapes", "x:[1,3,5]"]}
    assert_fitting_cures(
        "in.onnx",
        target,
        inputs=sizes.get(name, []),
        profile=["--max-shapes", "x:[2,1,1,4]"] * (name == "two ranks"),
    )


def test_refusals_land_on_their_nodes():
    def errors(model, target):
        return [
            (p["kind"], p["node"]) for p in compiled(model, target)["problems"] if p["severity"] == "error"
        ]

    assert errors(SAMPLES / "detector.onnx", "tensorrt-rtx") == [("target_compiler", "NonMaxSuppression_12")]
    write("g (float[2,2] x) => (float y) { r = Relu(x) y = Det(r) }")
    assert errors("in.onnx", "qnn") == [("target_cpu", "y")]
    assert errors("in.onnx", "openvino") == [("target_compiler", "y")]


def test_the_trtexec_line_has_the_profile():
    shapes = ("--input-shapes", "image:[4,3,32,32]", "--min-shapes", "image:[1,3,32,32]")
    verdict = compiled(SAMPLES / "classifier.onnx", "tensorrt-rtx", *shapes)
    assert verdict["judge"] == {"kind": "compiler", "name": "TensorRT for RTX", "version": "1.7.1.116"}
    assert verdict["command"].endswith(
        "--minShapes=image:1x3x32x32 --optShapes=image:4x3x32x32 --maxShapes=image:8x3x32x32"
    )


def test_a_refusal_is_reduced_to_its_cause():
    scalpel("reduce", SAMPLES / "speech.onnx", "-o", "small.onnx", "--target", "tensorrt-rtx", *COMPILE)
    left = [node.op_type for node in onnx.load("small.onnx").graph.node]
    assert left[-1] == "Range"
    assert len(left) <= 6
    assert "is a shape tensor" in compiled("small.onnx", "tensorrt-rtx")["problems"][0]["message"]


@pytest.mark.parametrize("page", ["jobs/tensorrt", "jobs/qualcomm", "compilers"])
def test_the_manual_ends_in_a_real_build(page):
    shutil.copytree(SAMPLES, "resources/samples")
    [block] = re.findall("```sh\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    *steps, last = [shlex.split(line, comments=True)[1:] for line in block.replace("\\\n", "").splitlines()]
    for words in steps:
        scalpel(*words, status=[0, 1])
    assert "by the compiler itself" in scalpel(*last, "--python", PYTHON).stderr


@pytest.mark.parametrize("target", TARGETS)
def test_a_table_agrees_with_its_compiler_on_some_of_onnxs_models(target):
    counts = tally(small_verdicts(islice(backend_cases(), 0, None, 29), target))
    assert 0 < counts["taken"] < counts["models"]
    assert counts["false passes"] + counts["false refusals"] <= 3


def fetched(name, script):
    folder = Path(os.environ.get("SCALPEL_MODELS", Path(PYTHON).parents[2] / "real-models"))
    export = (
        f'source {ROOT}/tests/bench/environment.sh; ensure_exporters; "$exporters/bin/python" "$here/$0" "$@"'
    )
    subprocess.run(["bash", "-c", export, script, folder, name], check=True)
    return folder / f"{name}.onnx"


FIXED_LENGTH = ["--set-dim", "batch=1", "sequence=16"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "script", "target", "answers"),
    [
        ("length_regulator", "make_models.py", "tensorrt-rtx", ["--freeze-input", "length_scale=1"]),
        ("smollm2_opset23", "pattern_models.py", "tensorrt-rtx", []),
        ("smollm2_opset23", "pattern_models.py", "qnn", FIXED_LENGTH),
        (
            "piper",
            "real_models.py",
            "tensorrt-rtx",
            ["--freeze-input", "scales=[0.667, 1, 0.8]", "--set-unbounded-dds-upper-bound", "2000"],
        ),
        ("bert", "real_models.py", "qnn", FIXED_LENGTH),
        ("vit_dynamo", "make_models.py", "qnn", ["--set-dim", "batch=1"]),
    ],
)
def test_real_models_are_cured(name, script, target, answers):
    assert_fitting_cures(fetched(name, script), target, *answers)


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("tensorrt-rtx", ["int8", "--quantize-for", "tensorrt"]),
        ("tensorrt-rtx", ["int4", "--quantize-for", "tensorrt"]),
        ("qnn", ["int8", "--quantize-for", "qnn"]),
        ("qnn", ["int8", "--quantize-for", "qnn", "--quantize-activation-bits", "16"]),
    ],
)
def test_each_quantised_form_passes_its_compiler(target, flags):
    network(
        """g (float[1,3,8,8] x) => (float[1,8,64] y) <int64[3] rows = {1, 8, 64}> {
            a = Conv<pads=[1,1,1,1]>(x, w1, b1) r = Relu(a) b = Conv(r, w2) s = Add(b, r) t = Reshape(s, rows)
            n = LayerNormalization(t, gain, b2) m = MatMul(n, w3) z = Add(m, b2) y = Sigmoid(z)
        }""",
        w1=(8, 3, 3, 3),
        b1=(8,),
        w2=(8, 8, 1, 1),
        gain=(64,),
        b2=(64,),
        w3=(64, 64),
    )
    assert "In integers" in edit("--quantize", *flags, *save_samples())[1]
    assert compiled("out.onnx", target)["problems"] == []
    assert ask("check", "out.onnx", "--target", target)["problems"] == []
