"""Every decision goes through Hypothesis, and shrinks towards no, the first and the fewest."""

from functools import cache

import numpy as np
from hypothesis import strategies

integers = cache(strategies.integers)


class Choices:
    def __init__(self, data):
        self.data = data

    def integer(self, low, high):
        return low if low >= high else low + self.data.draw(integers(0, high - low))

    def integers(self, count, low, high):
        return [self.integer(low, high) for _ in range(count)]

    def chance(self, percent=50):
        return self.integer(0, 99) >= 100 - percent

    def pick(self, options):
        options = list(options)
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, options):
        rest = list(options)
        return [rest.pop(self.integer(0, len(rest) - 1)) for _ in range(len(rest))]

    def size(self):
        return 0 if self.chance(4) else self.pick([2, 1, 3, 4, 1, 5, 6])

    def shape(self, lowest_rank=0, highest_rank=4):
        return [self.size() for _ in range(self.integer(lowest_rank, highest_rank))]

    def array(self, shape, dtype, low=-2, high=2):
        """Floats are eighths, which FP16 holds exactly."""
        dtype = np.dtype(dtype)
        rng = np.random.default_rng(self.integer(0, 20))
        if dtype.kind == "O":
            return rng.choice(np.array(["a", "b c", "A", "1", "the"], object), shape).astype(object)
        if dtype.kind == "b":
            return np.asarray(rng.integers(0, 2, shape), dtype)
        if dtype.kind == "f":
            return np.asarray(rng.integers(round(low * 8), round(high * 8) + 1, shape) / 8, dtype)
        return np.asarray(rng.integers(max(low, 0) if dtype.kind == "u" else low, high + 1, shape), dtype)
