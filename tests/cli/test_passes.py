"""What holds for every pass: on random graphs, and on ONNX's backend test models.

With THOROUGH in the environment, it takes more seeds and every model.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from program import IS_SANITIZED, backend_sweep, edit, run, scalpel
from random_models import random_model

PASSES = [
    ["--fold-constants"],
    ["--simplify"],
    ["--simplify"],
    ["--fp-to-fp16"],
    ["--fp-to-fp16", "--fp16-exclude-ops", "Tanh", "Add"],
    ["--opset", "18"],
    ["--opset", "21"],
    ["--cleanup", "--toposort"],
    ["--batch", "3"],
    ["--batch", "rows"],
    ["--override-input-shapes", "x:[3,4]"],
    ["--shape-inference"],
    ["--opset", "14"],
]


@pytest.mark.parametrize("seed", range(400 if "THOROUGH" in os.environ else 8 if IS_SANITIZED else 50))
def test_random_passes_keep_results_and_settle(seed):
    original = random_model(seed)
    onnx.save(original, "in.onnx")
    onnx.save(original, "out.onnx")
    x = np.random.default_rng(seed).uniform(-1, 1, (3, 4)).astype("f")
    wanted = {c: run("in.onnx", x=x, c=c) for c in (True, False)}
    tolerance = 1e-5
    for flags in random.Random(seed).sample(PASSES, 3):
        model, _ = edit(*flags, "--strict", source="out.onnx")
        assert edit(*flags, source="out.onnx", target="again.onnx")[0] == model, flags
        assert (model.doc_string, model.metadata_props) == ("kept", original.metadata_props)
        assert [i.name for i in model.graph.input] == ["x", "c"]
        tolerance = 2e-2 if "--fp-to-fp16" in flags else tolerance
        for c, want in wanted.items():
            got = run("out.onnx", x=x, c=c)
            assert list(got) == list(want)
            for name, value in want.items():
                slack = tolerance * max(1, np.abs(value).max())
                np.testing.assert_allclose(got[name], value, atol=slack, strict=True, err_msg=str(flags))


def load_case(path):
    """The model, its inputs and ONNX Runtime's results; or None if that cannot run it."""
    model = onnx.load(path)
    if not all(info.type.HasField("tensor_type") for info in (*model.graph.input, *model.graph.output)):
        return None
    if any(
        node.op_type.startswith(("Random", "Bernoulli")) for node in model.graph.node
    ) or "training" in str(path):
        return None
    files = sorted(path.parent.glob("test_data_set_0/input_*.pb"), key=lambda file: int(file.stem[6:]))
    tensors = (onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files)
    feed = {info.name: value for info, value in zip(model.graph.input, tensors, strict=False)}
    try:
        onnx.checker.check_model(model, full_check=True)
        return model, feed, run(path, **feed)
    except Exception:  # ONNX Runtime lacks the opset, the kernel or the type
        return None


def judge(path, flags, tolerance, may_refuse=False):
    """Whether the pass changed the model, or else a complaint."""
    case = load_case(path)
    if not case:
        return False
    model, feed, want = case
    target = f"{path.parent.parent.name}_{path.parent.name}.onnx"
    try:
        if scalpel("edit", path, "-o", target, *flags, status=(0, 2) if may_refuse else 0).returncode:
            return False
        if onnx.load(target) == model:
            return False
        onnx.checker.check_model(target, full_check=True)
        results = run(target, **feed)
        if "attention_3d_gqa" in target:  # ONNX Runtime's FP16 kernel gets this form wrong.
            results = dict(zip(results, ReferenceEvaluator(target).run(None, feed), strict=True))
        for name, got in results.items():
            if want[name].dtype.kind == "f":
                slack = tolerance * max(1, np.abs(want[name][np.isfinite(want[name])]).max(initial=0))
                np.testing.assert_allclose(got, want[name], atol=slack, strict=True)
            else:
                np.testing.assert_equal(got, want[name])
    except Exception as error:
        lacks_kernel = may_refuse and "NOT_IMPLEMENTED" in str(error)
        return False if lacks_kernel else f"{path.parent.name}: {' '.join(str(error).split())[:200]}"
    return True


@pytest.mark.parametrize(
    ("flags", "tolerance", "stride", "fewest"),
    [
        ("--simplify", 1e-5, 3, 100),
        ("--fp-to-fp16", 1e-2, 5, 100),
        ("--opset 11", 1e-5, 5, 70),
        ("--opset 24", 1e-5, 5, 170),
    ],
)
def test_backend_models_keep_their_results(flags, tolerance, stride, fewest):
    paths = backend_sweep(stride)
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(lambda p: judge(p, flags.split(), tolerance, "opset" in flags), paths))
    complaints = [verdict for verdict in verdicts if isinstance(verdict, str)]
    assert not complaints, "\n".join(complaints)
    assert verdicts.count(True) >= fewest
