"""Times `sb.load` on a million numbers, and measures its memory on text at the size limit."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import samebits as sb

_LIMIT = 64 << 20
_REPEATS = 5
_DENSE = {
    "digits.txt": ("", "1\n", ""),
    "decimals.csv": ("a,b\n", "1,.5\n", ""),
    "list.txt": ("[", "1,", "1]"),
    "column.json": ("[", "[1],", "[1]]"),
}
_GROWTH = """
import re, sys, samebits
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
before = peak()
samebits.load(sys.argv[1])
print(peak() - before)
"""


def least_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(_REPEATS):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main(folder: Path) -> None:
    x = np.random.default_rng(0).standard_normal(10**6)
    file = folder / "x.txt"
    for form in ("%d", "%.6f", "%g", "%s", "%.18e"):
        np.savetxt(file, x * 1000 if form == "%d" else x, form)
        ours, numpys = (least_seconds(partial(load, file)) for load in (sb.load, np.loadtxt))
        print(f"{form:12} {ours:.2f} s of CPU time; np.loadtxt {numpys:.2f} s")
    file = folder / "x.json"
    file.write_text(json.dumps(x.tolist()))
    print(f"{'JSON':12} {least_seconds(partial(sb.load, file)):.2f} s of CPU time")
    for name, (start, unit, end) in _DENSE.items():
        size = (folder / name).write_text(start + unit * ((_LIMIT - 16) // len(unit)) + end)
        growth = int(subprocess.check_output([sys.executable, "-c", _GROWTH, folder / name]))
        print(f"{name:12} {growth / size:.1f} times its size in memory")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
