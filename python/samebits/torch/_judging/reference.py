"""Runs a reference that is written with PyTorch, and has the judge rule on its graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from samebits._arrays import observe
from samebits._printed import printing_of
from samebits._references.graph import Question, flattened_arrays, traced_by
from samebits._references.traced import is_array
from samebits._report import Report
from samebits.torch import _patches, _stack
from samebits.torch._judging.memory import as_torch
from samebits.torch._judging.tracer import TracingMode, tensors_in
from samebits.torch._mode import inside
from samebits.torch._schemas import Tensor
from samebits.torch._scope import NotReproducible, Scope
from samebits.torch.lowering.call import Uncovered, Value

# Each meets a near tie that an honest kernel flips with odds of about a third.
_OTHER_PATHS = 48


class Unjudgeable(ValueError):
    """The reference takes a step that the judge has no model of."""


class _Run(NamedTuple):
    tracer: TracingMode
    values: list[Value | None]
    results: list[Tensor | None]


def is_elsewhere(x: Tensor) -> bool:
    return not x.is_cpu


class _OnTheHost(TorchFunctionMode):  # type: ignore[misc]
    """Keeps the reference on the CPU, and sees its ways out of PyTorch, which skip dispatch."""

    def __init__(self, tracer: TracingMode) -> None:
        super().__init__()
        self._tracer = tracer
        self._twins: dict[int, tuple[Tensor, Tensor]] = {}

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        args, kwargs = tree_map(self._on_host, (args, kwargs or {}))
        if kwargs.get("device") is not None:
            kwargs["device"] = "cpu"
        if func is torch.Tensor.cuda:
            return args[0]
        if func is torch.Tensor.to:
            args = ["cpu" if isinstance(x, str) else x for x in args]
        if func in (torch.Tensor.tolist, torch.Tensor.numpy, torch.Tensor.__array__):
            with self._tracer.aside():
                is_computed = args[0].is_floating_point() and not self._tracer.memory.is_given(
                    args[0]
                )
                if is_computed and func is not torch.Tensor.tolist:
                    raise Uncovered("steps that NumPy takes")
                return func(self._tracer.steered(args[0]), *args[1:], **kwargs)
        return func(*args, **kwargs)

    def _on_host(self, x: Any) -> Any:
        if isinstance(x, torch.device):
            return torch.device("cpu")
        if not isinstance(x, torch.Tensor) or not is_elsewhere(x):
            return x
        if id(x) not in self._twins:
            with self._tracer.aside():
                self._twins[id(x)] = x, _copy_on_host(x)
        return self._twins[id(x)][1]


def _copy_on_host(x: Tensor) -> Tensor:
    return x.detach().to("cpu", copy=True).requires_grad_(x.requires_grad)


def _run(
    reference: Callable[..., Any], args: Any, kwargs: Any, noisy_run: int | None = None
) -> _Run:
    tracer = TracingMode(noisy_run)
    copies: dict[int, Tensor] = {}

    def own(x: Any) -> Any:
        if is_array(x) and id(x) not in copies:
            is_tensor = isinstance(x, torch.Tensor)
            copies[id(x)] = _copy_on_host(x if is_tensor else as_torch(observe("judge", x)))
            tracer.memory.touch(copies[id(x)], printing_of(x))
        return copies.get(id(x), x)

    with torch._C.DisableTorchFunction():
        args, kwargs = tree_map(own, (args, kwargs))
    try:
        with inside(Scope(None, strict=True)), _OnTheHost(tracer), traced_by(tracer):
            _stack.push(tracer)
            try:
                results = flattened_arrays(reference(*args, **kwargs))
            finally:
                _stack.remove(tracer)
        if strangers := [x for x in results if x is not None and not isinstance(x, torch.Tensor)]:
            raise TypeError(
                f"judge: the reference gave {type(strangers[0]).__name__}, not a tensor"
            )
        values = [None if x is None else tracer.memory.read(x) for x in results]
        return _Run(tracer, values, [None if x is None else x.detach().clone() for x in results])
    except NotReproducible as refusal:
        raise Unjudgeable(f"judge: there is no model of {refusal.operation}") from refusal
    except Uncovered as reason:
        raise Unjudgeable(f"judge: there is no model of {reason}") from reason
    finally:
        tracer.memory.restore()


def judge_reference(
    reference: Callable[..., Any],
    inputs: Sequence[Any],
    keywords: Mapping[str, Any],
    question: Question,
) -> Report:
    _patches.install()
    # The judge's own calls are no part of a program that is being audited or recorded.
    with _stack.without_modes(), torch.random.fork_rng([]):
        tracer, values, ours = _run(reference, inputs, keywords)
        report = tracer.reference_graph.judge(values, question, ours)
        if report.ok or not tracer.is_steered:
            return report
        shapes = [x.shape for x in tensors_in(ours)]
        paths = (_run(reference, inputs, keywords, number) for number in range(_OTHER_PATHS))
        alternatives = [
            path.results
            for path in paths
            if path.tracer.has_turned and [x.shape for x in tensors_in(path.results)] == shapes
        ]
        return (
            tracer.reference_graph.judge(values, question, ours, alternatives)
            if alternatives
            else report
        )
