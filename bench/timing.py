"""Times calls in turn, so that a machine's drift and noise fall on all of them alike."""

import math
import statistics
import time
from collections.abc import Callable

Call = Callable[[], object]

ROUNDS = 9
_SAMPLE_SECONDS = 0.02
_IDLE_WINDOW_SECONDS = 0.02  # Two of the slowest ticks at which Linux counts other threads' time.
_IDLE_PATIENCE_SECONDS = 1.0


def median_seconds(calls: dict[str, Call], finish: Call = lambda: None) -> dict[str, float]:
    """The time of one call of each. `finish` waits for work that a call only started."""
    repeats = {name: _repeats_per_sample(call, finish) for name, call in calls.items()}
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            wait_until_idle()
            samples[name].append(_seconds(call, repeats[name], finish) / repeats[name])
    return {name: statistics.median(times) for name, times in samples.items()}


def wait_until_idle() -> None:
    """Thread pools spin after a call, OpenMP's for up to 200 ms, and would slow the next one."""
    deadline = time.monotonic() + _IDLE_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        before = time.process_time()
        time.sleep(_IDLE_WINDOW_SECONDS)
        if time.process_time() - before < _IDLE_WINDOW_SECONDS / 10:
            return
    raise SystemExit("bench: a thread never goes idle; is OMP_WAIT_POLICY or KMP_BLOCKTIME set?")


def _repeats_per_sample(call: Call, finish: Call) -> int:
    _seconds(call, 1, finish)  # The first call starts threads and compiles kernels.
    repeats = 1
    while (elapsed := _seconds(call, repeats, finish)) < _SAMPLE_SECONDS / 4:
        repeats *= 4
    return math.ceil(repeats * _SAMPLE_SECONDS / elapsed)


def _seconds(call: Call, repeats: int, finish: Call) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    finish()
    return time.perf_counter() - start
