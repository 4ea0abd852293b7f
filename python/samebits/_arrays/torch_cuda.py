"""PyTorch's CUDA tensors, on whose stream and in whose memory our kernels work."""

import sys
from functools import cache
from typing import Any

from samebits import _core
from samebits._arrays.aliases import Array
from samebits._arrays.protocols import OUR_STREAM
from samebits._core import Tensor


def holds(x: Array) -> bool:
    return bool(x.is_cuda)


def borrow(
    operation: str, x: Array, bits_of: str | None = None, *, in_mode: bool = False
) -> Tensor:
    """In the mode, a call keeps to the rules of the PyTorch operation that it stands for."""
    torch = sys.modules["torch"]
    stream = torch.cuda.current_stream(x.device)
    if not in_mode:
        # Another stream may have allocated it, and would reuse it as soon as it is dropped.
        x.record_stream(stream)
    # PyTorch's default stream is 0, which stands for CUDA's legacy one.
    handle = stream.cuda_stream or OUR_STREAM
    capsule = torch.utils.dlpack.to_dlpack(x)
    return _core.borrow(operation, capsule, bits_of, handle, _framework(x.device, in_mode))


def restore(result: Tensor) -> Array:
    """A tensor whose storage is PyTorch's own, so that it can be resized or sent to a process."""
    torch = sys.modules["torch"]
    storage, offset, strides = _core.place_in_block(result)
    if storage is None:
        return torch.from_dlpack(result).clone()
    empty = torch.empty(0, dtype=getattr(torch, result.dtype), device=storage.device)
    return empty.set_(storage, offset, result.shape, strides)


def is_capturing(device: Any) -> bool:
    return bool(device.type == "cuda" and sys.modules["torch"].cuda.is_current_stream_capturing())


@cache
def _framework(device: Any, in_mode: bool) -> _core.Framework:
    def allocate(size: int) -> tuple[Any, int]:
        storage = sys.modules["torch"].UntypedStorage(size, device=device)
        return storage, storage.data_ptr()

    return _core.Framework(allocate, guards_memory=True, asserts_on_device=in_mode)
