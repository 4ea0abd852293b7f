"""The library's list of cases, as the self-test, the benchmark and the tests use it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import samebits
from samebits import _core
from samebits._arrays import Array, DeviceLike, adopt
from samebits._core import Case
from samebits._elementwise import apply
from samebits._graph import run_layer

_PARAMETERS = _core.layers()


def _grow_a_copy(pairs: Array, terms: Array, device: DeviceLike = None) -> tuple[Array, Array]:
    copy = samebits.to_device(pairs, "cpu")
    return copy, _core.grow_expansions(copy, adopt("grow_expansions", terms)[0], device)


INTERNAL: dict[str, Callable[..., Array]] = {"grow_expansions": _grow_a_copy}
"""Kernels that are neither a primitive, a layer nor a function of `samebits`."""


def golden_cases() -> list[Case]:
    return [case for case in _core.cases() if not case.large]


def operation_cases() -> list[Case]:
    """Those of the golden cases that call a primitive or a function of `samebits`."""
    cases = (case for case in golden_cases() if case.operation not in INTERNAL)
    return [case for case in cases if not is_layer(case.operation)]


def large_cases() -> list[Case]:
    return [case for case in _core.cases() if case.large]


def _public_function(operation: str) -> Callable[..., Array] | None:
    """Cases and the command leave the module out of `fft.fft` and its kin."""
    return getattr(samebits.fft if "fft" in operation else samebits, operation, None)


def is_layer(operation: str) -> bool:
    """Whether its cases run a row of the table of layers, and not a function of `samebits`."""
    return operation in _PARAMETERS and _public_function(operation) is None


def function_named(operation: str) -> Callable[..., Array]:
    private = _run_row if is_layer(operation) else _run_primitive
    return _public_function(operation) or INTERNAL.get(operation) or partial(private, operation)


def _run_primitive(name: str, *inputs: Array, device: DeviceLike = None) -> Array:
    return apply(name, inputs, None, device)


def call_as_case(
    layer: str, formula: Callable[..., Array], *inputs: Array, calls: int = 1, **named: Any
) -> Array:
    """Gives `formula` the layer's arguments by name, as `layer_family` in C++ binds them."""
    unnamed = [name for name in _PARAMETERS[layer] if name not in named]
    share = len(inputs) // calls
    results = [
        formula(**dict(zip(unnamed, inputs[first : first + share], strict=False)), **named)
        for first in range(0, len(inputs), share)
    ]
    return results[0] if calls == 1 else sum(map(outputs_of, results), ())


def _run_row(layer: str, *inputs: Array, device: DeviceLike = None, **named: Any) -> Array:
    def formula(**given: Any) -> Array:
        # Arrays go by position, and so must the numbers and Nones that lie before them.
        parameters = _PARAMETERS[layer]
        last = max(parameters.index(name) for name in given if name not in named)
        operands = [given.pop(name) for name in parameters[: last + 1]]
        return run_layer(layer, *operands, device=device, **given)

    return call_as_case(layer, formula, *inputs, **named)


def keywords(case: Case) -> dict[str, Any]:
    """The case's arguments as a user would write them."""
    return {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in case.arguments.items()
    }


def outputs_of(result: Array) -> tuple[Array, ...]:
    """What an operation returned, as a tuple even when it has one output."""
    return result if isinstance(result, tuple) else (result,)
