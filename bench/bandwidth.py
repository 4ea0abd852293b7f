"""The speed of memory: a bare read or copy of the bytes that a case moves."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.timing import Call

_HELPERS = ThreadPoolExecutor()


def bare_call(arrays: Sequence[NDArray[Any]], writes: bool, threads: int) -> Call:
    """Reads each array, a slice on each thread. If the case writes, it copies the last instead."""
    words = [array.reshape(-1).view(np.int32) for array in arrays]
    reads, size = words[:-1] if writes else words, words[-1].size

    def move(thread: int, out: NDArray[np.int32]) -> None:
        share = slice(size * thread // threads, size * (thread + 1) // threads)
        for x in reads:
            x[share].max()  # This is the least work that NumPy can do on each word.
        if writes:
            out[share] = words[-1][share]

    def call() -> NDArray[np.int32]:
        out = np.empty(size if writes else 0, np.int32)
        others = [_HELPERS.submit(move, thread, out) for thread in range(1, threads)]
        move(0, out)
        for other in others:
            other.result()
        return out

    return call
