"""Probes for the matrix product."""

from collections.abc import Iterator

import numpy as np

from samebits.check.probe import VIEWS, Operand, Probe, plain_probe
from samebits.check.probes.rows import PAST_GRID_LIMIT, SIDE, SQUARE, TILED
from samebits.check.probes.values import Shape, Values

_PLAIN = ("contiguous", "contiguous")
_RANKS = [
    ((35,), (35, 9)),
    ((9, 35), (35,)),
    ((3, 9, 35), (35, 5)),
    ((3, 9, 35), (3, 35, 5)),
    ((2, 1, 9, 35), (3, 35, 5)),
]
_TILED = [
    # Ragged tiles at every edge.
    ((515, 131), (131, 259)),
    # A long shared axis, which a library may split.
    ((131, 16387), (16387, 35)),
    ((259, 4099), (4099, SIDE)),
    # A vector has kernels of its own.
    ((4099,), (4099, 259)),
    ((259, 4099), (4099,)),
    # Many matrices, as attention has.
    ((131, SIDE, 35), (131, 35, SIDE)),
]
_PAST_THE_GRID = [
    ((PAST_GRID_LIMIT, 2, 3), (PAST_GRID_LIMIT, 3, 2)),
    ((PAST_GRID_LIMIT, 3), (3, 2)),
    ((2, 3), (3, PAST_GRID_LIMIT)),
]


def product_probes(op: str, values: Values) -> Iterator[Probe]:
    def exact(kind: str, left: Shape, right: Shape, layouts: tuple[str, str] = _PLAIN) -> Probe:
        factors = values.small(left), values.drawn_from([1, -1], right)
        return Probe(op, kind, tuple(map(Operand, factors, layouts)))

    yield plain_probe(op, "ordinary", values.ordinary((9, SIDE)), values.ordinary((SIDE, 35)))
    # The identity shows each element of the other factor as the kernel read it.
    identity = values.cast(np.eye(35))
    yield plain_probe(op, "lone terms", values.ordinary((9, 35)), identity)
    yield plain_probe(op, "lone terms", identity, values.ordinary((35, 9)))
    yield plain_probe(op, "ordinary", values.ordinary((3, 4099)), values.ordinary((4099, 5)))
    columns = values.cast(np.ones((4099, 2)) * [1, 3])
    yield plain_probe(op, "equal terms", values.cast(np.ones((2, 4099))), columns)
    for theme, special in (("NaN", np.nan), ("infinities", np.inf)):
        x = values.small(SQUARE)
        np.fill_diagonal(x[::2], special)
        yield plain_probe(op, theme, x, values.small((SIDE, 3)))
    subnormals = values.drawn_from(values.specials()["subnormals"], (9, 35))
    yield plain_probe(op, "subnormals", subnormals, identity)
    for length in values.lengths:
        yield exact("lengths", (2, length), (length, 3))
        if length < 300:
            yield exact("lengths", (length, 5), (5, 35))
            yield exact("lengths", (9, 5), (5, length))
    for left, right in _RANKS:
        yield exact("axes", left, right)
    for layout in list(VIEWS)[1:]:
        yield exact("layouts", (9, 35), (35, 17), (layout, "contiguous"))
        yield exact("layouts", (9, 35), (35, 17), ("contiguous", layout))
    # Whole tiles take a library's fastest path, where it may also narrow the operands.
    yield plain_probe(op, TILED, values.ordinary((512, 512)), values.ordinary((512, 512)))
    for left, right in [*_TILED, *_PAST_THE_GRID * values.thorough]:
        yield exact(TILED, left, right)
    for layouts in [("contiguous", "transposed"), ("transposed", "contiguous")]:
        yield exact(TILED, (259, 136), (136, 264), layouts)
