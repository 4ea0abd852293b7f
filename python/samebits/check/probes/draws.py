"""Probes for the random numbers."""

from collections.abc import Iterator

from samebits.check.probe import Probe, plain_probe
from samebits.check.probes.rows import SIDE
from samebits.check.probes.values import Values

_RANDOM_TYPES = ("float32", "float64", "float16")


def random_probes(op: str, values: Values) -> Iterator[Probe]:
    types = [{}] if op == "random_bits" else [{"dtype": name} for name in _RANDOM_TYPES]
    for typed in types:
        yield plain_probe(op, "ordinary", values.cast([7, 0]), size=(9, 35), **typed)
        yield plain_probe(op, "extremes", values.cast([2**64 - 1] * 2), size=(SIDE,), **typed)
    for length in values.lengths:
        yield plain_probe(op, "lengths", values.every_magnitude(2), size=(length,))
