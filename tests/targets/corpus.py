"""The small models that the compilers are asked about: ONNX's own, and generated ones."""

import random
import sys
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import onnx
from onnx import numpy_helper

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "properties"))
from generator.choices import Choices
from generator.growth import OPERATORS
from generator.samples import draw_sample
from generator.scope import Unfit

# The tables are derived from the first generated models, and measured on the others.
LEARNED_ROUNDS = range(16)
UNSEEN_ROUNDS = range(16, 21)


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    feed: dict
    values: dict  # Of the inputs, and of as many other tensors as are known.


class SeededChoices(Choices):
    def __init__(self, seed):
        self.random = random.Random(seed)

    def integer(self, low, high):
        return low if low >= high else self.random.randint(low, high)


def stored_tensors(folder, role, declarations):
    return {
        declared.name: numpy_helper.to_array(
            onnx.load_tensor(folder / f"test_data_set_0/{role}_{position}.pb")
        )
        for position, declared in enumerate(declarations)
        if declared.type.HasField("tensor_type")
    }


def backend_cases():
    for folder in sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir()):
        model = onnx.load(folder / "model.onnx")
        feed = stored_tensors(folder, "input", model.graph.input)
        yield Case(folder.name, model, feed, feed | stored_tensors(folder, "output", model.graph.output))


def generated_case(op, name):
    with suppress(Unfit):
        sample = draw_sample(SeededChoices(name), op)
        return Case(name, sample.model, sample.feeds[0], sample.values)


class Isolation:
    """Calls functions in another process, since ONNX Runtime can crash."""

    def __init__(self):
        self.pool = ProcessPoolExecutor(1)

    def call(self, function, *arguments):
        """None after a crash."""
        try:
            return self.pool.submit(function, *arguments).result()
        except BrokenProcessPool:
            self.pool = ProcessPoolExecutor(1)
            return None


def generated_cases(rounds):
    """In each round, one model around each operator."""
    isolation = Isolation()
    for number, op in product(rounds, OPERATORS):
        if case := isolation.call(generated_case, op, f"{op} {number}"):
            yield case
