"""Files of bare elements, and the mapping that the other binary formats share."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._files.contents import WHOLE, Contents, RawBytes


def mapped_bytes(file: Path) -> NDArray[Any]:
    """Map anew for each array, so that its pages leave the memory with it."""
    if not file.stat().st_size:
        return np.empty(0, np.uint8)
    return np.asarray(np.memmap(file, np.uint8, "r"))


def read_raw(file: Path) -> Contents:
    return Contents({WHOLE: lambda: RawBytes(mapped_bytes(file))})


def typed_bytes(data: NDArray[Any], dtype: np.dtype[Any] | None) -> NDArray[Any]:
    if dtype is None:
        raise ValueError("raw bytes have no type; pass --dtype (in Python, dtype=)")
    if data.size % dtype.itemsize:
        raise ValueError(
            f"truncated, or of another type: {data.size:,} bytes are no whole number of {dtype}"
        )
    if dtype.kind == "b" and data.max() > 1:
        raise ValueError(f"a byte holds {data.max()}, which does not fit bool")
    if dtype.name == "float4_e2m1fn" and data.max(initial=0) > 0xF:
        raise ValueError(
            f"a byte holds {data.max()}, which does not fit float4_e2m1fn; "
            "each element must have a byte to itself, and not be packed"
        )
    return data.view(dtype)
