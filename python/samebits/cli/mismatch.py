"""Examines a result that should have had other bits: does it repeat, and which bits flipped?"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from samebits import Tensor, _core, to_device

REFERENCE = "cpu:reference"

_RERUNS = 8
_FLIPS_KEPT = 3
_LIKELY_CAUSES = {
    "steady": "the same wrong bits every time point to the compiler, the driver or a bug of ours",
    "intermittent": "a result that comes and goes points to the hardware or a race",
}


@dataclass(frozen=True)
class Flip:
    output: int
    position: tuple[int, ...]
    expected: str
    got: str
    bits: list[int]
    """Counted from the least significant."""


@dataclass(frozen=True)
class Mismatch:
    device: str
    case: str
    seed: int
    kind: Literal["steady", "intermittent"]
    runs: int
    wrong_runs: int
    differing: int | None = None
    """How many elements of the first wrong result differ; None if that cannot be told."""
    flips: list[Flip] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [
            f"{self.device}: {self.kind} mismatch in {self.case}, seed {self.seed}",
            f"  wrong in {self.wrong_runs} of {self.runs} runs; {_LIKELY_CAUSES[self.kind]}",
        ]
        if self.differing is not None:
            lines.append(f"  elements that differ: {self.differing}")
        lines += [
            f"  output {flip.output} at {list(flip.position)}: expected {flip.expected}, "
            f"got {flip.got}, flipped bits {', '.join(map(str, flip.bits))}"
            for flip in self.flips
        ]
        return "\n".join(lines)


def examine(
    case: _core.Case, seed: int, device: str, wanted: str, wrong: list[Tensor], right_runs: int = 0
) -> Mismatch:
    """`device` gave `wrong` instead of the digest `wanted`, after `right_runs` that were right."""
    inputs = case.inputs(seed)
    digests = Counter({wanted: right_runs, _core.digest_of(wrong): 1})
    for _ in range(_RERUNS):
        # Sent anew each time, or an input damaged once would pass for a steady fault.
        resident = [to_device(x, device) for x in inputs]
        digests[_core.digest_of(case.run(resident, device))] += 1
    expected = case.run(inputs, REFERENCE)
    trusted = _core.digest_of(expected) == wanted
    differing, flips = _flipped_bits(expected, wrong) if trusted else (None, [])
    return Mismatch(
        device=device,
        case=case.name,
        seed=seed,
        kind="steady" if len(+digests) == 1 else "intermittent",
        runs=digests.total(),
        wrong_runs=digests.total() - digests[wanted],
        differing=differing,
        flips=flips,
    )


def _flipped_bits(expected: list[Tensor], got: list[Tensor]) -> tuple[int | None, list[Flip]]:
    if [(x.dtype, x.shape) for x in expected] != [(x.dtype, x.shape) for x in got]:
        return None, []
    try:
        pairs = [(_bytes(x), _bytes(y)) for x, y in zip(expected, got, strict=True)]
    except TypeError:  # bfloat16 without ml_dtypes; the mismatch is still worth reporting.
        return None, []
    differing = 0
    flips: list[Flip] = []
    for output, (right, wrong) in enumerate(pairs):
        places = np.flatnonzero((right != wrong).any(axis=1))
        differing += len(places)
        for place in places[: _FLIPS_KEPT - len(flips)]:
            changed = np.unpackbits(right[place] ^ wrong[place], bitorder="little")
            flips.append(
                Flip(
                    output=output,
                    position=tuple(map(int, np.unravel_index(place, got[output].shape))),
                    expected="0x" + right[place, ::-1].tobytes().hex(),
                    got="0x" + wrong[place, ::-1].tobytes().hex(),
                    bits=np.flatnonzero(changed).tolist(),
                )
            )
    return differing, flips


def _bytes(tensor: Tensor) -> NDArray[Any]:
    """One row of bytes for each element."""
    elements: NDArray[Any] = tensor.numpy().ravel()
    return elements.view(np.uint8).reshape(elements.size, elements.itemsize)
