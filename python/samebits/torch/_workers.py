"""The workers that a DataLoader starts inside are inside too, by every start method."""

import copy
from collections.abc import Callable
from multiprocessing.util import Finalize
from typing import Any, NamedTuple

import samebits
from samebits.torch._mode import current_scope
from samebits.torch._scope import Scope


class _Entry(NamedTuple):
    """A `worker_init_fn`. A worker computes where its tensors live, as drivers do not fork."""

    strict: bool
    users_own: Callable[[int], None] | None

    def __call__(self, worker: int) -> None:
        context = samebits.torch.reproducible(strict=self.strict)
        context.__enter__()
        Finalize(None, context.__exit__, exitpriority=0)
        if self.users_own is not None:
            self.users_own(worker)


def start(scope: Scope, original: Callable[..., None], iterator: Any, loader: Any) -> None:
    loader = copy.copy(loader)
    loader.worker_init_fn = _Entry(scope.strict, loader.worker_init_fn)
    original(iterator, loader)
    iterator._samebits_strict = scope.strict


def iterate(original: Callable[..., Any], loader: Any) -> Any:
    """Persistent workers from the other side, or with another setting, start again."""
    scope = current_scope()
    started = getattr(getattr(loader, "_iterator", None), "_samebits_strict", None)
    if started != (scope and scope.strict):
        loader._iterator = None
    return original(loader)
