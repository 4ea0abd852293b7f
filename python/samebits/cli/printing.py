"""How the subcommands show arrays, columns and JSON."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW_ELEMENTS = 32


def elements_if_few(array: NDArray[Any]) -> str | None:
    """On one line, each with the fewest digits that identify it."""
    if not 0 < array.size <= _FEW_ELEMENTS:
        return None
    words = np.array([str(element) for element in array.flat]).reshape(array.shape)
    return str(words.tolist()).replace("'", "")


def print_columns(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(map(str.ljust, row, widths)).rstrip())


def print_json(report: dict[str, Any]) -> None:
    print(json.dumps(report, indent=2))
