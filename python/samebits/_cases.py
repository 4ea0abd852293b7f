"""The library's list of cases, as the self-test, the benchmark and the tests use it."""

from collections.abc import Callable
from typing import Any

import samebits
from samebits import _core
from samebits._arrays import Array
from samebits._core import Case


def golden_cases() -> list[Case]:
    return [case for case in _core.cases() if not case.large]


def large_cases() -> list[Case]:
    return [case for case in _core.cases() if case.large]


def function_named(operation: str) -> Callable[..., Array]:
    """Cases and the command leave the module out of `fft.fft` and its kin."""
    function: Callable[..., Array] = getattr(
        samebits.fft if "fft" in operation else samebits, operation
    )
    return function


def keywords(case: Case) -> dict[str, Any]:
    """The case's arguments as a user would write them."""
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in case.arguments.items()
    }


def outputs_of(result: Array) -> tuple[Array, ...]:
    """What an operation returned, as a tuple even when it has one output."""
    return result if isinstance(result, tuple) else (result,)
