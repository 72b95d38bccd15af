"""The real compilers, asked about many small models. Their answers are kept on disk."""

import hashlib
import json
import os
import select
import subprocess
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
TABLES = HERE.parents[1] / "resources/tables"
TARGETS = ["tensorrt-rtx", "qnn", "openvino"]
LIMIT_SECONDS = 30
MOST_SHAPE_VALUES = 64


def table_of(target):
    return json.loads((HERE / f"stated/{target}.json").read_text())


def describe_input(name, array):
    gives_shape = array.dtype in (np.int32, np.int64) and array.size <= MOST_SHAPE_VALUES
    shape = list(array.shape)
    values = array.ravel().tolist() if gives_shape else None
    return {"name": name, "min": shape, "opt": shape, "max": shape, "values": values}


class Compiler:
    def __init__(self, target):
        self.python = Path(os.environ["SCALPEL_COMPILERS_PYTHON"])
        self.adapter = table_of(target)["adapter"]
        self.process = None
        self.journal = self.python.parents[1] / f"{target}.answers"
        self.journal.touch()
        self.answers = dict(map(json.loads, self.journal.read_text().splitlines()))

    def refusal(self, model, feed):
        """What it says against the model, or None if it takes all of it."""
        content = model.SerializeToString()
        inputs = [
            describe_input(name, value) for name, value in feed.items() if isinstance(value, np.ndarray)
        ]
        key = hashlib.sha256(content + json.dumps(inputs).encode()).hexdigest()
        if key not in self.answers:
            with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
                Path(file.name).write_bytes(content)
                self.answers[key] = self.ask({"model": file.name, "inputs": inputs})
            with self.journal.open("a") as journal:
                print(json.dumps([key, self.answers[key]]), file=journal)
        return self.answers[key]

    def ask(self, request):
        if self.process is None:
            self.process = subprocess.Popen(
                [self.python, "-B", HERE / "adapter_server.py", "ask_" + self.adapter["built_in"]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
            )
        print(
            json.dumps({**request, "options": self.adapter.get("options", {})}),
            file=self.process.stdin,
            flush=True,
        )
        is_ready = select.select([self.process.stdout], [], [], LIMIT_SECONDS)[0]
        reply = self.process.stdout.readline() if is_ready else ""
        if not reply:
            self.process.kill()
            self.process = None
            return "it crashed or hung"
        refusals = json.loads(reply)["refusals"]
        return (
            "; ".join(f"{entry['operator'] or entry['node']}: {entry['message']}" for entry in refusals)
            or None
        )
