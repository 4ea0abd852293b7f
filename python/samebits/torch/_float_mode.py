"""Keeps subnormals in the threads where PyTorch compares numbers for us.

`torch.set_flush_denormal` changes the calling thread alone, but the threads of PyTorch's pool keep
the setting with which they were born.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import torch

from samebits import _core
from samebits.torch._openmp import gomp_parallel
from samebits.torch._schemas import Arguments, Keywords, Tensor, is_inexact, is_plain, leaves, names

_COMPARING = names("""
    eq ne lt le gt ge equal isin nonzero count_nonzero all any logical_not logical_and logical_or
    logical_xor bernoulli multinomial
""")

# For each, where the values to look for are among the arguments.
_SEARCHED = {"searchsorted": 1, "bucketize": 0}

# Above so many elements, PyTorch may share an operation's comparisons among its threads.
_GRAIN_SIZES = {
    **dict.fromkeys(_COMPARING, 32768),
    **dict.fromkeys(_SEARCHED, 200),
}


def may_compare_in_pool(stem: str) -> bool:
    return stem in _GRAIN_SIZES


def compares_in_pool(stem: str, args: Arguments, kwargs: Keywords) -> bool:
    tensors = [x for x in leaves(args, kwargs) if isinstance(x, torch.Tensor) and is_plain(x)]
    if not any(x.is_cpu and is_inexact(x) for x in tensors):
        return False
    # A needless start of GNU's pool would hang a forked process that PyTorch leaves alone.
    count = _count_of_comparisons(stem, args, tensors)
    return bool(count > _GRAIN_SIZES[stem] and torch.get_num_threads() > 1)


def _count_of_comparisons(stem: str, args: Arguments, tensors: Sequence[Tensor]) -> int:
    if stem in _SEARCHED:
        values = args[_SEARCHED[stem]]
        return int(values.numel()) if isinstance(values, torch.Tensor) else 1
    if stem == "isin":
        return math.prod(x.numel() for x in tensors)
    axes = zip_longest(*(reversed(x.shape) for x in tensors), fillvalue=1)
    return math.prod(map(max, axes))


@contextmanager
def subnormals_in_pool() -> Iterator[None]:
    _core.hold_float_mode_in_team(gomp_parallel(), True)
    try:
        yield
    finally:
        _core.hold_float_mode_in_team(gomp_parallel(), False)


def set_flush_denormal(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The new setting takes effect when the thread leaves `reproducible()`."""
    was_held = _core.hold_float_mode(False)
    try:
        return original(*args, **kwargs)
    finally:
        _core.hold_float_mode(was_held)
