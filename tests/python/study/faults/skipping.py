"""Faults that lose a stretch of a sum's terms from before its tail."""

from study import honest
from study.case import seeded
from study.faults.variant import Variant, around, unchanged

_OPERATIONS = ("sum", "mean", "norm", "vecdot", "matmul")
_TILE = 8


def _one_block(size):
    def lost(n):
        before_last = (n - 1) // size
        start = size * int(seeded("block", n).integers(before_last)) if before_last > 0 else n
        return slice(start, start + size)

    return lost


def _one_part(count):
    def lost(n):
        size = -(-n // count)
        start = size * int(seeded("part", n).integers(count)) if n >= 4 * count else n
        return slice(start, start + size)

    return lost


def _without(lost, op, kernel, rows, *others, **options):
    rows = rows.copy()
    rows[:, lost(rows.shape[1])] = 0
    return kernel(rows, *others, **options)


def _in_one_tile(op, faulty, *inputs, **arguments):
    (wrong,), y = faulty(*inputs, **arguments), honest.backend("blocked")[op](*inputs, **arguments)
    if y.size < 2:
        return (y,)
    rng, tile = seeded("tile", y.shape), []
    for size in y.shape:
        side = min(_TILE, -(-size // 2))
        start = side * int(rng.integers(-(-size // side)))
        tile.append(slice(start, start + side))
    y[tuple(tile)] = wrong[tuple(tile)]
    return (y,)


_LOSSES = {
    **{f"a block of {size}": _one_block(size) for size in (4, 16, 32, 64, 256)},
    **{f"one of {count} parts": _one_part(count) for count in (2, 3, 4, 8)},
}

FAULTS = {
    "terms_skipped": [
        Variant(f"{what}, {where}", _OPERATIONS, around(_without, lost), call)
        for where, call in [("everywhere", unchanged), ("in one tile", around(_in_one_tile))]
        for what, lost in _LOSSES.items()
    ]
}
