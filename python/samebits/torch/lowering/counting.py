"""Distinct elements, histograms, and medians that pass over NaN."""

from collections.abc import Sequence
from typing import Any

import torch

from samebits.torch._schemas import Arguments, Keywords, Tensor
from samebits.torch.lowering.table import decomposition, on_integers

aten = torch.ops.aten


@decomposition("_unique2", exact=on_integers)
def _unique(
    x: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> tuple[Tensor, ...]:
    ascending, order = x.flatten().sort(stable=True)
    values, numbers, counts = aten.unique_consecutive(ascending, True, return_counts)
    if not return_inverse:
        return values, order.new_empty(0), counts
    return values, torch.empty_like(order).scatter_(0, order, numbers).view(x.shape), counts


@decomposition("_unique", exact=on_integers)
def _unique_without_counts(*args: Any) -> tuple[Tensor, ...]:
    return _unique(*args)[:2]


@decomposition("unique_dim", exact=on_integers)
def _unique_slices(x: Tensor, dim: int, *_: bool) -> tuple[Tensor, ...]:
    """The elements' ranks are in the same order as they are, and PyTorch sorts those exactly."""
    values, ranks, _counts = _unique(x, True, True)
    distinct, inverse, counts = aten.unique_dim(ranks, dim, True, True, True)
    return values[distinct], inverse, counts


def _has_no_weights(args: Arguments, kwargs: Keywords) -> bool:
    return len(args) < 2 or args[1] is None


@decomposition("bincount", exact=_has_no_weights)
def _weighted_counts(x: Tensor, weights: Tensor, minlength: int = 0) -> Tensor:
    if weights.shape != x.shape:
        raise RuntimeError("weights should be 1-d and have the same length as input")
    weights = weights if weights.dtype == torch.float32 else weights.double()
    return weights.new_zeros(len(x.bincount(minlength=minlength))).index_add(0, x.long(), weights)


def _even_edges(x: Tensor, bins: int, limits: Sequence[float] | None, margin: float) -> Tensor:
    if limits is None:
        limits = (x.min().item(), x.max().item()) if x.numel() else (0, 1)
    low, high = limits if limits[0] != limits[1] else (limits[0] - margin, limits[1] + margin)
    if bins < 1 or not -torch.inf < low < high < torch.inf:
        raise RuntimeError(f"expected bins above 0 and a finite range, got {bins}, {low}, {high}")
    dtype = x.dtype if x.dtype == torch.float32 else torch.float64
    return torch.linspace(low, high, bins + 1, dtype=dtype, device=x.device)


def _totals_between(x: Tensor, edges: Tensor, weight: Tensor | None = None) -> Tensor:
    """A bin holds its lower edge, and the last one both."""
    x = x.flatten().to(edges.dtype)
    inside = (x >= edges[0]) & (x <= edges[-1])
    bins = torch.bucketize(x[inside], edges[1:-1].contiguous(), right=True)
    weights = None if weight is None else weight.flatten()[inside]
    return torch.bincount(bins, weights, len(edges) - 1)


@decomposition("histc")
def _histc(x: Tensor, bins: int = 100, low: float = 0, high: float = 0) -> Tensor:
    edges = _even_edges(x, bins, None if low == high else (low, high), 1)
    return _totals_between(x, edges).to(x.dtype)


@decomposition("histogram.bins_tensor")
def _histogram(
    x: Tensor, edges: Tensor, *, weight: Tensor | None = None, density: bool = False
) -> tuple[Tensor, Tensor]:
    if edges.dim() != 1 or edges.dtype != x.dtype or len(edges) < 2:
        raise RuntimeError("torch.histogram: bins must be a vector of edges of the input's type")
    if weight is not None and weight.shape != x.shape:
        raise RuntimeError("torch.histogram: weight must have the shape of the input")
    totals = _totals_between(x, edges, weight).to(x.dtype)
    return totals / totals.sum() / edges.diff() if density else totals, edges.clone()


@decomposition("histogram.bin_ct")
def _even_histogram(x: Tensor, bins: int = 100, *, range: Any = None, **options: Any) -> Any:
    return _histogram(x, _even_edges(x, bins, range, 0.5).to(x.dtype), **options)


@decomposition("nanmedian.dim")
def _nanmedian_along(x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    if x.numel() <= 1:
        return x.median(dim, keepdim)  # type: ignore[no-any-return]
    middle = ((~x.isnan()).sum(dim, True) - 1).clamp(min=0) // 2
    values, indices = (each.gather(dim, middle) for each in x.sort(dim=dim, stable=True))
    return (values, indices) if keepdim else (values.squeeze(dim), indices.squeeze(dim))


@decomposition("nanmedian")
def _nanmedian(x: Tensor) -> Tensor:
    return x[~x.isnan()].median()
