"""The long run of the property tests. It prints the counts, and keeps each finding in a folder."""

import argparse
import math
import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from batches import BROKEN_BATCHES, Batch, run_batch
from generator.growth import OPERATORS
from server import ROOT

BATCH_MODELS = 100


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=50_000, help="how many, at least (default 50000)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--operators", nargs="+", default=OPERATORS, choices=OPERATORS, metavar="OP")
    parser.add_argument("--only", metavar="EDIT", help="try this pass alone")
    parser.add_argument("--shrink", action="store_true", help="stop a batch at a finding, and shrink that")
    parser.add_argument("--findings", type=Path, default=ROOT / "build/findings", metavar="FOLDER")
    return parser.parse_args()


def sweep(arguments):
    tally, number = Counter(), 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        while (missing := arguments.models - tally["models"]) > 0:
            count = min(BATCH_MODELS, math.ceil(1.1 * missing / len(arguments.operators)))
            options = {
                "seed": f"{arguments.seed} {number}",
                "only": arguments.only,
                "shrinks": arguments.shrink,
            }
            batches = [Batch(op, count, arguments.findings, **options) for op in arguments.operators]
            new = sum(pool.map(run_batch, batches), Counter())
            if not new["models"]:
                break
            tally += new
            number += 1
            print(f"{tally['models']} models, {tally['findings']} findings", file=sys.stderr)
    return tally


def main():
    arguments = parse_arguments()
    for earlier in arguments.findings.glob("*/finding.txt"):
        shutil.rmtree(earlier.parent)
    tally = sweep(arguments)
    for key in sorted(key for key in tally if not key.startswith("operator ")):
        print(f"{tally[key]:>12,}  {key}")
    unreached = [op for op in arguments.operators if not tally[f"operator {op}"]]
    print(f"Reached {len(arguments.operators) - len(unreached)} operators. Not reached: {unreached}")
    print(f"{tally['findings']} findings, in {arguments.findings}")
    return 1 if tally["findings"] or tally[BROKEN_BATCHES] or not tally["models"] else 0


if __name__ == "__main__":
    sys.exit(main())
