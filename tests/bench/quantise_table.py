"""Quantise trained models beside ONNX Runtime's tools, and print the tables of docs/quantising.md.

The results are judged by ONNX's checker and ONNX Runtime alone, on inputs that neither tool has seen.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from timing import Command, Sample, measure_once

HERE = Path(__file__).parent
CONVOLUTIONAL = ["resnet18", "resnet50", "mobilenet_v3", "ppocr_cls", "yolov8n"]
TRANSFORMERS = ["dinov2", "minilm", "bert_base", "smollm2"]
LARGE = "big_external"
MODES = {"int8": CONVOLUTIONAL + TRANSFORMERS, "int8-dynamic": TRANSFORMERS, "int4": [*TRANSFORMERS, LARGE]}
SEARCHES = [
    ("mobilenet_v3", "int8", 20),
    ("yolov8n", "int8", 25),
    ("dinov2", "int8", 20),
    ("bert_base", "int8", 15),
    ("minilm", "int8", 25),
    ("minilm", "int8-dynamic", 25),
    ("minilm", "int4", 18),
]
INTEGER_LAYER = re.compile(
    "QLinear(Conv|MatMul)|QGemm|.*Integer.*|DynamicQuantizeMatMul|MatMulNBits|QAttention"
)
TIMED_ROUNDS = 8
TIMED_FEEDS = 8
LIMIT_SECONDS = 600

Maker = Callable[[Path], Command]  # Of the model at that path.


@dataclass
class Result:
    making: Sample
    snr: float = float("nan")
    megabytes: float = 0
    milliseconds: float = float("inf")
    integer_layers: int = 0


class Judge:
    """Holds what the original returns for the unseen inputs."""

    def __init__(self, original: Path) -> None:
        unseen = original.with_suffix(".unseen")
        files = sorted(unseen.iterdir()) if unseen.exists() else [original.with_suffix(".inputs.npz")]
        self.feeds = [dict(np.load(file)) for file in files]
        session = onnxruntime.InferenceSession(original)
        self.expected = [session.run(None, feed) for feed in self.feeds]

    def snr(self, session: onnxruntime.InferenceSession) -> float:
        """Of the worst output, over all inputs."""
        powers = np.zeros((len(self.expected[0]), 2))
        for feed, expected in zip(self.feeds, self.expected, strict=True):
            for power, right, got in zip(powers, expected, session.run(None, feed), strict=True):
                power += [np.square(values, dtype=np.float64).sum() for values in (right, got - right)]
        return float(10 * np.log10(powers[:, 0] / powers[:, 1]).min())

    def time_round(self, session: onnxruntime.InferenceSession) -> float:
        feeds = self.feeds[:TIMED_FEEDS]
        start = time.perf_counter()
        for feed in feeds:
            session.run(None, feed)
        return 1000 * (time.perf_counter() - start) / len(feeds)

    def judge(self, makers: Sequence[Maker]) -> list[Result]:
        """The results take turns to be timed, so a slow spell hits them all."""
        results, sessions = [], []
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.force_spinning_stop", "1")
        with tempfile.TemporaryDirectory() as scratch:
            for number, make in enumerate(makers):
                target = Path(scratch) / str(number) / "model.onnx"
                target.parent.mkdir()
                results.append(result := Result(measure_once(make(target), LIMIT_SECONDS)))
                if result.making.failure:
                    continue
                result.megabytes = sum(file.stat().st_size for file in target.parent.iterdir()) / 1e6
                onnx.checker.check_model(target, full_check=True)
                result.integer_layers = count_integer_layers(target)
                sessions.append((result, onnxruntime.InferenceSession(target, options)))
                result.snr = self.snr(sessions[-1][1])
            for _ in range(TIMED_ROUNDS):
                for result, session in sessions:
                    result.milliseconds = min(result.milliseconds, self.time_round(session))
        return results


def count_integer_layers(path: Path) -> int:
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(path.with_name("optimised.onnx"))
    onnxruntime.InferenceSession(path, options)
    nodes = onnx.load(options.optimized_model_filepath, load_external_data=False).graph.node
    return sum(bool(INTEGER_LAYER.fullmatch(node.op_type)) for node in nodes)


def ours(program: Path, model: Path, mode: str, *flags: str) -> Maker:
    inputs = ["--load-inputs", str(model.with_suffix(".calibration"))] if mode == "int8" or flags else []
    return lambda target: [program, "edit", model, "-o", target, "--quantize", mode, *flags, *inputs]


def peers(python: str, model: Path, mode: str) -> Maker:
    script = HERE / "peer_quantisers.py"
    return lambda target: [python, script, mode, model, target, model.with_suffix(".calibration")]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def compare_tools(args: argparse.Namespace) -> None:
    heading("Model", "To", "SNR, dB", "Size, MB", "Latency, ms", "Integer layers", "Time, s", "Memory, MB")
    for mode in args.modes:
        for name in filter(args.models.__contains__, MODES[mode]):
            model = args.folder / f"{name}.onnx"
            both = Judge(model).judge([ours(args.program, model, mode), peers(args.peer, model, mode)])
            forms = [
                "{0.snr:.1f}",
                "{0.megabytes:.2f}",
                "{0.milliseconds:.1f}",
                "{0.integer_layers}",
                "{0.making.seconds:.2f}",
                "{0.making.megabytes:,.0f}",
            ]
            row(
                name,
                mode,
                *(" / ".join(each.making.failure or form.format(each) for each in both) for form in forms),
            )


def search(args: argparse.Namespace) -> None:
    heading("Model", "To", "Asked, dB", "Reached, dB", "Integer layers", "Latency, ms", "Time, s")
    for name, mode, asked in SEARCHES:
        if name in args.models and mode in args.modes:
            model = args.folder / f"{name}.onnx"
            (result,) = Judge(model).judge([ours(args.program, model, mode, "--min-snr", str(asked))])
            cells = [f"{result.snr:.1f}", result.integer_layers, f"{result.milliseconds:.1f}"]
            row(name, mode, asked, *cells, result.making.failure or f"{result.making.seconds:.0f}")


def count_macs(args: argparse.Namespace) -> None:
    heading("Model", "Scalpel's multiply-accumulates", "PyTorch's")
    for name in filter(args.models.__contains__, ["resnet50", "mobilenet_v3", "bert_base"]):
        model = args.folder / f"{name}.onnx"
        command = [
            args.program,
            "profile",
            model,
            "--json",
            "--load-inputs",
            model.with_suffix(".inputs.npz"),
        ]
        counted = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        row(
            name,
            f"{counted['macs']:,}",
            f"{json.loads(model.with_suffix('.torch.json').read_text())['macs']:,}",
        )


def main() -> None:
    tables = {"tools": compare_tools, "search": search, "macs": count_macs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--peer", default=sys.executable, help="a Python with onnxruntime and onnx_ir")
    parser.add_argument("--models", nargs="+", default=[*MODES["int8"], LARGE])
    parser.add_argument("--modes", nargs="+", choices=MODES, default=[*MODES])
    parser.add_argument("--tables", nargs="+", choices=tables, default=[*tables])
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)
    for table in args.tables:
        tables[table](args)


if __name__ == "__main__":
    main()
