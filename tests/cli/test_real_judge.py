"""The judge of tests/bench/real passes right models, and finds each kind of wrong one."""

import sys
from pathlib import Path

import numpy as np
import pytest
from program import ROOT, write

sys.path.insert(0, str(ROOT / "tests/bench"))
from real_judge import WrongModelError, judge, original_results
from real_passes import PASSES, Subject


def verdict(body, pass_name, rows=1):
    write("g (float[1,3] x) => (float[1,3] y) { y = Exp(x) }")
    np.savez("in.inputs.npz", x=np.array([[1, 2, 4]], "f"))
    write(f"g (float[{rows},3] x) => (float[{rows},?] y) {body}", "out.onnx")
    subject = Subject.load(Path("in.onnx"))
    return judge(Path("out.onnx"), subject, PASSES[pass_name], original_results(subject))


def test_right_models():
    assert verdict("{ a = Exp(x) y = Abs(a) }", "fold") == 0
    assert verdict("{ y = Exp(x) }", "batch", rows=2) == 0
    assert 0 < verdict("{ a = Exp(x) h = Cast<to=10>(a) r = Round(h) y = Cast<to=1>(r) }", "fp16") < 0.01


@pytest.mark.parametrize(
    "body",
    [
        "{ a = Exp(x) y = Round(a) }",
        "{ a = Neg(x) y = Sqrt(a) }",
        "{ a = Exp(x) y = Concat<axis=1>(a, a) }",
    ],
    ids=["values", "nan", "shape"],
)
def test_wrong_results(body):
    with pytest.raises(WrongModelError):
        verdict(body, "fold")


def test_mixed_samples():
    with pytest.raises(WrongModelError):
        verdict("<int64[2] order = {1, 0}> { a = Exp(x) y = Gather(a, order) }", "batch", rows=2)
