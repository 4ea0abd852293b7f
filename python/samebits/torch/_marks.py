"""Marks the nodes that autograd records inside, so that a later backward pass can go inside too."""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._C import _any_requires_grad, _functorch, _is_fwd_grad_enabled, is_grad_enabled

from samebits.torch._schemas import Arguments, Keywords, Tensor, leaves
from samebits.torch._scope import Scope

_KEY = "samebits"

# A scope lives as long as a node that it marks. Without one, no graph needs a search.
_scopes: weakref.WeakSet[Scope] = weakref.WeakSet()


class _Transformed(threading.local):
    """A mode sees no wrapper of `torch.func`, so their nodes are known by the thread's numbers.

    Nothing tells when such a graph is gone. The oldest numbers are therefore forgotten.
    """

    def __init__(self) -> None:
        self.spans: deque[tuple[range, Scope]] = deque(maxlen=1024)


_transformed = _Transformed()


def mark_transformed(scope: Scope) -> None:
    """For a scope that closes within a transform, whose backward pass is still to come."""
    numbers = range(scope.first_node, torch.autograd._get_sequence_nr())
    if numbers and _functorch.peek_interpreter_stack() is not None:
        _transformed.spans.appendleft((numbers, Scope(scope.device, scope.strict)))


class Marks:
    """A mode runs below autograd, so a result gets its node only after the mode has returned it."""

    def __init__(self) -> None:
        self.waiting: list[tuple[weakref.ref[Tensor], Scope]] = []
        self._last_scope: Callable[[], Scope | None] = lambda: None

    def expect(self, scope: Scope, args: Arguments, kwargs: Keywords, result: Any) -> None:
        if not (_any_requires_grad(*args, **kwargs) if is_grad_enabled() else _in_custom_forward()):
            return
        if scope is not self._last_scope():
            _scopes.add(scope)
            self._last_scope = weakref.ref(scope)
        # The operations on lists return nothing when they work in place.
        for x in (
            (result,)
            if type(result) is torch.Tensor
            else leaves(args[:1] if result is None else [result], {})
        ):
            if isinstance(x, torch.Tensor):
                # A write through a view is recorded at its base.
                self.waiting.append((weakref.ref(x if x._base is None else x._base), scope))

    def settle(self) -> None:
        if not self.waiting or _in_custom_forward():
            return
        waiting, self.waiting = self.waiting, []
        for reference, scope in waiting:
            # A view that a custom forward made has no node, and raises once its base has changed.
            try:
                if (x := reference()) is not None and (node := x.grad_fn) is not None:
                    node.metadata[_KEY] = scope
            except RuntimeError:
                continue


def mark(node: Any, scope: Scope) -> None:
    _scopes.add(scope)
    node.metadata[_KEY] = scope


def _in_custom_forward() -> bool:
    """That of an `autograd.Function`, which turns off both kinds of gradient until it returns."""
    return not _is_fwd_grad_enabled() and not torch.is_inference_mode_enabled()


def scope_behind(roots: Sequence[Any]) -> Scope | None:
    """One in which a part of the graph of these tensors or gradient edges was recorded."""
    tensors = (root for root in roots if isinstance(root, torch.Tensor))
    spans = _transformed.spans if any(map(_functorch.is_gradtrackingtensor, tensors)) else ()
    if not _scopes and not spans:
        return None
    nodes = [root.grad_fn if isinstance(root, torch.Tensor) else root.node for root in roots]
    seen = {None, *nodes}
    for node in filter(None, nodes):
        if _KEY in node.metadata:
            return node.metadata[_KEY]  # type: ignore[no-any-return]
        number = node._sequence_nr()
        for numbers, scope in spans:
            if number in numbers:
                return scope
        earlier = [each for each, _ in node.next_functions if each not in seen]
        seen.update(earlier)
        nodes += earlier
    return None
