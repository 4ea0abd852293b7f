"""An elementwise sum that has not been rounded yet.

Each element has an expansion of two doubles. A term that this cannot hold is *spilled* to a list.
PyTorch only allocates and moves the numbers.
"""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

import samebits
from samebits import _core
from samebits._arrays import adopt
from samebits.torch._schemas import Tensor

# Shorter lists are not worth the calls that would shorten them.
_SHORT_LIST = 1024


class Spills(NamedTuple):
    places: Tensor
    terms: Tensor
    """In float64. They are finite."""


def joined(spills: Sequence[Spills]) -> Spills:
    return Spills(*map(torch.cat, zip(*spills, strict=True)))


class PartialSum:
    """`device` is always where samebits computes, or None for where the tensors live."""

    def __init__(self, length: int, home: Any) -> None:
        self.pairs = no_terms(length, home)
        self.spills: list[Spills] = []
        self._room = self._least_room()

    def clear(self) -> None:
        self.pairs.fill_(-0.0)
        self.spills, self._room = [], self._least_room()

    def add(self, terms: Tensor, device: str | None) -> None:
        refused = _core.grow_expansions(_borrowed(self.pairs), _borrowed(terms), device)
        if refused.shape == (0,):
            return
        places = torch.from_dlpack(refused).to(terms.device)
        spilled = samebits.astype(terms.reshape(-1)[places], "float64", device=device)
        self.spills.append(Spills(places, spilled))
        self._room -= len(places)
        if self._room < 0:
            self._shorten_spills(device)

    def _least_room(self) -> int:
        """How many terms may be spilled before the list is shortened."""
        return max(_SHORT_LIST, int(self.pairs.shape[1]) // 8)

    def _shorten_spills(self, device: str | None) -> None:
        """Otherwise hostile terms would take memory in proportion to their number."""
        places, rows = _distilled(joined(self.spills), device)
        row, column = rows.view(torch.int64).nonzero(as_tuple=True)
        self.spills = [Spills(places[column], rows[row, column])]
        self._room = max(self._least_room(), len(column))


def no_terms(length: int, home: Any) -> Tensor:
    return torch.full((2, length), -0.0, dtype=torch.float64, device=home)


def has_terms(row: Tensor) -> bool:
    """Whether it is not all -0, whose bits are those of the least integer."""
    return len(row) > 0 and int(row.view(torch.int64).max()) != torch.iinfo(torch.int64).min


def round_columns(
    rows: Tensor, spills: Sequence[Spills], divisor: int, out: Tensor, device: str | None
) -> None:
    """The exact sum of each column and of its spills, over `divisor`, is rounded once to `out`."""
    _core.divide_sums(_borrowed(rows), divisor, _borrowed(out), device)
    if any(len(places) for places, _ in spills):
        places, more = _distilled(joined(spills), device)
        results = out.new_empty(len(places))
        round_columns(torch.cat([rows[:, places], more]), [], divisor, results, device)
        out[places] = results


def _distilled(spills: Spills, device: str | None) -> tuple[Tensor, Tensor]:
    """The distinct places, and a few rows whose columns have the same exact sums as the spills.

    Each row is what the rows before it leave of the sums, rounded. The last is all +0.
    """
    places, columns = spills.places.unique(return_inverse=True)
    zeros = spills.terms.new_zeros(len(places))
    each = torch.arange(len(places), device=places.device)
    left, rows = Spills(columns, spills.terms), []
    while True:
        row = samebits.index_add(zeros, *left, device=device)
        # A sum past the largest double takes several rows.
        row = samebits.minimum(row, sys.float_info.max, device=device)
        row = samebits.maximum(row, -sys.float_info.max, device=device)
        rows.append(row)
        if not row.view(torch.int64).any():
            return places, torch.stack(rows)
        left = joined([left, Spills(each, samebits.negative(row, device=device))])


def _borrowed(x: Tensor) -> _core.Tensor:
    return adopt("GradientSum", x)[0]
