"""Steps as a Python function, which lets go of each value after its last use."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import torch
from torch.fx.node import map_arg

from samebits.torch._compiler.nodes import Node, is_view
from samebits.torch._compiler.views import RESHAPES


class Several(Protocol):
    inputs: Sequence[Node]
    results: Sequence[Node]

    def run(self, *inputs: Any) -> Sequence[Any]: ...


Step: TypeAlias = "Node | Several"


def function_of(
    module: Any, inputs: Sequence[Node], steps: Sequence[Step], outputs: Sequence[Any]
) -> Callable[..., Sequence[Any]]:
    """`module` holds the constants."""
    graph = torch.fx.Graph()
    made = {node: graph.placeholder(f"input_{i}") for i, node in enumerate(inputs)}

    def value_of(node: Node) -> Node:
        if node not in made and is_view(node):
            add(node)
        return made[node]

    def add(node: Node) -> None:
        made[node] = graph.node_copy(node, value_of)
        # A result may have other strides than it had when it was traced.
        if node.target in RESHAPES:
            made[node].target = torch.ops.aten.reshape.default

    for step in steps:
        if isinstance(step, torch.fx.Node):
            if step not in made:
                add(step)
            continue
        results = graph.call_function(_as_function(step), tuple(map(value_of, step.inputs)))
        for i, node in enumerate(step.results):
            made[node] = graph.call_function(operator.getitem, (results, i))
    graph.output(map_arg(tuple(outputs), value_of))
    return torch.fx.GraphModule(module, graph).forward  # type: ignore[no-any-return]


def _as_function(step: Several) -> Callable[..., Sequence[Any]]:
    def stretch(*inputs: Any) -> Sequence[Any]:
        return step.run(*inputs)

    return stretch
