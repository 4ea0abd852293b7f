"""The summary for `sum`, `mean` and `var`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import samebits
from samebits._accumulator import Accumulator
from samebits._arrays import Array
from samebits.dask._tree import Chunk

# Up to here, the terms themselves are smaller than their accumulator.
_FEW_TERMS = 32


@dataclass(frozen=True)
class Subtotal:
    statistic: str
    options: Mapping[str, Any]
    terms: Array
    """The terms that are not yet in `totals`, along the first axis."""
    totals: Accumulator | None = None

    @classmethod
    def of(cls, statistic: str, options: Mapping[str, Any], chunk: Chunk) -> "Subtotal":
        if math.prod(chunk.sizes) <= _FEW_TERMS:
            return cls(statistic, options, chunk.terms())
        empty = cls(statistic, options, np.empty((0, *chunk.kept_shape), chunk.elements.dtype))
        totals = empty._new_totals()
        totals.add(chunk.reduced_axes_first())
        return replace(empty, totals=totals)

    def merged(self, others: Sequence["Subtotal"]) -> "Subtotal":
        parts = [self, *others]
        terms = np.concatenate([part.terms for part in parts])
        if len(terms) <= _FEW_TERMS and all(part.totals is None for part in parts):
            return replace(self, terms=terms)
        totals = self._new_totals()
        totals.add(terms)
        for part in parts:
            if part.totals is not None:
                totals.merge(part.totals)
        return replace(self, terms=terms[:0].copy(), totals=totals)

    def result(self) -> Array:
        if self.totals is None:
            return getattr(samebits, self.statistic)(self.terms, 0, **self.options)
        finish = "result" if self.statistic == "sum" else self.statistic
        return getattr(self.totals, finish)(**self.options)

    def _new_totals(self) -> Accumulator:
        return Accumulator(self.terms.dtype, self.terms.shape[1:], squares=self.statistic == "var")

    def __sizeof__(self) -> int:
        """Dask decides by it what to move and what to spill."""
        return int(self.terms.nbytes) + self.totals.__sizeof__()
