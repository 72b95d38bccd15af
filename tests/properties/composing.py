"""The properties of merging, and of the steps before and after a model."""

import sys
from pathlib import Path

import numpy as np
from judge import describe_difference
from runtime import RuntimeRefusal, open_session, run_session
from server import Finding
from steps import fed_tensors

sys.path.append(str(Path(__file__).parents[1] / "cli"))
import references

WIDER = {"float32": "float64", "float16": "float32", "int32": "int64", "uint8": "int32", "int8": "int64"}
AXES = "abcdefgh"


def halves_give_the_whole(exam):
    """Any tensor may be the cut, since the second half keeps what else it needs."""
    graph = exam.sample.model.graph
    outputs = [output.name for output in graph.output]
    inner = [
        name
        for node in graph.node
        for name in node.output
        if name in exam.sample.values and name not in outputs
    ]
    if not inner:
        return
    cut, second = exam.choose.pick(inner), exam.folder / "second.onnx"
    if not exam.edit([{"edit": "extract", "inputs": [cut], "keep_inputs": True}]):
        return
    exam.target.replace(second)
    if exam.edit([{"edit": "extract", "outputs": [cut]}, {"edit": "merge", "file": str(second)}]):
        expect(exam, "merge", exam.judge.results[0])


def a_copy_stands_beside_the_model(exam):
    if exam.edit([{"edit": "merge", "file": str(exam.source), "side_by_side": True, "prefix": "copy"}]):
        results = exam.judge.results[0]
        expect(exam, "merge", results | {f"copy_{name}": value for name, value in results.items()})


def ends_change_and_change_back(exam):
    ends = {declared.name: array for declared, array in fed_tensors(exam.sample)}
    ends |= {name: value for name, value in exam.judge.results[0].items() if isinstance(value, np.ndarray)}
    if not ends:
        return
    name = exam.choose.pick(list(ends))
    old, axes = ends[name].dtype.name, AXES[: ends[name].ndim]
    other = "".join(exam.choose.shuffled(list(axes)))
    steps = [{"edit": "io_layout", "layouts": [f"{name}:{a}:{b}"]} for a, b in [(axes, other), (other, axes)]]
    if old in WIDER:
        steps[1:1] = [{"edit": "io_type", "types": [f"{name}:{element}"]} for element in (WIDER[old], old)]
    if exam.edit(steps):
        expect(exam, "io_type and io_layout", exam.judge.results[0])


def an_image_gives_what_its_floats_give(exam):
    pictures = [
        item.name for item, array in fed_tensors(exam.sample) if array.ndim == 4 and array.dtype == "f"
    ]
    if not pictures or not exam.edit([{"edit": "image_input", "input": pictures[0], "layout": "nchw"}]):
        return
    feed = exam.sample.feeds[0]
    pixels = np.random.default_rng(0).integers(0, 256, feed[pictures[0]].shape, np.uint8)
    try:
        want = run_session(
            open_session(str(exam.source), False), feed | {pictures[0]: pixels / np.float32(255)}
        )
    except RuntimeRefusal:
        return
    expect(exam, "image_input", want, {pictures[0]: pixels.transpose(0, 2, 3, 1)})


def an_appended_step_is_numpys(exam):
    results = exam.judge.results[0]
    name, scores = exam.choose.pick(list(results.items()))
    is_plain = isinstance(scores, np.ndarray) and scores.dtype == "f" and scores.ndim and scores.size
    if not is_plain or not (abs(scores) < 1e6).all():
        return
    cases = [
        ({"edit": "append_softmax", "output": name}, {name: references.softmax(scores)}),
        ({"edit": "append_topk", "output": f"{name}:1"}, {f"{name}_values": references.top_k(scores, 1)[0]}),
    ]
    if scores.ndim == 3:
        mean = references.embedding(scores, np.ones(scores.shape[:2], "f"), normalises=False).astype("f")
        cases.append(
            (
                {"edit": "append_pooling", "output": name, "mask": "none", "no_normalize": True},
                {"embedding": mean},
            )
        )
        # No box overlaps another by more than all of it, so those of a negative size need no rule.
        if scores.shape[1] > 4:
            want = {"scores": references.detections(scores, iou=np.inf)["scores"]}
            cases.append(
                ({"edit": "append_nms", "output": name, "layout": "features-first", "iou": "1"}, want)
            )
    for step, want in cases:
        if exam.edit([step]):
            expect(exam, step["edit"], want)


def expect(exam, edit, want, changed_inputs=None):
    """The saved model gives these outputs, among others, on the first feed."""
    exam.tally[f"saved by {edit}"] += 1
    exam.judge.require_valid(exam.target)
    feed = exam.sample.feeds[0] | (changed_inputs or {})
    try:
        session = open_session(str(exam.target), optimised=False)
        taken = {item.name for item in [*session.get_inputs(), *session.get_overridable_initializers()]}
        got = run_session(session, {name: value for name, value in feed.items() if name in taken})
    except RuntimeRefusal as refusal:
        raise Finding(f"does not run: {refusal}") from None
    if difference := describe_difference(want, {name: got.get(name) for name in want}, exam.judge.tolerance):
        raise Finding(f"other results: {difference}")


PROPERTIES = [
    halves_give_the_whole,
    a_copy_stands_beside_the_model,
    ends_change_and_change_back,
    an_image_gives_what_its_floats_give,
    an_appended_step_is_numpys,
]
