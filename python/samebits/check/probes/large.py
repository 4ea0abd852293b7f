"""Probes of more than 2^31 elements, in which all that matters lies past that index."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samebits._operations import OPERATIONS
from samebits.check.probe import Probe, plain_probe
from samebits.check.probes.values import Values

ELEMENTS = 2**31
_ROW = 2**12
_NARROWEST_FIRST = ("int8", "float16", "float32")
_EXTREMES = ("argmax", "argmin", "argmax_first_last", "argmin_first_last", "max", "min")

# Operations that need no scratch as large as the input. Only the first type that a target has is
# used. Some libraries widen all of an integer input before they sum it.
LARGE_TYPES = {
    **dict.fromkeys([*_EXTREMES, "negative", "add"], _NARROWEST_FIRST),
    "sum": _NARROWEST_FIRST[1:],
}


def large_probes(op: str, values: Values) -> Iterator[Probe]:
    sign = -1 if "min" in op else 1
    end = values.cast(sign * (1 + values.random.permutation(35)))
    if "axis" not in OPERATIONS[op].flags:
        inputs = [end] * len(OPERATIONS[op].inputs)
        yield replace(plain_probe(op, "large", *inputs), padding=ELEMENTS)
        return
    yield replace(plain_probe(op, "large", end, axis=0), padding=ELEMENTS)
    if values.dtype.itemsize == 1:
        # An unsigned index lasts twice as long.
        yield replace(plain_probe(op, "large", end, axis=0), padding=2 * ELEMENTS)
    # Here the indices are small, and it is the offset of a row that can wrap.
    rows = np.zeros((3, _ROW), values.dtype)
    rows[np.arange(3), values.random.integers(1, _ROW, 3)] = end[:3]
    yield replace(plain_probe(op, "large", rows, axis=1), padding=ELEMENTS // _ROW)
