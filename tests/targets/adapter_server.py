"""Runs an adapter on one request after another, since starting a compiler takes longer than asking it."""

import importlib
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "resources/adapters"))
from adapter import Input, Request

ask = importlib.import_module(sys.argv[1]).ask
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # The compilers print too.
for line in sys.stdin:
    fields = json.loads(line)
    request = Request(**{**fields, "inputs": [Input(**entry) for entry in fields["inputs"]]})
    print(json.dumps(asdict(ask(request))), file=replies, flush=True)
