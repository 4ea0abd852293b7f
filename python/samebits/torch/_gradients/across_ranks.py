"""Rounds the total of all ranks' partial sums, by a reduce-scatter and an all-gather."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import torch
import torch.distributed as dist

from samebits.torch import _exchange
from samebits.torch._exchange import Exchange, slice_widths
from samebits.torch._gradients.partial_sum import (
    PartialSum,
    Spills,
    has_terms,
    joined,
    no_terms,
    round_columns,
)
from samebits.torch._schemas import Tensor

# A piece takes up to 46 bytes of scratch for each float32, which is then under 2 for the whole.
_LEAST_PIECES = 24
# Below this, a piece's latency costs more than its memory is worth.
_SHORTEST_PIECE = 1 << 16


class Share(NamedTuple):
    """This rank's share in one gradient."""

    own: PartialSum | None
    out: Tensor
    """Real and flat."""
    has_spills: bool
    """On any rank."""


class _Segment(NamedTuple):
    share: Share
    start: int
    stop: int


class Reduction:
    """`home` is the PyTorch device from which the transfers start, and `device` is samebits'."""

    def __init__(self, group: Any, home: Any, divisor: int, device: str | None) -> None:
        self._group, self._home, self._divisor, self._device = group, home, divisor, device
        self._rank = dist.get_rank(group)

    def run(self, shares: Sequence[Share]) -> None:
        whole = sum(len(share.out) for share in shares)
        longest = dist.get_world_size(self._group) * _exchange.SLICE_BYTES // torch.float64.itemsize
        length = min(max(whole // _LEAST_PIECES, _SHORTEST_PIECE), longest)
        for dtype in dict.fromkeys(share.out.dtype for share in shares):
            for piece in _pieces([one for one in shares if one.out.dtype == dtype], length):
                self._reduce(piece)

    def _reduce(self, piece: list[_Segment]) -> None:
        outs = [share.out[start:stop] for share, start, stop in piece]
        is_direct = len(outs) == 1 and outs[0].device == self._home
        sizes = list(map(len, outs))
        results = outs[0] if is_direct else outs[0].new_empty(sum(sizes), device=self._home)
        widths = slice_widths(len(results), self._group)
        rows = self._collect_pairs(piece, widths)
        has_spills = any(segment.share.has_spills for segment in piece)
        spills = [self._collect_spills(piece, widths)] if has_spills else []
        rounded = results.new_empty(widths[self._rank])
        round_columns(rows, spills, self._divisor, rounded, self._device)
        exchange = Exchange(results, rows.flatten().view(results.dtype), self._group)
        exchange.share_result(rounded)
        exchange.wait()
        if not is_direct:
            for out, result in zip(outs, results.split(sizes), strict=True):
                out.copy_(result)

    def _collect_pairs(self, piece: list[_Segment], widths: list[int]) -> Tensor:
        """This rank's slice of every rank's highs, and then of those lows that hold something.

        The highs alone mostly hold the sums of float32 gradients.
        """
        parts = [
            own.pairs[:, start:stop].to(self._home) if own else no_terms(stop - start, self._home)
            for (own, _, _), start, stop in piece
        ]
        highs, lows = parts[0] if len(parts) == 1 else torch.cat(parts, 1)
        slices = [one if has_terms(one) else one[:0] for one in lows.split(widths)]
        sent, ranks, width = list(map(len, slices)), len(widths), widths[self._rank]
        due = self._counts_due(sent)
        rows = highs.new_empty(ranks + sum(count > 0 for count in due), width)
        exchange = Exchange(highs, rows.flatten(), self._group)
        exchange.collect_terms()
        dist.all_to_all_single(rows[ranks:].flatten(), torch.cat(slices), due, sent, self._group)
        exchange.wait()
        return rows

    def _counts_due(self, sent: list[int]) -> list[int]:
        """How much each rank is about to send here."""
        counts = torch.tensor(sent, device=self._home)
        due = torch.empty_like(counts)
        dist.all_to_all_single(due, counts, group=self._group)
        return list(due.tolist())

    def _collect_spills(self, piece: list[_Segment], widths: list[int]) -> Spills:
        """Every rank's spills in this rank's slice."""
        places, terms = self._own_spills(piece)
        places, order = places.sort()
        records = torch.stack([places, terms[order].view(torch.int64)], 1)
        starts = list(accumulate(widths, initial=0))
        sent = torch.searchsorted(places, places.new_tensor(starts)).diff().tolist()
        due = self._counts_due(sent)
        arrived = records.new_empty(sum(due), 2)
        dist.all_to_all_single(arrived, records, due, sent, self._group)
        return Spills(arrived[:, 0] - starts[self._rank], arrived[:, 1].view(torch.float64))

    def _own_spills(self, piece: list[_Segment]) -> Spills:
        """Their places count from the start of the piece."""
        none = torch.empty(0, dtype=torch.int64, device=self._home)
        found, offset = [Spills(none, none.view(torch.float64))], 0
        for (own, _, _), start, stop in piece:
            if own and own.spills:
                places, terms = (x.to(self._home) for x in joined(own.spills))
                inside = (start <= places) & (places < stop)
                found.append(Spills(places[inside] + (offset - start), terms[inside]))
            offset += stop - start
        return joined(found)


def _pieces(shares: Sequence[Share], length: int) -> Iterator[list[_Segment]]:
    """Short gradients are joined. A long one is cut, and travels without being copied first."""
    piece: list[_Segment] = []
    room = length
    for share in shares:
        size = len(share.out)
        if size > length // 4:
            cuts = [*range(0, size, length), size]
            yield from ([_Segment(share, start, stop)] for start, stop in pairwise(cuts))
        elif size > 0:
            if size > room:
                yield piece
                piece, room = [], length
            piece.append(_Segment(share, 0, size))
            room -= size
    if piece:
        yield piece
