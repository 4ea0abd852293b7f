"""What a reader finds in a file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import ML_DTYPES, numpy_dtype
from samebits._printed import Printing
from samebits._wording import quoted

TYPE_NAME = re.compile(
    "|".join([r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)", *ML_DTYPES])
)
"""Every reader gives a type by its NumPy name, and reads those that match."""

WHOLE = ""
"""The key of the array that the file's name alone stands for."""


class RawBytes(NamedTuple):
    data: NDArray[Any]
    default_type: str | None = None


class Doubt(NamedTuple):
    """Another way to read a table. Only a known shape can choose."""

    cause: str
    reading: Callable[[], "TextArray"]
    only_if_floating: bool = False


@dataclass(frozen=True)
class TextArray:
    """Elements still as they were written, so that they are rounded once, to their final type."""

    words: bytes = field(repr=False)
    """Separated by spaces. A list of strings would take many times the memory."""
    shape: tuple[int, ...]
    shaped: bool = True
    """False for bare rows of numbers, which is how arrays of any rank get written."""
    type_name: str | None = None
    default_float: str = "float64"
    """The type of floating words when nobody names one."""
    names_narrow_types: bool = False
    """Whether the printer would have named a type narrower than `default_float`."""
    printer: Literal["unknown", "exact", "numpy", "padding", "frame"] | Printing = "unknown"
    """PyTorch pads to its precision, and a data frame only to its column's longest value."""
    gaps: tuple[int | None, ...] = ()
    """If elided: for each axis, the number of elements before its "...", or None."""
    full_shape: tuple[int, ...] | None = None
    """The shape that elided text states."""
    doubts: Sequence[Doubt] = ()
    skipped: Sequence[str] = ()
    empty_cells: int = 0
    locate: Callable[[int], str] | None = None
    """Names the place in the file of the element with that flat index."""


Content: TypeAlias = NDArray[Any] | RawBytes | TextArray
Members: TypeAlias = dict[str, Callable[[], Content]]


@dataclass(frozen=True)
class Contents:
    members: Members
    """The arrays by key. Each is read only if it is asked for."""
    extras: Members = field(default_factory=dict)
    """Numbers beside the arrays, such as an epoch. The file's name alone never stands for one."""
    skipped: list[str] = field(default_factory=list)
    """A phrase for each thing in the file that is no array."""


def stored_type(name: str) -> np.dtype[Any]:
    if not TYPE_NAME.fullmatch(name):
        raise ValueError(f"the type {quoted(name)} is not supported")
    return numpy_dtype(name)
