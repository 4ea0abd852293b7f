"""PyTorch's stack of dispatch modes, for contexts that close in any order.

A mode's own `with` pops whichever mode is on top, and saves flags that all threads share.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

import torch
from torch._C import (
    _get_dispatch_stack_at,
    _len_torch_dispatch_stack,
    _pop_torch_dispatch_stack,
    _push_on_torch_dispatch_stack,
)
from torch._C._dynamo.eval_frame import _FrameAction, _FrameExecStrategy, set_code_exec_strategy
from torch.utils._python_dispatch import TorchDispatchMode

from samebits.torch._schemas import Arguments, Keywords, Operator, schema_of

_Mode = TypeVar("_Mode")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def uncompiled(function: _Function) -> _Function:
    """Dynamo leaves it alone, and all that it calls. Unlike a wrapper, this takes no time."""
    skip = _FrameAction.SKIP
    set_code_exec_strategy(function.__code__, _FrameExecStrategy(skip, skip))
    return function


class Mode(TorchDispatchMode):  # type: ignore[misc]
    """Dynamo must not compile a mode's own code, and only later releases see to that themselves."""

    def handle(
        self, func: Operator, types: Sequence[type], args: Arguments, kwargs: Keywords
    ) -> Any:
        raise NotImplementedError

    @uncompiled
    def __torch_dispatch__(
        self,
        func: Operator,
        types: Sequence[type],
        args: Arguments = (),
        kwargs: Keywords | None = None,
    ) -> Any:
        return self.handle(func, types, args, kwargs or {})

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """They would wrap it a second time."""
        return False


class Observer(Mode):
    """Stays above our other modes, so that it sees the program's calls and none of their steps."""

    def watch_step(
        self, name: str, operands: Arguments, written: Arguments, settings: Keywords
    ) -> Callable[[], None]:
        """For what we compute with no call of PyTorch's. Call the result when that is done."""
        raise NotImplementedError


def modes_of(kind: type[_Mode]) -> list[_Mode]:
    """Innermost first. A thread that runs a backward pass has the stack of the one that asked."""
    modes = map(_get_dispatch_stack_at, reversed(range(_len_torch_dispatch_stack())))
    return [mode for mode in modes if isinstance(mode, kind)]


def push(mode: Any) -> None:
    above = []
    while not isinstance(mode, Observer) and modes_of(Observer):
        above.append(pop())
    for each in (mode, *reversed(above)):
        _push_on_torch_dispatch_stack(each)


def pop() -> Any:
    return _pop_torch_dispatch_stack(None)


@contextmanager
def without_modes() -> Iterator[None]:
    modes = [pop() for _ in range(_len_torch_dispatch_stack())]
    try:
        yield
    finally:
        for mode in reversed(modes):
            _push_on_torch_dispatch_stack(mode)


def remove(mode: Any) -> bool:
    """Returns False if the mode is on another thread's stack, where it has to stay."""
    if mode not in modes_of(type(mode)):
        return False
    above = list(iter(pop, mode))
    for other in reversed(above):
        _push_on_torch_dispatch_stack(other)
    return True


def tracking_writes(func: Operator) -> Any:
    """Composites and operations on lists leave it to their parts to count a tensor's versions.

    Below a mode PyTorch has turned that off, so autograd would miss that a saved tensor changed.
    """
    if not schema_of(func).writes:
        return nullcontext()
    return torch._C._SetExcludeDispatchKeyGuard(torch._C.DispatchKey.ADInplaceOrView, False)


@contextmanager
def reentering(mode: Any, func: Operator) -> Iterator[None]:
    """Lets a mode see the calls into which it splits the one that it was given."""
    _push_on_torch_dispatch_stack(mode)
    try:
        with tracking_writes(func):
            yield
    finally:
        remove(mode)


def keep_modes_visible(original: Any, *args: Any) -> Any:
    """Wraps the end of `inference_mode`, which puts back all the dispatch keys that it found.

    If another task has entered or left a mode since then, the keys would no longer fit the stack.
    """
    keys = torch._C.DispatchKey.Python, torch._C.DispatchKey.PythonTLSSnapshot
    included = [torch._C._dispatch_tls_is_dispatch_key_included(key) for key in keys]
    original(*args)
    for key, state in zip(keys, included, strict=True):
        torch._C._dispatch_tls_set_dispatch_key_included(key, state)
