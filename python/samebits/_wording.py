"""Phrases that the readers, the command, `check` and the pages share."""

from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

_LISTED_NAMES = 12
_QUOTED_CHARACTERS = 40


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def type_and_shape(array: NDArray[Any]) -> str:
    return signature(array.dtype.name, array.shape)


def signature(type_name: str, shape: Sequence[int]) -> str:
    return f"{type_name}[{','.join(map(str, shape))}]"


def printable(text: str) -> str:
    """Names come from users and their files, and a terminal would obey a control character."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def quoted(text: str) -> str:
    """Short, and with control characters escaped."""
    return repr(text[:_QUOTED_CHARACTERS]) + "..." * (len(text) > _QUOTED_CHARACTERS)


def listed(names: Iterable[str]) -> str:
    every = list(names)
    rest = len(every) - _LISTED_NAMES
    shown = ", ".join(map(printable, every[:_LISTED_NAMES]))
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
