"""PyTorch tensors. PyTorch is never imported here: whoever has such a tensor has done that."""

import sys
from contextlib import suppress
from typing import Any

from samebits import _core
from samebits._arrays import torch_cuda
from samebits._arrays.aliases import Array, Restore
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
    if loss := _lost_by_leaving(torch, x):
        raise TypeError(
            f"{operation}: {loss}; call PyTorch's function inside samebits.torch.reproducible()"
        )
    return _borrow(operation, x)


def _lost_by_leaving(torch: Any, x: Array) -> str | None:
    """What else follows a tensor through PyTorch's operations, and cannot through ours."""
    forward_ad = torch.autograd.forward_ad
    if (
        forward_ad._current_level >= 0
        # Below autograd, as in a dispatch mode, PyTorch sees to the tangents and cannot show them.
        and not torch._C._dispatch_tls_is_dispatch_key_excluded("ADInplaceOrView")
        and forward_ad.unpack_dual(x).tangent is not None
    ):
        return "the tensor has a forward-mode tangent, which the result would lack"
    if torch._C._is_tracing() or (
        torch._C._len_torch_dispatch_stack()
        and torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY)
    ):
        return "PyTorch is tracing, and would record the result as a constant"
    return None


def observe_torch(operation: str, x: Array) -> Tensor:
    x = x.detach() if x.is_meta else x.detach().cpu()
    _require_dense(operation, x)
    return _borrow(operation, x)[0]


def _borrow(operation: str, x: Array) -> tuple[Tensor, Restore]:
    torch = sys.modules["torch"]
    if x.is_conj() or x.is_neg():
        x = x.resolve_conj().resolve_neg()
    bits_of = None
    if is_packed_float4(x):
        x, bits_of = unpacked_float4(x), "float4_e2m1fn"
    if torch_cuda.holds(x):
        return torch_cuda.borrow(operation, x, bits_of), _to_cuda_torch
    if not x.is_cpu:
        raise DeviceError(f"{operation}: cannot compute on {x.device}; pass x.cpu()")
    x = x.clone() if is_misaligned(x) else x
    return _core.borrow(operation, torch.utils.dlpack.to_dlpack(x), bits_of), _to_host_torch


def is_packed_float4(x: Array) -> bool:
    return x.dtype is getattr(sys.modules["torch"], "float4_e2m1fn_x2", None)


def unpacked_float4(x: Array) -> Array:
    """A byte for each element. PyTorch pairs them along the last axis, low bits first."""
    torch = sys.modules["torch"]
    pairs = torch.atleast_1d(x.view(torch.uint8))
    return torch.stack([pairs & 0xF, pairs >> 4], dim=-1).flatten(-2)


def _packed_float4(restore: Restore, tensor: Tensor) -> Array:
    if not tensor.shape or tensor.shape[-1] % 2:
        raise ValueError(
            "astype: PyTorch packs float4_e2m1fn in pairs, so the last axis must have an even "
            f"length; the shape is {tensor.shape}"
        )
    codes = restore(_core.as_bytes(tensor))
    return (codes[..., ::2] | codes[..., 1::2] << 4).view(sys.modules["torch"].float4_e2m1fn_x2)


def obstacle_to_writing_torch(operation: str, out: Array) -> str | None:
    _require_dense(operation, out)
    if is_misaligned(out):
        return "must be aligned"
    return "is a lazy conjugate or negative view" if out.is_conj() or out.is_neg() else None


def tell_autograd_of_write(out: Array) -> None:
    sys.modules["torch"].autograd.graph.increment_version(out)


def is_misaligned(x: Array) -> bool:
    """A PyTorch tensor that is mapped from a file may be misaligned."""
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


def _to_cuda_torch(tensor: Tensor) -> Array:
    if tensor.dtype == "float4_e2m1fn":
        return _packed_float4(_to_cuda_torch, tensor)
    return torch_cuda.restore(tensor)


def _to_host_torch(tensor: Tensor) -> Array:
    if tensor.dtype == "float4_e2m1fn":
        return _packed_float4(_to_host_torch, tensor)
    return sys.modules["torch"].from_dlpack(_core.host_capsule(tensor))
