"""Chooses the probes that tell most about each operator, and asks a compiler about them."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass

import onnx
from corpus import Isolation
from probes import Probe, features_of, plainer, probes_in, refed, reranked, retyped
from runtime import RuntimeRefusal, open_session, run_session

MOST_FOUND_PROBES = 36  # For each operator.
VARIED_PROBES = 2
ISOLATION = Isolation()


@dataclass
class Answer:
    probe: Probe
    features: dict
    refusal: str | None


def signature(features):
    return frozenset((key, frozenset(values)) for key, values in features.items())


def valid_probes(probes):
    for probe in probes:
        try:
            model = probe.model()
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            continue
        yield probe, model, features_of(probe, model)


def runs(model, feed):
    """ONNX's checker passes many a node whose shapes do not fit."""
    try:
        return bool(run_session(open_session(model.SerializeToString(), optimised=False), feed))
    except RuntimeRefusal:
        return False


def most_varied(candidates):
    """Each next one has the values that have been seen least."""
    rest = list({signature(entry[2]): entry for entry in candidates}.values())
    seen = Counter()

    def novelty(entry):
        pairs = [(key, value) for key, values in entry[2].items() for value in values]
        return sum(4.0 ** -seen[pair] for pair in pairs)

    for _ in range(min(MOST_FOUND_PROBES, len(rest))):
        chosen = rest.pop(max(range(len(rest)), key=lambda position: novelty(rest[position])))
        seen.update((key, value) for key, values in chosen[2].items() for value in values)
        yield chosen


def is_float(probe):
    return any(array is not None and array.dtype == "float32" for array in probe.inputs[:1])


def probes_by_operator(cases):
    found = defaultdict(list)
    for case in cases:
        for probe in probes_in(case):
            found[probe.operator].append(probe)
    return dict(sorted(found.items()))


def question(compiler, found):
    """The probes that were found in models, and then variants of those that the compiler takes."""
    answers = {}

    def ask(entries):
        for probe, model, features in entries:
            if signature(features) not in answers:
                answers[signature(features)] = Answer(probe, features, compiler.refusal(model, probe.feed()))

    def taken():
        """The plainest first, and of those the newest."""
        probes = [answer.probe for answer in answers.values() if not answer.refusal]
        return sorted(
            probes, key=lambda p: (not is_float(p), len(p.fed), -p.schema.since_version, -len(p.inputs))
        )

    some = random.Random(0).sample(found, min(len(found), 20 * MOST_FOUND_PROBES))
    ask(most_varied(valid_probes(some)))
    for answer in [answer for answer in answers.values() if answer.refusal]:
        ask(valid_probes(plainer(answer.probe)))
    for probe in taken()[:VARIED_PROBES]:
        ask(valid_probes([*retyped(probe), *refed(probe)]))
        ask(
            entry
            for entry in valid_probes(reranked(probe))
            if ISOLATION.call(runs, entry[1], entry[0].feed())
        )
    return list(answers.values())
