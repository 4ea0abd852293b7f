"""A reference run as it is written, and run in float64 with none of its roundings."""

from typing import NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from kernel_study.case import as_tuple


class _Unrounded(TorchDispatchMode):
    """Every cast to a narrower type gives float64 instead, and a quantiser does not round."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func is torch.ops.aten.round.default:
            return args[0].clone()
        dtype = kwargs.get("dtype")
        if dtype and (dtype.is_floating_point or dtype == torch.int8):
            kwargs["dtype"] = torch.float64
        return func(*args, **kwargs)


class Baselines(NamedTuple):
    eager: tuple
    wide: tuple

    @classmethod
    def of(cls, problem):
        eager = as_tuple(problem.reference(*problem.inputs))
        inputs = [x.double() if x.is_floating_point() else x for x in problem.inputs]
        with _Unrounded():
            wide = as_tuple(problem.reference(*inputs))
        assert all(y.dtype == torch.float64 for y in wide)
        return cls(eager, wide)

    @property
    def is_finite(self):
        return all(y.double().isfinite().all() for y in (*self.eager, *self.wide))


def errors(y, wide):
    """Infinite where the result is NaN."""
    return (y.double() - wide).abs().nan_to_num(torch.inf, torch.inf)


def rms(x):
    return float(x.square().mean().sqrt())


def largest(x):
    return float(x.abs().max())
