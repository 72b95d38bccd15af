"""Prints how often each table says what its compiler says. `./check --targets --agreement` runs it."""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

import onnx
from compilers import TARGETS, Compiler
from corpus import UNSEEN_ROUNDS, backend_cases, generated_cases
from server import Server

SERVER = Server()


def first_error(path, target, *flags):
    answer = SERVER.ask("check", path, "--target", target, "--json", *flags)
    assert answer["status"] in (0, 1), answer["messages"]
    problems = json.loads(answer["output"])["problems"]
    return next((problem["message"] for problem in problems if problem["severity"] == "error"), None)


def small_verdicts(cases, target):
    """For each: its name, the table's complaint and the compiler's."""
    compiler = Compiler(target)
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            onnx.save(case.model, Path(folder, "case.onnx"))
            yield (
                case.name,
                first_error(Path(folder, "case.onnx"), target),
                compiler.refusal(case.model, case.feed),
            )


def real_verdicts(folder, target):
    for path in sorted(folder.glob("*.onnx")):
        inputs = path.with_suffix(".inputs.npz")
        flags = ["--compile", "--python", os.environ["SCALPEL_COMPILERS_PYTHON"]]
        flags += ["--load-inputs", inputs] if inputs.exists() else []
        yield path.stem, first_error(path, target), first_error(path, target, *flags)


def tally(verdicts, tells=False):
    counts = Counter()
    for name, table, compiler in verdicts:
        counts["models"] += 1
        counts["taken"] += not compiler
        counts["false passes"] += bool(compiler and not table)
        counts["false refusals"] += bool(table and not compiler)
        if tells and bool(table) != bool(compiler):
            print(
                f"    {name}: only the {'table' if table else 'compiler'} says: {(table or compiler)[:250]}"
            )
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=TARGETS, choices=TARGETS)
    parser.add_argument("--real", type=Path, help="a folder of models, as tests/bench/real leaves it")
    parser.add_argument("--only-real", action="store_true")
    parser.add_argument("--tell", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    sets = (
        {}
        if options.only_real
        else {"ONNX's": list(backend_cases()), "Generated": list(generated_cases(UNSEEN_ROUNDS))}
    )
    print(
        '| Target | Models | Count | Taken | Agreement | False "No problems" | False refusals |\n'
        + "|---" * 7
        + "|"
    )
    for target in options.targets:
        rows = {name: small_verdicts(cases, target) for name, cases in sets.items()}
        for name, verdicts in (
            rows | ({"Real": real_verdicts(options.real, target)} if options.real else {})
        ).items():
            counts = tally(verdicts, options.tell)
            share = 1 - (counts["false passes"] + counts["false refusals"]) / counts["models"]
            cells = [
                target,
                name,
                f"{counts['models']:,}",
                f"{counts['taken']:,}",
                f"{share:.1%}",
                counts["false passes"],
                counts["false refusals"],
            ]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
