"""The transfers of which our collectives are made."""

import hashlib
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from samebits.torch._schemas import Tensor

_Call = TypeVar("_Call", str, list[str])

# Long enough to outweigh a message's latency, and short enough to stay in the cache.
SLICE_BYTES = 2 << 20


def slice_widths(length: int, group: Any) -> list[int]:
    """Into which a piece is cut, one for each rank."""
    ranks = dist.get_world_size(group)
    return [(length + rank) // ranks for rank in range(ranks)]


class Exchange:
    """The two transfers of one piece. They carry bytes, as not every back end has every type.

    `rows` lies at the start of `room`, and has this rank's slice of each rank's piece.
    """

    def __init__(self, piece: Tensor, room: Tensor, group: Any) -> None:
        widths, rank = slice_widths(len(piece), group), dist.get_rank(group)
        ranks = len(widths)
        self.rows = room[: ranks * widths[rank]].view(ranks, widths[rank])
        sizes = [width * piece.itemsize for width in widths]
        self._slices = piece.view(torch.uint8), sizes
        self._terms = self.rows.flatten().view(torch.uint8), [sizes[rank]] * ranks
        self._group = group

    def collect_terms(self) -> None:
        self._start(self._terms, self._slices)

    def share_result(self, result: Tensor) -> None:
        """It becomes this rank's slice of every piece."""
        self.rows.copy_(result)
        self._start(self._slices, self._terms)

    def wait(self) -> None:
        self._transfer.wait()

    def _start(self, to: tuple[Tensor, list[int]], of: tuple[Tensor, list[int]]) -> None:
        self._transfer = dist.all_to_all_single(to[0], of[0], to[1], of[1], self._group, True)


def disagreeing_calls(call: _Call, device: Any, group: Any) -> list[_Call]:
    """Every rank's description of its call, or none if they are all the same.

    A collective on unequal sizes would hang or abort, so a digest of fixed size goes first.
    """
    digest = int.from_bytes(hashlib.sha256(repr(call).encode()).digest()[:7], "little")
    # NCCL carries no tensor of the CPU, whatever this rank was given.
    carrier = torch.device(dist.distributed_c10d._get_object_coll_device(group))
    own = device is not None and device.type == carrier.type
    extremes = torch.tensor([digest, -digest], device=device if own else carrier)
    dist.all_reduce(extremes, dist.ReduceOp.MAX, group)
    if extremes.tolist() == [digest, -digest]:
        return []
    calls = [call] * dist.get_world_size(group)
    dist.all_gather_object(calls, call, group)
    return calls


def first_rank_of_each(calls: list[str]) -> str:
    return "; ".join(f"rank {calls.index(call)} {call}" for call in dict.fromkeys(calls))
