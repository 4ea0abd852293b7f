"""What a target is declared to intend, as keywords of the judge."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import samebits


def validate(declarations: Mapping[str, Any]) -> None:
    """Raises the judge's own error for a format that it does not know."""
    one = np.ones(1, np.float32)
    samebits.judge("abs", one, one, **declarations)


def as_flags(declarations: Mapping[str, Any]) -> str:
    return " ".join(
        f"--{name.replace('_', '-')}{'' if value is True else f' {value}'}"
        for name, value in declarations.items()
    )
