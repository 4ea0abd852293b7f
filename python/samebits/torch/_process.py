"""`enable()`: every thread of the process is inside, and so are the workers that it starts."""

import atexit
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.process import BaseProcess
from traceback import walk_stack
from typing import Any, NamedTuple

import samebits
from samebits._arrays import DeviceLike
from samebits.torch import _patches
from samebits.torch._mode import close_scope, open_scope
from samebits.torch._scope import Scope

_enabling = threading.Lock()
_models: list[Scope] = []
"""The settings of the process, once it has any. All threads' scopes share its lapses."""
_adopted: dict[int, Scope] = {}
"""Those of the threads that were already running."""


def enable(device: DeviceLike = None, strict: bool = True) -> None:
    """From here on, all PyTorch code of this process gives the same bits on every machine.

    That includes its other threads, and the processes that it starts through `multiprocessing`,
    such as a DataLoader's workers. Call it first, before any model is made or loaded. The
    arguments are those of `reproducible()`. It cannot be undone, or called with other arguments.
    """
    name = None if device is None else samebits.to_device(0, device).device
    with _enabling:
        if _models:
            if (_models[0].device, _models[0].strict) != (name, strict):
                raise RuntimeError("enable() has already been called with other arguments")
            return
        others = threading.active_count() > 1
        if others and not hasattr(threading, "setprofile_all_threads"):
            raise RuntimeError("before Python 3.12, call enable() before any thread is started")
        _patches.install()
        _models.append(Scope(name, strict))
        _patches.wrap(threading.Thread, "_bootstrap_inner", _run_thread)
        _patches.wrap(BaseProcess, "start", _start_process)
        atexit.register(_models[0].warn_of_lapses, stacklevel=1)
        _enter_for_good()
        if others:
            _patches.wrap(threading.Thread, "_delete", _end_thread)
            _reach_running_threads()


def _enter_for_good() -> Scope:
    """Any context that this thread has open keeps its own settings until it closes."""
    scope = replace(_models[0])
    open_scope(scope, outermost=True)
    return scope


def _end_thread(original: Callable[[Any], None], thread: Any) -> None:
    """PyTorch would drop a mode after the thread's Python is gone, which aborts at exit."""
    if scope := _adopted.pop(threading.get_ident(), None):
        close_scope(scope)
    original(thread)


def _run_thread(original: Callable[[Any], None], thread: Any) -> None:
    scope = replace(_models[0])
    open_scope(scope)
    try:
        original(thread)
    finally:
        close_scope(scope)


def _reach_running_threads() -> None:
    """A profile function is the one way to run code in another thread, at its next call."""
    for_new_threads, own = threading.getprofile(), sys.getprofile()
    caller = threading.get_ident()

    def enter(frame: Any, event: str, argument: Any) -> None:
        # In the middle of one of PyTorch's calls, its stack of modes is not the thread's own.
        if threading.get_ident() != caller and not _is_within_dispatch(frame):
            sys.setprofile(None)
            _adopted[threading.get_ident()] = _enter_for_good()

    threading.setprofile_all_threads(enter)
    threading.setprofile(for_new_threads)
    sys.setprofile(own)


def _is_within_dispatch(frame: Any) -> bool:
    return any(each.f_code.co_name == "__torch_dispatch__" for each, _ in walk_stack(frame))


class _Inheritance(NamedTuple):
    """A spawned process enables itself as it unpickles this. No driver is shared, or forked."""

    strict: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return _enable_worker, (self.strict,)


def _enable_worker(strict: bool) -> None:
    # The worker has run the script's top level again, which may have called `enable`.
    if not _models:
        enable(strict=strict)


def _start_process(original: Callable[[Any], None], process: Any) -> None:
    # It comes first, so that the worker is inside while it unpickles its arguments.
    process.__dict__ = {"_samebits": _Inheritance(_models[0].strict), **vars(process)}
    original(process)
