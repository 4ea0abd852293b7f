"""`nn.MultiheadAttention` spells attention out in products when it is asked for its weights."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from samebits.torch import _stack
from samebits.torch._routing import run_pytorchs
from samebits.torch._schemas import Arguments, Keywords, Operator, Tensor
from samebits.torch._scope import Scope
from samebits.torch.lowering.attention_steps import masked_matmul_operator, open_keys


class _MaskedProducts(_stack.Mode):
    """The first product adds the mask to the scores, and the second sums the values."""

    def __init__(self) -> None:
        super().__init__()
        self._is_open: Tensor | None = None

    def handle(
        self, func: Operator, types: Sequence[type], args: Arguments, kwargs: Keywords
    ) -> Any:
        if func is torch.ops.aten.bmm.default and self._is_open is not None:
            return masked_matmul_operator(*args, self._is_open)
        result = run_pytorchs(func, args, kwargs)
        if func is torch.ops.aten.baddbmm.default:
            self._is_open = open_keys(args[0], result.shape[-1])
            result.masked_fill_(~self._is_open, -math.inf)
        return result


def attend_with_weights(
    scope: Scope, original: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    """Stands in for `multi_head_attention_forward`."""
    if not inspect.signature(original).bind(*args, **kwargs).arguments.get("need_weights", True):
        return original(*args, **kwargs)
    mode = _MaskedProducts()
    _stack.push(mode)
    try:
        return original(*args, **kwargs)
    finally:
        _stack.remove(mode)
