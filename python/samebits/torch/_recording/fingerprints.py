"""The hash and the statistics of any tensor, on any device. Call these inside `Unseen`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch

from samebits import _core
from samebits._arrays.torch_tensors import unusual_kind
from samebits._traces.events import HASH, STATISTICS
from samebits._wording import signature
from samebits.torch import _stack
from samebits.torch._schemas import Tensor, is_plain, names

_READ_AS_IS = {
    getattr(torch, name): name
    for name in names("""
        bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64
    """)
}
_BITS = {1: torch.uint8, 2: torch.uint16}
_MOST_AXES = 32


class Unseen:
    """No mode or subclass sees what is done inside. It is entered thrice a call, so it is lean."""

    def __enter__(self) -> None:
        self._modes = [_stack.pop() for _ in range(torch._C._len_torch_dispatch_stack())]
        self._guard = torch._C.DisableTorchFunction()
        self._guard.__enter__()

    def __exit__(self, *error: object) -> None:
        self._guard.__exit__(*error)
        for mode in reversed(self._modes):
            torch._C._push_on_torch_dispatch_stack(mode)


def is_wrapper(kind: Any) -> bool:
    """Whether a class of tensors computes in its own way, as a DTensor does."""
    return kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def dense_parts(x: Tensor) -> Iterator[Tensor]:
    """The plain tensors that hold its elements. A wrapper has none."""
    if is_wrapper(type(x)) or x.is_meta:
        return
    if not unusual_kind(x):
        yield x
    elif is_plain(x):
        yield from [torch.zeros(x.shape, dtype=x.dtype)] if x._is_zerotensor() else []
    elif x.is_nested:
        yield from x.unbind()
    elif x.is_quantized:
        yield x.dequantize()
    elif x.is_mkldnn:
        yield x.to_dense()
    else:
        entries = x.detach().cpu().to_sparse_coo().coalesce()
        yield from (entries.indices(), entries.values())


def form_of(x: Tensor) -> str:
    return _form(x.dtype, x.shape)


@lru_cache(maxsize=1 << 12)
def _form(dtype: Any, shape: tuple[int, ...]) -> str:
    return signature(str(dtype).removeprefix("torch."), shape)


def hash_of(x: Tensor) -> bytes:
    return HASH.pack(_fingerprint(x, False)[0])


def fingerprint_of(x: Tensor) -> tuple[bytes, bytes]:
    number, statistics = _fingerprint(x, True)
    return HASH.pack(number), STATISTICS.pack(*statistics)


def _fingerprint(x: Tensor, with_statistics: bool) -> tuple[int, list[float]]:
    if not x.is_cpu or x.dtype not in _READ_AS_IS or x.is_neg() or x.dim() > _MOST_AXES:
        x = x.detach().cpu().resolve_conj().resolve_neg()
        x = x.reshape(-1) if x.dim() >= _MOST_AXES else x
        if x.is_complex():
            x = torch.view_as_real(x)
        elif str(x.dtype).startswith("torch.float8"):
            x = x.float()
        elif x.dtype not in _READ_AS_IS:
            x = x.view(_BITS[x.element_size()])
    return _core.fingerprint(
        x.data_ptr(), _READ_AS_IS[x.dtype], x.shape, x.stride(), with_statistics
    )
