"""The program, kept running between questions. server.cpp is the other end."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SCALPEL_PROGRAM", ROOT / "build/release/bin/onnx-scalpel"))


class Finding(AssertionError):
    """A property does not hold."""


class Server:
    def __init__(self):
        self.process = None

    def ask(self, *words):
        if self.process is None:
            self.process = subprocess.Popen(
                [PROGRAM.parents[1] / "tests/property_server"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={"QT_QPA_PLATFORM": "offscreen", "LC_ALL": "C.UTF-8"},
                encoding="utf-8",
            )
        print(json.dumps([str(word) for word in words]), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply:
            raise Finding(f"crash: status {self.close()} in {words[0]}")
        return json.loads(reply)

    def close(self):
        process, self.process = self.process, None
        if process is None:
            return 0
        process.communicate()
        return process.returncode
