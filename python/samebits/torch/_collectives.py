"""An exact all-reduce over torch.distributed."""

from itertools import cycle
from typing import Any, Literal

import torch
import torch.distributed as dist

import samebits
from samebits._arrays.torch_tensors import unusual_kind
from samebits.torch import _exchange
from samebits.torch._exchange import Exchange, disagreeing_calls, first_rank_of_each
from samebits.torch._schemas import Tensor, is_inexact

_PIECES_IN_FLIGHT = 3


@torch.no_grad()  # type: ignore[untyped-decorator]
def all_reduce(tensor: Tensor, op: Any = "sum", group: Any = None) -> None:
    """Replaces `tensor` by the exact sum or mean over the ranks' tensors, rounded once.

    `op` is "sum" or "mean", or `ReduceOp.SUM` or `ReduceOp.AVG`. If the ranks disagree on it or on
    the tensor's shape or type, each raises a ValueError, and no tensor changes.
    """
    if dist.get_rank(group) < 0:
        return  # As in PyTorch, a process outside the group takes no part.
    op = "sum" if op == dist.ReduceOp.SUM else "mean" if op == dist.ReduceOp.AVG else op
    _require_agreement(tensor, op, group)
    if op not in ("sum", "mean"):
        raise ValueError(f"all_reduce: op must be 'sum' or 'mean', got {op!r}")
    if not isinstance(tensor, torch.Tensor) or unusual_kind(tensor):
        raise TypeError(f"all_reduce: expected a dense tensor, got {_described(tensor)}")
    if op == "mean" and not is_inexact(tensor):
        raise TypeError(f"all_reduce: a tensor of {tensor.dtype} cannot hold a mean")
    if _is_expanded(tensor):
        raise ValueError("all_reduce: an expanded tensor has no room for the result; clone it")
    # A lone element counts as contiguous whatever its stride, but then has no view as bytes.
    flat = tensor.resolve_conj().resolve_neg().contiguous().as_strided([tensor.numel()], [1])
    if flat.numel() > 0:
        _reduce_by_slices(flat, op, group)
    if flat.data_ptr() != tensor.data_ptr():
        tensor.copy_(flat.view(tensor.shape))


def all_reduce_hook(group: Any, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
    """For `DistributedDataParallel.register_comm_hook`: the exact mean of the ranks' gradients."""
    gradients = bucket.buffer()
    all_reduce(gradients, "mean", group)
    future = torch.futures.Future(devices=None if gradients.is_cpu else [gradients.device])
    future.set_result(gradients)
    return future


def _reduce_by_slices(flat: Tensor, op: Literal["sum", "mean"], group: Any) -> None:
    """Each rank gets one slice of every tensor, reduces it, and sends the result to all.

    A long tensor goes in pieces, so that one is reduced while its neighbours travel.
    """
    ranks = dist.get_world_size(group)
    length = ranks * min(-(-len(flat) // ranks), _exchange.SLICE_BYTES // flat.itemsize)
    pieces = flat.split(length)
    rooms = [flat.new_empty(length) for _ in pieces[:_PIECES_IN_FLIGHT]]
    exchanges = [Exchange(piece, room, group) for piece, room in zip(pieces, cycle(rooms))]
    for step in range(len(pieces) + _PIECES_IN_FLIGHT):
        if step >= _PIECES_IN_FLIGHT:
            exchanges[step - _PIECES_IN_FLIGHT].wait()
        if step < len(pieces):
            exchanges[step].collect_terms()
        if 1 <= step <= len(pieces):
            collected = exchanges[step - 1]
            collected.wait()
            collected.share_result(getattr(samebits, op)(collected.rows, 0))


def _is_expanded(tensor: Tensor) -> bool:
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return tensor.numel() > 0 and any(size > 1 and stride == 0 for size, stride in axes)


def _described(tensor: Any) -> str:
    if not isinstance(tensor, torch.Tensor):
        return type(tensor).__name__
    if kind := unusual_kind(tensor):
        return kind
    layout = "expanded " if _is_expanded(tensor) else ""
    return f"{layout}{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}"


def _require_agreement(tensor: Any, op: Any, group: Any) -> None:
    device = tensor.device if isinstance(tensor, torch.Tensor) else None
    if calls := disagreeing_calls(f"asks for the {op} of {_described(tensor)}", device, group):
        raise ValueError(f"all_reduce: the ranks disagree: {first_rank_of_each(calls)}")
