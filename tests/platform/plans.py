"""What the stand-in's driver is asked to do, as it lists that in place of running kernels."""

import os
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def planning(file):
    """Gives a list that receives the body's lines.

    A line is "allocate", "free", "wait", "wait for the device", or a kernel with its number of
    work-groups and the bytes of the allocations that it is given.
    """
    lines = []
    Path(file).write_text("")
    os.environ["STANDIN_PLAN"] = file
    try:
        yield lines
    finally:
        os.environ.pop("STANDIN_PLAN", None)
    lines += Path(file).read_text().splitlines()


def is_launch(line):
    return line[-1].isdigit()


def stalls(lines):
    return [line for line in lines if not is_launch(line)]
