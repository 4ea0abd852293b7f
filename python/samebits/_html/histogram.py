"""Lays out the histogram of errors: a bar to a line, on a logarithmic scale of counts."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

# This is in decades. Without it a count of one would have no length.
_LENGTH_OF_ONE = 0.3
_MOST_TICKS = 4
_MOST_EMPTY_LINES = 2


class Bar(NamedTuple):
    label: str
    number: int
    length: float
    """A fraction of the chart's width."""
    beyond_bound: bool


class Histogram(NamedTuple):
    bars: list[Bar]
    ticks: dict[str, float]


class _Bin(NamedTuple):
    above: float
    up_to: float
    number: int


def lay_out_histogram(
    edges: Sequence[float], counts: Sequence[int], bound: float | None
) -> Histogram | None:
    """None if nothing was counted. `bound`, if there is one, is among the edges."""
    if not any(counts):
        return None
    decades = max(1, math.ceil(math.log10(max(counts))))

    def length(number: int) -> float:
        return (math.log10(number) + _LENGTH_OF_ONE) / (decades + _LENGTH_OF_ONE) if number else 0

    def beyond_bound(of: _Bin) -> bool:
        return bound is not None and of.above >= bound

    exact, *inexact = map(_Bin, [-math.inf, *edges], [*edges, math.inf], counts)
    shown = [exact]
    for (empty, _), group in groupby(inexact, lambda of: (of.number == 0, beyond_bound(of))):
        run = list(group)
        merged = empty and len(run) > _MOST_EMPTY_LINES
        shown += [_Bin(run[0].above, run[-1].up_to, 0)] if merged else run
    powers = range(0, decades + 1, math.ceil((decades + 1) / _MOST_TICKS))
    return Histogram(
        bars=[Bar(_label(of), of.number, length(of.number), beyond_bound(of)) for of in shown],
        ticks={
            f"{10**power:,}" if power < 4 else f"1e{power}": length(10**power) for power in powers
        },
    )


def _label(of: _Bin) -> str:
    if of.up_to == 0:
        return "0"
    if of.up_to == math.inf:
        return f"over {_edge(of.above)}"
    return f"{_edge(of.above)} to {_edge(of.up_to)}" if of.above else f"up to {_edge(of.up_to)}"


def _edge(value: float) -> str:
    """Edges are zero or powers of two."""
    if 0 < value < 1:
        return f"1/{1 / value:g}"
    return f"{value:g}" if value < 10_000 else f"2^{math.log2(value):g}"
