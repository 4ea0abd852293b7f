"""Probes for the Fourier transforms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import samebits
from samebits.check.probe import VIEWS, Array, Operand, Probe
from samebits.check.probes.rows import SIDE, TILED
from samebits.check.probes.values import Shape, Values

_LINES = [1, 2, 7, 16, 33, 255, 1000, 4096]
_PLANES = [(1, 2), (7, 16), (32, 32), (33, 20), (3, 255)]


def transform_probes(op: str, values: Values) -> Iterator[Probe]:
    several = op.endswith(("2", "n"))
    last = (-2, -1) if several else (-1,)

    def probe(
        kind: str, x: Array, axes: Shape = last, layout: str = "contiguous", **arguments: Any
    ) -> Probe:
        if op.startswith("irfft"):
            # Libraries may do as they like with a spectrum that no real signal has.
            lengths = tuple(x.shape[axis] for axis in axes)
            x = values.cast(samebits.fft.rfftn(x.real, axes=axes))
            arguments |= {"s": lengths} if several else {"n": lengths[0]}
        where = {"axes": axes} if several else {"axis": axes[0]}
        return Probe(op, kind, (Operand(x, layout),), where | arguments)

    yield probe("ordinary", values.ordinary((4, 16)))
    yield probe("positions", values.cast(np.eye(16)[:9]))
    yield probe("ordinary", values.ordinary((4, 16), 1e-8))
    for norm in ("backward", "ortho", "forward"):
        for axes in [(0, 1), (0, 2), (1, 2)] if several else [(0,), (1,), (2,)]:
            yield probe("axes", values.ordinary((4, 9, 6)), axes, norm=norm)
    if op.endswith("n"):
        yield probe("axes", values.ordinary((4, 9, 6)), (0, 1, 2))
    for shape in _shapes(values, several):
        yield probe("lengths", values.ordinary(shape))
    if not op.startswith("irfft"):
        for length in (11, 32):
            size: dict[str, Any] = {"s": (5, length)} if several else {"n": length}
            yield probe("lengths", values.ordinary((4, 16)), **size)
    for layout in list(VIEWS)[1:]:
        # Axis 0 is not transformed, so that broadcasting leaves a spectrum whole.
        yield probe("layouts", values.ordinary((3, 9, 12)), last, layout)
    if values.thorough:
        yield probe(TILED, values.ordinary((SIDE, 32, 32) if several else (SIDE, 1024)))


def _shapes(values: Values, several: bool) -> list[Shape]:
    if several:
        return [*_PLANES, *[(256, 257)] * values.thorough]
    # Long transforms are dear to judge, so they come only where a library changes its method.
    lengths = [n for n in values.lengths if n <= 4097 or n >= 2**16] if values.thorough else _LINES
    return [(3 if length < 2000 else 1, length) for length in lengths]
