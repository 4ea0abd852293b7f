"""The axes and layouts on which every operation along an axis is tried."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from samebits.check.probe import VIEWS
from samebits.check.probes.values import Shape, Values

Axis: TypeAlias = int | tuple[int, ...] | None

# Past two of the widest vectors, with a tail. Probes share it since some targets compile by shape.
SIDE = 67
SQUARE = (SIDE, SIDE)
PAST_GRID_LIMIT = 2**16 + 3

TILED = "tiled"
"""The kind of a probe that is large in two directions, so that a kernel divides it both ways."""


class Arrangement(NamedTuple):
    kind: str
    shape: Shape
    axis: Axis
    layout: str = "contiguous"


def arrangements(values: Values, *, whole: bool, several: bool) -> Iterator[Arrangement]:
    """`whole` if the operation takes `axis=None`, and `several` if it takes a tuple."""
    axes: list[Axis] = [0, 1, 2, *[None] * whole, *[(0, 2)] * several]
    for axis in axes:
        yield Arrangement("axes", (5, 6, 35), axis)
    yield Arrangement("axes", (4099, 3), 0)
    if values.thorough:
        yield Arrangement("axes", (PAST_GRID_LIMIT, 2), 1)
        yield Arrangement("axes", (PAST_GRID_LIMIT, 2), 0)
        yield Arrangement("axes", (PAST_GRID_LIMIT,), 0)
    for layout in list(VIEWS)[1:]:
        for axis in (0, 1):
            yield Arrangement("layouts", (9, 35), axis, layout)
    if whole:
        yield Arrangement("layouts", (9, 35), None, "transposed")
    # These are dear, so they come in one type, and one of them where kernels widen their input.
    if values.name in ("float16", "bfloat16"):
        yield Arrangement(TILED, (131, 4099), 1)
    if values.thorough:
        yield Arrangement(TILED, (259, 4099), 1)
        yield Arrangement(TILED, (4099, 131), 0)
        yield Arrangement(TILED, (35, 515, 35), 1)


def row_count(length: int) -> int:
    return 6 if length < 2000 else 2


def length_along(shape: Shape, axis: Axis) -> int:
    """At most the number of elements in a row, which is all that a choice of `k` needs."""
    return shape[axis] if isinstance(axis, int) else min(shape)
