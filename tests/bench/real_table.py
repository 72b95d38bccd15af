"""Take trained models through every pass, and print a table of the verdicts. tests/bench/real runs this.

The exit status is 1 if a cell is wrong, and 2 if a model could not be had.
"""

import argparse
import filecmp
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from real_judge import Originals, judge, original_results
from real_passes import PASSES, SLOW_PASSES, Pass, Subject

HERE = Path(__file__).resolve().parent
ALL_PASSES = PASSES | SLOW_PASSES
REFUSAL_STATUS = 2
LIMIT_SECONDS = 600

T = TypeVar("T")


@dataclass(frozen=True)
class Cell:
    verdict: Literal["right", "unchanged", "refused", "wrong"]
    reason: str = ""
    error: float = 0

    def __str__(self) -> str:
        words = {"right": f"{self.error:.0e}" if self.error else "0", "unchanged": "=", "wrong": "**wrong**"}
        return words.get(self.verdict, self.verdict)


def with_plain_errors(function: Callable[..., T], *arguments: Any) -> T:
    try:
        return function(*arguments)
    except Exception as error:  # Those of the libraries cannot all be sent to another process.
        raise RuntimeError(str(error)) from None


def in_child(function: Callable[..., T], *arguments: Any) -> T:
    """A bad model can crash the checker or the runtime, which must not end the table."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(with_plain_errors, function, *arguments).result()


def one_line(text: str) -> str:
    return " ".join(text.split())[:400]


def take_through(program: Path, subject: Subject, edit: Pass, originals: Originals) -> Cell:
    with tempfile.TemporaryDirectory() as scratch:
        model = subject.path
        for number, step in enumerate(edit.steps):
            flags = step(subject)
            if not flags:
                continue
            target = Path(scratch) / str(number) / "edited.onnx"
            target.parent.mkdir()
            command = [program, "edit", model, "-o", target, *flags]
            try:
                done = subprocess.run(
                    command, capture_output=True, text=True, errors="replace", timeout=LIMIT_SECONDS
                )
            except subprocess.TimeoutExpired:
                return Cell("wrong", f"not done in {LIMIT_SECONDS} s")
            is_written = any(target.parent.iterdir())
            if done.returncode == REFUSAL_STATUS and not is_written:
                return Cell("refused", one_line(done.stderr))
            if done.returncode != 0 or not target.exists():
                return Cell("wrong", one_line(f"exit status {done.returncode}: {done.stderr}"))
            model = target
        if not edit.is_batched and filecmp.cmp(model, subject.path, shallow=False):
            return Cell("unchanged")
        try:
            without_steps = replace(edit, steps=())  # They cannot be sent to another process.
            return Cell("right", error=in_child(judge, model, subject, without_steps, originals))
        except RuntimeError as error:
            return Cell("wrong", one_line(str(error)))


def print_table(program: Path, models: list[Path], passes: list[str]) -> dict[tuple[str, str], Cell]:
    cells = {}
    print("| Model |", " | ".join(passes), "|\n" + "|---" * (len(passes) + 1) + "|", flush=True)
    for path in models:
        subject = Subject.load(path)
        originals = in_child(original_results, subject)
        for name in passes:
            cells[path.stem, name] = take_through(program, subject, ALL_PASSES[name], originals)
        row = [str(cells[path.stem, name]) for name in passes]
        print(f"| {path.stem} |", " | ".join(row), "|", flush=True)
    return cells


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/real", description=__doc__, allow_abbrev=False)
    parser.add_argument("--models", nargs="+", metavar="NAME", default=[], help="by default all")
    parser.add_argument("--passes", nargs="+", choices=ALL_PASSES, default=list(PASSES))
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/release/bin/onnx-scalpel")
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--exporter", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    # A model that cannot be had leaves the others their rows.
    fetch = [args.exporter, HERE / "real_models.py", args.folder, *args.models]
    is_complete = subprocess.run(fetch, stdout=sys.stderr).returncode == 0
    named = [args.folder / f"{name}.onnx" for name in args.models]
    present = [file for file in named or sorted(args.folder.glob("*.onnx")) if file.exists()]

    start = time.monotonic()
    cells = print_table(args.program.resolve(), present, args.passes)
    print()
    for (model, name), cell in cells.items():
        if cell.reason:
            print(f"- {model}, {name}: {cell.verdict}: {cell.reason}")
    counts = Counter(cell.verdict for cell in cells.values())
    summary = ", ".join(f"{counts[word]} {word}" for word in ("right", "unchanged", "refused", "wrong"))
    print(f"\n{summary}, in {time.monotonic() - start:.0f} s")
    if counts["wrong"]:
        return 1
    return 0 if is_complete else 2


if __name__ == "__main__":
    sys.exit(main())
