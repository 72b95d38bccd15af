"""Hypothesis's search for a model around one operator that breaks a property."""

import json
import pickle
import zlib
from dataclasses import dataclass

import onnx
from examination import Examination
from generator.choices import Choices
from generator.samples import draw_sample
from generator.scope import Unfit
from hypothesis import HealthCheck, Phase, given, reject, seed, settings, strategies
from hypothesis.errors import Flaky, Unsatisfiable
from server import Finding


@dataclass
class Counterexample:
    finding: str
    steps: list
    sample: object

    def __str__(self):
        return f"{self.finding}\nSteps: {json.dumps(self.steps)}\n{onnx.printer.to_text(self.sample.model)}"

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "finding.txt").write_text(str(self))
        (folder / "recipe.json").write_text(json.dumps({"format": 1, "steps": self.steps}))
        (folder / "feeds.pickle").write_bytes(pickle.dumps(self.sample.feeds))
        onnx.save(self.sample.model, folder / "in.onnx")


def search(server, op, count, folder, tally, report, *, number=0, only=None, shrinks=True):
    """Reports the smallest counterexample alone, or without shrinking each one that it meets."""
    found = []

    @seed(zlib.crc32(f"{op} {number}".encode()))
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(strategies.data())
    def examine(data):
        choose = Choices(data)
        try:
            examination = Examination(server, choose, draw_sample(choose, op), folder, tally)
        except Unfit:
            reject()
        try:
            examination.run(only)
        except Finding as finding:
            found.append(Counterexample(str(finding), examination.steps, examination.sample))
            if shrinks:
                raise
            report(found.pop())
        finally:
            tally["models finished"] += 1

    try:
        examine()
    except Finding:
        report(found[-1])
    except Unsatisfiable:
        pass
    except Flaky:
        if found:
            report(found[-1])
        tally["searches that ended at a model with varying results"] += 1
