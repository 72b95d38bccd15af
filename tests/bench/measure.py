#!/usr/bin/env python3
"""Time drawing, saving and the passes, each beside a peer in the same run. Prints a Markdown table.

Usage: measure.py MODELS_DIR [--netron DIR] [--peers DIR] [--runs N] [--jobs JOB...]

MODELS_DIR comes from make_models.py. With --netron, run it where playwright-core is installed, as
time_netron.mjs says. Memory is the largest sum of the proportional set sizes of a process and its workers.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parents[1] / "build/release/bin/onnx-scalpel"
NETRON_LIMIT = 120
FLAGS = {"Fold": "--fold-constants", "Simplify": "--simplify"}
PEERS = {"Fold": "Polygraphy", "Simplify": "OnnxSlim"}


def megabytes(process):
    """Of a process and its descendants, now."""
    total = 0.0
    with contextlib.suppress(OSError, IndexError):
        total += int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1000
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(map(megabytes, children.read_text().split()))
    return total


def measure_once(command):
    peak = 0.0
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:

        def watch():
            nonlocal peak
            while process.returncode is None:
                peak = max(peak, megabytes(process.pid))
                time.sleep(0.03)

        threading.Thread(target=watch, daemon=True).start()
        if process.wait() != 0:
            raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, peak


def measure(commands, runs, scratch):
    """Medians for each command. They take turns, so that a slow spell of the disk hits them all."""
    samples = [[] for _ in commands]
    for _ in range(runs):
        for command, taken in zip(commands, samples, strict=True):
            for leftover in scratch.glob("*.*"):
                leftover.unlink()
            os.sync()
            taken.append(measure_once(command))
    return [tuple(map(statistics.median, zip(*taken, strict=True))) for taken in samples]


def time_netron(netron, model):
    command = ["node", HERE / "time_netron.mjs", netron, model, str(NETRON_LIMIT)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0 and "Timeout" not in done.stderr:
        raise SystemExit(done.stderr)
    return (
        f"Netron {float(done.stdout):.1f} s"
        if done.returncode == 0
        else f"Netron: not drawn after {NETRON_LIMIT} s"
    )


def row(job, model, ours, peer):
    print(f"| {job} | {model} | {ours[0]:.2f} s | {ours[1]:.0f} MB | {peer} |", flush=True)


def time_drawing(args, scratch):
    for name in ("resnet50", "bert_base", "maskrcnn", "llama_32l", "llama_80l", "big_inline", "big_external"):
        model = args.models / f"{name}.onnx"
        command = [PROGRAM, model, "--expand-all", "--screenshot", scratch / "window.png"]
        [ours] = measure([command], args.runs, scratch)
        has_peer = args.netron and name not in ("llama_80l", "big_external")
        row("Start to graph drawn", name, ours, time_netron(args.netron, model) if has_peer else "")


def time_saving(args, scratch):
    mark = ("Mark an output and save", "--add-outputs", "/layers.3/Add_output_0")
    half = ("FP16 and save", "--fp-to-fp16")
    for name, (job, *flags) in (("big_inline", mark), ("big_external", mark), ("big_external", half)):
        save = [PROGRAM, "edit", args.models / f"{name}.onnx", "-o", scratch / "out.onnx", *flags]
        copy = ["sh", "-c", 'cp "$@" "$0" && sync "$0"/*.*', scratch, *args.models.glob(f"{name}.onnx*")]
        ours, (copying, _) = measure([save, copy], args.runs, scratch)
        row(job, name, ours, f"`cp` and `sync` {copying:.2f} s")


def count_nodes(model):
    return json.loads(subprocess.check_output([PROGRAM, "info", model, "--json"]))["node_count"]


def time_passes(args, scratch):
    out = scratch / "out.onnx"
    for job, names in (
        ("Fold", ("swin_t", "llama_32l")),
        ("Simplify", ("bert_base", "swin_t", "maskrcnn", "llama_32l")),
    ):
        for name in names:
            model = args.models / f"{name}.onnx"
            ours = measure([[PROGRAM, "edit", model, "-o", out, FLAGS[job]]], args.runs, scratch)[0]
            label, peer = f"{name}, {count_nodes(out):,} nodes left", ""
            if args.peers:
                fold = [
                    args.peers / "polygraphy",
                    "surgeon",
                    "sanitize",
                    model,
                    "--fold-constants",
                    "-o",
                    out,
                ]
                command = fold if job == "Fold" else [args.peers / "onnxslim", model, out]
                [(seconds, memory)] = measure([command], 1, scratch)
                peer = f"{PEERS[job]} {seconds:.1f} s, {memory:,.0f} MB, {count_nodes(out):,} left"
            row(job, label, ours, peer)


def main():
    jobs = {"draw": time_drawing, "save": time_saving, "passes": time_passes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--netron", type=Path)
    parser.add_argument("--peers", type=Path, help="the folder of the programs polygraphy and onnxslim")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    args = parser.parse_args()
    print("| Job | Model | Time | Memory | Peer |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=args.models) as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        for job in args.jobs:
            jobs[job](args, Path(folder))


if __name__ == "__main__":
    main()
