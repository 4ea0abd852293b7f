"""What a trace holds for a call, or for the end of a module's forward pass."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

HASH = struct.Struct("<Q")
STATISTICS = struct.Struct("<8d")
"""The mean, the rms, the largest magnitude, the count that is not finite, and four projections."""

RANDOM_STATE = "the random generator's state"
"""The label of an input that a call has if it can draw random numbers."""


class Operand(NamedTuple):
    label: str
    """The argument's name, or "result"."""
    form: str
    """Such as "float32[2,3]"."""
    name: str = ""
    """That of the parameter or buffer, if it is one or a view of one."""


class Site(NamedTuple):
    """All that repeats from one step of a loop to the next. A trace spells it out once."""

    op: str
    module: str
    source: str
    backward: bool
    in_module: bool
    """An empty path also stands for the outermost module."""
    is_boundary: bool
    """The event holds what a module returned, and is no call."""
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]


@dataclass(slots=True)
class Event:
    site: Site
    place: str
    """Two events can be each other's counterparts if they have the same place."""
    outline: str
    """The place, with the types and shapes."""
    number: int
    """The calls so far, with this one."""
    passes: int
    """The backward passes that have begun."""
    settings: dict[str, str]
    inputs: bytes
    outputs: bytes
    """A hash for each."""
    statistics: bytes
    arguments: bytes
    """Those that are no tensors, as text."""


def draws(event: Event) -> bool:
    """Whether it makes random numbers from no tensor. A sample of a model's output does not."""
    return [x.label for x in event.site.inputs] == [RANDOM_STATE] and any(event.inputs)


def hashes_in(packed: bytes) -> list[bytes]:
    return [packed[at : at + HASH.size] for at in range(0, len(packed), HASH.size)]


def statistics_of(event: Event, output: int) -> tuple[float, ...]:
    return STATISTICS.unpack_from(event.statistics, output * STATISTICS.size)
