"""Reads and writes arrays in NumPy's .npy and .npz files. Nothing is ever unpickled."""

import os
import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._dtypes import numpy_dtype

_SIGNATURES = {".npy": np.lib.format.MAGIC_PREFIX, ".npz": b"PK"}

# The format has no bfloat16, and NumPy saves it as nameless bytes. A field's name survives.
_NAMED_BFLOAT16 = np.dtype([("bfloat16", "<u2")])
_NAMELESS_PAIR = np.dtype("V2")

# NumPy parses a header as Python source, and zipfile raises RuntimeError for a password.
_DAMAGE = (
    EOFError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def load(path: str | os.PathLike[str], *, bfloat16: bool = False) -> NDArray[Any]:
    """The array in a .npy file, mapped read-only, or in a .npz file.

    `"results.npz:values"` picks one of several arrays. NumPy saves bfloat16 without its type;
    `bfloat16=True` says that such two-byte elements are bfloat16, and leaves other types alone.
    A file that cannot be read raises ValueError.
    """
    file, key = _split_key(path)
    if _checked_format(file) == ".npz":
        array = _read_member(file, key)
    elif key is not None:
        raise ValueError(f"{file}: a .npy file holds one array and has no key '{key}'")
    else:
        array = _map_array(file)
    return _with_numeric_type(array, os.fspath(path), bfloat16)


def archive_keys(path: str) -> list[str]:
    """The names of the arrays, if `path` stands for a whole .npz file; else none."""
    file, key = _split_key(path)
    return _keys(file) if key is None and _checked_format(file) == ".npz" else []


def save(file: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Replace `file` in one step, so that a failure leaves it as it was."""
    if _format(file) == ".npy" and len(arrays) != 1:
        raise ValueError(f"{file}: a .npy file holds one array; for {', '.join(arrays)} use .npz")
    stored: dict[str, Any] = {
        name: array.view(_NAMED_BFLOAT16) if array.dtype.name == "bfloat16" else array
        for name, array in arrays.items()
    }
    draft = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        stream = draft.open("wb")
        try:
            with stream:
                if _format(file) == ".npz":
                    np.savez(stream, **stored)
                else:
                    np.save(stream, *stored.values())
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ValueError(f"{file}: cannot be written: {error.strerror or error}") from None


def _split_key(path: str | os.PathLike[str]) -> tuple[Path, str | None]:
    keyed = re.fullmatch(r"(.+?\.np[yz]):(.*)", os.fspath(path), re.IGNORECASE)
    return (Path(keyed[1]), keyed[2]) if keyed else (Path(path), None)


def _format(file: Path) -> str:
    if file.suffix.lower() not in _SIGNATURES:
        raise ValueError(f"{file}: expected a name that ends in .npy or .npz")
    return file.suffix.lower()


def _checked_format(file: Path) -> str:
    suffix = _format(file)
    with _reading(file), file.open("rb") as stream:
        start = stream.read(8)
    if start.startswith(_SIGNATURES[suffix]):
        return suffix
    if not start:
        raise ValueError(f"{file}: the file is empty")
    for other, signature in _SIGNATURES.items():
        if start.startswith(signature):
            raise ValueError(f"{file}: named {suffix}, but it starts like a {other} file")
    raise ValueError(f"{file}: not a {suffix} file; it starts with {start!r}")


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"{file}: cannot be read: {error.strerror or error}") from None
    except MemoryError as error:
        raise MemoryError(f"{file}: {error}") from None
    except _DAMAGE as error:
        if re.search("Python objects|Object arrays", str(error)):
            raise ValueError(f"{file}: holds Python objects, which are never unpickled") from None
        raise ValueError(f"{file}: truncated or damaged ({error})") from None


def _map_array(file: Path) -> NDArray[Any]:
    with _reading(file):
        mapped = np.lib.format.open_memmap(file, mode="r")
        surplus = file.stat().st_size - mapped.offset - mapped.nbytes
    if surplus:
        raise ValueError(f"{file}: {surplus} bytes follow the array; keep several arrays in a .npz")
    return np.asarray(mapped)


def _keys(file: Path) -> list[str]:
    with _reading(file), zipfile.ZipFile(file) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]


def _read_member(file: Path, key: str | None) -> NDArray[Any]:
    keys = _keys(file)
    if not keys:
        raise ValueError(f"{file}: holds no NumPy array")
    if key is None and len(keys) > 1:
        raise ValueError(f"{file}: holds several arrays ({', '.join(keys)}); pick one: {file}:KEY")
    if key is not None and key not in keys:
        raise ValueError(f"{file}: has no array '{key}'; it holds {', '.join(keys)}")
    member = f"{key or keys[0]}.npy"
    with _reading(file), zipfile.ZipFile(file) as archive, archive.open(member) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def _with_numeric_type(array: NDArray[Any], path: str, bfloat16: bool) -> NDArray[Any]:
    if array.dtype == _NAMELESS_PAIR and not bfloat16:
        raise ValueError(
            f"{path}: the elements are two bytes with no type (V2), as NumPy saves bfloat16; "
            "if they are bfloat16, pass --bfloat16 (in Python, bfloat16=True)"
        )
    if array.dtype in (_NAMELESS_PAIR, _NAMED_BFLOAT16):
        return array.view(numpy_dtype("bfloat16"))
    if array.dtype.kind not in "biufc":
        raise ValueError(f"{path}: expected numbers, got elements of type {array.dtype}")
    return array
