"""The back end of `torch.compile`, as in docs/torch/compile.md. PyTorch finds it by entry point."""

from collections.abc import Callable, Sequence
from typing import Any

from samebits.torch._compiler import dynamo
from samebits.torch._compiler.function import CompiledFunction
from samebits.torch._compiler.tracing import trace


def backend(module: Any, examples: Sequence[Any]) -> Callable[..., Any]:
    """A graph that cannot be traced runs call by call, inside the mode, with the same bits."""
    traced = trace(module, examples)
    return module.forward if traced is None else CompiledFunction(traced)


dynamo.install(backend)
