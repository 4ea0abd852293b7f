"""Arrays seen as bit patterns, since == confuses the two zeros and rejects every NaN."""

import ml_dtypes
import numpy as np


def is_float(dtype):
    """Whether this is a real floating type. NumPy's own tests do not know bfloat16."""
    dtype = np.dtype(dtype)
    return dtype.kind == "f" or dtype == ml_dtypes.bfloat16


def native(x):
    """The input as an array in this machine's byte order."""
    x = np.asarray(x)
    return x if x.dtype.isnative else x.byteswap().view(x.dtype.newbyteorder("="))


def widen(x):
    """The same values as float64, which holds those of every floating type exactly."""
    with np.errstate(invalid="ignore"):  # converting a signalling NaN raises the flag
        return x.astype(np.float64)


def bits_of(x):
    """The elements as unsigned integers. A complex array gains a last axis for its two parts."""
    x = native(x)
    if x.dtype.kind == "c":
        x = np.stack([x.real, x.imag], axis=-1)
    return x.view(f"u{x.itemsize}")


def from_bits(bits, dtype):
    return np.asarray(bits, f"u{np.dtype(dtype).itemsize}").view(dtype)


def assert_same_bits(got, want, context=""):
    """Require equal types, shapes and bits of two arrays, or of two tuples of arrays."""
    if isinstance(want, tuple):
        if not isinstance(got, tuple) or len(got) != len(want):
            raise AssertionError(f"{context}: expected a tuple of {len(want)}, got {got!r}")
        for position, (one, other) in enumerate(zip(got, want, strict=True)):
            assert_same_bits(one, other, f"{context} output {position}")
        return
    assert isinstance(got, np.ndarray), f"{context}: expected an ndarray, got {type(got)}"
    if got.dtype != want.dtype or got.shape != want.shape:
        raise AssertionError(
            f"{context}: expected {want.dtype}{want.shape}, got {got.dtype}{got.shape}"
        )
    got_bits, want_bits = bits_of(got), bits_of(want)
    differs = got_bits != want_bits
    if differs.any():
        at = tuple(np.argwhere(differs)[0].tolist())
        element = at[: want.ndim]
        raise AssertionError(
            f"{context}: {differs.sum()} of {differs.size} differ, first at {element}: expected "
            f"{want[element]} ({want_bits[at]:#x}), got {got[element]} ({got_bits[at]:#x})"
        )
