"""Times calls in turn, so that a machine's drift and noise fall on all of them alike."""

import ctypes
import math
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

Call = Callable[[], object]

ROUNDS = 9
_SAMPLE_SECONDS = 0.02
_POLL_SECONDS = 0.001
_OPENMP_PATIENCE_SECONDS = 0.02
_IDLE_PATIENCE_SECONDS = 2.0
_OMP_PAUSE_SOFT = 1


def median_seconds(calls: dict[str, Call], finish: Call = lambda: None) -> dict[str, float]:
    """The time of one call of each. `finish` waits for work that a call only started."""
    repeats = {name: _repeats_per_sample(call, finish) for name, call in calls.items()}
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            wait_until_idle()
            # The last contestant may have made the heap give pages back, and a short call should
            # not pay for fetching them again.
            if repeats[name] > 1:
                _seconds(call, 1, finish)
            samples[name].append(_seconds(call, repeats[name], finish) / repeats[name])
    return {name: statistics.median(times) for name, times in samples.items()}


def wait_until_idle() -> None:
    """Thread pools spin after a call, and would slow the next one."""
    start = time.monotonic()
    while _others_run():
        waited = time.monotonic() - start
        if waited > _IDLE_PATIENCE_SECONDS:
            raise SystemExit("bench: a thread never goes idle; is OMP_WAIT_POLICY set?")
        if waited > _OPENMP_PATIENCE_SECONDS:
            _send_openmp_to_sleep()
        time.sleep(_POLL_SECONDS)


def _others_run() -> bool:
    for task in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # The thread has ended.
            state = (task / "stat").read_text().rpartition(")")[2].split()[0]
            if state == "R" and int(task.name) != threading.get_native_id():
                return True
    return False


def _send_openmp_to_sleep() -> None:
    """Its threads would spin for 200 ms, and most of a run would go to waiting for them."""
    ctypes.CDLL(None).omp_pause_resource_all(_OMP_PAUSE_SOFT)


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
