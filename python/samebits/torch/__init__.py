"""Unchanged PyTorch code with the same bits on every machine, and an audit of PyTorch's own."""

from samebits._traces.report import FirstDifference
from samebits.torch._audit import Audit, Failure, audit
from samebits.torch._collectives import all_reduce, all_reduce_hook
from samebits.torch._context import reproducible
from samebits.torch._gradients.gradient_sum import GradientSum
from samebits.torch._process import enable
from samebits.torch._recording import Recording, record
from samebits.torch._scope import NotReproducible

__all__ = [
    "Audit",
    "Failure",
    "FirstDifference",
    "GradientSum",
    "NotReproducible",
    "Recording",
    "all_reduce",
    "all_reduce_hook",
    "audit",
    "enable",
    "record",
    "reproducible",
]
