"""Reads .safetensors: a length, a JSON header and the elements.

The safetensors package would copy each tensor, where this maps it.
"""

import json
import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._files.contents import Contents, stored_type
from samebits._files.errors import MOST_TEXT_BYTES, damaged
from samebits._files.raw_files import mapped_bytes

_LENGTH_BYTES = 8
_TYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    "F4": "float4_e2m1fn",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def read_safetensors(file: Path) -> Contents:
    data = mapped_bytes(file)
    length = int.from_bytes(data[:_LENGTH_BYTES].tobytes(), "little")
    rest = data[_LENGTH_BYTES:]
    if rest[:1].tobytes() != b"{":
        raise ValueError(f"not a .safetensors file; it starts with {data[:9].tobytes()!r}")
    if length > min(rest.size, MOST_TEXT_BYTES):
        raise damaged(f"it claims a header of {length:,} bytes")
    try:
        header = json.loads(rest[:length].tobytes())
    except (RecursionError, ValueError) as error:
        raise damaged(error) from None
    header.pop("__metadata__", None)
    offset = _LENGTH_BYTES + length
    return Contents({key: partial(_tensor, entry, file, offset) for key, entry in header.items()})


def _tensor(entry: Any, file: Path, offset: int) -> NDArray[Any]:
    match entry:
        case {"dtype": str(code), "shape": [*shape], "data_offsets": [start, end]} if all(
            type(number) is int and number >= 0 for number in (start, end, *shape)
        ):
            dtype = stored_type(_TYPES.get(code, code))
            is_packed = code == "F4"
            if is_packed and math.prod(shape) % 2:
                raise damaged("an odd number of F4 elements does not fill whole bytes")
            claimed = math.prod(shape) * dtype.itemsize // (2 if is_packed else 1)
            elements = mapped_bytes(file)[offset + start : offset + end]
            if not claimed == end - start == elements.size:
                raise damaged(
                    f"the header claims {claimed:,} bytes, and there are {elements.size:,}"
                )
            if is_packed:
                elements = np.stack([elements & 0xF, elements >> 4], axis=-1)
            return elements.view(dtype).reshape(shape)
    raise damaged("the header lacks a tensor's type, shape or place")
