"""Seeded options, sizes and values."""

import math
import zlib

import numpy as np
import torch

TYPES = ("float32", "float16", "bfloat16")
DATA = ("normal", "normal", "positive", "offset", "heavy", "scaled", "tied")
STYLES = ("functional", "eager", "upcast")
"""A reference calls F.*, or spells out its steps in the input's type, or does so in float32."""


def seeded(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def choose(rng, options):
    return options[rng.integers(len(options))]


class Draw:
    """Records each option that it draws. `wanted` narrows an option to a value or a tuple."""

    def __init__(self, rng, wanted):
        self.rng, self.wanted, self.options = rng, wanted, {}
        self.dtype = getattr(torch, self.option("dtype", TYPES))
        self.data = self.option("data", DATA)
        self.option("style", STYLES)

    def option(self, name, values):
        values = self.wanted.get(name, values)
        self.options[name] = choose(self.rng, values) if isinstance(values, tuple) else values
        return self.options[name]

    def size(self, least, most):
        """Evenly spread in its logarithm, so seldom a multiple of any block."""
        return round(math.exp(self.rng.uniform(math.log(least), math.log(max(least, most)))))

    def rows(self, width, most=30_000):
        return self.size(max(2, 500 // width + 1), most // width)

    def tensor(self, array, dtype=None):
        return torch.from_numpy(np.asarray(array, np.float32)).to(dtype or self.dtype)

    def normal(self, *shape, scale=1.0):
        return self.tensor(self.rng.standard_normal(shape) * scale)

    def values(self, *shape, largest=12):
        """`largest` limits the offset and the scale, for values that end in an exponential."""
        rng = self.rng
        normal = rng.standard_normal(shape)
        match self.data:
            case "normal":
                return self.tensor(normal)
            case "positive":
                return self.tensor(rng.random(shape))
            case "offset":
                return self.tensor(normal + rng.uniform(0.3, 0.7) * largest)
            case "heavy":
                return self.tensor(rng.standard_t(3, shape).clip(-8 * largest, 8 * largest))
            case "scaled":
                return self.tensor(normal * choose(rng, (0.02, 0.2, largest)))
            case "small":
                return self.tensor(normal * choose(rng, (0.003, 0.01, 0.03)))
            case "tied":
                return self.tensor(np.round(normal * 2) / 2)
        raise ValueError(f"there is no distribution '{self.data}'")

    def weights(self, *shape, terms=None):
        """Scaled so that a product has about the size of its other operand."""
        terms = terms or shape[-1]
        if self.data == "positive":
            return self.tensor(self.rng.random(shape) * 4 / terms)
        return self.normal(*shape, scale=terms**-0.5)

    def gains(self, width):
        return self.tensor(1 + 0.3 * self.rng.standard_normal(width))

    def upstream(self, *shape):
        """A loss that is a mean over many tokens sends back very small gradients."""
        scale = self.option("upstream", (1.0, 1.0, 0.01 if self.dtype == torch.float16 else 1e-6))
        if self.data == "positive":
            return self.tensor(self.rng.random(shape) * scale)
        return self.normal(*shape, scale=scale)
