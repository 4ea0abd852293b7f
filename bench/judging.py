"""`diff` and `judge`, timed beside the assertions that they replace."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

import samebits
from bench.contests import WrongAnswer
from bench.results import Entry, Result
from bench.targets import JUDGING_TARGETS
from bench.timing import median_seconds

_LENGTH = 2**24

Floats = NDArray[np.float32]


class Check(NamedTuple):
    function: str
    nudged: bool = False
    """Whether every other result is one step off. The peers still pass it."""

    @property
    def name(self) -> str:
        subject = "judge add" if self.function == "judge" else "diff"
        return f"{subject} float32[{_LENGTH}] {'nudged' if self.nudged else 'equal'}"


CHECKS = [Check("diff"), Check("diff", nudged=True), Check("judge")]


def entries() -> Iterator[Entry]:
    def measure(check: Check, thread_counts: Sequence[int]) -> Iterator[Result]:
        return (_on_cpu(check, threads) for threads in thread_counts)

    return (Entry(check.name, partial(measure, check)) for check in CHECKS)


def _on_cpu(check: Check, threads: int) -> Result:
    samebits.set_num_threads(threads)
    torch.set_num_threads(threads)
    x, y = np.random.default_rng(0).standard_normal((2, _LENGTH), np.float32)
    expected = x + y
    got = _nudged(expected) if check.nudged else expected.copy()
    ours: Callable[[], Any] = partial(samebits.diff, got, expected)
    if check.function == "judge":
        ours = partial(samebits.judge, "add", (x, y), got)
    if ours().ok == check.nudged:
        raise WrongAnswer(f"our answer to {check.name} is not the expected one")
    # The peers are handed the expected result, which the judge has to compute.
    seconds = median_seconds(
        {
            "samebits": ours,
            "assert_allclose": partial(np.testing.assert_allclose, got, expected, rtol=1e-6),
            "assert_close": partial(
                torch.testing.assert_close, torch.from_numpy(got), torch.from_numpy(expected)
            ),
        }
    )
    target = JUDGING_TARGETS[check.function]
    return Result(check.name, seconds.pop("samebits"), seconds, target, threads)


def _nudged(x: Floats) -> Floats:
    nudged = x.copy()
    nudged[::2] = np.nextafter(x[::2], np.float32(np.inf))
    return nudged
