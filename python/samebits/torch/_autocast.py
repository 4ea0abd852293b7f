"""One policy for `torch.autocast` on every device, as in docs/torch.md.

PyTorch has a list of operations for each kind of device, and changes them between releases.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from samebits.torch._schemas import Arguments, Keywords, Operator, Tensor, leaves, names, schema_of
from samebits.torch._scope import Scope
from samebits.torch.lowering.overloads import find

NARROWED = names("""
    linear matmul mm bmm mv addmm addmv addr addbmm baddbmm einsum chain_matmul linalg_multi_dot
    linalg_vecdot conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d
    convolution prelu scaled_dot_product_attention lstm gru rnn_tanh rnn_relu lstm_cell gru_cell
    rnn_tanh_cell rnn_relu_cell
""")
WIDENED = names("""
    softmax log_softmax layer_norm group_norm rms_norm sum prod cumsum cumprod logsumexp norm
    linalg_vector_norm renorm dist cdist pdist cosine_similarity exp expm1 log log2 log10 log1p pow
    reciprocal rsqrt tan asin acos sinh cosh erfinv softplus cross_entropy_loss nll_loss nll_loss2d
    kl_div l1_loss mse_loss smooth_l1_loss huber_loss binary_cross_entropy ctc_loss poisson_nll_loss
    binary_cross_entropy_with_logits cosine_embedding_loss hinge_embedding_loss margin_ranking_loss
    multi_margin_loss multilabel_margin_loss soft_margin_loss triplet_margin_loss polar quantile
    view_as_complex stft fft_fft fft_ifft fft_rfft fft_irfft fft_fft2 fft_ifft2 fft_rfft2 fft_irfft2
    fft_fftn fft_ifftn fft_rfftn fft_irfftn inverse linalg_inv linalg_solve linalg_cholesky
    linalg_qr linalg_det
""")
PROMOTED = names("""
    addcmul addcdiv bilinear cross dot vdot tensordot grid_sampler index_put index_copy scatter_add
""")

_DEVICE_TYPES = {DispatchKey.AutocastCPU: "cpu", DispatchKey.AutocastCUDA: "cuda"}
_KEYS = DispatchKeySet(DispatchKey.AutocastCPU).add(DispatchKey.AutocastCUDA)


def affected_overloads() -> Iterator[Operator]:
    """Those of our policy, and those that PyTorch's would convert."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    for name in torch._C._dispatch_get_all_op_names():
        if not name.startswith("aten::"):
            continue
        is_ours = name[len("aten::") :].partition(".")[0] in NARROWED | WIDENED | PROMOTED
        if is_ours or any(has_kernel(name, key) for key in _DEVICE_TYPES):
            func = find(name)
            if func is not None and not schema_of(func).writes:
                yield func


def device_type_in(args: Arguments) -> str | None:
    """That of one of the call's tensors, if autocast is on for it."""
    if not torch._C._is_any_autocast_enabled():
        return None
    given = {x.device.type for x in leaves(args, {}) if isinstance(x, torch.Tensor)}
    active = (name for name in _DEVICE_TYPES.values() if torch.is_autocast_enabled(name))
    return next((name for name in active if name in given), None)


def run(func: Operator, device_type: str, args: Arguments, kwargs: Keywords) -> Any:
    def is_eligible(x: Any) -> bool:
        is_floating = isinstance(x, torch.Tensor) and x.is_floating_point()
        return is_floating and x.device.type == device_type and x.dtype != torch.float64

    def converted(x: Any) -> Any:
        if isinstance(x, list | tuple):
            return type(x)(map(converted, x))
        return x.to(dtype) if is_eligible(x) else x

    eligible: list[Tensor] = list(filter(is_eligible, leaves(args, kwargs)))
    dtype = _type_for(schema_of(func).name, device_type, eligible)
    with torch._C._ExcludeDispatchKeyGuard(_KEYS):
        # A call that names its result's type has chosen for itself.
        if dtype is None or any(isinstance(x, torch.dtype) for x in leaves(args, kwargs)):
            return func(*args, **kwargs)
        return func(*converted(args), **{name: converted(x) for name, x in kwargs.items()})


def _type_for(name: str, device_type: str, operands: list[Tensor]) -> Any:
    if name in NARROWED:
        return torch.get_autocast_dtype(device_type)
    if name in PROMOTED and operands:
        return reduce(torch.promote_types, (x.dtype for x in operands))
    return torch.float32 if name in WIDENED else None


def with_one_default(
    scope: Scope,
    original: Callable[..., None],
    context: Any,
    device_type: str,
    dtype: Any = None,
    *args: Any,
    **kwargs: Any,
) -> None:
    """Stands in for `autocast.__init__`, whose default type differs between a GPU and a CPU."""
    if dtype is None and device_type == "cuda" and not torch.is_autocast_enabled(device_type):
        dtype = torch.bfloat16
    original(context, device_type, dtype, *args, **kwargs)
