"""Judges what a compiler has generated, against the graph that Dynamo gave it.

Inside an audit, a compiled function is compiled once more, with its back end wrapped.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch.autograd.graph import get_gradient_edge
from torch.utils._pytree import tree_map_only

from samebits._references.graph import Question
from samebits._report import Report
from samebits.torch import _stack
from samebits.torch._judging.calls import apart_from_the_program
from samebits.torch._judging.reference import Unjudgeable, judge_reference
from samebits.torch._judging.settings import declared_for
from samebits.torch._judging.tracer import tensors_in
from samebits.torch._patches import CompilerWatcher, our_compilers
from samebits.torch._schemas import Tensor

NAME = "torch.compile"

Function = Callable[..., Any]


class RegionWatcher(CompilerWatcher):
    def callback_for(self, callback: Any) -> Any:
        # Our own back end gives our bits, which need no verdict.
        is_outermost = self is _stack.modes_of(RegionWatcher)[-1]
        return _watched(callback) if is_outermost and callback not in our_compilers else callback

    def note_region(self, report: Report | None) -> None:
        """None stands for a region that has no judge."""
        raise NotImplementedError


def _watched(callback: Any) -> Any:
    """Dynamo's callback for the same back end, wrapped."""
    from torch._dynamo import eval_frame

    backend = callback
    while hasattr(backend, "_torchdynamo_orig_backend"):
        backend = backend._torchdynamo_orig_backend
    if "_samebits_watched" not in vars(callback):
        callback._samebits_watched = eval_frame._create_wrapped_callback(partial(_compile, backend))
    return callback._samebits_watched


def _compile(backend: Function, module: Any, examples: Sequence[Any]) -> Function:
    # A compiler may change the graph that it is given.
    reference = torch.fx.GraphModule(module, _copy_of(module.graph))
    return partial(_run, backend(module, examples), reference)


def _copy_of(graph: Any) -> Any:
    copy = torch.fx.Graph()
    copy.output(copy.graph_copy(graph, {}))
    return copy


@_stack.uncompiled
def _run(compiled: Function, reference: Any, *inputs: Any) -> Any:
    watchers = _stack.modes_of(RegionWatcher)
    if not watchers:
        return compiled(*inputs)
    with _stack.without_modes():
        before = tree_map_only(
            torch.Tensor, lambda x: x.detach().clone().requires_grad_(x.requires_grad), inputs
        )
    outputs = compiled(*inputs)
    forward = partial(_forward, reference, torch.is_grad_enabled(), _autocast_of(inputs))
    _judge(watchers, forward, before, tensors_in(outputs))
    nodes = {x.grad_fn for x in tensors_in(outputs) if x.grad_fn is not None}
    # Only a backward pass that is itself compiled is hidden from the audit.
    for node in (each for each in nodes if each.name() == "CompiledFunctionBackward"):
        edges = [get_gradient_edge(x)[:2] if x.requires_grad else None for x in tensors_in(inputs)]
        sources = [edges.index(edge) if edge in edges else None for edge in node.next_functions]
        slots = [x.output_nr if x.grad_fn is node else None for x in tensors_in(outputs)]
        node.register_hook(partial(_judge_gradients, forward, before, sources, slots))
    return outputs


def _autocast_of(inputs: Sequence[Any]) -> Any:
    kinds = {x.device.type for x in tensors_in(inputs)}
    return next(
        (torch.get_autocast_dtype(kind) for kind in kinds if torch.is_autocast_enabled(kind)), None
    )


def _forward(reference: Any, has_grad: bool, autocast: Any, *inputs: Any) -> list[Tensor]:
    with torch.set_grad_enabled(has_grad), torch.autocast("cpu", autocast, autocast is not None):
        return tensors_in(reference(*inputs))


def _judge_gradients(
    forward: Function,
    inputs: Sequence[Any],
    sources: Sequence[int | None],
    slots: Sequence[int | None],
    gradients: Sequence[Tensor | None],
    incoming: Sequence[Tensor | None],
) -> None:
    found = {
        i: x for i, x in zip(sources, gradients, strict=True) if i is not None and x is not None
    }
    seeds = {
        i: incoming[slot]
        for i, slot in enumerate(slots)
        if slot is not None and incoming[slot] is not None
    }

    def backward(seeds: dict[int, Tensor], *inputs: Any) -> Any:
        outputs, leaves = forward(*inputs), tensors_in(inputs)
        wanted = [leaves[i] for i in found]
        return torch.autograd.grad(
            [outputs[i] for i in seeds], wanted, list(seeds.values()), materialize_grads=True
        )

    if found and (watchers := _stack.modes_of(RegionWatcher)):
        _judge(watchers, backward, (seeds, *inputs), list(found.values()))


def _judge(
    watchers: Sequence[RegionWatcher],
    reference: Function,
    inputs: Sequence[Any],
    outputs: list[Tensor],
) -> None:
    if not outputs:
        return
    tensors = tensors_in(inputs)
    # A region may hold both, and the convolutions' setting is the wider one by default.
    declared = declared_for(tensors, "matmul") | {
        key: x for key, x in declared_for(tensors, "conv").items() if x
    }
    try:
        with apart_from_the_program():
            report = judge_reference(
                reference, inputs, {}, Question(NAME, outputs, "any", declared, True)
            )
    except Unjudgeable:
        report = None
    for watcher in watchers:
        watcher.note_region(report)
