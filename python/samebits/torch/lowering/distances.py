"""Distances between points, as norms of their differences."""

import math
from typing import Any

import torch
from torch.linalg import vector_norm

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.table import composite, decomposition

# The differences are made for so many pairs of coordinates at a time.
_MOST_DIFFERENCES = 1 << 24


@decomposition("dist")
def _distance(x: Tensor, y: Tensor, p: float = 2) -> Tensor:
    return vector_norm(x - y, p)


@composite("cdist _cdist_forward")
def _between_sets(x: Tensor, y: Tensor, p: float = 2, compute_mode: Any = None) -> Tensor:
    """PyTorch would switch to a matrix product for more points, which loses small distances."""
    if min(x.dim(), y.dim()) < 2 or x.shape[-1] != y.shape[-1] or not p >= 0:
        raise RuntimeError("cdist expects matrices with equal numbers of columns, and p >= 0")
    # No coordinates have no largest, but their distance is 0 in every norm.
    p = p if x.numel() and y.numel() else 1
    batch = torch.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    rows = max(_MOST_DIFFERENCES // max(math.prod((*batch, *y.shape[-2:])), 1), 1)
    parts = [vector_norm(z.unsqueeze(-2) - y.unsqueeze(-3), p, -1) for z in x.split(rows, -2)]
    return torch.cat(parts, -2).contiguous()


@composite("_pdist_forward")
def _within_set(x: Tensor, p: float = 2) -> Tensor:
    rows, columns = torch.triu_indices(len(x), len(x), 1, device=x.device)
    # A point's zero distance from itself would make a second derivative NaN, so it is never taken.
    pairs = max(_MOST_DIFFERENCES // max(x.shape[1], 1), 1)
    parts = zip(rows.split(pairs), columns.split(pairs), strict=True)
    return torch.cat([vector_norm(x[i] - x[j], p if x.numel() else 1, -1) for i, j in parts])
