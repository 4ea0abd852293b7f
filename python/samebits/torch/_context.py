"""`reproducible()`."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import samebits
from samebits._arrays import DeviceLike
from samebits.torch import _patches
from samebits.torch._decorator import decorate
from samebits.torch._mode import close_scope, entered_scopes, open_scope
from samebits.torch._scope import Scope

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Context:
    def __init__(self, device: DeviceLike, strict: bool) -> None:
        self._device = device
        self._strict = strict
        self._open: list[Scope] = []

    def __enter__(self) -> None:
        scope = self._new_scope()
        open_scope(scope)
        self._open.append(scope)

    def __exit__(self, *_: object) -> None:
        # One object may be open in several threads or tasks at once.
        own = [scope for scope in entered_scopes() if scope in self._open]
        scope = (own or self._open)[-1]
        self._open.remove(scope)
        close_scope(scope)
        scope.warn_of_lapses(stacklevel=2)

    def __call__(self, function: _Function) -> _Function:
        return cast(_Function, decorate(function, self._new_scope))

    def _new_scope(self, for_thread: bool = True) -> Scope:
        _patches.install()
        name = None if self._device is None else samebits.to_device(0, self._device).device
        return Scope(name, self._strict, for_thread)


def reproducible(*, device: DeviceLike = None, strict: bool = True) -> _Context:
    """Inside, this thread's PyTorch code gives the same bits on every machine.

    It is also a decorator, of generators and of `async def` too. `device` is where samebits
    computes; by default, where each tensor lives. An operation that is not covered raises
    `NotReproducible`. With `strict=False` PyTorch runs it, and one warning at the end lists all
    such operations.
    """
    return _Context(device, strict)
