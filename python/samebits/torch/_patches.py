"""What PyTorch does above its dispatcher, and so beyond a mode's reach.

All of it is replaced once, at the first entry, and stays: a thread that is not inside may be in
the middle of any piece. Each asks whether its own thread is inside, and otherwise does as before.
"""

import threading
import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook
from torch.utils.data import dataloader

from samebits.torch import _autocast, _checkpoints, _interception, _optimisers, _workers
from samebits.torch._float_mode import set_flush_denormal
from samebits.torch._marks import scope_behind
from samebits.torch._mode import close_scope, compiled, current_scope, inside, open_scope
from samebits.torch._multihead import attend_with_weights
from samebits.torch._scope import Scope
from samebits.torch._stack import Mode, keep_modes_visible, modes_of, uncompiled

Function = Callable[..., Any]

_FRAME_COUNTER = "set_fullgraph_compiled_frame_count"

our_compilers: weakref.WeakSet[Any] = weakref.WeakSet()
"""Dynamo's callbacks for the functions that have our back end."""

_lock = threading.Lock()
_installed = threading.Event()


class CompilerWatcher(Mode):
    """A mode under which compiled functions stay compiled."""

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def callback_for(self, callback: Any) -> Any:
        """Dynamo asks for this at each call of a compiled function."""
        raise NotImplementedError


def install() -> None:
    # No lock after the first time, since a fork could copy it while it is held.
    if _installed.is_set():
        return
    with _lock:
        if not _installed.is_set():
            _install()
            _installed.set()


def _install() -> None:
    # It takes a second to import, which a program that only wants `all_reduce` should not pay.
    from torch._dynamo import convert_frame, eval_frame

    _interception.register()
    register_optimizer_step_pre_hook(_optimisers.refuse_others)
    torch.autograd.Variable._execution_engine = _Engine()
    wrap(torch.inference_mode, "__exit__", keep_modes_visible)
    wrap(torch, "set_flush_denormal", set_flush_denormal)
    wrap(dataloader.DataLoader, "__iter__", _workers.iterate)
    wrap(eval_frame, "_callback_from_stance", _choose_compiler)
    inside_only: list[tuple[Any, str, Function]] = [
        *_checkpoints.replacements(),
        # This serves a context that is entered in the middle of a compiled function.
        (
            convert_frame,
            "is_in_any_mode_without_ignore_compile_internals",
            lambda *_: not compiled.scope,
        ),
        (torch.autocast, "__init__", _autocast.with_one_default),
        (torch.nn.functional, "multi_head_attention_forward", attend_with_weights),
        (torch._functorch.eager_transforms, "_vjp_with_argnums", _vjp),
        (dataloader._MultiProcessingDataLoaderIter, "__init__", _workers.start),
    ]
    for owner, name, ours in inside_only:
        wrap(owner, name, partial(_when_inside, ours))
    # An optimiser that Dynamo traces takes other steps, so it runs between the graphs.
    for owner, name, ours in _optimisers.replacements():
        either = partial(_when_inside, ours)
        wrap(owner, name, either, compiling=torch.compiler.disable(either))
    # The fused paths of transformer layers are other kernels.
    slow_path = partial(_when_inside, lambda scope, original: False)
    wrap(torch.backends.mha, "get_fastpath_enabled", slow_path, compiling=lambda original: False)
    torch.compiler.assume_constant_result(has_our_backend)


def has_our_backend() -> bool:
    return compiled.scope is not None


def wrap(owner: Any, name: str, ours: Function, *, compiling: Function | None = None) -> None:
    """`ours` takes the original, and then its arguments.

    The compilers still see the original, except that our back end sees any `compiling`.
    """
    original = getattr(owner, name)

    @wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not torch.compiler.is_dynamo_compiling():
            return ours(original, *args, **kwargs)
        if compiling is not None and has_our_backend():
            return compiling(original, *args, **kwargs)
        return original(*args, **kwargs)

    wrapper.__prepare_scriptable__ = lambda: original  # type: ignore[attr-defined]
    _keep_tracing_rules(owner, name)
    setattr(owner, name, wrapper)


def _keep_tracing_rules(owner: Any, name: str) -> None:
    """Dynamo finds some functions by name, and does so again when a process group starts."""
    for rules in torch._dynamo.trace_rules.torch_name_rule_map:
        if rule := rules.pop(f"{owner.__name__}.{name}", None):
            setattr(owner, f"_original_{name}", getattr(owner, name))
            rules[f"{owner.__name__}._original_{name}"] = rule


def _when_inside(ours: Function, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    scope = current_scope()
    return original(*args, **kwargs) if scope is None else ours(scope, original, *args, **kwargs)


def _choose_compiler(original: Function, callback: Any) -> Any:
    """Dynamo asks this at each call of a compiled function. None runs it eagerly.

    Left to itself, Dynamo would also skip a function inside, but then go on skipping it outside.
    """
    is_ours = (
        bool(callback) and callback in our_compilers and torch._C._len_torch_dispatch_stack() == 1
    )
    if (
        callback is not None
        and not is_ours
        and current_scope()
        and not torch.compiler.is_exporting()
    ):
        # Later releases would complain that `fullgraph=True` compiled nothing.
        if stop_counting := getattr(torch._dynamo.eval_frame, _FRAME_COUNTER, None):
            stop_counting(-1)
        return None
    if chosen := original(callback):
        for mode in modes_of(CompilerWatcher):
            chosen = mode.callback_for(chosen)
    return chosen


class _Engine(torch._C._ImperativeEngine):  # type: ignore[misc]
    """Runs a backward pass inside if it starts there, or if a part of its graph was made there."""

    @uncompiled
    def run_backward(self, tensors: Any, *args: Any, **kwargs: Any) -> Any:
        run = partial(super().run_backward, tensors, *args, **kwargs)
        if scope := current_scope():
            # A device's thread cannot tell which task it works for, and takes the latest scope.
            latest = replace(scope, for_thread=True)
            open_scope(latest)
            try:
                return run()
            finally:
                close_scope(latest)
        if scope := scope_behind(tensors):
            with inside(Scope(scope.device, scope.strict)):
                return run()
        return run()


def _vjp(scope: Scope, original: Function, *args: Any, **kwargs: Any) -> Any:
    """The graph of `torch.func.vjp` hangs on wrappers, which a mode cannot see or mark."""
    result, pull_back, *auxiliary = original(*args, **kwargs)

    def pull_back_inside(*args: Any, **kwargs: Any) -> Any:
        if current_scope():
            return pull_back(*args, **kwargs)
        with inside(Scope(scope.device, scope.strict)):
            return pull_back(*args, **kwargs)

    return result, pull_back_inside, *auxiliary
