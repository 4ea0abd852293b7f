"""Phrases that the command, `check` and the pages share."""

from typing import Any

from numpy.typing import NDArray


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def type_and_shape(array: NDArray[Any]) -> str:
    return f"{array.dtype.name}[{','.join(map(str, array.shape))}]"
