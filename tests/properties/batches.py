"""ONNX Runtime itself crashes or hangs on some valid nodes, so each search has a process that may be lost."""

import multiprocessing
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from search import search
from server import Server

SECONDS_FOR_A_MODEL = 30
BROKEN_BATCHES = "batches in which the tests themselves failed"
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["hypothesis.strategies", "onnx", "onnxruntime"])


@dataclass
class Batch:
    op: str
    count: int
    findings: Path
    seed: str = "0"
    only: str | None = None
    shrinks: bool = True


class SentTally(Counter):
    """It is sent before and after each model's edits, so that a crash can be placed."""

    pipe = None

    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        if key in ("models", "models finished"):
            self.pipe.send(dict(self))


def search_and_send(batch, pipe):
    server, tally = Server(), SentTally()
    tally.pipe = pipe

    def keep(counterexample):
        tally["findings"] += 1
        name = "-".join([batch.op, *batch.seed.split(), str(tally["findings"])])
        counterexample.save(batch.findings / name)

    with tempfile.TemporaryDirectory() as folder:
        options = {"number": batch.seed, "only": batch.only, "shrinks": batch.shrinks}
        search(server, batch.op, batch.count, Path(folder), tally, keep, **options)
    assert server.close() == 0
    pipe.send(dict(tally))


def run_batch(batch):
    """Returns the counts."""
    receiver, sender = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=search_and_send, args=(batch, sender))
    process.start()
    sender.close()
    tally = Counter()
    with suppress(EOFError):
        while receiver.poll(SECONDS_FOR_A_MODEL):
            tally = Counter(receiver.recv())
        process.kill()
    process.join()
    if process.exitcode > 0:
        tally[BROKEN_BATCHES] += 1
    elif process.exitcode:
        is_unedited = tally["models"] == tally["models finished"]
        place = "an unedited model" if is_unedited else f"an edit of {batch.op}, seed {batch.seed}"
        tally[f"batches lost to a crash or hang on {place}"] += 1
    return tally
