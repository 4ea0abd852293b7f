"""Reads somebody else's outputs, giving untyped ones the types and shapes of ours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._cases import outputs_of
from samebits._files import Source
from samebits.cli.flags import NAMED, function_of
from samebits.cli.inputs import Call, notes_of

_MOST_OUTPUTS = 64


def read_outputs(
    operation: str, call: Call, got: list[str], decimals: int | None
) -> tuple[tuple[NDArray[Any] | None, ...], list[str]]:
    """The outputs, and sentences on how they were read."""
    names = NAMED[operation].outputs
    sources = _sources(got, names)
    if len(sources) > len(names):
        raise ValueError(
            f"{operation} gives {', '.join(names)}, but --got has {len(got)}: {', '.join(got)}"
        )
    is_described = all(x is None or (x.dtype is not None and x.shaped) for x in sources)
    first = None
    if not is_described:
        first = outputs_of(function_of(operation)(*call.inputs, **call.keywords))[0]
    # Every output after the first holds indices or counts, in the first one's shape.
    outputs = tuple(
        None
        if source is None
        else source.read(
            None if first is None else np.dtype(np.int64) if place else first.dtype,
            None if first is None or source.shaped else first.shape,
            guessed=bool(call.guesses),
            computed=True,
            decimals=decimals,
        )
        for place, source in enumerate(sources)
    )
    return outputs, notes_of(sources)


def read_outputs_of_reference(
    call: Call, got: list[str], decimals: int | None
) -> tuple[tuple[NDArray[Any] | None, ...], list[str]]:
    """A file that names no type has that of the first input."""
    sources = _sources(got, tuple(map(str, range(_MOST_OUTPUTS))))
    outputs = tuple(
        None
        if source is None
        else source.read(
            call.inputs[0].dtype if source.dtype is None else None,
            guessed=bool(call.guesses),
            computed=True,
            decimals=decimals,
        )
        for source in sources
    )
    while outputs and outputs[-1] is None and len(outputs) > len(got):
        outputs = outputs[:-1]
    return outputs, notes_of(sources)


def _sources(got: list[str], names: tuple[str, ...]) -> list[Source | None]:
    sources = [None if name.lower() == "none" else Source.open(name) for name in got]
    if len(sources) != 1 or not (container := sources[0]) or not container.keys:
        return sources
    keys = container.keys
    # A container is taken apart only if that leaves none of its arrays unjudged.
    if set(keys) <= set(names):
        return [container.member(name) if name in keys else None for name in names]
    if container.is_tuple and len(keys) <= len(names):
        return [container.member(key) for key in keys]
    return sources
