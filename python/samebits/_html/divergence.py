"""Lays out the distances between two runs, on a logarithmic scale."""

import math
from typing import NamedTuple

from samebits._traces.divergence import Divergence
from samebits._traces.report import spelled_distance

_DECADES = 8
# The same bits get no bar, so the least difference needs one that shows.
_SHORTEST = 0.03

TICKS = {f"1e-{power}" if power else "1": 1 - power / _DECADES for power in (6, 4, 2, 0)}


class Bar(NamedTuple):
    length: float
    """A fraction of the chart."""
    words: str


class Column(NamedTuple):
    start: float
    width: float
    bar: Bar


def lay_out_modules(divergence: Divergence) -> dict[str, list[Bar | None]]:
    """A bar for the forward pass and one for the backward pass, or None for the same bits."""
    return {
        path: [None if x is None else _bar(x) for x in sides]
        for path, sides in divergence.modules.items()
    }


def lay_out_run(divergence: Divergence) -> list[Column]:
    count, calls = len(divergence.stretches), divergence.stretch
    return [
        Column(i / count, 1 / count, _bar(distance, f"from call {i * calls + 1:,}: "))
        for i, distance in enumerate(divergence.stretches)
        if distance is not None
    ]


def _bar(distance: float, prefix: str = "") -> Bar:
    length = 1 + math.log10(distance) / _DECADES if distance else 0
    return Bar(max(length, _SHORTEST), prefix + spelled_distance(distance))
