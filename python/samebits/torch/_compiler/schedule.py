"""Cuts recorded calls into stretches that become one program each, and the calls between them."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from samebits.torch._compiler.code import Step, function_of
from samebits.torch._compiler.fusion import Stretch
from samebits.torch._compiler.nodes import (
    Node,
    can_join,
    has_effect,
    is_static,
    is_view,
    overload_of,
    taken_from_outside,
    with_their_views,
    writes,
)
from samebits.torch._schemas import schema_of

# A stretch whose sizes vary is lowered for each of them, which only several calls repay.
_FEWEST_CALLS = {True: 2, False: 8}


def scheduled(
    module: Any, inputs: Sequence[Node], nodes: Sequence[Node], outputs: Sequence[Any]
) -> Callable[..., Sequence[Any]]:
    return function_of(module, inputs, _Scheduler(nodes, outputs).steps(), outputs)


class _Scheduler:
    def __init__(self, nodes: Sequence[Node], outputs: Sequence[Any]) -> None:
        self._nodes = [node for node in nodes if not is_view(node)]
        self._places = {node: place for place, node in enumerate(self._nodes)}
        self._users: dict[Node, list[Node]] = {node: [] for node in self._nodes}
        for node in self._nodes:
            for source in _sources(node):
                self._users.get(source, []).append(node)
        results = [x for x in outputs if isinstance(x, torch.fx.Node)]
        self._results = {source for x in results for source in (_sources(x) if is_view(x) else [x])}
        self._joins: set[Node] = set()
        self._steps: list[Step] = []
        self._pending: dict[Node, None] = {}
        self._is_static = True

    def steps(self) -> list[Step]:
        for node in self._nodes:
            if node.target is operator.getitem and node.args[0] in self._joins:
                self._joins.add(node)
                self._pending[node] = None
            elif can_join(node) and (not writes(node) or self._writes_unseen(node)):
                if is_static(node) != self._is_static:
                    self._finish_stretch()
                    self._is_static = not self._is_static
                self._joins.add(node)
                self._pending[node] = None
            else:
                # A call that needs nothing of the stretch goes ahead of it.
                if has_effect(node) or not self._pending.keys().isdisjoint(_sources(node)):
                    self._finish_stretch()
                self._steps.append(node)
        self._finish_stretch()
        return self._steps

    def _writes_unseen(self, node: Node) -> bool:
        """Whether it overwrites a tensor of the graph's own that nothing reads again."""
        target = node.args[0]
        if (
            not schema_of(node.target).in_place
            or target not in self._joins
            or target in self._results
        ):
            return False
        return not any(
            self._places[user] > self._places[node] or (user is not node and _may_alias(user))
            for user in self._users[target]
        )

    def _finish_stretch(self) -> None:
        members, self._pending = self._pending, {}
        if (
            sum(node.target is not operator.getitem for node in members)
            < _FEWEST_CALLS[self._is_static]
        ):
            self._steps += members
            return
        results = [
            node
            for node in members
            if node in self._results or any(user not in members for user in self._users[node])
        ]
        nodes = with_their_views(members)
        self._steps.append(Stretch(taken_from_outside(nodes), nodes, results, self._is_static))


def _sources(node: Node) -> list[Node]:
    """What it reads, directly or through views."""
    return [
        x for each in node.all_input_nodes for x in (_sources(each) if is_view(each) else [each])
    ]


def _may_alias(node: Node) -> bool:
    func = overload_of(node)
    return func is None or any(x.alias_info for x in func._schema.returns)
