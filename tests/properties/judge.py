"""Holds an edited model against its original, with ONNX's full checker and ONNX Runtime alone."""

import re
from contextlib import suppress

import numpy as np
import onnx
from generator.scope import Unfit, all_nodes
from oracle_limits import (
    REDUCING,
    SUMMING,
    divides_by_no_variance,
    has_disputed_shape,
    has_other_bias,
    has_other_features,
    has_unfitting_values,
    has_unfitting_window,
    reads_empty,
    reduces_despite_no_axes,
    stacks_nothing,
)
from runtime import RuntimeRefusal, open_session, run_session
from server import Finding

CHECKER_ERRORS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError)

# A rounding error before one of these can change its result by any amount.
DISCONTINUOUS = set(
    """Acos Acosh ArgMax ArgMin Asin Atanh Bernoulli Binarizer Cast CastLike Ceil Dropout
    DynamicQuantizeLinear Equal Floor Greater GreaterOrEqual GridSample Hardmax IsInf IsNaN LabelEncoder
    Less LessOrEqual LinearClassifier MaxRoiPool Mod Multinomial NonMaxSuppression NonZero QuantizeLinear
    RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range RoiAlign Round Shrink Sign
    SVMClassifier Tan ThresholdedRelu TopK TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor
    Unique""".split()  # noqa: SIM905
)
LARGEST_IN_HALF = 1000


def describe_difference(want, got, tolerance):
    """None if they are the same. The tolerance is relative to the largest value; None allows any values."""
    if type(want) is not type(got):
        return f"{type(got).__name__} in place of {type(want).__name__}"
    if isinstance(want, dict):
        if list(want) != list(got):
            return f"the keys {list(got)} in place of {list(want)}"
        return describe_difference(list(want.values()), list(got.values()), tolerance)
    if isinstance(want, list):
        if len(want) != len(got):
            return f"{len(got)} members in place of {len(want)}"
        differences = (describe_difference(*pair, tolerance) for pair in zip(want, got, strict=True))
        return next(filter(None, differences), None)
    if want is None:
        return None
    want, got = np.asarray(want), np.asarray(got)
    if want.dtype != got.dtype:
        return f"{got.dtype} in place of {want.dtype}"
    if tolerance is None:
        return None
    if want.shape != got.shape:
        return f"the shape {got.shape} in place of {want.shape}"
    if want.dtype.kind == "f":
        largest = float(np.abs(want[np.isfinite(want)]).max(initial=1))
        is_same = np.allclose(got.astype(float), want.astype(float), 0, tolerance * largest, equal_nan=True)
    else:
        is_same = np.array_equal(got, want)
    return None if is_same else f"the values {got.ravel()[:8]} in place of {want.ravel()[:8]}"


def results_by_feed(session, feeds):
    results = {}
    for number, feed in enumerate(feeds):
        with suppress(RuntimeRefusal):
            results[number] = run_session(session, feed)
    return results


def operators_of(model):
    graphs = [model.graph, *model.functions]
    return {node.op_type for graph in graphs for node in all_nodes(graph.node) if node.domain != "local"}


def inner_tensors(sample, feed):
    """Of the main graph. There are none if the model does not run."""
    model = onnx.ModelProto()
    model.CopyFrom(sample.model)
    del model.graph.output[:]
    names = [name for node in model.graph.node for name in node.output if name in sample.values]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    with suppress(RuntimeRefusal):
        return feed | run_session(open_session(model.SerializeToString(), optimised=False), feed)
    return {}


def is_valid_with(model, feed):
    """ONNX Runtime lets some sizes pass that ONNX forbids, and nothing is promised for those."""
    pinned = onnx.ModelProto()
    pinned.CopyFrom(model)
    for declared in pinned.graph.input:
        if isinstance(feed.get(declared.name), np.ndarray):
            for dim, size in zip(declared.type.tensor_type.shape.dim, feed[declared.name].shape, strict=True):
                dim.dim_value = size
    try:
        onnx.shape_inference.infer_shapes(pinned, strict_mode=True)
    except CHECKER_ERRORS:
        return False
    return True


class Judge:
    """Raises Unfit unless the original is valid, and runs to the same results each time."""

    def __init__(self, sample):
        self.sample = sample
        original = sample.model.SerializeToString()
        try:
            onnx.checker.check_model(original, full_check=True)
            self.results = results_by_feed(open_session(original, optimised=False), sample.feeds)
        except (*CHECKER_ERRORS, RuntimeRefusal) as error:
            raise Unfit(str(error)) from None
        if 0 not in self.results or reads_empty(sample.model, sample.values, SUMMING):
            raise Unfit("it does not run to one result")
        if any(
            errs(sample.model, sample.values) for errs in (divides_by_no_variance, reduces_despite_no_axes)
        ):
            raise Unfit("the runtime and the standard disagree")
        self.tensors = {0: sample.values}  # For each feed that counts.
        if 1 in self.results and is_valid_with(sample.model, sample.feeds[1]):
            tensors = inner_tensors(sample, sample.feeds[1])
            if self.can_judge_second(sample.values | tensors):
                self.tensors[1] = tensors
        self.floats = [value for value in sample.values.values() if value.dtype.kind == "f"]
        self.tolerance = 1e-2 if any(value.dtype == np.float16 for value in self.floats) else 1e-4
        # Where the optimiser breaks the original, it has no say about the edit.
        self.trusts_optimiser = self.is_reproduced(original, optimised=True)
        if not self.trusts_optimiser and not self.is_reproduced(original, optimised=False):
            raise Unfit("it does not run to one result")
        self.reduces_empty = reads_empty(sample.model, sample.values, REDUCING)
        self.trusts_optimiser &= not self.reduces_empty and not has_disputed_shape(sample.model)

    def can_judge_second(self, tensors):
        model = self.sample.model
        return not (
            reads_empty(model, tensors, f"{SUMMING}|{REDUCING}")
            or has_other_features(model, self.sample.values, tensors)
            or has_other_bias(model, self.sample.values, tensors)
            or has_unfitting_window(model, tensors)
            or has_unfitting_values(model, self.sample.values, tensors)
            or divides_by_no_variance(model, tensors)
            or stacks_nothing(model, tensors)
        )

    def is_reproduced(self, model, optimised):
        try:
            self.require_same_run(model, optimised, self.tensors, self.tolerance)
        except Finding:
            return False
        return True

    def coarse_tolerance(self, coarseness):
        largest = max((float(np.abs(value).max(initial=1)) for value in self.floats), default=1)
        is_finite = all(np.isfinite(value).all() for value in self.floats)
        if not is_finite or largest > LARGEST_IN_HALF or operators_of(self.sample.model) & DISCONTINUOUS:
            return None
        return 1e-2 * coarseness * largest

    def require_same_run(self, model, optimised, feed_numbers, tolerance):
        how = "optimised" if optimised else "unoptimised"
        try:
            session = open_session(model, optimised)
        except RuntimeRefusal as refusal:
            # Some opsets lack a kernel. That counts where users meet it: with the optimisations.
            if not optimised and re.search("not find an implementation|Failed to find kernel", str(refusal)):
                return
            raise Finding(f"does not load {how}: {refusal}") from None
        for number in feed_numbers:
            try:
                got = run_session(session, self.sample.feeds[number])
            except RuntimeRefusal as refusal:
                raise Finding(f"does not run {how}: on feed {number}, {refusal}") from None
            if difference := describe_difference(self.results[number], got, tolerance):
                raise Finding(f"other results {how}: on feed {number}, {difference}")

    def require_valid(self, path):
        try:
            onnx.checker.check_model(path, full_check=True)
        except CHECKER_ERRORS as error:
            raise Finding(f"invalid: {error}") from None

    def require_same(self, path, feed_count=2, coarseness=0):
        """Only so many feeds, from the first, still fit the model."""
        self.require_valid(path)
        if coarseness and self.reduces_empty:
            return
        # The values inside the model are known for the first feed alone.
        fitting = min(feed_count, 1) if coarseness else feed_count
        feed_numbers = [number for number in self.tensors if number < fitting]
        tolerance = self.coarse_tolerance(coarseness) if coarseness else self.tolerance
        self.require_same_run(str(path), False, feed_numbers, tolerance)
        if self.trusts_optimiser:
            self.require_same_run(str(path), True, feed_numbers, tolerance)
