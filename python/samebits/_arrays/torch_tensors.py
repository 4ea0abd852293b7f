"""PyTorch tensors. PyTorch is never imported here: whoever has such a tensor has done that."""

import sys
from contextlib import suppress

from samebits import _core
from samebits._arrays.aliases import Array, Restore
from samebits._arrays.protocols import adopt_dlpack
from samebits._core import DeviceError, Tensor


def is_torch(x: Array) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(x, torch.Tensor)


def adopt_torch(operation: str, x: Array) -> tuple[Tensor, Restore]:
    torch = sys.modules["torch"]
    _require_dense(operation, x)
    if x.requires_grad:
        if torch.is_grad_enabled():
            raise TypeError(
                f"{operation}: the tensor requires a gradient, and the result would be cut from "
                "its graph; call PyTorch's function inside samebits.torch.reproducible(), pass "
                "x.detach(), or call under torch.no_grad()"
            )
        x = x.detach()
    if x.is_conj() or x.is_neg():
        x = x.resolve_conj().resolve_neg()
    if x.is_cpu:
        x = x.clone() if is_misaligned(x) else x
        return _core.borrow(operation, torch.utils.dlpack.to_dlpack(x)), _to_host_torch
    if not x.is_cuda:
        raise DeviceError(f"{operation}: cannot compute on {x.device}; pass x.cpu()")
    # PyTorch orders streams only on its current device.
    with torch.cuda.device(x.device):
        return adopt_dlpack(operation, x)[0], torch.from_dlpack


def obstacle_to_writing_torch(operation: str, out: Array) -> str | None:
    _require_dense(operation, out)
    if is_misaligned(out):
        return "must be aligned"
    return "is a lazy conjugate or negative view" if out.is_conj() or out.is_neg() else None


def tell_autograd_of_write(out: Array) -> None:
    sys.modules["torch"].autograd.graph.increment_version(out)


def is_misaligned(x: Array) -> bool:
    """As a PyTorch tensor that is mapped from a file may be."""
    return bool(x.is_cpu and x.data_ptr() % (x.element_size() >> x.is_complex()))


def unusual_kind(x: Array) -> str | None:
    """What a PyTorch tensor is, unless its elements simply lie in its memory."""
    torch = sys.modules["torch"]
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return type(x).__name__
    if x.is_nested or x.is_quantized:
        return "nested tensor" if x.is_nested else "quantized tensor"
    if x.layout is not torch.strided:
        return "mkldnn tensor" if x.is_mkldnn else "sparse tensor"
    if x.is_cpu or x.is_cuda:
        # Without memory, a view's address is its bare offset.
        with suppress(RuntimeError):
            if x.data_ptr() != x.storage_offset() * x.element_size() or x.numel() == 0:
                return None
        return "tensor without memory of its own"
    return None


def _require_dense(operation: str, x: Array) -> None:
    if kind := unusual_kind(x):
        raise TypeError(f"{operation}: expected a dense tensor, got {kind}")


def _to_host_torch(tensor: Tensor) -> Array:
    return sys.modules["torch"].from_dlpack(_core.host_capsule(tensor))
