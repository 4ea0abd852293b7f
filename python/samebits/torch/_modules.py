"""Knows which module is running, in the forward pass and in the backward one."""

import threading
from bisect import bisect_right
from contextlib import ExitStack
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook

_MOST_MARKS = 1 << 20


class ModulePaths:
    """Paths are those of `named_modules()` of the outermost module that was called."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._names: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self._running: list[str] = []
        # From each number of autograd's nodes on, the path of the module that made them.
        self._numbers = [0]
        self._paths = [""]

    def watch(self, undo: ExitStack) -> None:
        undo.enter_context(register_module_forward_pre_hook(self._enter))
        undo.enter_context(register_module_forward_hook(self._leave, always_call=True))

    def current(self) -> str:
        node = torch._C._current_autograd_node()
        if node is not None and not self._running:
            return self._paths[bisect_right(self._numbers, node._sequence_nr()) - 1]
        return self._running[-1] if self._running else ""

    def _is_watched(self) -> bool:
        # The hooks must not split the graph of a compiled module.
        return not torch.compiler.is_dynamo_compiling() and threading.get_ident() == self._thread

    def _enter(self, module: Any, _: Any) -> None:
        if not self._is_watched():
            return
        if module not in self._names:
            prefix = (
                f"{self._running[-1]}.{type(module).__name__}".lstrip(".") if self._running else ""
            )
            self._names |= {each: name for name, each in module.named_modules(prefix=prefix)}
        self._running.append(self._names[module])
        self._mark()

    def _leave(self, *_: Any) -> None:
        if self._is_watched() and self._running:
            self._running.pop()
            self._mark()

    def _mark(self) -> None:
        if len(self._numbers) > _MOST_MARKS:
            # The graphs of a long run's early steps are gone.
            del self._numbers[1 : _MOST_MARKS // 2], self._paths[1 : _MOST_MARKS // 2]
        self._numbers.append(torch.autograd._get_sequence_nr())
        self._paths.append(self._running[-1] if self._running else "")
