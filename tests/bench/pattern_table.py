"""Prints the tables of docs/patterns.md. tests/bench/patterns sets it up."""

import argparse
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import onnx
from peer_fusions import PEERS
from real_judge import Originals, judge, open_session, run
from real_passes import Pass, Subject
from timing import Command, measure

HERE = Path(__file__).parent
# With what ONNX Runtime's optimiser calls each architecture.
FUSED_MODELS = {
    "bert": "bert",
    "minilm": "bert",
    "detr": "bert",
    "smollm2": "gpt2",
    "ppocr_rec": "bert",
    "yolov8n": "bert",
    "bert_base": "bert",
    "llama_32l": "gpt2",
}
LOWERED_MODELS = {
    "smollm2_opset23": ["--opset", "17"],
    "whisper_encoder": ["--opset", "13"],
    "dinov2": ["--opset", "13"],
    "minilm_optimised": ["--decompose", "com.microsoft"],
}
# The endings of the fused operators' names, in ONNX and in ONNX Runtime.
FAMILIES = [
    ("LayerNormalization", "RMSNormalization"),
    ("Gelu", "Swish", "Mish"),
    ("Attention",),
    ("RotaryEmbedding",),
]


def count_operators(path: Path) -> Counter[str]:
    return Counter(node.op_type for node in onnx.load(path).graph.node)


def count_families(path: Path) -> list[int]:
    counts = count_operators(path)
    return [sum(count for op, count in counts.items() if op.endswith(endings)) for endings in FAMILIES]


def fusion_row(source: Path, program: Path, peers: Path, runs: int, scratch: Path) -> list[str]:
    tools = ["Scalpel", "Scalpel, unchecked", *PEERS]
    targets = [scratch / f"{number}.onnx" for number in range(len(tools))]
    fuse: Command = [program, "edit", source, "--fuse", "*", "-o"]
    commands: list[Command] = [[*fuse, targets[0]], [*fuse, targets[1], "--no-load-check"]]
    for peer, target in zip(PEERS, targets[2:], strict=True):
        commands.append([peers, HERE / "peer_fusions.py", peer, FUSED_MODELS[source.stem], source, target])
    before = count_families(source)
    cells = []
    for sample, target in zip(measure(commands, runs, scratch), targets, strict=True):
        after = before if sample.failure else count_families(target)
        fused = "/".join(str(new - old) for new, old in zip(after, before, strict=True))
        cells.append(sample.failure or f"{fused}; {sample}")
    return [source.stem, *cells]


def lowering_row(source: Path, program: Path, scratch: Path) -> list[str]:
    target = scratch / "lowered.onnx"
    flags = LOWERED_MODELS[source.stem]
    subprocess.run([program, "edit", source, "-o", target, *flags], check=True, capture_output=True)
    subject = Subject.load(source)
    # One sample only: ONNX Runtime cannot run a batch through the RotaryEmbedding that PyTorch exports.
    session = open_session(source)
    wanted = run(session, subject.inputs, [info.name for info in session.get_outputs()])
    error = judge(target, subject, Pass(()), Originals(wanted, batch=None, rounding_error=0))
    left = count_operators(target)
    gone = [f"{count} {op}" for op, count in sorted(count_operators(source).items()) if op not in left]
    return [source.stem, f"`{' '.join(flags)}`", ", ".join(gone), f"{error:.0e}"]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folders", type=Path, nargs="+", required=True)
    parser.add_argument("--peers", type=Path, required=True, help="the Python that has them")
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/release/bin/onnx-scalpel")
    parser.add_argument("--models", nargs="+", default=[*FUSED_MODELS, *LOWERED_MODELS])
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    paths = {path.stem: path for folder in args.folders for path in folder.glob("*.onnx")}
    with tempfile.TemporaryDirectory() as scratch:
        print_row(["Model", "Scalpel", "Without the load check", *PEERS])
        for name in (name for name in args.models if name in FUSED_MODELS):
            print_row(fusion_row(paths[name], args.program, args.peers, args.runs, Path(scratch)))
        print_row(["Model", "Flags", "Gone", "Error"])
        for name in (name for name in args.models if name in LOWERED_MODELS):
            print_row(lowering_row(paths[name], args.program, Path(scratch)))


if __name__ == "__main__":
    main()
