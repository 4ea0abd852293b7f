"""Makes a failing probe as small and plain as it can be while it fails in the same way."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from samebits.check.attempt import Attempt, try_probe
from samebits.check.probe import Array, Operand, Probe
from samebits.check.worker import Worker

_ATTEMPTS = 400
_COST_OF_A_CRASH = 30
_ELEMENTS_PER_ATTEMPT = 20_000
_MOST_PIECES = 16
_FEW_ELEMENTS = 16
_REPEATS_IF_INTERMITTENT = 10


class _Dimension(NamedTuple):
    """A direction in which a probe can be cut, in all the operands that have it."""

    length: int
    keep: Callable[[Array], Probe]


class _Search:
    """Holds the simplest attempt so far that fails as the first did."""

    def __init__(self, worker: Worker, attempt: Attempt) -> None:
        self.best = attempt
        self.budget = 0 if attempt.stop == "hang" else _ATTEMPTS
        self.repeats = _REPEATS_IF_INTERMITTENT if attempt.behaviour == "intermittent" else 1
        self._worker = worker
        # Without this floor it would end at an error that barely fails, which convinces nobody.
        self._least_severity = attempt.severity - 1

    def accepts(self, candidate: Probe) -> bool:
        attempt, best = try_probe(self._worker, candidate, self.repeats), self.best
        self.budget -= 1 + (_COST_OF_A_CRASH if attempt.stop else 0)
        if attempt.stop == "hang":
            self.budget = 0
            return False
        alike = (attempt.verdict, attempt.causes[:1]) == (best.verdict, best.causes[:1])
        if alike and attempt.severity >= self._least_severity:
            self.best = attempt
        return self.best is attempt


def shrink(worker: Worker, attempt: Attempt) -> Attempt:
    search = _Search(worker, attempt)
    if attempt.probe.size > _ELEMENTS_PER_ATTEMPT and not attempt.probe.padding:
        # Dropping the dimensions that do not matter makes the search along the others cheap.
        for step in (_collapse, _trim):
            for place in range(len(_dimensions(attempt.probe))):
                step(search, _dimensions(search.best.probe)[place])
    candidates = _simpler(search.best.probe)
    while search.budget > 0 and (candidate := next(candidates, None)):
        search.budget -= search.repeats * candidate.size // _ELEMENTS_PER_ATTEMPT
        if search.accepts(candidate):
            candidates = _simpler(candidate)
    return search.best


def _collapse(search: _Search, dimension: _Dimension) -> None:
    for length in (1, _FEW_ELEMENTS):
        worthwhile = length < dimension.length and search.budget > 0
        if worthwhile and search.accepts(dimension.keep(np.arange(length))):
            return


def _trim(search: _Search, dimension: _Dimension) -> None:
    """Finds the shortest start that fails, which leaves a faulty tile in its place.

    The length doubles from 1 before it is bisected, so that most attempts are small.
    """
    passing, failing = 0, dimension.length
    while failing - passing > 1 and search.budget > 0:
        length = min(max(1, 2 * passing), (passing + failing) // 2)
        if search.accepts(dimension.keep(np.arange(length))):
            failing = length
        else:
            passing = length


def _simpler(probe: Probe) -> Iterator[Probe]:
    if probe.padding:
        yield replace(probe, padding=0)
        return
    if probe.out:
        yield replace(probe, out=None)
    if any(operand.layout != "contiguous" for operand in probe.operands):
        yield replace(probe, operands=tuple(Operand(x.view().copy()) for x in probe.operands))
    if "size" in probe.arguments:
        count = math.prod(probe.arguments["size"])
        for kept in _cuts(count):
            yield replace(probe, arguments={**probe.arguments, "size": (len(kept),)})
        return
    cuts = [map(keep, _cuts(length)) for length, keep in _dimensions(probe)]
    # Coarse cuts of every axis come before fine cuts of any.
    while cuts:
        for each in list(cuts):
            if (candidate := next(each, None)) is None:
                cuts.remove(each)
            else:
                yield candidate
    if probe.arguments.get("k", 1) > 1:
        yield replace(probe, arguments={**probe.arguments, "k": probe.arguments["k"] - 1})
    yield from (_without_a_batch if probe.op == "matmul" else _without_an_axis)(probe)
    if probe.size <= _FEW_ELEMENTS and not probe.op.startswith("irfft"):
        yield from _with_plainer_values(probe)


def _dimensions(probe: Probe) -> list[_Dimension]:
    rank = max(operand.values.ndim for operand in probe.operands)
    if probe.op != "matmul":
        axes = [axis for axis in range(-rank, 0) if _may_cut(probe, axis)]
        return [_Dimension(_length(probe, axis), partial(_cut, probe, axis)) for axis in axes]
    x, y = (operand.values for operand in probe.operands)

    def along(left: int | None, right: int | None) -> _Dimension:
        factors = [(x, left), (y, right)]
        lengths = [z.shape[axis] if axis and z.ndim >= -axis else 1 for z, axis in factors]

        def keep(kept: Array) -> Probe:
            pairs = zip(factors, lengths, strict=True)
            return _with_values(
                probe, [z.take(kept, axis) if n > 1 else z for (z, axis), n in pairs]
            )

        return _Dimension(max(lengths), keep)

    batches = [along(axis, axis) for axis in range(-rank, -2)]
    columns = [along(None, -1)] if y.ndim > 1 else []
    return [*batches, along(-2, None), *columns, along(-1, max(-2, -y.ndim))]


def _without_a_batch(probe: Probe) -> Iterator[Probe]:
    x, y = (operand.values for operand in probe.operands)
    if x.ndim > 2 and len(x) == 1:
        yield _with_values(probe, [x[0], y])
    if y.ndim > 2 and len(y) == 1:
        yield _with_values(probe, [x, y[0]])


def _length(probe: Probe, axis: int) -> int:
    if probe.op == "index_add":
        return int(probe.operands[2].values.shape[axis])
    return max(int(x.values.shape[axis]) for x in probe.operands if x.values.ndim >= -axis)


def _axes(probe: Probe) -> list[int]:
    """The axes that the operation works along, counted from the end."""
    given = probe.arguments.get("axes", probe.arguments.get("axis"))
    rank = len(probe.shape)
    return [] if given is None else [int(axis) % rank - rank for axis in np.ravel(given)]


def _may_cut(probe: Probe, axis: int) -> bool:
    # A cut spectrum is no longer that of a real signal.
    return not (probe.op.startswith("irfft") and axis in _axes(probe))


def _cuts(length: int) -> Iterator[Array]:
    """The positions to keep: all but one piece, for ever smaller pieces."""
    everything = np.arange(length)
    pieces = 2
    while length > 1 and pieces < 2 * length and pieces <= _MOST_PIECES:
        for piece in reversed(np.array_split(everything, min(pieces, length))):
            yield np.delete(everything, piece)
        pieces *= 2
    if length > _MOST_PIECES:
        yield from (everything[:-1], everything[1:])


def _cut(probe: Probe, axis: int, kept: Array) -> Probe:
    arrays = [operand.values for operand in probe.operands]
    if probe.op != "index_add":
        arrays = [
            x.take(kept, axis) if x.ndim >= -axis and x.shape[axis] > 1 else x for x in arrays
        ]
    elif axis in _axes(probe):
        x, index, source = arrays
        used, index = np.unique(index[kept], return_inverse=True)
        arrays = [x.take(used, axis), index, source.take(kept, axis)]
    else:
        arrays = [arrays[0].take(kept, axis), arrays[1], arrays[2].take(kept, axis)]
    arguments = dict(probe.arguments)
    if "k" in arguments and axis in _axes(probe):
        arguments["k"] = min(arguments["k"], len(kept))
    return replace(_with_values(probe, arrays), arguments=arguments)


def _without_an_axis(probe: Probe) -> Iterator[Probe]:
    """Drops a first or last axis of length 1 that the operation does not work along."""
    rank = len(probe.shape)
    plain = all(x.layout == "contiguous" and x.values.ndim == rank for x in probe.operands)
    if rank == 1 or probe.out or not plain:
        return
    for axis in (-rank, -1):
        if _length(probe, axis) == 1 and axis not in _axes(probe):
            arguments = dict(probe.arguments)
            moved = tuple(each + (axis == -1) for each in _axes(probe))
            for name in {"axis", "axes"} & {name for name in arguments if moved}:
                arguments[name] = moved if isinstance(arguments[name], tuple) else moved[0]
            arrays = [operand.values.squeeze(axis) for operand in probe.operands]
            yield replace(_with_values(probe, arrays), arguments=arguments)


def _with_plainer_values(probe: Probe) -> Iterator[Probe]:
    arrays = [operand.values for operand in probe.operands]
    for place, x in enumerate(arrays):
        if x.dtype.kind in "biu":
            continue
        rounded = np.where(np.abs(x) < 1000, np.round(x), x).astype(x.dtype)
        if rounded.tobytes() != x.tobytes():
            yield _with_values(probe, [*arrays[:place], rounded, *arrays[place + 1 :]])


def _with_values(probe: Probe, arrays: list[Array]) -> Probe:
    operands = (replace(old, values=x) for old, x in zip(probe.operands, arrays, strict=True))
    return replace(probe, operands=tuple(operands))
