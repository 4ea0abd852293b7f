"""A case, and the ways in which one formula gives several."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import torch

import samebits as sb

from .inputs import BF16, F32, FLOATS, Inputs

DIGEST_LENGTH = 32
# For a variant whose formula another case has in all four types.
TWO_TYPES = (F32, BF16)


class Case(NamedTuple):
    name: str
    dtype: torch.dtype
    run: Callable[[Inputs], object]

    def digest(self, device=None, strided=False):
        with torch.random.fork_rng([]), sb.torch.reproducible(device=device):
            torch.default_generator.manual_seed(len(self.name))
            results = _tensors(self.run(Inputs(self.name, self.dtype, strided)))
        assert results, f"{self.name} gives no tensor"
        digests = "".join(sb.digest(x.detach()) for x in results)
        return hashlib.sha256(digests.encode()).hexdigest()[:DIGEST_LENGTH]


def _tensors(results):
    if isinstance(results, torch.Tensor):
        return [results]
    return [x for result in results if result is not None for x in _tensors(result)]


def short_name(dtype):
    return str(dtype).removeprefix("torch.")


def spelled(options):
    return " ".join(f"{key}={value}".replace(", ", ",") for key, value in options.items())


def calls(name, run, dtypes=FLOATS):
    """`run` takes the case's `Inputs`."""
    return [Case(" ".join([*name.split(), short_name(dtype)]), dtype, run) for dtype in dtypes]


def _gradients(results, leaves, draw, **options):
    results = [y for y in _tensors(results) if y.requires_grad]
    grads = [draw(*y.shape, dtype=y.dtype) for y in results]
    return torch.autograd.grad(results, leaves, grads, allow_unused=True, **options)


def _derivative(order, function, shapes, kinds):
    def once(of, draw):
        # Only the first operand is spiked, since one NaN in a weight would spoil a whole result.
        others = of.finite if draw == of.spiked else draw
        operands = [
            shape(of) if callable(shape) else (others if place else draw)(*shape)
            for place, shape in enumerate(shapes)
        ]
        if order == 0:
            return function(*operands)
        leaves = [x for x, shape in zip(operands, shapes, strict=True) if not callable(shape)]
        for leaf in leaves:
            leaf.requires_grad_()
        results = function(*operands)
        for left in reversed(range(order)):
            results = _gradients(results, leaves, others, create_graph=left > 0)
        return results

    return lambda of: [once(of, getattr(of, kind)) for kind in kinds]


def layer(name, function, *shapes, dtypes=FLOATS, order=1, kinds=("finite", "spiked")):
    """The function and its derivatives up to `order`, on each of the kinds of `Inputs`.

    In place of a shape, a function of the `Inputs` gives an operand that has no gradient.
    """
    cases = []
    for n, suffix in enumerate(["", "gradient", "second-gradient"][: order + 1]):
        types = dtypes if n < 2 else dtypes[-2:]
        cases += calls(f"{name} {suffix}", _derivative(n, function, shapes, kinds), types)
    return cases
