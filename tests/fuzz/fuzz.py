#!/usr/bin/env python3
"""Makes the seeds and runs the fuzzer.

Usage: fuzz.py FUZZER [--seconds N] [TARGET...]

Without --seconds, each target gets a short run with a fixed seed.
The corpus and the findings stay beside FUZZER.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

import numpy as np
import onnx
import test_ofrecord
import test_tf_ops
from program import ROOT, backend_models
from wire import field

LARGEST = 6000


def models():
    cases = [
        onnx.parser.parse_model(path.read_text()) for path in sorted(ROOT.glob("tests/cases/*/*.onnxtxt"))
    ]
    return [model.SerializeToString() for model in cases] + [
        path.read_bytes() for path in backend_models()[::3]
    ]


def arrays():
    for dtype in ["<f4", ">f8", "<f2", "|b1", "<i8", "|u1", "<c8", "<U3", "|S2"]:
        for order in "CF":
            np.save(stream := io.BytesIO(), np.ones((2, 3), dtype, order))
            yield stream.getvalue()


def tensorflow_graphs():
    nodes = [test_tf_ops.node("x", "Placeholder"), test_tf_ops.node("s", "SaveV2", "x:0", "^x")]
    graph = test_tf_ops.graph(nodes, f=nodes)
    text = test_tf_ops.TEXT
    return [
        graph,
        b"\x08\x01" + field(2, field(2, graph)),
        text.encode(),
        f"meta_graphs {{ graph_def {{ {text} }} }}".encode(),
    ]


def tables():
    own = (ROOT / "docs/targets.md").read_text().split("```json")[1].split("```")[0]
    tensorrt = (ROOT / "resources/tables/tensorrt.json").read_text().partition('"Celu"')[0] + '"Celu": {}}}'
    return [own.encode(), tensorrt.encode(), b'{"opsets": {"1": ["Add"], "7": []}}']


# For each target: its seeds, and the length of the short run.
TARGETS = {
    "wire": (
        lambda: models() + [path.read_bytes() for path in sorted(ROOT.glob("tests/cases/*/*.onnxtxt"))],
        5000,
    ),
    "recipe": (lambda: [(ROOT / "tests/cli/format_1.recipe.json").read_bytes()], 5000),
    "npy": (arrays, 10000),
    "tensorflow": (tensorflow_graphs, 5000),
    "ofrecord": (lambda: [test_ofrecord.record(1) + test_ofrecord.record(2)], 2000),
    "tables": (tables, 2000),
    "pipeline": (models, 900),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", type=Path)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--seconds", type=int)
    args = parser.parse_intermixed_args()
    for name in args.targets:
        make_seeds, runs = TARGETS[name]
        corpus = args.fuzzer.parent / ("corpus" if args.seconds else "seeds") / name
        if not args.seconds:
            shutil.rmtree(corpus, ignore_errors=True)
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(make_seeds()):
            if len(seed) <= LARGEST:
                (corpus / f"seed{number}").write_bytes(seed)
        length = [f"-max_total_time={args.seconds}"] if args.seconds else [f"-runs={runs}", "-seed=1"]
        limits = [
            f"-max_len={LARGEST}",
            "-timeout=60",
            "-malloc_limit_mb=1024",
            "-verbosity=0",
            "-print_funcs=0",
            "-print_final_stats=1",
        ]
        print(name, flush=True)
        subprocess.run(
            [args.fuzzer, corpus, *length, *limits, f"-artifact_prefix={args.fuzzer.parent}/finding-{name}-"],
            env=os.environ | {"SCALPEL_FUZZ": name},
            check=True,
        )


if __name__ == "__main__":
    main()
