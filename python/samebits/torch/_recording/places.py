"""Where a call comes from: its module and its line, and the names of its tensors."""

import weakref
from collections.abc import Callable
from typing import Any

import torch

from samebits.torch._callers import calling_lines
from samebits.torch._modules import ModulePaths
from samebits.torch._recording.fingerprints import Unseen
from samebits.torch._schemas import Tensor, is_plain

_ENGINE = torch.autograd.graph._engine_run_backward.__code__
_MOST_NODES = 1 << 18
_MOST_NAMES = 1 << 18


class Places(ModulePaths):
    def __init__(
        self, on_return: Callable[[Any, Any], None], on_other_thread: Callable[[], None]
    ) -> None:
        super().__init__()
        self._on_return = on_return
        self._on_other_thread = on_other_thread
        self._tensors: dict[int, tuple[weakref.ref[Tensor], str]] = {}
        """By address, which a transposed view shares."""
        self._sources: dict[int, str] = {}
        """By the number of the node that autograd made there."""

    @property
    def in_module(self) -> bool:
        return bool(self._running)

    def source(self, node: Any) -> str:
        """`node` is the one whose gradient is being computed. Only a hook has lines of its own."""
        source = " from ".join([f"{file}:{line}" for file, line in calling_lines(_ENGINE)])
        if node is not None:
            return source or self._sources.get(node._sequence_nr(), "")
        if len(self._sources) > _MOST_NODES:
            self._sources = dict(list(self._sources.items())[_MOST_NODES // 2 :])
        # Autograd has made this call's node before the call reaches a mode.
        self._sources.setdefault(torch.autograd._get_sequence_nr() - 1, source)
        return source

    def name_of(self, x: Tensor) -> str:
        for each in (x, x._base):
            if each is not None and (known := self._tensors.get(address := _address(each))):
                owner = known[0]()
                if owner is not None and _address(owner) == address:
                    return known[1]
        return ""

    def _enter(self, module: Any, inputs: Any) -> None:
        if not self._is_watched():
            if not torch.compiler.is_dynamo_compiling() and not torch._C._current_autograd_node():
                self._on_other_thread()
            return
        is_outermost = not self._running
        super()._enter(module, inputs)
        # A module may use its children's parameters without calling them.
        with Unseen():
            for each in module.modules() if is_outermost else (module,):
                self._learn_names(each)

    def _leave(self, *arguments: Any) -> None:
        if self._is_watched() and self._running:
            module, _, output = arguments
            self._on_return(module, output)
        super()._leave()

    def _learn_names(self, module: Any) -> None:
        if len(self._tensors) > _MOST_NAMES:
            self._tensors.clear()
        path = self._names.get(module, "")
        for members in (module._parameters, module._buffers, vars(module)):
            for name, x in members.items():
                if isinstance(x, torch.Tensor) and not self.name_of(x) and (at := _address(x)):
                    self._tensors[at] = weakref.ref(x), f"{path}.{name}".lstrip(".")


def _address(x: Tensor) -> int:
    is_real = type(x) in (torch.Tensor, torch.nn.Parameter) and torch._C._has_storage(x)
    return x.data_ptr() if is_real and is_plain(x) else 0
