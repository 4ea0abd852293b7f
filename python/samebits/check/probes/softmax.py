"""Probes for softmax and its logarithm."""

from collections.abc import Iterator

import numpy as np

from samebits.check.probe import Operand, Probe, plain_probe
from samebits.check.probes.rows import SIDE, SQUARE, arrangements, row_count
from samebits.check.probes.values import Values


def softmax_probes(op: str, values: Values) -> Iterator[Probe]:
    yield plain_probe(op, "ordinary", values.ordinary(SQUARE), axis=-1)
    yield plain_probe(op, "positions", values.cast(4 * np.eye(SIDE)), axis=-1)
    yield plain_probe(op, "equal terms", values.cast(np.zeros((2, 4099))), axis=-1)
    causal = np.where(np.tri(SIDE), values.ordinary(SQUARE), -np.inf)
    yield plain_probe(op, "infinities", values.cast(causal), axis=-1)
    yield plain_probe(op, "NaN", values.cast(np.diag(np.full(SIDE, np.nan))), axis=-1)
    # These leave the range unless the largest is subtracted first.
    for sign in (1, -1):
        logits = sign * values.top_exponent + values.random.integers(0, 4, SQUARE)
        yield plain_probe(op, "range", values.cast(logits), axis=-1)
    for length in values.lengths:
        yield plain_probe(op, "lengths", values.ordinary((row_count(length), length)), axis=-1)
    for kind, shape, axis, layout in arrangements(values, whole=False, several=False):
        yield Probe(op, kind, (Operand(values.ordinary(shape), layout),), {"axis": axis})
