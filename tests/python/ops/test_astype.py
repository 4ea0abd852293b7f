"""astype rounds once, saturates or wraps, between any two types."""

import functools
import math

import ml_dtypes
import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from elementwise_inputs import around, every_value, midpoints, mixed, specials
from inputs import (
    BFLOAT16,
    COMPLEX,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    REALS,
    SHORT_LENGTHS,
    THREADS,
    TYPES,
    precision,
)
from oracle import assert_same_bits, is_float
from oracle.conversion import complex_of, part_type, wrapped
from storage import big_endian, from_torch, to_torch

NAN, INF = math.nan, math.inf

# For tests about positions: narrowing, widening, to and from integers, to complex, and a copy.
SAMPLE = [
    (FLOAT32, BFLOAT16),
    (FLOAT16, FLOAT32),
    (FLOAT64, np.dtype(np.int8)),
    (np.dtype(np.uint8), COMPLEX[1]),
    (COMPLEX[1], COMPLEX[0]),
    (FLOAT32, FLOAT32),
]


def targets_of(source):
    return COMPLEX if source.kind == "c" else TYPES


def integers_at_ties(dtype):
    """Those that a floating type cannot hold, at a tie and one away from it; and powers of two."""
    width = 8 * dtype.itemsize
    centres = [2**top for top in range(width)] + [65_520]
    for digits in map(precision, FLOATS):
        centres += [
            2**top + odd * 2 ** (top - digits) for top in range(digits, width) for odd in (1, 3)
        ]
    numbers = [sign * one + step for one in centres for sign in (1, -1) for step in (-1, 0, 1)]
    return wrapped(np.array(numbers, object), dtype)


def floats_at_ties(dtype):
    """Around the ties of each narrower type, and the ends of each integer type."""
    rng = np.random.default_rng(0)
    ties = [midpoints(one, 100, rng) for one in FLOATS[:3] if one != dtype]
    powers = np.ldexp(1.0, [0, 7, 8, 15, 16, 31, 32, 63, 64])
    return around(np.concatenate([*ties, powers, powers - 1, powers - 0.5, powers + 1]), dtype, 1)


@functools.cache
def hard_values(dtype):
    if dtype.kind == "c":
        parts = hard_values(part_type(dtype))
        return complex_of(parts, parts[::-1])
    groups = [specials(dtype), mixed(dtype, 1100)]
    if dtype.kind != "b":
        groups.append(floats_at_ties(dtype) if is_float(dtype) else integers_at_ties(dtype))
    return np.concatenate(groups)


@functools.cache
def converted(source, target):
    return oracle.astype(hard_values(source), target)


@pytest.mark.parametrize(
    ("x", "want"),
    [
        # Rounded through a type in between, each of these would lose the last term and tie down.
        (np.float64(1 + 2**-11 + 2**-40), np.float16(1 + 2**-10)),
        (np.float64(1 + 2**-8 + 2**-40), ml_dtypes.bfloat16(1 + 2**-7)),
        (np.int32(2**30 + 2**22 + 1), ml_dtypes.bfloat16(2**30 + 2**23)),
        (np.uint64(2**63 + 2**39 + 1), np.float32(2**63 + 2**40)),
        (np.float32(65519.996), np.float16(65504)),
        (np.float32(65520), np.float16(INF)),
        (np.float64(-1e-300), np.float32(-0.0)),
        (np.float32(-NAN), np.float64(NAN)),
        (np.float32(-NAN), np.float32(-NAN)),
        (np.float32(NAN), np.int32(0)),
        (np.float32(2**31), np.int32(2**31 - 1)),
        (np.float64(-INF), np.int64(-(2**63))),
        (np.float64(-1.9), np.int8(-1)),
        (np.float16(-1.9), np.uint8(0)),
        (np.int16(-1), np.uint64(2**64 - 1)),
        (np.int32(384), np.int8(-128)),
        (np.int64(2**32), np.True_),
        (np.float64(5e-324), np.True_),
        (np.float16(NAN), np.True_),
        (np.float32(-0.0), np.False_),
        (np.float64(-2), np.complex64(-2)),
    ],
    ids=repr,
)
def test_known_answers(device, x, want):
    for shape in ((), (70,)):
        assert_same_bits(
            sb.astype(np.full(shape, x), want.dtype, device=device), np.full(shape, want)
        )


@pytest.mark.parametrize("source", TYPES, ids=str)
def test_every_pair_of_types(device, source):
    x = hard_values(source)
    for target in targets_of(source):
        want = converted(source, target)
        for part in (np.s_[:], np.s_[::-3], np.s_[1:68], np.s_[:0]):
            assert_same_bits(sb.astype(x[part], target, device=device), want[part], f"to {target}")


@pytest.mark.parametrize("source", [FLOAT16, BFLOAT16], ids=str)
def test_every_16_bit_float(assert_matches_oracle, source):
    for target in (*FLOATS, INTEGERS[2], INTEGERS[4]):
        assert_matches_oracle("astype", every_value(source), dtype=target)


@pytest.mark.parametrize("target", [FLOAT16, BFLOAT16], ids=str)
def test_every_tie_of_a_16_bit_float(device, target):
    # No oracle is needed: the neighbours are known, and a tie goes to the one with even bits.
    below = np.arange(oracle.bits_of(np.array(INF, target)) - 1)
    low, high = oracle.from_bits(below, target), oracle.from_bits(below + 1, target)
    want = np.stack([low, oracle.from_bits(below + below % 2, target), high])
    for source in (FLOAT32, FLOAT64):
        ties = ((low.astype(FLOAT64) + high.astype(FLOAT64)) / 2).astype(source)
        x = np.stack([np.nextafter(ties, 0), ties, np.nextafter(ties, INF)])
        assert_same_bits(sb.astype(x, target, device=device), want)
        assert_same_bits(sb.astype(-x, target, device=device), -want)


def test_any_nonzero_byte_is_one(device):
    x = np.tile(np.array([0, 1, 2, 128, 255], np.uint8), 40)
    for target in TYPES[1:]:
        assert_same_bits(sb.astype(x.view(bool), target, device=device), (x != 0).astype(target))


@pytest.mark.parametrize(("source", "target"), SAMPLE, ids=str)
def test_lengths_layouts_and_threads(device, set_threads, source, target):
    picks = np.random.default_rng(0).integers(len(hard_values(source)), size=(5, 37, 1500))
    x, want = hard_values(source)[picks], converted(source, target)[picks]
    for length in SHORT_LENGTHS:
        got = sb.astype(x.ravel()[:length], target, device=device)
        assert_same_bits(got, want.ravel()[:length])
    for name, view in LAYOUTS.items():
        got = sb.astype(view(x[..., :70]), target, device=device)
        assert_same_bits(got, view(want[..., :70]), name)
    for threads in THREADS:
        set_threads(threads)
        assert_same_bits(sb.astype(x, target, device=device), want, f"{threads} threads")


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_the_same_type_gives_a_copy_of_the_bits(device, dtype):
    x = hard_values(dtype)
    got = sb.astype(x, dtype, device=device)
    assert_same_bits(got, x)
    assert not np.shares_memory(got, x)
    for at in range(min(len(specials(dtype)), 30)):
        assert_same_bits(sb.astype(x[at, ...], dtype, device=device), x[at, ...])


def test_every_kind_of_input(device):
    x, want = hard_values(FLOAT32), converted(FLOAT32, BFLOAT16)
    assert_same_bits(from_torch(sb.astype(to_torch(x), torch.bfloat16, device=device)), want)
    assert_same_bits(sb.astype(big_endian(x), "bfloat16", device=device), want)
    resident = sb.astype(sb.to_device(x, device), ml_dtypes.bfloat16)
    assert resident.device == device
    assert_same_bits(resident.numpy(), want)
    assert_same_bits(sb.astype([1.5, 300], "uint8", device=device), np.array([1, 255], np.uint8))
    assert_same_bits(sb.astype(300, "uint8", device=device), np.array(44, np.uint8))


@pytest.mark.parametrize(
    "dtype", ["float64", "f8", np.float64, FLOAT64, torch.float64, float], ids=str
)
def test_spellings_of_dtype(dtype):
    assert_same_bits(sb.astype(np.array([3]), dtype), np.array([3.0]))


@pytest.mark.parametrize("source", COMPLEX, ids=str)
def test_an_imaginary_part_is_never_dropped(source):
    for target in REALS:
        for length in (2, 0):
            with pytest.raises(TypeError, match=f"^astype: .*{source}.*{target}"):
                sb.astype(np.ones(length, source), target)


@pytest.mark.parametrize(
    ("dtype", "named"),
    [("float24", "float24"), (object, "object"), (ml_dtypes.int4, "int4"), (None, "dtype")],
)
def test_a_bad_dtype(dtype, named):
    with pytest.raises(TypeError, match=f"^astype: .*{named}"):
        sb.astype(np.ones(2), dtype)
