"""Peak memory of one call, in a fresh process, where no earlier call has left scratch to reuse."""

import ctypes
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import samebits
from samebits._arrays import Array
from samebits._cases import function_named, keywords, large_cases, outputs_of
from samebits._core import Case

_RESET_PEAK = "5"


def extra_bytes(case: Case, device: str, threads: int) -> int:
    command = [sys.executable, "-m", "bench.memory", case.name, device, str(threads)]
    return int(subprocess.check_output(command))


def peak_beyond_outputs(call: Callable[[], Array]) -> int:
    # Freed memory that is still resident would be reused without showing.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text(_RESET_PEAK)
    before = _resident_bytes()
    outputs = outputs_of(call())
    after = _resident_bytes()
    code = after["RssFile"] - before["RssFile"]
    kept: int = sum(output.nbytes for output in outputs)
    return max(0, after["VmHWM"] - before["VmRSS"] - code - kept)


def _resident_bytes() -> dict[str, int]:
    lines = (line.split() for line in Path("/proc/self/status").read_text().splitlines())
    return {words[0].rstrip(":"): int(words[1]) * 1024 for words in lines if words[-1] == "kB"}


def _measure_here(name: str, device: str, threads: str) -> int:
    (case,) = (case for case in large_cases() if case.name == name)
    inputs = [tensor.numpy() for tensor in case.inputs()]
    samebits.set_num_threads(int(threads))
    samebits.argmax(
        np.ones(1 << 22, np.float32)
    )  # Starts the threads, whose stacks are no scratch.
    operation = function_named(case.operation)
    return peak_beyond_outputs(lambda: operation(*inputs, **keywords(case), device=device))


if __name__ == "__main__":
    print(_measure_here(*sys.argv[1:]))
