"""All properties, on one model."""

import json
import math

import composing
import numpy as np
from dimensions import check_dimensions
from judge import Judge, operators_of
from server import Finding
from steps import draw_connected_nodes, draw_step

# These rewrite nodes, so every model goes through three of them alone.
REWRITING = ["fold", "simplify", "fp16", "opset", "fuse", "decompose", "quantize"]
# How many times the error of FP16 these may cause.
COARSENESS = {"fp16": 1, "quantize": 30}
FAR_BOUND = 10_000


class Examination:
    def __init__(self, server, choose, sample, folder, tally):
        self.server, self.choose, self.sample, self.folder, self.tally = server, choose, sample, folder, tally
        self.judge = Judge(sample)
        self.source, self.target, self.recipe = (
            folder / "in.onnx",
            folder / "out.onnx",
            folder / "recipe.json",
        )
        self.source.write_bytes(sample.model.SerializeToString())
        self.passes = {entry["edit"]: entry for entry in server.ask("passes")}
        self.steps = []  # Those under examination, for the report of a finding.

    def run(self, only=None):
        self.tally["models"] += 1
        self.tally.update(f"operator {op}" for op in operators_of(self.sample.model))
        if only == "rewrite":
            self.check_rule()
            return
        if only == "compose":
            for check in composing.PROPERTIES:
                check(self)
            return
        if only:
            self.check_passes([only])
            return
        self.tally["certain numbers"] += check_dimensions(self.server, self.judge, self.source)
        self.check_bounds()
        for name in self.choose.shuffled(REWRITING)[:3]:
            self.check_passes([name])
        sequence = [self.choose.pick([*self.passes, *REWRITING]) for _ in range(self.choose.integer(1, 4))]
        walks_history = self.choose.chance(10)
        if self.check_passes(sequence) and walks_history:
            self.check_history()
        self.check_rule()
        self.choose.pick(composing.PROPERTIES)(self)

    def edit(self, steps):
        """Whether the model was saved."""
        self.steps = steps
        self.recipe.write_text(json.dumps({"format": 1, "steps": steps}))
        self.target.unlink(missing_ok=True)
        calibration = []
        if any(step.get("to") == "int8" for step in steps if step["edit"] == "quantize"):
            np.savez(self.folder / "feed.npz", **self.sample.feeds[0])
            calibration = ["--load-inputs", self.folder / "feed.npz", "--save-recipe", self.recipe]
        reply = self.server.ask("edit", self.source, "-o", self.target, "--recipe", self.recipe, *calibration)
        if reply["status"] == 0:
            self.tally["edits saved"] += 1
            return True
        if reply["status"] != 2 or self.target.exists() or not reply["messages"]:
            raise Finding(f"unclean refusal: {reply}")
        self.tally["edits refused"] += 1
        self.note_refusal(reply["messages"])
        return False

    def note_refusal(self, message):
        if len(self.steps) == 1:
            self.tally[f"refused by {self.steps[0]['edit']}"] += 1
        if "loaded before" in message:
            self.tally["edits refused since they would not load"] += 1

    def check_passes(self, names):
        drawn = [(name, draw_step(self.choose, self.sample, self.passes[name])) for name in names]
        drawn = [(name, step) for name, step in drawn if step]
        if not drawn or not self.edit([{"edit": name, **step.arguments} for name, step in drawn]):
            return False
        self.tally.update(f"saved by {name}" for name, _ in drawn)
        if "bf16" in names:
            self.judge.require_valid(self.target)  # ONNX Runtime has no kernels to run it.
        elif self.target.read_bytes() != self.source.read_bytes():
            coarseness = sum(COARSENESS.get(name, 0) for name in set(names))
            self.judge.require_same(self.target, min(step.feed_count for _, step in drawn), coarseness)
        return True

    def tightest_bound(self, size):
        """In a subgraph, only the first round's value is known."""
        if size["graph"]:
            return FAR_BOUND
        return max(1, math.ceil(np.max(self.sample.values[size["tensor"]], initial=0)))

    def check_bounds(self):
        sizes = json.loads(self.server.ask("bounds", self.source, "--json")["output"])["unbounded"]
        bounds = [f"{size['address']}:{self.tightest_bound(size)}" for size in sizes if size["can_bound"]]
        if bounds and self.edit([{"edit": "bound", "bounds": bounds}]):
            self.tally["saved by bound"] += 1
            self.judge.require_same(self.target, feed_count=1)

    def check_rule(self):
        """Some nodes match their own pattern, and a copy or a function in their place changes no result."""
        rule = self.folder / "rule.onnxtxt"
        nodes = draw_connected_nodes(self.choose, self.sample)
        # ONNX Runtime loads no function that takes a map.
        has_map = any(value.type.HasField("map_type") for value in self.sample.model.graph.input)
        substitute = ["--as-function", "Wrapped"] if self.choose.chance(50) and not has_map else []
        reply = self.server.ask("find", self.source, "--like", *nodes, "--save-rule", rule, *substitute)
        if reply["status"] == 2 and reply["messages"]:
            self.tally["patterns refused"] += 1
            return
        self.steps = [{"edit": "rewrite", "rules": rule.read_text().splitlines()}]
        if reply["status"] != 0:
            raise Finding(f"no match: for the pattern of {nodes}")
        if self.edit(self.steps):
            self.tally["saved by rewrite"] += 1
            self.judge.require_same(self.target)

    def check_history(self):
        """The window makes the last edits, undoes them and redoes them. Then its own recipe is replayed."""
        saved = self.target.read_bytes()
        step_count = self.server.ask("history", self.source, self.recipe, self.folder)
        expected = {"edited": saved, "redone": saved, "undone": (self.folder / "opened.onnx").read_bytes()}
        for state, content in expected.items():
            if (self.folder / f"{state}.onnx").read_bytes() != content:
                raise Finding(f"other bytes: when {state}")
        if step_count:
            self.target.unlink()
            self.server.ask("edit", self.source, "-o", self.target, "--recipe", self.folder / "history.json")
            if not self.target.exists() or self.target.read_bytes() != saved:
                raise Finding("other bytes: when replayed")
        self.tally["histories"] += 1
