"""Finds the line of the user's code that a call came from."""

import linecache
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import CodeType, FrameType

import torch

_FRAMEWORK_PACKAGES = ("torch", "samebits", "contextlib", "functools", "runpy")
_INSTALLED = tuple(
    f"{Path(sysconfig.get_path(name))}/" for name in ("stdlib", "purelib", "platlib")
)


def place_of_call() -> str:
    """A clause such as ", called at train.py:7 (y = f(x))", or nothing if no such line is known.

    A call from a library such as transformers names that line, and then the user's own.
    """
    named = calling_lines()
    node = torch._C._current_autograd_node()
    clause = f", in the backward pass at {node.name()}" if node is not None else ""
    return clause + (", called at " if named else "") + " from ".join(map(_spelled, named))


def calling_lines(until: CodeType | None = None) -> list[tuple[str, int]]:
    """The innermost one outside PyTorch, and the user's own if that is a library's."""
    places: list[tuple[str, int]] = []
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code is not until:
        if not _is_framework(frame.f_globals.get("__name__", "")):
            file = frame.f_code.co_filename
            if not file.startswith(_INSTALLED):
                return [*places, (file, frame.f_lineno)]
            places = places or [(file, frame.f_lineno)]
        frame = frame.f_back
    return places


@cache
def _is_framework(module: str) -> bool:
    return module.partition(".")[0] in _FRAMEWORK_PACKAGES


def _spelled(place: tuple[str, int]) -> str:
    source = linecache.getline(*place).strip()
    text = f"{place[0]}:{place[1]}" + (f" ({source})" if source else "")
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
