"""Notices a step's total that is still in `.grad` when the next step begins.

A backward pass would add to it, on every rank, so it would be counted once for each of them.
"""

import weakref
from typing import Any

from torch.utils.hooks import unserializable_hook
from torch.utils.weak import TensorWeakRef

from samebits.torch._schemas import Tensor
from samebits.torch._stack import without_modes

# By the identity of each total that is alive and has not been seen to be zeroed.
_watches: dict[int, "weakref.finalize[..., Any]"] = {}


def watch_total(parameter: Tensor) -> None:
    key, reference = id(parameter.grad), TensorWeakRef(parameter.grad)

    def before_accumulating(_: Tensor) -> None:
        """Only now can it be seen that `zero_grad(set_to_none=False)` was called."""
        with without_modes():
            if (total := reference()) is not None and not total.any():
                _watches[key]()

    def end() -> None:
        del _watches[key]
        if hook is not None:
            hook.remove()

    hook = None
    if parameter.requires_grad:
        hook = parameter.register_hook(unserializable_hook(before_accumulating))
    _watches[key] = weakref.finalize(parameter.grad, end)


def is_last_total(gradient: Tensor) -> bool:
    return id(gradient) in _watches
