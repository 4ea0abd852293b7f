"""What the compiler needs to know of a recorded call."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import torch
from torch.fx.node import map_arg
from torch.utils._pytree import tree_leaves

from samebits.torch._compiler.views import VIEWS
from samebits.torch._schemas import Operator, schema_of
from samebits.torch.lowering.table import Rule, entry_of

Node: TypeAlias = Any

aten = torch.ops.aten


def overload_of(node: Node) -> Operator | None:
    return node.target if isinstance(node.target, torch._ops.OpOverload) else None


def is_view(node: Node) -> bool:
    """It is one that a graph of ours can take too, so it is made wherever it is needed."""
    if node.target is operator.getitem:
        return is_view(node.args[0])
    return node.target in VIEWS and (
        node.target is not aten.slice.Tensor or node.args[4:] in ((), (1,))
    )


def is_random(node: Node) -> bool:
    func = overload_of(node)
    if func is torch.ops.samebits.attention.default:
        return bool(node.args[6])
    return func is not None and torch.Tag.nondeterministic_seeded in func.tags


def writes(node: Node) -> bool:
    func = overload_of(node)
    if func is aten.native_batch_norm.default:
        return bool(node.args[5])  # Its schema does not say that training changes the statistics.
    return func is not None and bool(func._schema.is_mutable)


def has_effect(node: Node) -> bool:
    """A call that returns nothing is there for its check, or for what it prints or sends."""
    func = overload_of(node)
    is_foreign = func is not None and func.namespace not in ("aten", "samebits", "prim")
    return (
        writes(node)
        or is_random(node)
        or is_foreign
        or (func is not None and not func._schema.returns)
    )


def is_static(node: Node) -> bool:
    values = tree_leaves([each.meta.get("val") for each in (node, *node.all_input_nodes)])
    sizes = (size for x in values for size in (x.shape if isinstance(x, torch.Tensor) else [x]))
    return not any(isinstance(size, torch.SymInt | torch.SymFloat) for size in sizes)


def can_join(node: Node) -> bool:
    """Whether it becomes nodes of our graph, if it writes nothing that is seen elsewhere."""
    if (func := overload_of(node)) is None:
        return False
    args, kwargs = map_arg((node.args, node.kwargs), lambda each: each.meta.get("val"))
    tensors = [
        x for x in tree_leaves([args, kwargs, node.meta.get("val")]) if isinstance(x, torch.Tensor)
    ]
    if len({x.device for x in tensors}) != 1 or kwargs.get("generator") is not None:
        return False
    if func is aten.clone.default:
        return True
    if func is aten.cat.default:
        return len({(x.dtype, x.dim()) for x in tensors}) == 1
    rule, is_exact = entry_of(func)
    if not isinstance(rule, Rule) or rule.check or rule.verify or schema_of(func).outs:
        return False
    return not is_exact(args, kwargs)


def needed(nodes: Sequence[Node], outputs: Iterable[Any]) -> list[Node]:
    wanted = {x for x in outputs if isinstance(x, torch.fx.Node)}
    for node in reversed(nodes):
        if node in wanted or has_effect(node):
            wanted.update([node], node.all_input_nodes)
    return [node for node in nodes if node in wanted]


def taken_from_outside(nodes: Sequence[Node], outputs: Iterable[Any] = ()) -> list[Node]:
    used = [each for node in nodes for each in node.all_input_nodes]
    own = set(nodes)
    return [
        x for x in dict.fromkeys([*used, *outputs]) if isinstance(x, torch.fx.Node) and x not in own
    ]


def with_their_views(nodes: Iterable[Node]) -> list[Node]:
    """Each view comes ahead of its first use."""
    ordered: dict[Node, None] = {}

    def add(node: Node) -> None:
        for each in node.all_input_nodes:
            if is_view(each) and each not in ordered:
                add(each)
        ordered[node] = None

    for node in nodes:
        add(node)
    return list(ordered)
