"""`digest`, timed beside hashlib."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import samebits
from bench.contests import WrongAnswer
from bench.results import Entry, Result
from bench.targets import DIGEST_TARGET
from bench.timing import median_seconds

_LENGTH = 2**24
_NAME = f"digest float32[{_LENGTH}]"


def _measure(thread_counts: Sequence[int]) -> Iterator[Result]:
    x = np.random.default_rng(0).standard_normal(_LENGTH, np.float32)

    def peer() -> str:
        state = hashlib.sha256(f"float32[{_LENGTH}]\n".encode())
        state.update(x.data)
        return state.hexdigest()

    if samebits.digest(x) != peer():
        raise WrongAnswer("our digest is not hashlib's")
    for threads in thread_counts:
        samebits.set_num_threads(threads)
        seconds = median_seconds({"samebits": partial(samebits.digest, x), "hashlib": peer})
        yield Result(_NAME, seconds.pop("samebits"), seconds, DIGEST_TARGET, threads)


ENTRY = Entry(_NAME, _measure)
