"""Which probes, in which types, each operation gets."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from samebits._dtypes import numpy_has
from samebits._operations import MATHS
from samebits.check.probe import Probe
from samebits.check.probes.draws import random_probes
from samebits.check.probes.elementwise import cast_probes, elementwise_probes
from samebits.check.probes.matmul import product_probes
from samebits.check.probes.rows import TILED
from samebits.check.probes.selections import selection_probes
from samebits.check.probes.softmax import softmax_probes
from samebits.check.probes.sums import index_add_probes, sum_probes
from samebits.check.probes.transforms import transform_probes
from samebits.check.probes.values import Values

_FLOATS = ("float32", "float64", "float16", "bfloat16")
_COMPLEX = ("complex64", "complex128")
_INTEGERS = ("int32", "int64", "int16", "int8", "uint32", "uint64", "uint16", "uint8")
_REALS = (*_FLOATS, *_INTEGERS)
_NUMBERS = (*_FLOATS, *_COMPLEX, *_INTEGERS)
TYPES = (*_NUMBERS, "bool")

# Probes with no special value. What fails on these is likely to fail on the others too.
PLAIN_KINDS = ("ordinary", "positions", "lengths", "axes", "layouts", TILED)


class Family(NamedTuple):
    probes: Callable[[str, Values], Iterator[Probe]]
    types: tuple[str, ...]
    """The first gets every length. Types whose promotion libraries disagree on are left out."""


_FAMILIES = {
    "argmax argmin argmax_first_last argmin_first_last max min mode sort argsort topk kthvalue "
    "median_low cummax cummin": Family(selection_probes, (*_REALS, "bool")),
    "sum cumsum": Family(sum_probes, TYPES),
    "mean var std norm": Family(sum_probes, (*_FLOATS, *_COMPLEX)),
    "vecdot": Family(sum_probes, _NUMBERS),
    "index_add": Family(index_add_probes, _NUMBERS),
    "add subtract multiply negative abs": Family(elementwise_probes, _NUMBERS),
    "divide": Family(elementwise_probes, (*_FLOATS, *_COMPLEX)),
    "maximum minimum": Family(elementwise_probes, _REALS),
    " ".join(["fma", "sqrt", *MATHS]): Family(elementwise_probes, _FLOATS),
    "floor ceil trunc round fmod remainder where": Family(elementwise_probes, _FLOATS),
    "astype": Family(cast_probes, TYPES),
    "fft ifft fft2 ifft2 fftn ifftn": Family(transform_probes, (*_COMPLEX, *_FLOATS[:2])),
    "rfft rfft2 rfftn": Family(transform_probes, _FLOATS[:2]),
    "irfft irfft2 irfftn": Family(transform_probes, _COMPLEX),
    "matmul": Family(product_probes, _FLOATS),
    "softmax log_softmax": Family(softmax_probes, _FLOATS),
    "random_bits random_uniform random_normal": Family(random_probes, ("uint64",)),
}
FAMILIES = {op: family for names, family in _FAMILIES.items() for op in names.split()}


def types_of(op: str) -> list[str]:
    return [dtype for dtype in FAMILIES[op].types if numpy_has(dtype)]


def probes_of(op: str, dtype: str, seed: int) -> Iterator[Probe]:
    """The plainest comes first."""
    family = FAMILIES[op]
    return family.probes(op, Values(op, dtype, seed, thorough=dtype == family.types[0]))
