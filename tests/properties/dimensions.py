"""Every dimension and value that the program calls certain is the one of a real run."""

import re

import numpy as np
from oracle_limits import has_unfitting_window
from server import Finding
from steps import named_sizes


def holds(claim, number, sizes, unknowns):
    if isinstance(claim, int):
        return claim == number
    formula = claim["formula"]
    if claim["has_unknowns"] or set(re.findall(r"\bn\d+", formula)) - set(sizes):
        return unknowns.setdefault(formula, number) == number
    return eval(formula, {"__builtins__": {"min": min, "max": max}}, sizes) == number


def require_true_facts(facts, tensors, sizes):
    """Returns how many numbers were checked."""
    unknowns, count = {}, 0
    for fact in facts:
        tensor = tensors.get(fact["name"])
        if not isinstance(tensor, np.ndarray):
            continue
        for kind, numbers in (("dims", tensor.shape), ("values", tensor.ravel().tolist())):
            claims = fact[kind]
            if claims is None:
                continue
            count += len(claims)
            pairs = zip(claims, numbers, strict=False)
            if len(claims) != len(numbers) or not all(holds(*pair, sizes, unknowns) for pair in pairs):
                shown = [claim if isinstance(claim, int) else claim["formula"] for claim in claims]
                raise Finding(f"wrong {kind}: {fact['name']} has {list(numbers)}, not {shown}, with {sizes}")
    return count


def check_dimensions(server, judge, path):
    if judge.reduces_empty or has_unfitting_window(judge.sample.model, judge.sample.values):
        return 0
    folded, shown = server.ask("folded facts", path), server.ask("shown facts", path)
    count = 0
    for feed_number, tensors in judge.tensors.items():
        sizes = named_sizes(judge.sample, feed_number)
        count += require_true_facts(folded, tensors, sizes)
        # What is only shown takes a named dimension to be at least 1.
        if all(sizes.values()):
            count += require_true_facts(shown, tensors, sizes)
    return count
