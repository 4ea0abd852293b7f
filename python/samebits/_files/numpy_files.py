"""Reads and writes NumPy's .npy and .npz files."""

import io
import math
import re
import tokenize
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samebits._atomic import replacing
from samebits._dtypes import ML_DTYPES, STORAGE_TYPES, numpy_dtype
from samebits._files.contents import WHOLE, Contents
from samebits._files.errors import damaged
from samebits._files.raw_files import mapped_bytes, typed_bytes
from samebits._files.zip_archives import checked_archive
from samebits._wording import quoted

# The format lacks the types of ml_dtypes, and NumPy saves them as nameless bytes. A field's name
# survives.
_NAMED = {name: np.dtype([(name, "u1" if name in STORAGE_TYPES else "<u2")]) for name in ML_DTYPES}

_LONGEST_HEADER = 1 << 14
_CHUNK = 1 << 20
_OF_STRINGS = re.compile(rb".{10,12}\{'descr': '.[SU]", re.DOTALL)
# NumPy writes this for float8_e5m2 alone, and cannot read it back.
_OF_E5M2 = re.compile(rb"(.{10,12}\{'descr': '.)f1'", re.DOTALL)

# NumPy parses a header as Python source.
_DAMAGE = (OverflowError, RecursionError, SyntaxError, TypeError, ValueError, tokenize.TokenError)


class _Header(NamedTuple):
    length: int
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[Any]


def read_npy(file: Path) -> Contents:
    data = mapped_bytes(file)
    if not data[:6].tobytes().startswith(np.lib.format.MAGIC_PREFIX):
        raise ValueError(f"not a .npy file; it starts with {data[:8].tobytes()!r}")
    header = _checked_header(data[:_LONGEST_HEADER].tobytes(), data.size)
    return Contents({WHOLE: lambda: _array(header, mapped_bytes(file))})


def read_npz(file: Path) -> Contents:
    contents = Contents({})
    with checked_archive(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as stream:
                is_array = name.endswith(".npy") and not _OF_STRINGS.match(stream.read(32))
            if is_array:
                contents.members[name.removesuffix(".npy")] = partial(_read_member, file, name)
            else:
                contents.skipped.append(quoted(name.removesuffix(".npy")))
    if not contents.members:
        raise ValueError("holds no NumPy array of numbers")
    return contents


def is_nameless(dtype: np.dtype[Any]) -> bool:
    return dtype.type is np.void and dtype.names is None and dtype.itemsize in (1, 2)


def typed_array(array: NDArray[Any], dtype: np.dtype[Any] | None) -> NDArray[Any]:
    if not is_nameless(array.dtype):
        return array
    if dtype is not None and dtype.name in ML_DTYPES and dtype.itemsize == array.itemsize:
        return (
            typed_bytes(array.view(np.uint8), dtype) if dtype.itemsize == 1 else array.view(dtype)
        )
    size, kinds, name = (
        ("two bytes", "bfloat16", "bfloat16")
        if array.itemsize == 2
        else ("single bytes", "float8 and float4", "float8_e4m3fn")
    )
    raise ValueError(
        f"the elements are {size} with no type (V{array.itemsize}), as NumPy saves {kinds}; "
        f'if they are {name}, pass --dtype {name} (in Python, dtype="{name}")'
    )


def save(file: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Replace `file` in one step, so that a failure leaves it as it was."""
    suffix = file.suffix.lower()
    if suffix not in (".npy", ".npz"):
        raise ValueError(f"{file}: expected a name that ends in .npy or .npz")
    if suffix == ".npy" and len(arrays) != 1:
        raise ValueError(f"{file}: a .npy file holds one array; for {', '.join(arrays)} use .npz")
    stored: dict[str, Any] = {name: _storable(array) for name, array in arrays.items()}
    with replacing(file) as stream:
        if suffix == ".npz":
            np.savez(stream, **stored)
        else:
            np.save(stream, *stored.values())


def npy_bytes(array: NDArray[Any]) -> bytes:
    stream = io.BytesIO()
    np.save(stream, _storable(array))
    return stream.getvalue()


def _storable(array: NDArray[Any]) -> NDArray[Any]:
    return array.view(_NAMED[array.dtype.name]) if array.dtype.name in _NAMED else array


def _checked_header(start: bytes, total_bytes: int) -> _Header:
    e5m2 = _OF_E5M2.match(start)
    stream = io.BytesIO(e5m2[1] + b"u1'" + start[e5m2.end() :] if e5m2 else start)
    try:
        if np.lib.format.read_magic(stream) == (1, 0):
            fields = np.lib.format.read_array_header_1_0(stream)
        else:
            fields = np.lib.format.read_array_header_2_0(stream)
    except _DAMAGE as error:
        raise damaged(error) from None
    header = _Header(stream.tell(), *fields)
    if e5m2:
        header = header._replace(dtype=_NAMED["float8_e5m2"])
    if header.dtype.hasobject:
        raise ValueError("holds Python objects, which are never unpickled")
    claimed, present = math.prod(header.shape) * header.dtype.itemsize, total_bytes - header.length
    if claimed > present or min(header.shape, default=0) < 0:
        raise damaged(f"the header claims {claimed:,} bytes, and {present:,} follow it")
    if claimed < present:
        raise ValueError(
            f"{present - claimed:,} bytes follow the array; keep several arrays in a .npz"
        )
    return header


def _array(header: _Header, data: NDArray[Any]) -> NDArray[Any]:
    dtype = header.dtype
    if dtype in _NAMED.values() and dtype.names:
        dtype = numpy_dtype(dtype.names[0])
    try:
        return np.ndarray(
            header.shape, dtype, data[header.length :], order="F" if header.fortran_order else "C"
        )
    except _DAMAGE as error:
        raise damaged(error) from None


def _read_member(file: Path, name: str) -> NDArray[Any]:
    with checked_archive(file) as archive:
        member = archive.getinfo(name)
        with archive.open(member) as stream:
            header = _checked_header(stream.read(_LONGEST_HEADER), member.file_size)
        data, done = np.empty(member.file_size, np.uint8), 0
        with archive.open(member) as stream:
            while chunk := stream.read(_CHUNK):
                data[done : done + len(chunk)] = np.frombuffer(chunk, np.uint8)
                done += len(chunk)
    if done != member.file_size:
        raise damaged(f"a member claims {member.file_size:,} bytes and has {done:,}")
    return _array(header, data)
