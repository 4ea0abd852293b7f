"""Bags of embeddings, and the limit on an embedding's norm."""

import torch

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.table import composite, decomposition

_SUM, _MEAN, _MAX = range(3)


@composite("embedding_bag embedding_bag.padding_idx")
def _public_bags(*args: object) -> tuple[Tensor, ...]:
    """Here a negative padding index counts from the end."""
    weight: Tensor = args[0]
    if len(args) > 8 and isinstance(args[8], int):
        return _bags(*args[:8], range(len(weight))[args[8]])  # type: ignore[arg-type, call-arg]
    return _bags(*args[:8])  # type: ignore[arg-type]


@composite("_embedding_bag _embedding_bag_forward_only")
def _bags(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool = False,
    mode: int = _SUM,
    sparse: bool = False,
    factors: Tensor | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> tuple[Tensor, ...]:
    """The last three results are what PyTorch's gradient would read."""
    if len(offsets) and (offsets[0] != 0 or offsets[-1] > len(indices)):
        raise RuntimeError("offsets must start at 0, and not pass the end of the input")
    if factors is not None and (mode != _SUM or factors.shape != indices.shape):
        raise RuntimeError("per_sample_weights need mode='sum', and the shape of the input")
    count = len(offsets) - has_last_offset
    places = torch.arange(len(indices), device=indices.device)
    bags = torch.searchsorted(offsets.long().contiguous(), places, right=True) - 1
    counted = ((indices != padding) & (bags >= 0) & (bags < count)).nonzero().flatten()
    bags = bags[counted]
    rows = torch.embedding(weight, indices[counted], -1, by_frequency, sparse)
    if factors is not None:
        rows = rows * factors[counted, None]
    zeros = weight.new_zeros(count, weight.shape[1])
    sizes = torch.bincount(bags, minlength=count)
    if mode == _MAX:
        # Only the first of equal elements gets the gradient.
        owners = bags[:, None].expand_as(rows)
        largest = zeros.scatter_reduce(0, owners, rows.detach(), "amax", include_self=False)
        loses = (rows != largest[bags]) & ~rows.isnan()
        turns = places[: len(bags), None].where(~loses, len(bags))
        firsts = torch.full_like(zeros, len(bags), dtype=torch.int64).scatter_reduce(
            0, owners, turns, "amin"
        )
        result = torch.cat([rows, zeros.new_zeros(1, weight.shape[1])]).gather(0, firsts)
    else:
        result = zeros.index_add(0, bags, rows)
    if mode == _MEAN:
        result = result / sizes.clamp(min=1)[:, None]
    return result, bags, sizes, sizes.new_empty(0)


@decomposition("embedding_renorm_")
def _limit_norms(weight: Tensor, indices: Tensor, largest: float, order: float) -> Tensor:
    rows = indices.unique()
    return weight.index_put_((rows,), weight[rows].renorm(order, 0, largest))
