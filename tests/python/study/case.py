"""One result to be judged."""

import zlib
from dataclasses import dataclass

import numpy as np

from study import operations as ops
from study.distributions import choose
from study.problems import Problem

_FAMILIES = (
    ops.PICKS,
    ops.SUMS,
    ops.ARITHMETIC,
    ops.MATHS,
    ops.TRANSFORMS,
    ("matmul",),
    ops.SOFTMAXES,
)


@dataclass(frozen=True)
class Case:
    source: str
    """A library, an order, a cause, or a kind of lone wrong value."""
    number: int
    problem: Problem
    outputs: tuple
    rules: str = "any"
    variant: str = ""

    @property
    def id(self):
        return f"{self.source}-{self.number}"

    def __str__(self):
        variant = f" [{self.variant}]" if self.variant else ""
        return f"{self.id}{variant}: {self.problem}, rules {self.rules}"


def seeded(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def choose_operation(rng, offered):
    """By family first, or the twelve transforms would outnumber the sums."""
    families = [[op for op in family if op in offered] for family in _FAMILIES]
    return choose(rng, choose(rng, [family for family in families if family]))
