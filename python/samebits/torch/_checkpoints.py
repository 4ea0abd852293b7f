"""A checkpoint that ran outside is recomputed outside, also by a backward pass that is inside.

With our random numbers its dropout would draw another mask, and the gradient would be wrong.
"""

from collections.abc import Callable
from typing import Any

from torch.utils import checkpoint
from torch.utils._python_dispatch import _disable_current_modes

from samebits.torch._scope import Scope

Function = Callable[..., Any]


def replacements() -> list[tuple[Any, str, Function]]:
    """They note what ran inside, since the rest may have run before anything was wrapped."""
    return [
        (checkpoint.CheckpointFunction, "forward", _record),
        (checkpoint.CheckpointFunction, "backward", _recompute_reentrant),
        (checkpoint._CheckpointFrame, "__init__", _record),
        (checkpoint._recomputation_hook, "__init__", _recompute),
    ]


def _record(scope: Scope, original: Function, state: Any, *args: Any, **kwargs: Any) -> Any:
    state._samebits_placed = True
    return original(state, *args, **kwargs)


def _recompute_reentrant(scope: Scope, original: Function, ctx: Any, *grads: Any) -> Any:
    _place(ctx, "run_function")
    return original(ctx, *grads)


def _recompute(scope: Scope, original: Function, hook: Any, frame: Any, *args: Any) -> None:
    _place(frame(), "recompute_fn")
    original(hook, frame, *args)


def _place(state: Any, name: str) -> None:
    if hasattr(state, "_samebits_placed"):
        return
    function = getattr(state, name)

    def outside(*args: Any, **kwargs: Any) -> Any:
        with _disable_current_modes():
            return function(*args, **kwargs)

    setattr(state, name, outside)
    state._samebits_placed = True
