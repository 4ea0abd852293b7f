"""Holds what a call gives inside the mode to what PyTorch gives."""

import warnings
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import torch
from torch.utils._pytree import tree_leaves, tree_map

from samebits.torch import NotReproducible, reproducible

AGREES, REFUSED, WRONG = "agrees", "refused", "wrong"


class Outcome(NamedTuple):
    name: str
    verdict: str
    details: tuple[str, ...] = ()


class Differs(Exception):
    pass


class Tally:
    """The checks of one entry. A refusal does not hide a wrong result of another check."""

    def __init__(self, name):
        self._name = name
        self._found = {REFUSED: {}, WRONG: {}}

    @contextmanager
    def checking(self, aspect):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
        except NotReproducible as error:
            self._found[REFUSED][f"{aspect}: {error.operation}"] = None
        except Exception as error:
            self._found[WRONG].setdefault(aspect, f"{aspect}: {type(error).__name__}: {error}")

    def outcome(self):
        if self._found[WRONG]:
            return Outcome(self._name, WRONG, tuple(self._found[WRONG].values()))
        refusals = tuple(self._found[REFUSED])
        return Outcome(self._name, REFUSED if refusals else AGREES, refusals)


def copied(tree, widened=False):
    """With the same strides, since those decide the results'."""

    def copy(x):
        if not isinstance(x, torch.Tensor):
            return torch.float64 if widened and x is torch.float32 else x
        if x.layout != torch.strided or x.is_nested:
            return x
        wide = {torch.float32: torch.float64, torch.complex64: torch.complex128}
        whole = x.detach().as_strided([x.untyped_storage().nbytes() // x.itemsize], [1], 0)
        whole = whole.to(wide.get(x.dtype, x.dtype) if widened else x.dtype, copy=True)
        view = whole.as_strided(x.shape, x.stride(), x.storage_offset())
        return view.detach().requires_grad_(x.requires_grad)

    return tree_map(copy, tree, is_leaf=lambda x: isinstance(x, torch.Size))


def compare(run, *, values=True, strides=True):
    """`run(widened)` makes the call on fresh copies. One that PyTorch rejects is passed over."""
    try:
        want = _attempt(run, nullcontext())
    except Exception:
        return
    got = _attempt(run, reproducible())
    if len(got) != len(want):
        raise Differs(f"{len(got)} results, not {len(want)}")
    precise = None
    for place, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        if not isinstance(theirs, torch.Tensor):
            if values and ours != theirs and repr(ours) != repr(theirs):
                raise Differs(f"{ours!r}, not {theirs!r}")
            continue
        _compare_forms(place, ours, theirs, strides)
        if values and not _is_close(ours, theirs):
            # It may be PyTorch that has lost the digits.
            precise = precise or _attempt(lambda _: run(True), nullcontext())
            if not _is_close(ours, precise[place], slack=theirs):
                raise Differs(f"result {place} is {_sample(ours)}, not {_sample(theirs)}")


def _attempt(run, context):
    torch.manual_seed(0)
    with context:
        return tree_leaves(run(False))


def _compare_forms(place, ours, theirs, strides):
    def form(x):
        if not isinstance(x, torch.Tensor):
            return x
        if x.layout != torch.strided or not strides or x.numel() == 0:
            return x.dtype, x.shape, x.layout
        return (
            x.dtype,
            x.shape,
            [step for step, n in zip(x.stride(), x.shape, strict=True) if n > 1],
        )

    if form(ours) != form(theirs):
        raise Differs(f"result {place} has the form {form(ours)}, not {form(theirs)}")


def _numbers(x):
    x = x.detach().to_dense().resolve_conj().resolve_neg()
    return torch.view_as_real(x.to(torch.complex128)) if x.is_complex() else x.double()


def _is_close(ours, theirs, slack=None):
    if not (ours.is_floating_point() or ours.is_complex()):
        return torch.equal(ours.to_dense(), theirs.to_dense())
    tolerance = 3e-5 if torch.finfo(ours.dtype).bits > 16 else 3e-2
    ours, theirs = _numbers(ours), _numbers(theirs)
    sizes = theirs.nan_to_num(0, 0, 0).abs()
    allowed = tolerance * (sizes + (sizes.mean() if sizes.numel() else 0) + 0.1)
    if slack is not None and sizes.numel():
        allowed += 4 * (_numbers(slack) - theirs).nan_to_num(0, 0, 0).abs().max()
    same = (ours == theirs) | (ours.isnan() & theirs.isnan())
    return bool((same | ((ours - theirs).abs() <= allowed)).all())


def _sample(x):
    return f"{x.detach().flatten()[:6].tolist()}"


def derivatives(results, leaves, order):
    """Of a fixed weighting of the results, which draws no random number."""
    for left in reversed(range(order)):
        results = [y for y in tree_leaves(results) if getattr(y, "requires_grad", False)]
        weights = [_weights(y) for y in results]
        results = torch.autograd.grad(
            results, leaves, weights, create_graph=left > 0, materialize_grads=True
        )
    return results


def _weights(y):
    return (torch.arange(y.numel()) * 5 % 7 - 2).reshape(y.shape).to(y.dtype)
