"""Prints the table of docs/performance.md. tests/bench/run sets up for it and calls it."""

import argparse
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import Command, Sample, measure

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build/release"
PROGRAM = BUILD / "bin/onnx-scalpel"
PASSES = {
    "Fold": ["--fold-constants"],
    "Simplify": ["--simplify"],
    "FP16": ["--fp-to-fp16"],
    "Opset": ["--opset", "21"],
    "Batch": ["--batch", "2"],
    "Tidy": ["--cleanup", "--toposort", "--shape-inference"],
}


def row(job: str, model: str, ours: object, others: str = "", ratio: str = "") -> None:
    print(f"| {job} | {model} | {ours} | {others} | {ratio} |", flush=True)


def lead(ours: Sample, peer: Sample) -> str:
    over = "over " if peer.failure else ""
    speed, memory = peer.seconds / ours.seconds, ours.megabytes / peer.megabytes
    return f"{over}{speed:.1f}× as fast, in {memory:.0%} of the memory"


def count_nodes(model: Path) -> str:
    return f"{json.loads(subprocess.check_output([PROGRAM, 'info', model, '--json']))['node_count']:,}"


@dataclass
class Bench:
    models: Path
    peers: Path
    scratch: Path
    runs: int

    def model(self, name: str) -> Path:
        return self.models / f"{name}.onnx"

    def measure(self, *commands: Command) -> list[Sample]:
        return measure(commands, self.runs, self.scratch)

    def opening(self, name: str) -> Command:
        return [PROGRAM, self.model(name), "--expand-all", "--screenshot", self.scratch / "window.png"]

    def editing(self, name: str, flags: list[str], target: str = "ours.onnx") -> Command:
        """The peers do not load what they write, so neither does this."""
        return [PROGRAM, "edit", self.model(name), "-o", self.scratch / target, "--no-load-check", *flags]

    def draw(self) -> None:
        [netron] = self.peers.glob("lib/python*/site-packages/netron")
        for name in ("bert_base", "maskrcnn", "llama_32l"):
            ours, peer = self.measure(
                self.opening(name), ["node", HERE / "time_netron.mjs", netron, self.model(name)]
            )
            in_page = "" if peer.failure else f" ({float(peer.output):.1f} s in the page)"
            row(
                "Start to graph drawn",
                f"{name} ({count_nodes(self.model(name))} nodes)",
                ours,
                f"Netron {peer}{in_page}",
                lead(ours, peer),
            )
        for name, smaller in (
            ("llama_80l", "llama_32l"),
            ("big_inline", "resnet50"),
            ("big_external", "resnet50"),
        ):
            self.against_smaller(
                "Start to graph drawn", name, smaller, self.opening(name), self.opening(smaller)
            )

    def against_smaller(self, job: str, name: str, smaller: str, *commands: Command) -> None:
        large, small = self.measure(*commands)
        time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        ratio = f"{time:.1f}× the time, {memory:.1f}× the memory"
        row(job, name, large, f"{smaller} {small}", ratio)

    def window(self) -> None:
        lines = subprocess.check_output([BUILD / "tests/time_window", self.model("llama_80l")], text=True)
        for line in lines.splitlines():
            job, _, figures = line.partition(": ")
            row(f"Window, {job}", "llama_80l", figures)

    def save(self) -> None:
        mark = ("Mark an output and save", ["--add-outputs", "/layers.3/Add_output_0"])
        for name, (job, flags) in (
            ("big_inline", mark),
            ("big_external", mark),
            ("big_external", ("FP16 and save", PASSES["FP16"])),
        ):
            copy = [
                "sh",
                "-c",
                'cp "$@" "$0" && sync "$0"/big*',
                self.scratch,
                *self.models.glob(f"{name}.onnx*"),
            ]
            ours, copying = self.measure(self.editing(name, flags, "big.onnx"), copy)
            row(
                job,
                name,
                ours,
                f"`cp` and `sync` {copying.seconds:.2f} s",
                f"{ours.seconds / copying.seconds:.2f}× the time",
            )

    def passes(self) -> None:
        programs = self.peers / "bin"
        for name in ("bert_base", "swin_t", "maskrcnn", "llama_32l"):
            model = self.model(name)
            fold = {
                "Polygraphy": [
                    programs / "polygraphy",
                    "surgeon",
                    "sanitize",
                    model,
                    "--fold-constants",
                    "-o",
                ]
            }
            simplify = {"OnnxSlim": [programs / "onnxslim", model], "onnxsim": [programs / "onnxsim", model]}
            for job, peers in (("Fold", fold), ("Simplify", simplify)):
                theirs = [[*command, self.scratch / f"{peer}.onnx"] for peer, command in peers.items()]
                ours, *samples = self.measure(self.editing(name, PASSES[job]), *theirs)
                cells = [
                    f"{peer} {sample}"
                    + ("" if sample.failure else f", {count_nodes(self.scratch / f'{peer}.onnx')} left")
                    for peer, sample in zip(peers, samples, strict=True)
                ]
                working = [sample for sample in samples if sample.failure != "fails"]
                ratio = lead(ours, min(working, key=lambda sample: sample.seconds)) if working else ""
                row(
                    job,
                    name,
                    f"{ours}, {count_nodes(self.scratch / 'ours.onnx')} nodes left",
                    "; ".join(cells),
                    ratio,
                )

    def growth(self) -> None:
        names = ("blocks_200k", "blocks_20k")
        self.against_smaller("Start to graph drawn", *names, *map(self.opening, names))
        for job, flags in PASSES.items():
            self.against_smaller(job, *names, *(self.editing(name, flags) for name in names))

    def awkward(self) -> None:
        for name in ("chain_100k", "readers_10k", "branches_10k", "nested_30"):
            drawn, simplified = self.measure(self.opening(name), self.editing(name, PASSES["Simplify"]))
            row("Start to graph drawn; simplify", name, f"{drawn}; {simplified}")


def main() -> None:
    jobs = ["draw", "window", "save", "passes", "growth", "awkward"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("peers", type=Path, help="the virtual environment of the peers")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    args = parser.parse_args()
    installed = subprocess.check_output([args.peers / "bin/pip", "freeze"], text=True).split()
    print(", ".join(line for line in installed if line.startswith(("netron", "polygraphy", "onnx"))), "\n")
    print("| Job | Model | Scalpel | Beside | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=args.models) as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = folder
        for job in args.jobs:
            getattr(Bench(args.models, args.peers, Path(folder), args.runs), job)()


if __name__ == "__main__":
    main()
