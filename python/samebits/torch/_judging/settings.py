"""The narrower precision that PyTorch's own settings allow its kernels."""

import re
from typing import Any

import torch

from samebits.torch._schemas import Arguments, Operator, Tensor, leaves

_CONVOLUTIONS = re.compile("conv|rnn")
_PRODUCTS = re.compile("mm|mv|dot|linear|attention|transformer")


def declared_by_settings(func: Operator, args: Arguments) -> dict[str, Any]:
    name = func.name()
    kind = "conv" if _CONVOLUTIONS.search(name) else "matmul" if _PRODUCTS.search(name) else None
    return declared_for(args, kind) if kind else {}


def declared_for(args: Arguments, kind: str) -> dict[str, Any]:
    """For products or for convolutions, on the first floating tensor among the arguments."""
    floating = (
        x for x in leaves(args, {}) if isinstance(x, torch.Tensor) and x.is_floating_point()
    )
    return next((declared(x, kind) for x in floating), {})


def declared(x: Tensor, kind: str) -> dict[str, Any]:
    backends = torch.backends
    if x.dtype == torch.float32:
        on_cuda = backends.cuda.matmul if kind == "matmul" else backends.cudnn.conv
        setting = (on_cuda if x.is_cuda else getattr(backends.mkldnn, kind)).fp32_precision
        return {"operands": {"tf32": "tf32", "bf16": "bfloat16"}.get(setting)}
    short = {torch.float16: ("fp16", "float16"), torch.bfloat16: ("bf16", "bfloat16")}
    if x.dtype not in short or not x.is_cuda:
        return {}
    theirs, ours = short[x.dtype]
    allowed = backends.cuda.matmul
    if theirs == "fp16" and kind == "matmul" and allowed.allow_fp16_accumulation:
        return {"accumulate": ours}
    splits = getattr(allowed, f"allow_{theirs}_reduced_precision_reduction")
    return {"partials": ours} if splits else {}
