"""Lays out the map of where the failures lie. Lengths are fractions of the map's sides."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_MOST_ROW_TICKS = 8
_CHARACTERS_ACROSS_A_PHONE = 40


class Cell(NamedTuple):
    x: float
    y: float
    place: str
    failed: int
    size: int


class Tick(NamedTuple):
    at: float
    label: str


class FailureMap(NamedTuple):
    cells: list[Cell]
    """The cells that have a failure, the one with most first."""
    extent: str | None
    """The rows and columns that hold all of them, unless that is the whole map."""
    cells_down: int
    cells_across: int
    row_ticks: list[Tick]
    column_ticks: list[Tick]


def lay_out_map(grid: dict[str, Any], shape: Sequence[int]) -> FailureMap | None:
    """None where a map would say nothing: with no failure, or only one result."""
    failed = grid["failed"]
    if not any(map(any, failed)) or grid["rows"] * grid["columns"] == 1:
        return None
    rows = _stretches(grid["rows"], grid["row_step"])
    columns = _stretches(grid["columns"], grid["column_step"])
    marked = [(int(down), int(across)) for down, across in np.argwhere(failed)]
    downs, acrosses = zip(*marked, strict=True)
    cells = [
        Cell(
            x=across / len(columns),
            y=down / len(rows),
            place=_place(rows[down], columns[across], shape),
            failed=failed[down][across],
            size=len(rows[down]) * len(columns[across]),
        )
        for down, across in marked
    ]
    cells.sort(key=lambda cell: -cell.failed)
    row_labels = [_row_name(stretch[0], shape) for stretch in rows] if len(shape) > 1 else []
    column_labels = [str(stretch[0]) for stretch in columns]
    room = _CHARACTERS_ACROSS_A_PHONE - max(map(len, row_labels), default=0)
    held = _covering(rows, downs), _covering(columns, acrosses)
    everywhere = held == (range(grid["rows"]), range(grid["columns"]))
    return FailureMap(
        cells=cells,
        extent=None if everywhere else _place(*held, shape),
        cells_down=len(rows),
        cells_across=len(columns),
        row_ticks=_ticks(row_labels, _MOST_ROW_TICKS),
        column_ticks=_ticks(column_labels, max(1, room // (len(column_labels[-1]) + 1))),
    )


def _stretches(length: int, step: int) -> list[range]:
    return [range(start, min(start + step, length)) for start in range(0, length, step)]


def _covering(stretches: list[range], chosen: Sequence[int]) -> range:
    return range(stretches[min(chosen)].start, stretches[max(chosen)].stop)


def _row_name(row: int, shape: Sequence[int]) -> str:
    if len(shape) == 2:
        return str(row)
    return str([int(index) for index in np.unravel_index(row, shape[:-1])])


def _place(rows: range, columns: range, shape: Sequence[int]) -> str:
    first, last = str(columns[0]), str(columns[-1])
    if len(shape) == 1:
        return _span("position", first, last)
    down = _span("row", _row_name(rows[0], shape), _row_name(rows[-1], shape))
    return f"{down}, {_span('column', first, last)}"


def _span(noun: str, first: str, last: str) -> str:
    return f"{noun} {first}" if first == last else f"{noun}s {first} to {last}"


def _ticks(labels: list[str], most: int) -> list[Tick]:
    """Labels at the starts of evenly spaced cells, but none too near the end to fit."""
    every = 1
    while every * most < len(labels):
        every *= 2
    return [
        Tick(start / len(labels), labels[start])
        for start in range(0, len(labels), every)
        if start == 0 or len(labels) - start >= 0.75 * every
    ]
