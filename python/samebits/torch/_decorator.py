"""Puts a function inside, also the parts of it that run after it has returned."""

import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple

from samebits.torch._mode import close_scope, entered_scopes, inside, open_scope
from samebits.torch._scope import Scope

Function = Callable[..., Any]


def decorate(function: Function, new_scope: Callable[..., Scope]) -> Function:
    """The result is the same kind of function, since frameworks ask which kind they were given."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with inside(new_scope()):
            result = function(*args, **kwargs)
        # Another decorator may have hidden the kind.
        for kind in _KINDS:
            if kind.is_result(result):
                return kind.wrap(lambda: result, new_scope)()
        return result

    wrappers = (kind.wrap(function, new_scope) for kind in _KINDS if kind.is_function(function))
    return wraps(function)(next(wrappers, call))


def _wrap_coroutine(function: Function, new_scope: Callable[..., Scope]) -> Function:
    async def run(*args: Any, **kwargs: Any) -> Any:
        with inside(new_scope(for_thread=False)):
            return await function(*args, **kwargs)

    return run


def _wrap_generator(function: Function, new_scope: Callable[..., Scope]) -> Function:
    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with _Steps(new_scope()) as steps:
            generator = function(*args, **kwargs)
            resume, given = generator.send, None
            while True:
                try:
                    with steps.resumed():
                        item = resume(given)
                except StopIteration as end:
                    return end.value
                finally:
                    # An error that was thrown in would form a cycle with this frame.
                    given = None
                try:
                    resume, given = generator.send, (yield item)
                except BaseException as error:
                    resume, given = generator.throw, error

    return generate


def _wrap_async_generator(function: Function, new_scope: Callable[..., Scope]) -> Function:
    async def generate(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with _Steps(new_scope(for_thread=False)) as steps:
            generator = function(*args, **kwargs)
            step = _first_step(generator)
            while True:
                try:
                    with steps.resumed():
                        item = await step
                except StopAsyncIteration:
                    return
                finally:
                    # An error that was thrown in would form a cycle with this frame.
                    del step
                try:
                    step = generator.asend((yield item))
                except BaseException as error:
                    step = generator.athrow(error)

    return generate


def _first_step(generator: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Hides it from the event loop, which would close it outside while its wrapper does too."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


class _Kind(NamedTuple):
    is_function: Callable[[Any], bool]
    is_result: Callable[[Any], bool]
    wrap: Callable[[Function, Callable[..., Scope]], Function]


_KINDS = [
    _Kind(inspect.iscoroutinefunction, inspect.iscoroutine, _wrap_coroutine),
    _Kind(inspect.isgeneratorfunction, inspect.isgenerator, _wrap_generator),
    _Kind(inspect.isasyncgenfunction, inspect.isasyncgen, _wrap_async_generator),
]


class _Steps:
    """A generator's scope, with those that its body opens. They are closed while it is paused."""

    def __init__(self, scope: Scope) -> None:
        self._own = scope
        self._paused = [scope]

    def __enter__(self) -> "_Steps":
        return self

    def __exit__(self, *_: object) -> None:
        self._own.warn_of_lapses(stacklevel=3)

    @contextmanager
    def resumed(self) -> Iterator[None]:
        callers = entered_scopes()
        try:
            for scope in self._paused:
                open_scope(scope)
            yield
        finally:
            self._paused = [scope for scope in entered_scopes() if scope not in callers]
            for scope in self._paused:
                close_scope(scope)
