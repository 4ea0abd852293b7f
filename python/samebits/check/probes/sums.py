"""Probes for sums and their kin.

Most terms are small integers. Every order adds those exactly, so one lost term is provably wrong.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from samebits.check.probe import VIEWS, Array, Operand, Probe, plain_probe
from samebits.check.probes.rows import SIDE, SQUARE, TILED, arrangements, row_count
from samebits.check.probes.values import Shape, Values

_SQUARING = ("var", "std", "norm")


def sum_probes(op: str, values: Values) -> Iterator[Probe]:
    def probe(kind: str, x: Array, layout: str = "contiguous", **arguments: Any) -> Probe:
        operands = [Operand(x, layout)]
        if op == "vecdot":
            factors = values.ordinary(x.shape) if kind == "ordinary" else _ones(values, x.shape)
            operands.append(Operand(factors))
        return Probe(op, kind, tuple(operands), {"axis": -1, **arguments})

    for kind, x in _hostile_rows(op, values):
        yield probe(kind, x)
    if op not in _SQUARING:
        # Libraries that add a row pairwise may still add a column from top to bottom. The columns
        # differ, or a total that stalls would look like a constant factor.
        yield probe("equal terms", values.cast(np.ones((4099, 2)) * [1, 3]), axis=0)
    if op == "vecdot" and values.name == "float16":
        # The products are past the type's range, and cancel.
        x = values.cast(np.resize([300, -300], (SIDE, 8)))
        yield plain_probe(op, "range", x, np.abs(x), axis=-1)
    if op in ("var", "std"):
        yield probe("ordinary", values.ordinary((SIDE, 5)), correction=1)
    for length in values.lengths:
        yield probe("lengths", _exact_rows(values, length))
    reduces_any = op not in ("cumsum", "vecdot")
    for kind, shape, axis, layout in arrangements(values, whole=reduces_any, several=reduces_any):
        yield probe(kind, values.small(shape), layout, axis=axis)


def index_add_probes(op: str, values: Values) -> Iterator[Probe]:
    def probe(kind: str, source: Array, slots: int, axis: int = 0, layout: str = "") -> Probe:
        shape = (*source.shape[:axis], slots, *source.shape[axis + 1 :])
        x = np.zeros(shape, values.dtype) if kind in values.specials() else values.small(shape)
        index = values.random.integers(0, slots, (source.shape[axis],))
        if not layout:
            return plain_probe(op, kind, x, index, source, axis=axis)
        return Probe(op, kind, (Operand(x), Operand(index), Operand(source, layout)), {"axis": 0})

    yield probe("ordinary", values.ordinary(SQUARE), 9)
    yield probe("equal terms", values.cast(np.ones(4099)), 1)
    for theme, pool in values.specials().items():
        if theme != "extremes" and not values.is_complex:
            yield probe(theme, values.drawn_from(pool, SQUARE), SIDE)
    for length in values.lengths:
        yield probe("lengths", values.small((length,)), 1 + length // 8)
    for axis in range(3):
        yield probe("axes", values.small((5, 6, 35)), 4, axis)
    for layout in list(VIEWS)[1:]:
        yield probe("layouts", values.small((9, 35)), 4, layout=layout)
    if values.thorough:
        yield probe(TILED, values.small((4099, 131)), 259)


def _hostile_rows(op: str, values: Values) -> Iterator[tuple[str, Array]]:
    yield "ordinary", values.ordinary(SQUARE)
    yield "ordinary", values.ordinary((2, 4099))
    yield "ordinary", values.cast(np.abs(values.ordinary((1024, 5))))
    yield "positions", np.diag(values.small((SIDE,)))
    yield "lone terms", np.diag(values.ordinary((SIDE,)))
    yield "equal terms", values.cast(np.ones((2, 4099)))
    specials = values.specials()
    if not values.is_floating:
        for theme, pool in specials.items():
            yield theme, np.diag(values.drawn_from(pool, (SIDE,)))
        if values.name != "bool" and values.dtype.itemsize < 8:
            yield "overflow", values.drawn_from(specials["neighbours"], SQUARE)
        return
    if values.is_complex:
        return
    for theme, special in (("NaN", np.nan), ("infinities", np.inf), ("infinities", -np.inf)):
        x = values.small(SQUARE)
        np.fill_diagonal(x, special)
        yield theme, x
    yield "zeros", values.drawn_from(specials["zeros"], (SIDE, 5))
    if op not in _SQUARING:
        yield "subnormals", values.drawn_from(specials["subnormals"], SQUARE)
    offset = 2.0 ** min(values.precision - 3, values.precision // 2 + 3)
    yield "large mean", values.cast(offset + values.random.integers(0, 4, SQUARE))
    # The result is in range but the squares are not. Only these have a wider type to turn to.
    if (op == "norm" and values.name != "float64") or (op == "std" and values.name == "float16"):
        for sign in (1, -1):
            yield "range", values.ordinary(SQUARE, 2.0 ** (sign * 0.7 * values.top_exponent))
    if op == "mean" and values.name == "float16":
        yield "range", values.drawn_from([30000, 40000], SQUARE)


def _ones(values: Values, shape: Shape) -> Array:
    return values.drawn_from([1, -1] if values.is_signed else [1], shape)


def _exact_rows(values: Values, length: int) -> Array:
    x = values.small((row_count(length), length))
    pairs = (length - 1) // 2
    if values.is_signed:
        # The terms cancel, so that the last one shows even in a result with eight bits.
        x[:, pairs : 2 * pairs] = -x[:, :pairs][:, values.random.permutation(pairs)]
    x[1, :-1] = 0
    return x
