"""The dispatch mode of a thread that is inside `reproducible()`, and the scopes that it serves."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import torch
from torch._C import (
    _get_dispatch_mode,
    _get_dispatch_stack_at,
    _len_torch_dispatch_stack,
    _pop_torch_dispatch_stack,
    _push_on_torch_dispatch_stack,
)
from torch._C._dynamo.guards import set_is_in_mode_without_ignore_compile_internals
from torch.utils._python_dispatch import (
    is_in_any_mode_without_ignore_compile_internals,
)

from samebits import _core
from samebits.torch import _stack
from samebits.torch._float_mode import compares_in_pool, may_compare_in_pool, subnormals_in_pool
from samebits.torch._marks import Marks, mark_transformed
from samebits.torch._openmp import swap_block_time
from samebits.torch._routing import route, run_pytorchs
from samebits.torch._schemas import Arguments, Keywords, Operator, schema_of
from samebits.torch._scope import Scope
from samebits.torch.lowering import rules
from samebits.torch.lowering.call import Uncovered
from samebits.torch.lowering.table import always, entry_of

_FAKE = torch._C._TorchDispatchModeKey.FAKE

_entered: ContextVar[tuple[Scope, ...]] = ContextVar("samebits_scopes", default=())


class ReproducibleMode(_stack.Mode):
    """Nested contexts and a thread's tasks share one, so that they may close in any order."""

    def __init__(self) -> None:
        super().__init__()
        self.scopes: list[Scope] = []
        self.marks = Marks()
        self.holds_float_mode = _core.hold_float_mode(True)
        self.block_time = swap_block_time(0)

    def scope(self) -> Scope | None:
        """The innermost of the running task's own, or else of the thread's."""
        for scope in reversed(_entered.get()):
            if scope.mode is self:
                return scope
        return next((scope for scope in reversed(self.scopes) if scope.for_thread), None)

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Dynamo asks this before it compiles under a mode."""
        return compiled.scope is not None

    @_stack.uncompiled
    def __torch_dispatch__(
        self,
        func: Operator,
        types: Sequence[type],
        args: Arguments = (),
        kwargs: Keywords | None = None,
    ) -> Any:
        """Every call of a model passes here, so the usual ones meet as little Python as can be."""
        kwargs = kwargs or {}
        marks = self.marks
        if marks.waiting:
            marks.settle()
        scope = self.scope()
        if scope is None:
            return run_pytorchs(func, args, kwargs)
        is_exact, has_numbers, may_compare = _ways.get(id(func)) or _find_way(func)
        if may_compare and compares_in_pool(schema_of(func).stem, args, kwargs):
            with subnormals_in_pool():
                result = route(self, scope, func, types, args, kwargs)
        elif is_exact or (
            (result := rules.programs.known.run(func, args, kwargs, has_numbers, scope.device))
            is ...
        ):
            result = func._op(*args, **kwargs)
        elif result is NotImplemented:
            result = route(self, scope, func, types, args, kwargs)
        marks.expect(scope, args, kwargs, result)
        return result

    def run_if_known(
        self,
        scope: Scope,
        func: Operator,
        args: Arguments,
        kwargs: Keywords,
        has_numbers: bool,
        learns: bool = False,
    ) -> Any:
        """From above autograd, by the thread's only mode. Otherwise it gives `NotImplemented`."""
        marks = self.marks
        if marks.waiting:
            marks.settle()
        _pop_torch_dispatch_stack(None)
        try:
            result = rules.programs.known.run(func, args, kwargs, has_numbers, scope.device)
            if result is NotImplemented and learns:
                result = rules.compute(func, args, kwargs, scope.device, learns=True)
        except Uncovered:
            result = NotImplemented
        finally:
            _push_on_torch_dispatch_stack(self)
        if result is NotImplemented or result is ...:
            return NotImplemented
        marks.expect(scope, args, kwargs, result)
        return result


class _Way(NamedTuple):
    is_exact: bool
    has_numbers: bool
    may_compare: bool


# An overload's hash is written in Python, and its identity lasts as long as the cache of entries.
_ways: dict[int, _Way] = {}


def _find_way(func: Operator) -> _Way:
    is_exact = entry_of(func).is_exact is always
    way = _Way(is_exact, rules.takes_numbers(func), may_compare_in_pool(schema_of(func).stem))
    return _ways.setdefault(id(func), way)


class _Compiled(threading.local):
    scope: Scope | None = None
    """That of the function, compiled with our back end, which this thread is in."""


compiled = _Compiled()


def current_scope() -> Scope | None:
    """Of this thread, or of the one whose backward pass it runs."""
    for level in reversed(range(_len_torch_dispatch_stack())):
        mode = _get_dispatch_stack_at(level)
        if isinstance(mode, ReproducibleMode) and (scope := mode.scope()):
            return scope
    # Dynamo takes the modes away while it works out types and shapes, which must be ours.
    return compiled.scope if compiled.scope and _get_dispatch_mode(_FAKE) else None


def entered_scopes() -> tuple[Scope, ...]:
    """Those that the running task has opened or inherited, and that are still open."""
    return tuple(scope for scope in _entered.get() if scope.mode is not None)


def open_scope(scope: Scope, *, outermost: bool = False) -> None:
    modes = _stack.modes_of(ReproducibleMode)
    if not modes:
        modes.append(ReproducibleMode())
        _stack.push(modes[0])
        # Otherwise the guards of compiled code overlook the mode.
        set_is_in_mode_without_ignore_compile_internals(compiled.scope is None)
    others = [other for other in entered_scopes() if other is not scope]
    scope.mode, scope.first_node = modes[0], torch.autograd._get_sequence_nr()
    scope.mode.scopes.insert(0 if outermost else len(scope.mode.scopes), scope)
    _entered.set((scope, *others) if outermost else (*others, scope))


def close_scope(scope: Scope) -> None:
    mode, scope.mode = scope.mode, None
    mode.scopes.remove(scope)
    _entered.set(entered_scopes())
    if not mode.scopes and _stack.remove(mode):
        set_is_in_mode_without_ignore_compile_internals(
            is_in_any_mode_without_ignore_compile_internals()
        )
        if mode.holds_float_mode:
            _core.hold_float_mode(False)
        swap_block_time(mode.block_time)
    mode.marks.settle()
    mark_transformed(scope)


@contextmanager
def inside(scope: Scope) -> Iterator[None]:
    open_scope(scope)
    try:
        yield
    finally:
        close_scope(scope)
        # The frames of contextlib and of our wrapper lie between here and the user's.
        scope.warn_of_lapses(stacklevel=4)
