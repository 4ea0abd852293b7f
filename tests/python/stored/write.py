"""Stores one of everything in the current folder, with whichever samebits is imported.

The folder named after a release holds what this script wrote with that release.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

import samebits as sb

# Each fault needs another field of a bundle: a layout, `out`, an argument or a second input.
BACKEND = """\
import numpy as np

def only_float32(x):
    if x.dtype != np.float32:
        raise NotImplementedError

def max(x, axis=None):
    only_float32(x)
    return np.fmax.reduce(x, axis)

def add(x, y, out=None):
    only_float32(x)
    total = np.add(x, y, out=out)
    if out is not None:
        total[...] = 0
    return total

def negative(x, out=None):
    only_float32(x)
    return np.negative(x * 0 if min(x.strides) < 0 else x, out=out)
"""
INPUTS = {"x.txt": "[1 2 3 4 9]", "y.txt": "[1 2 3 4 7]", "got.txt": "3", "backend.py": BACKEND}
CHECK = "check backend.py --ops max,add,negative"
REPORTS = {
    "judge.json": "judge argmax x.txt --got got.txt",
    "diff.json": "diff x.txt y.txt",
    "check.json": f"{CHECK} --bundles bundles --write-known known.txt",
    "drift.json": "check backend.py --ops negative --drift",
}
TERMS = {
    "float16": np.float16([[65504, -0.0], [6e-8, np.inf], [-65504, 1]]),
    "float64": np.float64([[1e300, np.nan], [5e-324, 1], [-1e300, 2]]),
    "complex64": np.complex64([[1e8 + 1j, 0], [1 - 3e38j, 2], [-1e8 + 3e38j, 1j]]),
    "int64": np.int64([[2**63 - 1, -5], [2**63 - 1, 3], [-(2**63), 1]]),
    "bool": np.bool_([[1, 0], [1, 0], [0, 1]]),
}


def write_inputs():
    for name, text in INPUTS.items():
        Path(name).write_text(text)
    Path("printed.txt").write_text("tensor([0.1235, 2.5000])")


def accumulator_of(terms):
    total = sb.Accumulator(terms.dtype, terms.shape[1:], squares=True)
    total.add(terms)
    return total


def objects():
    """One of each public class that can be pickled."""
    x = np.float32([3, 7, 3, 7, 5])
    return {
        **{name: accumulator_of(terms) for name, terms in TERMS.items()},
        "Report": sb.judge("argmax", x, 4),
        "Difference": sb.diff(x, x[::-1]),
        "FirstLast": sb.argmax_first_last(x),
        "Mode": sb.mode(x),
        "ModeWithCounts": sb.mode(x, return_counts=True),
        "Selected": sb.topk(x, 2),
        "printed": sb.load("printed.txt"),
    }


def main():
    write_inputs()
    for name, line in REPORTS.items():
        with open(name, "w") as file:
            command = [sys.executable, "-B", "-m", "samebits", *line.split(), "--json"]
            assert subprocess.run(command, stdout=file).returncode in (0, 1)
    for name, terms in TERMS.items():
        Path(f"{name}.accumulator").write_bytes(accumulator_of(terms).to_bytes())
    Path("objects.pickle").write_bytes(pickle.dumps(objects()))
    for name in (*INPUTS, "printed.txt"):
        Path(name).unlink()


if __name__ == "__main__":
    main()
