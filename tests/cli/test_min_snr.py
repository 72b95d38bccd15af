import json
from pathlib import Path

import numpy as np
import pytest
from networks import network, save_samples, snr, stack_of_products
from program import SAMPLES, edit, scalpel


def kept(*flags):
    edit(*flags, "--save-recipe", "r.json")
    return json.loads(Path("r.json").read_text())["steps"][0]["calibrated"]


@pytest.mark.parametrize(
    "flags", [["int8"], ["int8", "--quantize-for", "tensorrt"], ["int8-dynamic"]], ids=lambda flags: flags[-1]
)
def test_the_one_layer_that_does_the_damage_stays_in_float(flags):
    stack_of_products(12, outlier_at=7)
    flags = ["--quantize", *flags, *save_samples()]
    edit(*flags)
    assert snr() < 5
    assert kept(*flags, "--min-snr", "22") == ["t8"]
    assert snr() > 21


def test_a_higher_aim_keeps_more_layers():
    stack_of_products(12)
    flags = ["--quantize", "int4", *save_samples(), "--min-snr"]
    assert kept(*flags, "5") == []
    counts = []
    for aim in (14, 17):
        counts.append(len(kept(*flags, str(aim))))
        assert aim - 1 < snr() < aim + 2
    assert 0 < counts[0] < counts[1] < 12


def test_an_aim_out_of_reach_is_a_no():
    stack_of_products(4)
    done = scalpel("edit", "in.onnx", "-o", "out.onnx", "--quantize", "int4", "--min-snr", "60", status=1)
    assert "INT4 cannot give 60 dB" in done.stderr
    assert "with 3 of 4 nodes in FP32" in done.stderr
    assert not Path("out.onnx").exists()


def test_the_parts_of_a_joined_output_count_each_for_itself():
    lopsided = np.eye(32)
    lopsided[0, 0] = 1000
    network(
        """g (float[4,32] x) => (float[4,64] y) {
            a = MatMul(x, w1) boxes = Mul(a, pixels)
            b = Mul(x, widths) c = MatMul(b, w2) scores = Tanh(c)
            y = Concat<axis=1>(boxes, scores)
        }""",
        w1=(32, 32),
        pixels=640,
        widths=lopsided.diagonal(),
        w2=np.eye(32),
    )
    assert kept("--quantize", "int8", "--min-snr", "30", *save_samples()) == ["c"]
    assert snr(np.s_[:, 32:]) > 30


@pytest.mark.parametrize("flag", ["--fp-to-fp16", "--fp-to-bf16"])
def test_16_bits_get_the_same_search(flag):
    network(
        """g (float[4,8] x) => (float[4,8] y) {
            a = MatMul(x, w) high = Add(a, offset) low = Sub(high, offset) r = Tanh(low) y = MatMul(r, w)
        }""",
        w=(8, 8),
        offset=4000,
    )
    samples = save_samples()
    scalpel(
        "edit",
        "in.onnx",
        "-o",
        "out.onnx",
        flag,
        "--min-snr",
        "35",
        *samples,
        "--verify",
        "--save-recipe",
        "r.json",
    )
    assert json.loads(Path("r.json").read_text())["steps"][0]["calibrated"] == ["high", "low"]


def test_made_up_inputs_are_owned_up_to():
    stack_of_products(2)
    assert "were made up" in edit("--quantize", "int8-dynamic", "--min-snr", "10")[1]


def test_what_predicts_a_length_stays_in_float():
    Path("in.onnx").write_bytes((SAMPLES / "speech.onnx").read_bytes())
    assert kept("--quantize", "int8-dynamic", "--min-snr", "10") == ["embedded", "projected"]
