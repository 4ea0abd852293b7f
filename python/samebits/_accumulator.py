"""An exact running sum."""

import os
import threading
import weakref
from collections.abc import Iterable
from typing import Any

from samebits import _core
from samebits._arrays import Array, adopt, typed_like
from samebits._dtypes import DTypeLike, dtype_name


class _Locks:
    """Makes locks that `fork` waits for, so that a child inherits no sum that is half updated."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._all: weakref.WeakSet[threading.Lock] = weakref.WeakSet()
        self._held: list[threading.Lock] = []
        os.register_at_fork(
            before=self._hold, after_in_parent=self._release, after_in_child=self._release
        )

    def new(self) -> "threading.Lock":
        with self._guard:
            self._all.add(lock := threading.Lock())
        return lock

    def _hold(self) -> None:
        self._guard.acquire()
        for lock in self._all:
            lock.acquire()
            self._held.append(lock)

    def _release(self) -> None:
        while self._held:
            self._held.pop().release()
        self._guard.release()


_locks = _Locks()


class Accumulator:
    """An exact running sum for each element of `shape`, kept on the host.

    However the terms are batched, ordered or merged, the results are the bits that `sum`, `mean`,
    `var`, `std` and `norm` give for all of them at once, as NumPy arrays. The last three need
    `squares=True`. It can be pickled, and shared between threads.
    """

    __module__ = "samebits"  # Pickles record it, and must outlive any private name.

    def __init__(
        self, dtype: DTypeLike, shape: int | Iterable[int] = (), *, squares: bool = False
    ) -> None:
        sizes = tuple(shape) if isinstance(shape, Iterable) else (shape,)
        self._sums = _core.Accumulator.make(dtype_name(dtype), sizes, squares)
        self._lock = _locks.new()

    @property
    def dtype(self) -> str:
        """The name of the terms' type."""
        return self._sums.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the results."""
        return self._sums.shape

    @property
    def squares(self) -> bool:
        """Whether it keeps the sums of squares, which `norm`, `var` and `std` need."""
        return self._sums.squares

    @property
    def count(self) -> int:
        """How many terms each element has had."""
        with self._lock:
            return self._sums.count

    def add(self, x: Array) -> None:
        """Add `x`, summing over the axes that it has ahead of `shape`."""
        tensor, _ = adopt("Accumulator.add", typed_like("Accumulator.add", x, self.dtype))
        with self._lock:
            self._sums.add(tensor)

    def merge(self, other: "Accumulator") -> None:
        """Add all terms of an accumulator of the same type, shape and `squares`."""
        if not isinstance(other, Accumulator):
            raise TypeError(
                f"Accumulator.merge: expected an Accumulator, got {type(other).__name__}"
            )
        # A snapshot, so that two locks are never held at once.
        with other._lock:
            snapshot = other._sums.copy()
        with self._lock:
            self._sums.merge(snapshot)

    def result(self, *, dtype: DTypeLike = None) -> Array:
        """The exact sum so far, rounded once to the type that `sum` gives, or to `dtype`."""
        with self._lock:
            return self._sums.result(dtype_name(dtype)).numpy()

    def mean(self, *, dtype: DTypeLike = None) -> Array:
        """The exact mean of the terms so far, rounded once."""
        with self._lock:
            return self._sums.mean(dtype_name(dtype)).numpy()

    def norm(self, *, dtype: DTypeLike = None) -> Array:
        """Their exact Euclidean norm, rounded once."""
        with self._lock:
            return self._sums.norm(dtype_name(dtype)).numpy()

    def var(self, *, correction: float = 0, dtype: DTypeLike = None) -> Array:
        """Their exact variance with divisor `count` - `correction`, rounded once."""
        with self._lock:
            return self._sums.var(correction, dtype_name(dtype)).numpy()

    def std(self, *, correction: float = 0, dtype: DTypeLike = None) -> Array:
        """The square root of that exact variance, rounded once."""
        with self._lock:
            return self._sums.std(correction, dtype_name(dtype)).numpy()

    def to_bytes(self) -> bytes:
        """A versioned form that is the same for the same terms, in any order and on any machine."""
        with self._lock:
            return self._sums.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Accumulator":
        """The inverse of `to_bytes`. Damaged or impossible bytes are a ValueError."""
        accumulator = cls("bool")
        accumulator._sums = _core.Accumulator.from_bytes(memoryview(data).tobytes())
        return accumulator

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __sizeof__(self) -> int:
        return self._sums.storage_bytes

    def __repr__(self) -> str:
        return f"<Accumulator {self.dtype}{list(self.shape)} of {self.count} terms>"
