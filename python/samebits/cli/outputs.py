"""Reads somebody else's outputs, giving untyped ones the types and shapes of ours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samebits._cases import function_named, outputs_of
from samebits._files import Source
from samebits._operations import OPERATIONS
from samebits.cli.inputs import Call


def read_outputs(operation: str, call: Call, got: list[str]) -> tuple[NDArray[Any] | None, ...]:
    names = OPERATIONS[operation].outputs
    sources = _sources(got, names)
    if len(sources) > len(names):
        raise ValueError(
            f"{operation} gives {', '.join(names)}, but --got has {len(got)}: {', '.join(got)}"
        )
    if all(source is None or (source.dtype is not None and source.shaped) for source in sources):
        return tuple(None if source is None else source.read(computed=True) for source in sources)
    first = outputs_of(function_named(operation)(*call.inputs, **call.keywords))[0]
    # Every output after the first holds indices or counts, in the first one's shape.
    return tuple(
        None
        if source is None
        else source.read(
            np.dtype(np.int64) if place else first.dtype,
            None if source.shaped else first.shape,
            guessed=bool(call.guesses),
            computed=True,
        )
        for place, source in enumerate(sources)
    )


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
