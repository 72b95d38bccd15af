"""Turns a compiler's answers about one operator into the forms of a table."""

import math
from collections import defaultdict

import onnx
from probes import type_name

# A restriction must explain so many refusals, unless it is one of types or of what is constant or absent.
LEAST_SUPPORT = 2
LEAST_GAIN_OF_A_SPLIT = 4
PLAIN_NUMBERS = {0, 1, 2, -0.75}
HIGHEST_RANK = 8
NEWEST_OPSET = onnx.defs.onnx_opset_version()


class Between:
    """A range that can stand in for a set of allowed values."""

    def __init__(self, lowest, highest):
        self.lowest, self.highest = lowest, highest

    def issuperset(self, values):
        return all(self.lowest <= value <= self.highest for value in values)


def passes(answer, form):
    return all(allowed.issuperset(answer.features.get(key, ())) for key, allowed in form.items())


def restrictions_that_keep(taken, refused):
    """Each lets all that was taken pass."""
    for key in sorted({key for answer in refused for key in answer.features}, key=plausibility):
        seen = set().union(*(answer.features.get(key, ()) for answer in taken))
        if key[0] == "attributes":
            # A number that takes many values, or an odd one, may well take any.
            if (len(seen) <= 1 and seen <= PLAIN_NUMBERS) or all(isinstance(value, str) for value in seen):
                yield key, seen, 1 if seen and len(taken) > 3 else LEAST_SUPPORT
        elif key[-1] in ("absent", "constant"):
            if not seen:
                yield key, seen, 1
        elif key[-1] == "types" and seen:
            yield key, seen, 1
        elif seen:
            yield key, Between(min(seen), math.inf), LEAST_SUPPORT if key == ("opsets",) else 1
            yield key, Between(0, max(seen)), LEAST_SUPPORT if key == ("opsets",) else 1


def plausibility(key):
    """Among restrictions that explain as much, the first in this order wins."""
    order = ["types", "absent", "constant", "attributes", "rank", "opsets"]
    return order.index("attributes" if key[0] == "attributes" else key[-1]), key


def tighten(form, taken, refused):
    """Returns the form with further restrictions, and the refusals that it still does not explain."""
    form = dict(form)
    candidates = list(restrictions_that_keep(taken, refused))
    while True:
        gains = [
            sum(not passes(answer, {key: allowed}) for answer in refused) for key, allowed, _ in candidates
        ]
        useful = [position for position, gain in enumerate(gains) if gain >= candidates[position][2]]
        if not useful:
            return form, refused
        key, allowed, _ = candidates[max(useful, key=gains.__getitem__)]
        if isinstance(allowed, Between) and key in form:
            allowed = Between(max(allowed.lowest, form[key].lowest), min(allowed.highest, form[key].highest))
        form[key] = allowed
        refused = [answer for answer in refused if passes(answer, form)]


def halves(taken):
    """Ways to part what was taken, by an attribute."""
    for key in sorted({key for answer in taken for key in answer.features if key[0] == "attributes"}):
        for value in sorted({value for answer in taken for value in answer.features.get(key, ())}, key=str):
            inside = [answer for answer in taken if value in answer.features.get(key, ())]
            outside = [answer for answer in taken if value not in answer.features.get(key, ())]
            is_always_there = all(answer.features.get(key) for answer in taken)
            if is_always_there and min(len(inside), len(outside)) >= LEAST_GAIN_OF_A_SPLIT:
                yield inside, outside


def learn(taken, refused):
    """One form, or two if that explains clearly more."""
    form, unexplained = tighten({}, taken, refused)

    def left_by(parts):
        return len({id(answer) for part in parts for answer in tighten(form, part, unexplained)[1]})

    best = min(halves(taken), key=left_by, default=None)
    if best is None or len(unexplained) - left_by(best) < LEAST_GAIN_OF_A_SPLIT:
        return [form]
    return [tighten(form, part, unexplained)[0] for part in best]


def with_untried_types(form, answers, usual):
    """A type that was never tried in a place is taken if it is one of the compiler's usual ones."""
    tried = defaultdict(set)
    for answer in answers:
        for key, values in answer.features.items():
            tried[key] |= values
    types = {key: form.get(key, values) for key, values in tried.items() if key[-1] == "types"}
    for key, allowed in types.items():
        possible = {name for answer in answers for name in schema_types(answer.probe, *key[:2])}
        allowed = allowed | (usual & possible) - tried[key]
        if not allowed >= possible:
            form = {**form, key: allowed}
    return form


def schema_types(probe, side, name):
    for formal in getattr(probe.schema, side):
        if formal.name == name:
            for text in formal.types:
                element = text.removeprefix("tensor(").removesuffix(")").upper()
                if text.startswith("tensor("):
                    yield type_name(onnx.TensorProto.DataType.Value(element))


def opset_range(probe, allowed):
    """A feature is the opset in which the operator last changed. The table wants all until the next."""
    schemas = onnx.defs.get_all_schemas_with_history()
    changes = [
        s.since_version for s in schemas if (s.name, s.domain) == (probe.node.op_type, probe.node.domain)
    ]
    following = min((version for version in changes if version > allowed.highest), default=NEWEST_OPSET + 1)
    return [max(allowed.lowest, 1), following - 1]


def as_json(form, probe):
    entry = {}
    for key, allowed in sorted(form.items()):
        if key == ("opsets",):
            entry["opsets"] = opset_range(probe, allowed)
        elif key[0] == "attributes":
            entry.setdefault("attributes", {})[key[1]] = sorted(allowed)
        else:
            side, name, aspect = key
            operand = entry.setdefault(side, {}).setdefault(name, {})
            if aspect == "types":
                operand["types"] = allowed
            elif aspect == "rank":
                operand["rank"] = [allowed.lowest, min(allowed.highest, HIGHEST_RANK)]
            else:
                operand[aspect] = True
    return entry


def forms_for(answers, usual_types):
    taken = [answer for answer in answers if not answer.refusal]
    forms = learn(taken, [answer for answer in answers if answer.refusal])
    return [as_json(with_untried_types(form, answers, usual_types), taken[0].probe) for form in forms]
