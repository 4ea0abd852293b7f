"""Arrays read from text, which remember how finely they were printed."""

from typing import Any, NamedTuple

import numpy as np


class Printing(NamedTuple):
    """A value stands for anything within half a unit of its last decimal."""

    decimals: int
    scientific: bool
    """Whether the decimals are those of the mantissa, as in 1.2345e-06."""


class PrintedArray(np.ndarray[Any, Any]):
    """Rounded values, which `judge` and `diff` compare at the precision of `printing`.

    Views, copies and pickles keep it. The results of arithmetic are plain arrays.
    """

    printing: Printing | None

    def __array_finalize__(self, source: Any) -> None:
        self.printing = getattr(source, "printing", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    def __reduce__(self) -> tuple[Any, ...]:
        return _printed_as, (np.asarray(self), self.printing)


def _printed_as(array: np.ndarray[Any, Any], printing: Printing | None) -> PrintedArray:
    printed = array.view(PrintedArray)
    printed.printing = printing
    return printed


def printing_of(x: object) -> Printing | None:
    return x.printing if isinstance(x, PrintedArray) else None
