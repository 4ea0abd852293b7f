"""The one table that says, for each of PyTorch's overloads, how we compute it.

An entry is made for a functional overload, and serves its forms in place and with `out` too.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import torch

from samebits.torch._schemas import (
    Arguments,
    Keywords,
    Operator,
    Tensor,
    is_composite,
    is_inexact,
    leaves,
    schema_of,
)
from samebits.torch.lowering.call import FLOATING
from samebits.torch.lowering.overloads import find, variants_of

Function: TypeAlias = Callable[..., Any]
Condition: TypeAlias = Callable[[Arguments, Keywords], bool]
_Function = TypeVar("_Function", bound=Function)


class Rule(NamedTuple):
    """Builds a graph.

    `build` takes a `Call` and the overload's arguments but for `out` and `generator`, with a value
    for each tensor and a name for each type. It returns a value or None for each result, in any
    type and shape that hold the elements in C order. It runs once for each outline of the
    arguments, so it must depend on nothing else.
    """

    build: Function
    types: frozenset[str]
    """Those of the first result. The operands may have these, or an integral type."""
    check: Function | None
    """Takes the arguments at each call, for errors that depend on a tensor's elements."""
    verify: Function | None
    """Likewise, but afterwards, with the results ahead of the arguments."""
    takes_numbers: bool = False
    """It only computes with its Python numbers, so it gets a `Parameter` for each but 0 and 1."""


class Decomposition(NamedTuple):
    """Takes the overload's arguments, and makes other calls, each of which comes to this table."""

    split: Function
    above_autograd: bool = False
    """It takes the place of PyTorch's own composite, and autograd follows its steps."""
    whole: Rule | None = None
    """The same bits in one call, for when nothing follows the steps. It may raise `Uncovered`."""


class IndexDecomposition(NamedTuple):
    """Takes `Steps` and the overload's arguments. PyTorch's exact kernels work out the places."""

    split: Function


class Fallback(NamedTuple):
    """PyTorch's kernel is exact once we have done the casts that it would do on its way."""

    promote: Callable[[Arguments], tuple[int, Any]]
    """Gives the position from which the arguments are cast, and their common type."""


def always(args: Arguments, kwargs: Keywords) -> bool:
    return True


def never(args: Arguments, kwargs: Keywords) -> bool:
    return False


def on_integers(args: Arguments, kwargs: Keywords) -> bool:
    return not any(map(is_inexact, leaves(args, kwargs)))


class Entry(NamedTuple):
    lowering: Rule | Decomposition | IndexDecomposition | Fallback | None = None
    is_exact: Condition = never
    """Where this holds, all of PyTorch's kernels give the same bits, and get the call."""


TABLE: dict[Operator, Entry] = {}

ABSENT: set[str] = set()
"""The names of overloads that this release of PyTorch lacks."""

UNDER_VMAP: dict[Operator, Function] = {}
"""Decompositions of what only `vmap` splits. `NotImplemented` leaves a call to it."""


def enter(overloads: str | Operator, entry: Entry, *, with_variants: bool = True) -> None:
    """`overloads` is one, or a list of names in one string."""
    is_split = isinstance(entry.lowering, Decomposition)
    for functional in found(overloads):
        for func in (functional, *(variants_of(functional) if with_variants else ())):
            if func in TABLE:
                raise ValueError(f"{func} has two entries")
            if is_split:
                TABLE[func] = entry if func is functional else _writing(entry, functional, func)
            elif not is_composite(func):
                TABLE[func] = entry


def found(overloads: str | Operator) -> Iterator[Operator]:
    if not isinstance(overloads, str):
        yield overloads
        return
    for name in overloads.split():
        if (func := find(name)) is None:
            ABSENT.add(name)
        else:
            yield func


def _entering(overloads: str | Operator, make: Function, **fields: Any) -> Callable[[Any], Any]:
    def decorate(function: _Function) -> _Function:
        enter(overloads, Entry(make(function), **fields))
        return function

    return decorate


def rule(
    overloads: str | Operator,
    *,
    types: frozenset[str] = FLOATING,
    check: Function | None = None,
    verify: Function | None = None,
    takes_numbers: bool = False,
    exact: Condition = never,
) -> Callable[[_Function], _Function]:
    make = partial(Rule, types=types, check=check, verify=verify, takes_numbers=takes_numbers)
    return _entering(overloads, make, is_exact=exact)


def decomposition(
    overloads: str | Operator, *, exact: Condition = never
) -> Callable[[_Function], _Function]:
    return _entering(overloads, Decomposition, is_exact=exact)


def composite(
    overloads: str | Operator, *, whole: Function | None = None
) -> Callable[[_Function], _Function]:
    """For what PyTorch would split by device, shape, layout or version before a mode sees it."""
    one_call = None if whole is None else Rule(whole, FLOATING, None, None)
    return _entering(overloads, partial(Decomposition, above_autograd=True, whole=one_call))


def by_index(overloads: str, *, exact: Condition = never) -> Callable[[_Function], _Function]:
    return _entering(overloads, IndexDecomposition, is_exact=exact)


def fallback(overloads: str, *, exact: Condition = always) -> None:
    enter(overloads, Entry(is_exact=exact))


@cache
def entry_of(func: Operator) -> Entry:
    """Views need no entry, whichever library they are from."""
    if func in TABLE:
        return TABLE[func]
    view_tags = {torch.Tag.inplace_view, torch.Tag.view_copy}
    is_view = func.is_view or not view_tags.isdisjoint(func.tags)
    # PyTorch also marks as views some composites that may convert, such as `to`.
    is_idle = not is_composite(func) and (is_view or func.namespace == "profiler")
    return Entry(is_exact=always if is_idle else never)


def _writing(entry: Entry, functional: Operator, func: Operator) -> Entry:
    """A rule writes to any tensor, but a decomposition's result has to be copied there."""
    assert isinstance(entry.lowering, Decomposition)
    if schema_of(func).in_place:
        split = partial(_in_place, entry.lowering.split)
    else:
        split = partial(
            _into, entry.lowering.split, schema_of(functional).takes_device, schema_of(func).outs
        )
    return entry._replace(lowering=entry.lowering._replace(split=split))


def _in_place(split: Function, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    result = split(x, *args, **kwargs)
    return x if result is x else x.copy_(result)


def _into(
    split: Function, is_factory: bool, names: Sequence[str], *args: Any, **kwargs: Any
) -> Any:
    outs = [kwargs.pop(name) for name in names]
    options = {"dtype": outs[0].dtype, "device": outs[0].device} if is_factory else {}
    results = split(*args, **kwargs, **options)
    if len(outs) > 1:
        return tuple(map(copy_out, outs, results))
    if isinstance(outs[0], torch.Tensor):
        return copy_out(outs[0], results)
    for out, result in zip(outs[0], results, strict=True):
        copy_out(out, result)
    return None


def copy_out(out: Tensor, result: Tensor) -> Tensor:
    if result.requires_grad:
        raise RuntimeError("functions with out=... don't support automatic differentiation")
    if not torch.can_cast(result.dtype, out.dtype):
        raise RuntimeError(f"result type {result.dtype} can't be cast to {out.dtype}")
    return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)
