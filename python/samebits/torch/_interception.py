"""Catches calls above autocast, autograd and `torch.func`, before PyTorch changes them."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch._C import DispatchKey

from samebits.torch import _autocast
from samebits.torch._mode import current_scope
from samebits.torch._schemas import Arguments, Keywords, Operator, is_plain, leaves
from samebits.torch._scope import Scope
from samebits.torch._stack import uncompiled
from samebits.torch.lowering.differentiable import is_transformed
from samebits.torch.lowering.rules import takes_numbers
from samebits.torch.lowering.table import TABLE, UNDER_VMAP, Decomposition, Rule, entry_of

# Only a thread with a dispatch mode, a tensor subclass or a transform has these keys. Plain PyTorch
# code thus never reads what we register, and pays nothing for it.
_WITH_A_MODE = "PythonTLSSnapshot"
_WITH_A_TRANSFORM = "FuncTorchDynamicLayerFrontMode"

_library = torch.library.Library("aten", "IMPL")


def register() -> None:
    composites = {
        func: lowering.split
        for func, (lowering, *_) in TABLE.items()
        if isinstance(lowering, Decomposition) and lowering.above_autograd
    }
    for func, split in composites.items():
        for key in (_WITH_A_MODE, _WITH_A_TRANSFORM):
            _intercept(func, key, split, current_scope)
    for func in set(_autocast.affected_overloads()) - set(composites):
        _intercept_for_autocast(func)
    for func, ours in UNDER_VMAP.items():
        _intercept(func, _WITH_A_TRANSFORM, ours, _scope_of_vmap)


def _intercept(
    func: Operator, key: str, ours: Callable[..., Any], scope_of: Callable[[], Scope | None]
) -> None:
    original = torch.library.get_kernel(func, key)
    lowering = entry_of(func).lowering
    has_whole = key == _WITH_A_MODE and isinstance(lowering, Decomposition) and lowering.whole

    @uncompiled
    def either(keys: Any, *args: Any, **kwargs: Any) -> Any:
        scope = scope_of()
        if has_whole and scope and scope.mode and _is_unobserved(args, kwargs):
            result = scope.mode.run_if_known(scope, func, args, kwargs, False, learns=True)
            if result is not NotImplemented:
                return result
        tensors = (x for x in leaves(args, kwargs) if isinstance(x, torch.Tensor))
        if scope is None or not all(map(is_plain, tensors)):
            return original.call_boxed(keys, *args, **kwargs)
        if device_type := _autocast.device_type_in(args):
            # It comes back here with the operands converted.
            return _autocast.run(func, device_type, args, kwargs)
        if torch._C._is_tracing():
            # The tracer records the call whole. With autograd skipped, the mode gets it whole too.
            return original.call_boxed(keys.remove(DispatchKey.AutogradCPU), *args, **kwargs)
        result = ours(*args, **kwargs)
        return original.call_boxed(keys, *args, **kwargs) if result is NotImplemented else result

    _register(func, either, key)


def _is_unobserved(args: Arguments, kwargs: Keywords) -> bool:
    """Whether nothing but our mode would see the steps of a composite."""
    return (
        torch._C._len_torch_dispatch_stack() == 1
        and not torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE)
        and not (torch.is_grad_enabled() and torch._C._any_requires_grad(*args, **kwargs))
        and not torch._C._is_any_autocast_enabled()
        and not is_transformed()
    )


def _intercept_for_autocast(func: Operator) -> None:
    original = torch.library.get_kernel(func, _WITH_A_MODE)
    has_rule = isinstance(entry_of(func).lowering, Rule)
    has_numbers = takes_numbers(func)

    @uncompiled
    def either(keys: Any, *args: Any, **kwargs: Any) -> Any:
        # Having come this far, a known call is spared its way down to the mode.
        if has_rule and _is_unobserved(args, kwargs) and (scope := current_scope()) and scope.mode:
            result = scope.mode.run_if_known(scope, func, args, kwargs, has_numbers)
            if result is not NotImplemented:
                return result
        if (device_type := _autocast.device_type_in(args)) and current_scope():
            return _autocast.run(func, device_type, args, kwargs)
        return original.call_boxed(keys, *args, **kwargs)

    _register(func, either, _WITH_A_MODE)


def _register(func: Operator, kernel: Callable[..., Any], key: str) -> None:
    with warnings.catch_warnings():
        # `torch.func` has a kernel of its own for dropout, which `original` keeps.
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        _library.impl(func, kernel, key, with_keyset=True)


def _scope_of_vmap() -> Scope | None:
    transform = torch._C._functorch.peek_interpreter_stack()
    is_vmap = transform and transform.key() == torch._C._functorch.TransformType.Vmap
    return current_scope() if is_vmap else None
