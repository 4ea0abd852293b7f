"""Reads the tensors that `torch.save` wrote, with PyTorch's loader for weights only."""

import argparse
import re
import warnings
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._arrays.torch_tensors import is_packed_float4, unpacked_float4
from samebits._files.contents import Contents, stored_type
from samebits._files.errors import MOST_MEMBERS, damaged, missing_package, too_many
from samebits._files.zip_archives import checked_archive
from samebits._mappings import MOST_NESTING, LazyArrays, flattened, too_deep
from samebits._wording import quoted

# Before this release, a crafted file could run code in spite of `weights_only`.
_OLDEST_SAFE_RELEASE = "2.6"
_MOST_RESIDENT_BYTES = 32 << 20


def read_torch(file: Path) -> Contents:
    checkpoint = _Checkpoint(file)
    arrays, others = checkpoint.load()
    contents = Contents({}, skipped=[quoted(key) for key in others])
    for key, value in arrays.items():
        is_array = hasattr(value, "layout") or isinstance(value, _PickledArray)
        (contents.members if is_array else contents.extras)[key] = partial(checkpoint.array, key)
    return contents


class _Checkpoint:
    """PyTorch maps the whole file, so the pages that were read leave only with that mapping."""

    def __init__(self, file: Path) -> None:
        self._file = file
        with file.open("rb") as stream:
            start = stream.read(8)
        if not start.startswith((b"\x80", b"PK")):
            raise ValueError(f"not a PyTorch file; it starts with {start!r}")
        self._mappable = start.startswith(b"PK") and _is_stored(file)

    def load(self) -> tuple[LazyArrays, dict[str, Any]]:
        self._arrays, others = flattened(_counted(_unpickled(self._file, self._mappable)))
        self._bytes_read = 0
        return self._arrays, others

    def array(self, key: str) -> NDArray[Any]:
        if self._mappable and self._bytes_read > _MOST_RESIDENT_BYTES:
            self.load()
        value = self._arrays[key]
        array = _from_tensor(value) if hasattr(value, "layout") else np.asarray(value)
        self._bytes_read += array.nbytes
        return array


class _PickledType:
    """NumPy's own unpickling can forge pointers, so its types and arrays get these stand-ins."""

    def __init__(self, code: str, *_: Any) -> None:
        self.code = code

    def __setstate__(self, state: Any) -> None:
        self.code = state[1] + self.code


class _PickledArray:
    def __init__(self, *_: Any) -> None:
        self._state: Any = None

    def __setstate__(self, state: Any) -> None:
        self._state = state

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        try:
            _, shape, element, is_fortran, data = self._state
            flat: NDArray[Any] = np.frombuffer(data, element.code)
            return flat.reshape(shape, order="F" if is_fortran else "C")
        except (AttributeError, TypeError, ValueError):
            raise ValueError("expected a NumPy array of numbers") from None


def _pickled_scalar(element: _PickledType, data: bytes) -> Any:
    return np.frombuffer(data, element.code)[0] if element.code[1] in "biufc" else None


def _unpickled(file: Path, mappable: bool) -> Any:
    try:
        import torch
    except ImportError:
        raise missing_package("torch") from None
    if torch.__version__ < _OLDEST_SAFE_RELEASE:  # PyTorch compares its version by number.
        raise ValueError(f"reading it safely needs torch {_OLDEST_SAFE_RELEASE} or later")
    harmless = [
        *torch.return_types.all_return_types,
        type(torch.__version__),
        argparse.Namespace,
        (_PickledType, "numpy.dtype"),
        (_PickledArray, "numpy.ndarray"),
        *((_pickled_scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")),
        *((_PickledArray, f"numpy.{core}.multiarray._reconstruct") for core in ("core", "_core")),
    ]
    try:
        with torch.serialization.safe_globals(harmless), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return torch.load(file, map_location="cpu", weights_only=True, mmap=mappable)
    except Exception as error:  # A damaged pickle can raise anything.
        raise _refusal(str(error) or type(error).__name__) from None


def _is_stored(file: Path) -> bool:
    with checked_archive(file) as archive:
        return all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())


def _refusal(message: str) -> ValueError:
    """PyTorch's own words advise turning the protection off."""
    if "weights_only" not in message:
        return damaged(message.splitlines()[0])
    named = re.search(r"GLOBAL (\S+)", message)
    example = f" ({quoted(named[1])})" if named else ""
    return ValueError(
        f"is damaged, or holds code or Python objects{example}, which are never unpickled; "
        "save only tensors, in dicts and lists"
    )


def _counted(saved: Any) -> Any:
    """A pickle can hold one container many times over in a few bytes."""
    level, count = [saved], 0
    for _ in range(MOST_NESTING + 1):
        containers = [node for node in level if isinstance(node, dict | list | tuple)]
        if (count := count + sum(map(len, containers))) > MOST_MEMBERS:
            raise too_many()
        level = [
            x for node in containers for x in (node.values() if isinstance(node, dict) else node)
        ]
        if not level:
            return saved
    raise too_deep()


def _from_tensor(tensor: Any) -> NDArray[Any]:
    import torch

    if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_meta:
        raise ValueError("expected a dense tensor, not a sparse, nested or meta one")
    name = str(tensor.dtype).removeprefix("torch.")
    if is_packed_float4(tensor):
        tensor, name = unpacked_float4(tensor), "float4_e2m1fn"
    dtype = stored_type(name)
    if dtype.isbuiltin != 1:  # PyTorch gives NumPy only the types that NumPy itself has.
        tensor = tensor.detach().resolve_neg().view(getattr(torch, f"int{8 * dtype.itemsize}"))
    array: NDArray[Any] = tensor.numpy(force=True).view(dtype)
    array.flags.writeable = False
    return array
