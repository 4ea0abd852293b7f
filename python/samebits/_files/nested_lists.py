"""Makes arrays and keys out of the nested lists and dicts that text is parsed into."""

import math
from functools import partial
from typing import Any

from samebits._files.contents import Members, TextArray, leaves
from samebits._files.errors import MOST_NESTING, repeated_key, too_deep
from samebits._files.numerals import is_numeral


def members_of(tree: Any) -> Members:
    """`tree` is of dicts, lists, TextArrays and words. Names beside the arrays are left out."""
    return {
        key: partial(text_array, leaf)
        for key, leaf in leaves(tree, _children).items()
        if not key or not isinstance(leaf, str) or is_numeral(leaf)
    }


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise repeated_key(key)
        found[key] = value
    return found


def text_array(nested: Any) -> TextArray:
    if isinstance(nested, TextArray):
        return nested
    shape: list[int] = []
    level = [nested]
    while level and isinstance(level[0], list):
        length = len(level[0])
        for place, row in enumerate(level):
            if not isinstance(row, list) or len(row) != length:
                found = f"has length {len(row)}" if isinstance(row, list) else "is not a list"
                raise ValueError(
                    f"ragged: {_position(place, shape)} {found}, "
                    f"but {_position(0, shape)} has length {length}"
                )
        shape.append(length)
        if len(shape) > MOST_NESTING:
            raise too_deep()
        level = [item for row in level for item in row]
    for place, item in enumerate(level):
        if not isinstance(item, str):
            raise ValueError(f"ragged: {_position(place, shape)} is not a single number")
    return TextArray(level, tuple(shape))


def _children(node: Any) -> dict[Any, Any] | None:
    if isinstance(node, dict):
        return node
    first = node
    while isinstance(first, list) and first:
        first = first[0]
    holds_arrays = isinstance(node, list) and isinstance(first, dict | TextArray)
    return dict(enumerate(node)) if holds_arrays else None


def _position(place: int, shape: list[int]) -> list[int]:
    return [place // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]
