"""The long run of the property tests. It prints the counts, and keeps each finding in a folder."""

import argparse
import math
import multiprocessing
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from generator.growth import OPERATORS
from search import search
from server import ROOT, Server

# ONNX Runtime itself crashes or hangs on some valid nodes, so the work is done in batches that may be lost.
BATCH_MODELS = 100
SECONDS_FOR_A_MODEL = 30
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["__main__"])


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=50_000, help="how many, at least (default 50000)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--operators", nargs="+", default=OPERATORS, choices=OPERATORS, metavar="OP")
    parser.add_argument("--only", metavar="EDIT", help="try this pass alone")
    parser.add_argument("--shrink", action="store_true", help="stop a batch at a finding, and shrink that")
    parser.add_argument("--findings", type=Path, default=ROOT / "build/findings", metavar="FOLDER")
    return parser.parse_args()


class SentTally(Counter):
    """It is sent with each new model, so that a crash loses one at most."""

    pipe = None

    def __setitem__(self, key, value):
        if key == "models":
            self.pipe.send(dict(self))
        super().__setitem__(key, value)


def run_batch(arguments, op, number, count, pipe):
    server, tally = Server(), SentTally()
    tally.pipe = pipe

    def keep(counterexample):
        tally["findings"] += 1
        counterexample.save(arguments.findings / f"{op}-{number}-{tally['findings']}")

    with tempfile.TemporaryDirectory() as folder:
        options = {
            "number": f"{arguments.seed} {number}",
            "only": arguments.only,
            "shrinks": arguments.shrink,
        }
        search(server, op, count, Path(folder), tally, keep, **options)
    server.close()
    pipe.send(dict(tally))


def watch_batch(arguments, op, number, count):
    receiver, sender = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=run_batch, args=(arguments, op, number, count, sender))
    process.start()
    sender.close()
    tally = Counter()
    with suppress(EOFError):
        while receiver.poll(SECONDS_FOR_A_MODEL):
            tally = Counter(receiver.recv())
        process.kill()
    process.join()
    if process.exitcode > 0:
        raise RuntimeError(f"The tests themselves failed in a batch of {op}.")
    if process.exitcode:
        tally[f"batches of {op} that ended with signal {-process.exitcode}"] += 1
    return tally


def sweep(arguments):
    tally, number = Counter(), 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        while (missing := arguments.models - tally["models"]) > 0:
            count = min(BATCH_MODELS, math.ceil(1.1 * missing / len(arguments.operators)))
            batches = [pool.submit(watch_batch, arguments, op, number, count) for op in arguments.operators]
            new = sum((batch.result() for batch in batches), Counter())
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
    return 1 if tally["findings"] or not tally["models"] else 0


if __name__ == "__main__":
    sys.exit(main())
