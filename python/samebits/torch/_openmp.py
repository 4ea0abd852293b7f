"""The OpenMP runtime that PyTorch is linked to: GNU's, LLVM's or Intel's."""

import ctypes
from functools import cache

import torch


@cache
def _runtime() -> ctypes.CDLL:
    return ctypes.CDLL(torch._C.__file__)


@cache
def gomp_parallel() -> int:
    """The address of that function, which all three have."""
    return ctypes.cast(_runtime().GOMP_parallel, ctypes.c_void_p).value or 0


@cache
def _has_block_time() -> bool:
    return hasattr(_runtime(), "kmp_set_blocktime")


def swap_block_time(milliseconds: int) -> int:
    """Sets how long this thread's workers spin after a loop, and gives the last setting.

    LLVM's and Intel's spin for 200 ms, on the cores that our own workers need. GNU's soon stop.
    """
    if not _has_block_time():
        return milliseconds
    before: int = _runtime().kmp_get_blocktime()
    _runtime().kmp_set_blocktime(milliseconds)
    return before
