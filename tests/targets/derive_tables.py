"""Writes the tables of resources/tables from the compilers' answers. `./check --targets --derive` runs it.

What no model of one node can show stands in stated/. Its "operators" are not asked about, and its "additions"
are laid over the forms that are learned.
"""

import json
import sys
from collections import Counter

from compilers import HERE, TABLES, TARGETS, Compiler
from corpus import LEARNED_ROUNDS, backend_cases, generated_cases
from learning import forms_for
from questioning import probes_by_operator, question

# A type counts as one of the compiler's own if it takes it in this share of the probes that have it.
USUAL_SHARE = 0.25
TYPE_SETS = {
    "floats": {"float32", "float16", "bfloat16"},
    "integers": {"int32", "int64"},
    "small_integers": {"int8", "uint8", "int16", "uint16"},
}


def usual_types(answers):
    asked, taken = Counter(), Counter()
    for answer in answers:
        types = {name for key, names in answer.features.items() if key[-1] == "types" for name in names}
        asked.update(types)
        taken.update(() if answer.refusal else types)
    return {name for name, count in asked.items() if taken[name] >= USUAL_SHARE * count}


def with_type_sets(entry):
    if isinstance(entry, list):
        return [with_type_sets(item) for item in entry]
    if isinstance(entry, set):
        sets = [name for name, members in TYPE_SETS.items() if members <= entry]
        return [*sets, *sorted(entry.difference(*(TYPE_SETS[name] for name in sets)))]
    return {key: with_type_sets(value) for key, value in entry.items()} if isinstance(entry, dict) else entry


def as_text(table):
    """With a line for each operator."""
    lines = [
        f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in table.items() if key != "operators"
    ]
    operators = [
        f"    {json.dumps(name)}: {json.dumps(forms)}" for name, forms in sorted(table["operators"].items())
    ]
    return "\n".join(["{", *lines, '  "operators": {', ",\n".join(operators), "  }", "}", ""])


def merged(form, addition):
    if not isinstance(addition, dict):
        return addition
    return form | {key: merged(form.get(key, {}), value) for key, value in addition.items()}


def derive(target, probes):
    table = json.loads((HERE / f"stated/{target}.json").read_text())
    compiler = Compiler(target)
    answers = {
        name: question(compiler, found) for name, found in probes.items() if name not in table["operators"]
    }
    if "shape_input_types" in table:
        # That is a rule of its own, and says nothing about the operator.
        answers = {
            name: [
                a
                for a in some
                if not any(words in (a.refusal or "") for words in ("is a shape tensor", "isInFlight"))
            ]
            for name, some in answers.items()
        }
    known = [some for some in answers.values() if not all(answer.refusal for answer in some)]
    usual = usual_types(answer for some in known for answer in some)
    additions = table.pop("additions", {})
    for some in known:
        name = some[0].probe.operator
        forms = [merged(form, additions.get(name, {})) for form in with_type_sets(forms_for(some, usual))]
        table["operators"][name] = forms if len(forms) > 1 else forms[0]
    table["type_sets"] = {name: sorted(members) for name, members in TYPE_SETS.items()}
    (TABLES / f"{target}.json").write_text(as_text(table))
    print(f"{target}: {len(table['operators'])} operators, from {sum(map(len, answers.values())):,} answers")


if __name__ == "__main__":
    probes = probes_by_operator([*backend_cases(), *generated_cases(LEARNED_ROUNDS)])
    for target in sys.argv[1:] or TARGETS:
        derive(target, probes)
