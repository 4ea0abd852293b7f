"""What a reader finds in a file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

from samebits._files.errors import (
    LONGEST_KEY,
    MOST_MEMBERS,
    MOST_NESTING,
    quoted,
    repeated_key,
    too_deep,
    too_many,
)


@dataclass(frozen=True)
class RawBytes:
    data: NDArray[Any]


@dataclass(frozen=True)
class TextArray:
    """Elements still as they were written, so that they are rounded once, to their final type."""

    words: list[str]
    shape: tuple[int, ...]
    shaped: bool = True
    """False for bare rows of numbers, which is how arrays of any rank get written."""
    type_name: str | None = None
    default_float: str = "float64"
    """The type of floating words when nobody names one."""
    names_narrow_types: bool = False
    """Whether the printer would have named a type narrower than `default_float`."""
    exact: bool = False
    padded_decimals: int = 0
    """The width that every fraction fills with digits and spaces, as in NumPy's columns."""


Content: TypeAlias = NDArray[Any] | RawBytes | TextArray

Members: TypeAlias = dict[str, Callable[[], Content]]
"""By key, each read only if it is asked for."""

WHOLE = ""
"""The key of the array that the file's name alone stands for."""


def leaves(tree: Any, children: Callable[[Any], dict[Any, Any] | None]) -> dict[str, Any]:
    """The leaves of nested containers, by keys such as "model.layers.0"."""
    found: dict[str, Any] = {}
    for count, (key, node, is_leaf) in enumerate(_walk(tree, children, ())):
        # Containers count too: a pickle can hold one many times over in a few bytes.
        if count > MOST_MEMBERS:
            raise too_many()
        if is_leaf:
            if key in found:
                raise repeated_key(key)
            found[key] = node
    return found


def _walk(
    node: Any, children: Callable[[Any], dict[Any, Any] | None], path: tuple[str, ...]
) -> Iterator[tuple[str, Any, bool]]:
    key = ".".join(path)
    if len(path) > MOST_NESTING:
        raise too_deep()
    if len(key) > LONGEST_KEY:
        raise ValueError(f"the key {quoted(key)} is longer than {LONGEST_KEY:,} characters")
    inside = children(node)
    yield key, node, inside is None
    for name, child in (inside or {}).items():
        yield from _walk(child, children, (*path, str(name)))
