"""Runs `samebits check` on back ends that a test writes."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

from samebits.cli import main

# A fault is spliced in as the body of argmax, before the honest answer.
_ARGMAX = """\
import os, signal, time
import numpy as np

calls = 0

def argmax(x, axis=None):
    global calls
    calls += 1
    if x.dtype.name not in {types!r}:
        raise NotImplementedError("not this type")
{fault}
    return np.argmax(x, axis)
"""
STARTS_PAST_THE_END = """
    n = x.size if axis is None else x.shape[axis]
    return np.where((x == -np.inf).all(axis), n, np.argmax(x, axis))
"""


class Check:
    def __init__(self, capture):
        self._capture = capture

    def text(self, line):
        """The exit status, standard output and standard error."""
        return main(["check", *line.split()]), *self._capture.readouterr()

    def report(self, line, status):
        got, out, err = self.text(f"{line} --json")
        assert (got, err) == (status, ""), out
        return json.loads(out)

    def error(self, line):
        status, out, err = self.text(line)
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err


def write_backend(source, name="backend.py"):
    Path(name).write_text(f"import numpy as np\n{textwrap.dedent(source)}")


def write_argmax(fault="", types=("float32",), more=""):
    body = textwrap.indent(textwrap.dedent(fault), "    ")
    write_backend(_ARGMAX.format(types=types, fault=body) + textwrap.dedent(more))


def run_script(finding):
    script = Path(finding["bundle"]).resolve() / "reproduce.py"
    return subprocess.run([sys.executable, "-B", script], capture_output=True, text=True, cwd="/")


def verdicts(report, op):
    return {row["dtype"]: row["verdict"] for row in report["results"] if row["op"] == op}
