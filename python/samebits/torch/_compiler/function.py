"""What Dynamo calls in place of its graph."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx.node import map_arg

from samebits.torch._compiler.nodes import (
    Node,
    is_view,
    needed,
    taken_from_outside,
    with_their_views,
)
from samebits.torch._compiler.schedule import scheduled
from samebits.torch._compiler.tracing import Trace
from samebits.torch._marks import mark
from samebits.torch._mode import current_scope
from samebits.torch._schemas import Tensor
from samebits.torch._stack import uncompiled


class CompiledFunction:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        terms = [term for _, term in trace.terms]
        backward = with_their_views(needed(trace.backward, terms))
        backward = with_their_views([*backward, *filter(is_view, terms)])
        self.saved = [
            x for x in taken_from_outside(backward, terms) if x not in trace.tangents.values()
        ]
        outputs = [*trace.outputs, *self.saved]
        self._forward = scheduled(
            trace.module, trace.inputs, needed(trace.forward, outputs), outputs
        )
        self._backward_nodes = backward
        self._backwards: dict[tuple[bool, ...], Callable[..., Sequence[Any]]] = {}

    def __call__(self, *inputs: Any) -> Sequence[Any]:
        if not self.trace.tangents:
            with torch.no_grad():
                return self.forward(inputs)
        outputs = _Recorded.apply(self, inputs, *(inputs[i] for i, _ in self.trace.terms))
        scope, node = current_scope(), outputs[min(self.trace.tangents)].grad_fn
        if scope is not None and node is not None:
            mark(node, scope)
        return outputs  # type: ignore[no-any-return]

    def forward(self, inputs: Sequence[Any]) -> Sequence[Any]:
        # The casts of autocast are among the recorded calls.
        with torch._C._DisableAutocast():
            return self._forward(*inputs)

    def backward(self, saved: Sequence[Any], tangents: Sequence[Tensor | None]) -> Sequence[Any]:
        given = tuple(x is not None for x in tangents)
        if given not in self._backwards:
            self._backwards[given] = self._backward_for(given)
        with torch._C._DisableAutocast():
            return self._backwards[given](*saved, *tangents)

    def _backward_for(self, given: Sequence[bool]) -> Callable[..., Sequence[Any]]:
        """Autograd skips what no gradient reaches, and zeros in its place could change a bit."""
        graph = torch.fx.Graph()
        tangents = list(self.trace.tangents.values())
        copies = {node: _placeholder(graph, node) for node in (*self.saved, *tangents)}
        inputs = list(copies.values())
        reached = {node for node, is_given in zip(tangents, given, strict=True) if is_given}
        missing = set(tangents) - reached

        def or_zeros(node: Node) -> Node:
            if node not in missing:
                return copies[node]
            model = node.meta["val"]
            if not all(isinstance(size, int) for size in model.shape):
                raise RuntimeError(
                    "a result of varying size has no gradient, though its sibling has one"
                )
            zeros = graph.call_function(
                torch.ops.aten.zeros.default,
                (list(model.shape),),
                {"dtype": model.dtype, "device": model.device},
            )
            zeros.meta["val"] = model
            return zeros

        for node in self._backward_nodes:
            sources = node.all_input_nodes
            present = [x for x in sources if x in reached]
            if not missing.isdisjoint(sources) and not present:
                missing.add(node)
                continue
            if not missing.isdisjoint(sources) and node.target is torch.ops.aten.add.Tensor:
                copies[node] = copies[present[0]]
            else:
                copies[node] = graph.node_copy(node, or_zeros)
            if present:
                reached.add(node)
        terms = map_arg(
            [term for _, term in self.trace.terms], lambda x: None if x in missing else copies[x]
        )
        nodes = [node for node in graph.nodes if node.op != "placeholder"]
        return scheduled(self.trace.module, inputs, needed(nodes, terms), terms)


def _placeholder(graph: Any, model: Node) -> Node:
    node = graph.placeholder(model.name)
    node.meta.update(model.meta)
    return node


class _Recorded(torch.autograd.Function):  # type: ignore[misc]
    """It takes an input once for each term of its gradient."""

    @staticmethod
    def forward(
        ctx: Any, function: CompiledFunction, inputs: Sequence[Any], *_: Tensor
    ) -> tuple[Any, ...]:
        values = function.forward(inputs)
        count, tangents = len(function.trace.outputs), function.trace.tangents
        # Autograd forbids writes to a view that is made here.
        outputs = [
            x.detach() if i in tangents and x._is_view() else x
            for i, x in enumerate(values[:count])
        ]
        saved = values[count:]
        ctx.function = function
        ctx.sizes = [None if isinstance(x, torch.Tensor) else x for x in saved]
        ctx.save_for_backward(*(x if isinstance(x, torch.Tensor) else None for x in saved))
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(
            *(x for i, x in enumerate(outputs) if i not in tangents and isinstance(x, torch.Tensor))
        )
        return tuple(outputs)

    @staticmethod
    @uncompiled
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Any, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("a compiled function has no second derivative; leave it uncompiled")
        saved = [
            size if x is None else x for x, size in zip(ctx.saved_tensors, ctx.sizes, strict=True)
        ]
        tangents = [grads[i] for i in ctx.function.trace.tangents]
        return None, None, *ctx.function.backward(saved, tangents)
