"""The calls that are left to PyTorch as exact, as nodes of a reference's graph."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from samebits import _core
from samebits._arrays import observe
from samebits.torch._judging.memory import as_torch
from samebits.torch._schemas import Arguments, Keywords, Operator, Tensor, names, schema_of
from samebits.torch.lowering.call import COMPLEX, Value, cast, name_of

Reader = Callable[[Tensor], Value]

IGNORE_THEIR_INPUT = names("""
    empty_like zeros_like ones_like full_like new_empty new_empty_strided new_zeros new_ones
    new_full _new_zeros_with_same_feature_meta
""")

# Each is a primitive, whether its operands change places, and whether its flag is then negated.
_COMPARISONS = {
    "lt": ("less", False, False),
    "le": ("less_equal", False, False),
    "gt": ("less", True, False),
    "ge": ("less_equal", True, False),
    "eq": ("equal", False, False),
    "ne": ("equal", False, True),
}


def native_value(
    graph: _core.Graph, read: Reader, func: Operator, args: Arguments, result: Tensor
) -> Value | None:
    """For the calls that the judge has to see into, to find a near tie or a mask."""
    stem = schema_of(func).stem

    def typed(x: Any, dtype: Any = result.dtype) -> Value:
        if not isinstance(x, torch.Tensor):
            return graph.scalar(torch.tensor(x, dtype=dtype).item(), name_of(dtype))
        return cast(read(x), name_of(dtype))

    if stem in ("clone", "_to_copy"):
        return typed(args[0])
    if stem in ("copy", "fill", "zero"):
        return typed(args[1] if args[1:] else 0).broadcast(result.shape)
    if stem == "cat":
        parts = [typed(x) for x in args[0] if x.numel() > 0]
        return _core.concatenate(parts, args[1] if args[1:] else 0)
    if any(
        name_of(x.dtype) in COMPLEX or "float8" in name_of(x.dtype)
        for x in args
        if isinstance(x, torch.Tensor)
    ):
        return None
    if stem == "where":
        return _core.map("where", [read(args[0]), typed(args[1]), typed(args[2])])
    if stem == "masked_fill":
        return _core.map("where", [read(args[1]), typed(args[2]), typed(args[0])])
    if stem not in _COMPARISONS:
        return None
    name, is_swapped, is_negated = _COMPARISONS[stem]
    pair = [typed(x, torch.result_type(*args[:2])) for x in args[:2]]
    flag = _core.map(name, pair[::-1] if is_swapped else pair)
    return (
        _core.map("equal", [flag, graph.scalar(False, flag.dtype)]) if is_negated else flag
    ).cast("bool")


def called_back(
    graph: _core.Graph,
    read: Reader,
    func: Operator,
    args: Arguments,
    kwargs: Keywords,
    results: Sequence[Tensor],
) -> list[Value]:
    """The judge has PyTorch repeat the call, on doubles."""
    outs = schema_of(func).outs
    items, structure = tree_flatten(
        (args, {key: x for key, x in kwargs.items() if key not in outs})
    )
    places = [i for i, x in enumerate(items) if isinstance(x, torch.Tensor)]
    operands = [read(items[i]) for i in places]
    settings = [None if isinstance(x, torch.Tensor) else x for x in items]
    types = [kwargs[name].dtype for name in outs]

    def repeat(arrays: list[_core.Tensor]) -> list[_core.Tensor]:
        filled = list(settings)
        for place, array in zip(places, arrays, strict=True):
            filled[place] = as_torch(array)
        own_args, own_kwargs = tree_unflatten(filled, structure)
        targets = {
            name: torch.empty(0, dtype=_wide(dtype))
            for name, dtype in zip(outs, types, strict=True)
        }
        return [observe("judge", x) for x in tree_leaves(func(*own_args, **own_kwargs, **targets))]

    examples = [observe("judge", x) for x in results]
    return graph.callback(kind_of(func, args, kwargs), operands, examples, repeat)


def _wide(dtype: Any) -> Any:
    return (
        torch.complex128
        if dtype.is_complex
        else torch.float64
        if dtype.is_floating_point
        else dtype
    )


def kind_of(func: Operator, args: Arguments, kwargs: Keywords) -> str:
    """The judge knows a step's errors by this name."""
    given = dict(zip((each.name for each in func._schema.arguments), args, strict=False)) | dict(
        kwargs
    )
    stem, reduction = schema_of(func).stem, given.get("reduce")
    if stem == "scatter_add" or given.get("accumulate") or reduction in ("add", "sum"):
        return "added"
    if stem in ("searchsorted", "bucketize"):
        return "searchsorted"
    return "moved" if reduction in (None, "amax", "amin") else stem
