"""Flattens nested containers of arrays, such as a `state_dict` or a checkpoint."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from samebits._arrays import NUMBERS, Array
from samebits._wording import counted, listed, quoted

MOST_NESTING = 32
LONGEST_KEY = 1_000

_ARRAY_PROTOCOLS = ("__array__", "__dlpack__", "__cuda_array_interface__")


class LazyArrays(Mapping[str, Array]):
    """Arrays by key, each fetched only when it is asked for."""

    def __init__(self, fetchers: dict[str, Callable[[], Array]]) -> None:
        self._fetchers = fetchers

    def __getitem__(self, key: str) -> Array:
        return self._fetchers[key]()

    def __contains__(self, key: object) -> bool:
        return key in self._fetchers

    def __iter__(self) -> Iterator[str]:
        return iter(self._fetchers)

    def __len__(self) -> int:
        return len(self._fetchers)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'array')}: {listed(self)}>"


def flattened(tree: Any) -> tuple[LazyArrays, dict[str, Any]]:
    """The arrays in `tree`, by keys such as "model.layers.0", and its other values."""
    if isinstance(tree, LazyArrays):
        return tree, {}
    fetchers, others = {}, {}
    for key, fetch, leaf in leaves(tree):
        if _is_numbers(leaf) or any(hasattr(leaf, name) for name in _ARRAY_PROTOCOLS):
            fetchers[key] = fetch
        else:
            others[key] = leaf
    return LazyArrays(fetchers), others


def leaves(tree: Any) -> Iterator[tuple[str, Callable[[], Any], Any]]:
    """Each comes with a way to fetch it again, since a mapping may read its values on demand."""
    seen = set()
    for key, fetch, leaf in _walk(lambda: tree, ()):
        if key in seen:
            raise repeated_key(key)
        seen.add(key)
        yield key, fetch, leaf


def too_deep() -> ValueError:
    return ValueError(f"nested more than {MOST_NESTING} deep")


def repeated_key(key: str) -> ValueError:
    return ValueError(f"ambiguous: two items have the key {quoted(key)}")


def _walk(
    fetch: Callable[[], Any], path: tuple[str, ...]
) -> Iterator[tuple[str, Callable[[], Any], Any]]:
    node, key = fetch(), ".".join(path)
    if len(path) > MOST_NESTING:
        raise too_deep()
    if len(key) > LONGEST_KEY:
        raise ValueError(f"the key {quoted(key)} is longer than {LONGEST_KEY:,} characters")
    if isinstance(node, Mapping):
        places = names = list(node)
    elif isinstance(node, list | tuple) and not _is_numbers(node):
        places = list(range(len(node)))
        names = getattr(node, "__match_args__", places)
    else:
        yield key, fetch, node
        return
    for place, name in zip(places, names, strict=False):
        yield from _walk(partial(getitem, node, place), (*path, str(name)))


def _is_numbers(node: Any) -> bool:
    """Whether it is a Python number, or regular lists of numbers, that an array can hold."""
    level = [node]
    for _ in range(MOST_NESTING):
        if not all(isinstance(item, list | tuple) for item in level):
            numbers = all(isinstance(item, (*NUMBERS, np.number, np.bool_)) for item in level)
            return numbers and np.asarray(level).dtype.kind in "biufc"
        if len(set(map(len, level))) != 1 or not level[0]:
            break
        level = [item for row in level for item in row]
    return False
