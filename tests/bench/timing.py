"""The wall time and peak memory of whole processes."""

import contextlib
import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LIMIT_SECONDS = 100

Command = Sequence[str | Path]


@dataclass
class Sample:
    seconds: float
    megabytes: float
    output: str = ""
    failure: str = ""

    def __str__(self) -> str:
        return self.failure or f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s, {self.megabytes:,.0f} MB"


def megabytes_now(process: int | str) -> float:
    """The proportional set sizes of a process and its descendants."""
    total = 0.0
    with contextlib.suppress(OSError, IndexError):
        total += int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1000
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(map(megabytes_now, children.read_text().split()))
    return total


def measure_once(command: Command, limit: int = LIMIT_SECONDS) -> Sample:
    peak = 0.0
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as output,
        subprocess.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, start_new_session=True
        ) as process,
    ):

        def watch() -> None:
            nonlocal peak
            while process.returncode is None:
                before = time.perf_counter()
                peak = max(peak, megabytes_now(process.pid))
                if before - start > limit:
                    os.killpg(process.pid, signal.SIGTERM)
                # Looking at a large process takes long, and must not slow it down.
                time.sleep(max(0.03, 10 * (time.perf_counter() - before)))

        threading.Thread(target=watch, daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        output.seek(0)
        failure = f"not done in {limit} s" if seconds > limit else "fails" if status else ""
        return Sample(seconds, peak, output.read(), failure)


def measure(commands: Sequence[Command], runs: int, scratch: Path) -> list[Sample]:
    """Medians. The commands take turns, so a slow spell hits them all. A failure is not repeated."""
    samples: list[list[Sample]] = [[] for _ in commands]
    for _ in range(runs):
        for command, taken in zip(commands, samples, strict=True):
            for leftover in scratch.glob("big*"):
                leftover.unlink()
            os.sync()
            if not any(sample.failure for sample in taken):
                taken.append(measure_once(command))
    medians = []
    for taken in samples:
        middle = sorted(taken, key=lambda sample: sample.seconds)[len(taken) // 2]
        memory = statistics.median(sample.megabytes for sample in taken)
        medians.append(Sample(middle.seconds, memory, middle.output, taken[-1].failure))
    return medians
