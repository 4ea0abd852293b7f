"""Random tensors. Each case starts from a seed of its own."""

from functools import partial

import torch
import torch.nn.functional as F

from .case import calls, layer
from .inputs import F32, F64

SHAPE = (7, 67)

DRAWS = {
    "rand": lambda of: torch.rand(SHAPE, dtype=of.dtype),
    "rand_like": lambda of: torch.rand_like(of.tied(*SHAPE)),
    "uniform_": lambda of: of.tied(*SHAPE).uniform_(-0.3, 1.7),
    "uniform_ narrow": lambda of: of.tied(*SHAPE).uniform_(100, 101),
    "randn": lambda of: torch.randn(SHAPE, dtype=of.dtype),
    "randn_like": lambda of: torch.randn_like(of.tied(*SHAPE)),
    "normal_": lambda of: of.tied(*SHAPE).normal_(0.3, 1.7),
    "normal means": lambda of: torch.normal(of.special(*SHAPE), 0.3),
    "normal tensors": lambda of: torch.normal(of.special(*SHAPE), of.shares(*SHAPE)),
    "bernoulli": lambda of: torch.bernoulli(of.shares(*SHAPE)),
    "bernoulli_": lambda of: of.tied(*SHAPE).bernoulli_(0.3),
    "bernoulli_ tensor": lambda of: of.tied(*SHAPE).bernoulli_(of.shares(SHAPE[1], dtype=F64)),
    "exponential_": lambda of: of.tied(*SHAPE).exponential_(0.3),
    "randint": lambda of: torch.randint(-3001, 3001, SHAPE, dtype=of.dtype),
    "randint_like": lambda of: torch.randint_like(of.tied(*SHAPE), -3, 99),
    "random_": lambda of: of.tied(*SHAPE).random_(),
    "multinomial": lambda of: torch.multinomial(of.finite(*SHAPE).abs(), 9),
    "multinomial replacement": lambda of: torch.multinomial(of.finite(*SHAPE).abs(), 99, True),
    "dropout in place": lambda of: F.dropout(of.special(*SHAPE), 0.3, inplace=True),
    "kaiming_uniform_": lambda of: torch.nn.init.kaiming_uniform_(of.tied(*SHAPE)),
    "xavier_normal_": lambda of: torch.nn.init.xavier_normal_(of.tied(*SHAPE)),
}


def _integers(of):
    return torch.empty(SHAPE, dtype=of.dtype).random_(), torch.randint(2, SHAPE, dtype=of.dtype)


def _in_turn(of):
    """Each call takes one number from its generator, and none from another."""
    generator = torch.Generator().manual_seed(2**63 + 5)
    return [torch.rand(3, generator=one) for one in (None, generator, None, generator)]


def cases():
    for name, draw in DRAWS.items():
        yield from calls(name, draw)
    for p in (0.1, 0.7, 1):
        yield from layer(f"dropout p={p}", partial(F.dropout, p=p), SHAPE, kinds=["special"])
    for dtype in (torch.bool, torch.uint8, torch.int32, torch.int64):
        yield from calls("random_", _integers, [dtype])
    yield from calls("randint", lambda of: torch.randint(-(2**62), 2**61, SHAPE), [torch.int64])
    yield from calls("randperm", lambda of: torch.randperm(999), [torch.int64])
    yield from calls("generators in turn", _in_turn, [F32])
