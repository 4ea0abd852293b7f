"""Probes for arithmetic, the maths functions and casts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from samebits._dtypes import numpy_has
from samebits._operations import OPERATIONS, within_domain
from samebits.check.probe import OUTS, VIEWS, Array, Operand, Probe, plain_probe
from samebits.check.probes.values import Shape, Values

_COUNT = 1031
_BY_PARTS = ("add", "subtract", "negative")
_CAST_TO = "float32 float64 float16 bfloat16 int8 int32 int64 uint8 bool complex64".split()  # noqa: SIM905


def elementwise_probes(op: str, values: Values) -> Iterator[Probe]:
    arity = len(OPERATIONS[op].inputs)
    yield plain_probe(op, "ordinary", *(_ordinary(op, values, (_COUNT,)) for _ in range(arity)))
    for kind, inputs in _hostile_inputs(op, values, arity):
        yield plain_probe(op, kind, *inputs)
    yield from _arranged(op, values, arity)
    if arity > 1:
        shapes: list[Shape] = [(5, 1, 35), (6, 1), (35,)]
        yield plain_probe(op, "axes", *(values.ordinary(shape) for shape in shapes[:arity]))
    if not (op == "abs" and values.is_complex):
        x = plain_probe(op, "out", *(_ordinary(op, values, (9, 35)) for _ in range(arity)))
        yield from (replace(x, out=out) for out in OUTS)


def cast_probes(op: str, values: Values) -> Iterator[Probe]:
    wanted = ["complex64", "complex128"] if values.is_complex else _CAST_TO
    usable = [name for name in wanted if numpy_has(name)]
    targets = [name for name in usable if name != values.name]
    for dtype in targets:
        yield plain_probe(op, "ordinary", values.ordinary((_COUNT,), 30), dtype=dtype)
        yield plain_probe(op, "range", values.every_magnitude(_COUNT), dtype=dtype)
        if values.is_floating or values.dtype.itemsize > 1:
            # Odd integers from here on are halfway between neighbours in a 16-bit type.
            halfway = np.arange(_COUNT) + (2048 if dtype == "float16" else 256)
            yield plain_probe(op, "halfway", values.cast(halfway), dtype=dtype)
        for theme, pool in values.specials().items():
            yield plain_probe(op, theme, np.resize(pool, _COUNT), dtype=dtype)
    yield from _arranged(op, values, 1, dtype=targets[0])


def _ordinary(op: str, values: Values, shape: Shape) -> Array:
    return within_domain(op, values.ordinary(shape))


def _arranged(op: str, values: Values, arity: int, **arguments: Any) -> Iterator[Probe]:
    for length in values.lengths:
        inputs = (_ordinary(op, values, (length,)) for _ in range(arity))
        yield plain_probe(op, "lengths", *inputs, **arguments)
    for layout in list(VIEWS)[1:]:
        # One operand at a time, since layouts that agree can hide a kernel that ignores them.
        for odd_one in range(arity):
            layouts = [layout if i == odd_one else "contiguous" for i in range(arity)]
            operands = tuple(Operand(_ordinary(op, values, (9, 35)), each) for each in layouts)
            yield Probe(op, "layouts", operands, arguments)


def _hostile_inputs(op: str, values: Values, arity: int) -> Iterator[tuple[str, list[Array]]]:
    if values.is_complex and op not in _BY_PARTS:
        # Libraries differ, within their rights, on complex infinities and NaN.
        for sign in (1, -1) if op != "multiply" else ():
            scale = 2.0 ** (sign * 0.7 * values.top_exponent)
            yield "range", [values.ordinary((_COUNT,), scale) for _ in range(arity)]
        return
    yield "range", [values.every_magnitude(_COUNT) for _ in range(arity)]
    if arity == 1 and values.is_floating:
        yield "range", [values.cast(np.linspace(-110, 110, _COUNT))]
    for theme, pool in values.specials().items():
        grids = np.meshgrid(*[pool] * arity)
        # Repeated, so that each combination meets both the vector loop and its tail.
        yield theme, [np.resize(grid, max(_COUNT, grid.size)) for grid in grids]
        if arity > 1 and theme == "subnormals":
            others = [values.drawn_from([0.5, 1, 2, 4], (_COUNT,)) for _ in range(arity - 1)]
            yield theme, [np.resize(pool, _COUNT), *others]
