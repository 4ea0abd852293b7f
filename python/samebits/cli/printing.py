"""How the subcommands show arrays, JSON and errors."""

import json
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._wording import printable

_FEW_ELEMENTS = 32


def elements_if_few(array: NDArray[Any]) -> str | None:
    """Lists the elements on one line, each with the fewest digits that identify it."""
    if not 0 < array.size <= _FEW_ELEMENTS:
        return None
    words = np.array([str(element) for element in array.flat]).reshape(array.shape)
    return str(words.tolist()).replace("'", "")


def print_json(report: dict[str, Any]) -> None:
    print(json.dumps(report, indent=2))


def print_error(error: BaseException) -> None:
    """Keeps the message to one printable line, since it may quote a file's name or contents."""
    message = " ".join(str(error).splitlines()) or type(error).__name__
    if sys.stderr is not None:
        print("samebits:", printable(message), file=sys.stderr)
