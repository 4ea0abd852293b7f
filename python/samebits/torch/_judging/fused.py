"""What PyTorch's fused kernels compute. `reproducible()` never meets them, but an audit does.

Each reference takes the kernel's arguments by name. What a kernel saves for its gradient is in a
form of its own, so a gradient's reference starts from the inputs again.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from samebits.torch._schemas import Operator, Tensor, schema_of


class FusedKernel(NamedTuple):
    reference: Callable[..., Any]
    results: int
    """How many of the kernel's first results it gives."""
    forward: Callable[..., Any] | None = None
    """For a gradient's kernel that reads the forward result, what that should be."""


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float,
    is_causal: bool,
    scale: Any,
    **rest: Any,
) -> Tensor:
    mask = rest.get("attn_mask", rest.get("attn_bias"))
    if is_causal and rest.get("is_flash") and query.shape[-2] != key.shape[-2]:
        # FlashAttention lines the last query up with the last key.
        lengths = query.shape[-2], key.shape[-2]
        mask, is_causal = torch.ones(lengths, dtype=torch.bool).tril(lengths[1] - lengths[0]), False
    shares_heads = query.shape[-3] != key.shape[-3]
    return functional.scaled_dot_product_attention(
        query, key, value, mask, dropout_p, is_causal, scale=scale, enable_gqa=shares_heads
    )


def _flash_attention(**given: Any) -> Tensor:
    return _attention(**given, is_flash=True)


def _rms_norm(input: Tensor, normalized_shape: Any, weight: Any, eps: Any, **_: Any) -> Tensor:
    return functional.rms_norm(input, normalized_shape, weight, eps)


def _rms_norm_gradient(
    grad_out: Tensor, input: Tensor, normalized_shape: Any, rstd: Tensor, weight: Any, **_: Any
) -> tuple[Tensor, Tensor]:
    rank = len(normalized_shape)
    rstd = rstd.reshape(*input.shape[:-rank], *[1] * rank)
    of_x, terms = torch.ops.samebits.rms_norm_gradient(grad_out, input, weight, rstd, rank)
    return of_x, terms.reshape(-1, *normalized_shape).sum(0).to(input.dtype)


def _batch_norm(
    training: bool, exponential_average_factor: float, epsilon: float, **given: Any
) -> Tensor:
    tensors = [given[name] for name in ("input", "running_mean", "running_var", "weight", "bias")]
    settings = [training, exponential_average_factor, epsilon]
    return functional.batch_norm(*tensors, *settings)


def _batch_norm_gradient(
    input: Tensor, grad_output: Tensor, weight: Tensor, epsilon: float, **given: Any
) -> Any:
    statistics = [given[name] for name in ("running_mean", "running_var", "save_mean", "save_var")]
    return torch.ops.aten.native_batch_norm_backward(
        grad_output, input, weight, *statistics, True, epsilon, [True] * 3
    )


def _gradient_of(forward: Callable[..., Tensor], names: Sequence[str]) -> FusedKernel:
    def gradient(**given: Any) -> Any:
        grad = given.get("grad_out", given.get("grad_out_"))
        leaves = {name: given[name].detach().requires_grad_() for name in names}
        with torch.enable_grad():
            return torch.autograd.grad(forward(**given | leaves), list(leaves.values()), grad)

    return FusedKernel(gradient, len(names), forward)


_KERNELS = {
    "_fused_rms_norm": FusedKernel(_rms_norm, 1),
    "_fused_rms_norm_backward": FusedKernel(_rms_norm_gradient, 2),
}
for _library in ("cudnn", "miopen"):
    _KERNELS[f"{_library}_batch_norm"] = FusedKernel(_batch_norm, 1)
    _KERNELS[f"{_library}_batch_norm_backward"] = FusedKernel(_batch_norm_gradient, 3)
_ATTENTIONS: dict[str, Callable[..., Tensor]] = {
    "flash_attention_for_cpu": _attention,
    "flash_attention": _flash_attention,
    "efficient_attention": _attention,
    "cudnn_attention": _attention,
    "fused_attention_overrideable": _attention,
}
for _kind, _forward in _ATTENTIONS.items():
    _KERNELS[f"_scaled_dot_product_{_kind}"] = FusedKernel(_forward, 1)
    _KERNELS[f"_scaled_dot_product_{_kind}_backward"] = _gradient_of(
        _forward, ("query", "key", "value")
    )


def fused_kernel_of(func: Operator) -> FusedKernel | None:
    return _KERNELS.get(schema_of(func).name) if func._overloadname == "default" else None
