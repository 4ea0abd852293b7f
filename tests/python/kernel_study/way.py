"""The arithmetic of a hand-written kernel: its honest choices, and at most one planted fault.

Kernels hold every value as a float32 tensor, as registers would.
"""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import torch
from torch.nn import functional as F

from kernel_study.draws import choose
from oracle import tensor_cores

LOG2_E = math.log2(math.e)
_PROMOTION_INTERVAL = 128


def padded(x, block, value=0.0):
    return F.pad(x, (0, -x.shape[-1] % block), value=value)


def _running(terms):
    # PyTorch's own running sum is kept in float64.
    return np.add.accumulate(terms, axis=-1)[..., -1]


def _in_lanes(x, lanes):
    return padded(x, lanes).unflatten(-1, (-1, lanes)).mT.numpy()


def _tf32(x):
    return ((x.contiguous().view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)


@dataclass(frozen=True)
class Way:
    dtype: torch.dtype
    block: int
    order: str
    """Of the terms of a sum."""
    product: str
    """How k is walked, or the GPU whose tensor cores do it."""
    exp2: bool
    rounds: bool
    """Whether values that an unfused kernel would store are rounded to the input's type."""
    other: bool
    """Picks the second of two usual forms of the kernel, such as Welford's variance."""
    chance: float
    """From 0 to 1. It places and sizes a fault."""
    operands: str | None = None
    partials: str | None = None
    fault: str | None = None

    @classmethod
    def drawn(cls, rng, dtype):
        return cls(
            dtype=getattr(torch, dtype),
            block=choose(rng, (16, 32, 64, 128)),
            order=choose(rng, ("vector", "serial", "lanes", "pairwise", "blocks")),
            product=choose(rng, ("whole", "blocks", "backwards", "split")),
            exp2=choose(rng, (False, True)),
            rounds=choose(rng, (False, True)),
            other=choose(rng, (False, True)),
            chance=float(rng.random()),
        )

    def __str__(self):
        flags = [name for name in ("exp2", "rounds", "other") if getattr(self, name)]
        return " ".join([f"block={self.block} sum={self.order} product={self.product}", *flags])

    @property
    def declarations(self):
        declared = {"operands": self.operands, "partials": self.partials}
        return {name: value for name, value in declared.items() if value}

    def has(self, fault):
        return self.fault == fault

    def pick(self, *options):
        return options[int(self.chance * len(options))]

    def narrow(self, x):
        return x.to(self.dtype).float()

    def stored(self, x):
        return self.narrow(x) if self.rounds else x

    def exp(self, x):
        return torch.exp2(x * LOG2_E) if self.exp2 else torch.exp(x)

    def divide(self, x, y):
        return x * (1 / y) if self.other else x / y

    def blocks(self, length, site=None):
        """The blocks that a loop visits."""
        blocks = [slice(start, start + self.block) for start in range(0, length, self.block)]
        if self.has(f"{site}: last block skipped") and len(blocks) > 1:
            del blocks[-1]
        if self.has(f"{site}: one block skipped") and len(blocks) > 2:
            del blocks[self.pick(*range(len(blocks) - 1))]
        return blocks

    def _visited(self, x, site):
        if not (self.fault or "").startswith(site):
            return x
        return torch.cat([x[..., block] for block in self.blocks(x.shape[-1], site)], -1)

    def sum(self, x, site="sum"):
        """Along the last axis, which stays."""
        x = self._visited(x, site)
        if self.has(f"{site}: kept in bfloat16"):
            lanes = _in_lanes(x, self.pick(1, 1, 4)).astype(ml_dtypes.bfloat16)
            total = _running(_running(lanes)).astype(np.float32)
        elif self.order == "serial":
            total = _running(x.numpy())
        elif self.order == "lanes":
            total = _running(_in_lanes(x, 32)).sum(-1)
        elif self.order == "blocks":
            total = _running(_in_lanes(x, self.block).sum(-2))
        elif self.order == "pairwise":
            total = x.contiguous().numpy().sum(-1)
        else:
            return x.sum(-1, keepdim=True)
        return torch.from_numpy(np.array(total))[..., None]

    def dot(self, a, b, site="product", kind=None):
        """`a @ b`. The operands hold values of `kind`, which is the input's type by default."""
        a, b = self._visited(a, site), self._visited(b.mT, site).mT
        if self.product in tensor_cores.UNITS:
            return self._on_tensor_cores(a, b, kind)
        if self.operands == "tf32" or self.has(f"{site}: undeclared TF32"):
            a, b = _tf32(a), _tf32(b)
        if self.has(f"{site}: operands in bfloat16"):
            a, b = a.bfloat16().float(), b.bfloat16().float()
        length = a.shape[-1]
        if self.has(f"{site}: total kept in 16 bits"):
            narrow = torch.bfloat16 if self.dtype == torch.float32 else self.dtype
            return self._in_steps(a, b, self.pick(8, 16), lambda total: total.to(narrow).float())
        if self.partials or self.product == "split":
            parts = zip(a.tensor_split(4, -1), b.tensor_split(4, -2), strict=True)
            return sum(self.narrow(x @ y) if self.partials else x @ y for x, y in parts)
        if self.product == "backwards":
            a, b = a.flip(-1), b.flip(-2)
        return self._in_steps(a, b, length if self.product == "whole" else self.block)

    @staticmethod
    def _in_steps(a, b, step, kept=lambda total: total):
        total = 0
        for x, y in zip(a.split(step, -1), b.split(step, -2), strict=True):
            total = kept(total + x @ y)
        return total

    def _on_tensor_cores(self, a, b, kind):
        kind = self.operands or kind or str(self.dtype).removeprefix("torch.")
        # Careful float8 kernels move the total to float32 now and then, since the unit has 14 bits.
        step = _PROMOTION_INTERVAL if kind.startswith("float8") else a.shape[-1]
        parts = zip(a.split(step, -1), b.split(step, -2), strict=True)
        return sum(
            torch.from_numpy(tensor_cores.product(x.numpy(), y.numpy(), self.product, kind))
            for x, y in parts
        )
