"""A user's file, with each way to hand over a graph."""

import oneflow as flow
from layers import Classifier
from oneflow import nn


class ClassifierGraph(nn.Graph):
    def __init__(self):
        super().__init__()
        self.model = Classifier()

    def build(self, image):
        return self.model(image)


class Towers(nn.Graph):
    """Two modules whose weights have the same names, and a tensor that belongs to neither."""

    def __init__(self, width):
        super().__init__()
        self.left = nn.Linear(width, 2)
        self.right = nn.Linear(width, 2)

    def build(self, x, counts):
        return self.left(x) * flow.tensor([2.0, 3.0]), self.right(x) + counts.to(flow.float32)


def from_function(function):
    class Graph(nn.Graph):
        def build(self, x):
            return function(x)

    return Graph()


def unconvertible():
    return from_function(lambda x: flow.relu(flow.lgamma(x)))


def fixed_reshape():
    return from_function(lambda x: x.reshape(x.shape[1], 1, x.shape[0]))


def summed():
    return from_function(lambda x: x.sum(1, keepdim=True))


def variance():
    return from_function(lambda x: x.var(1))


towers = Towers(3)
towers(flow.ones(1, 3), counts=flow.ones(1, 2, dtype=flow.int64))
spare = ClassifierGraph()

if __name__ == "__main__":
    raise SystemExit("The importer must not run this.")
