"""A random value depends on its key and its position, and on nothing else."""

import functools

import numpy as np
import pytest
import scipy.stats
import torch

import oracle
import samebits as sb
from inputs import FLOAT32, FLOATS, INTEGERS, THREADS
from oracle import assert_same_bits
from storage import big_endian, from_torch, unaligned

KEY = np.array([0x0123456789ABCDEF, 0xFEDCBA9876543210], np.uint64)
FLOATING = ["random_uniform", "random_normal"]
FORMS = [("random_bits", None)] + [(op, dtype.name) for op in FLOATING for dtype in FLOATS]

each_op = pytest.mark.parametrize("op", ["random_bits", *FLOATING])
each_form = pytest.mark.parametrize(("op", "dtype"), FORMS)


def typed(dtype):
    return {} if dtype is None else {"dtype": dtype}


def test_the_first_words_are_philoxs_known_answer(device):
    want = np.uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])
    assert_same_bits(sb.random_bits([0, 0], 4, device=device), want)


@each_form
def test_any_length(assert_matches_oracle, op, dtype):
    for size in (0, 1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 63, 65, 129, 255, 257, 1025):
        assert_matches_oracle(op, KEY, size=size, **typed(dtype))


@each_op
def test_any_shape(assert_matches_oracle, op):
    for size in ((), (1,), (3, 5), [2, 1, 7], (3, 0, 2), np.int64(5), torch.Size([2, 3])):
        assert_matches_oracle(op, KEY, size=size)


def test_every_word_of_the_key_counts(assert_matches_oracle):
    for number in (1, 2**31, 2**32 - 1, 2**32, 2**63, 2**64 - 1):
        for key in ([number, 0], [0, number], [number, number]):
            assert_matches_oracle("random_bits", np.array(key, np.uint64), size=70)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_a_key_of_any_integer_type_is_taken_modulo_2_to_the_64(assert_matches_oracle, dtype):
    assert_matches_oracle("random_bits", np.array([-3, 100]).astype(dtype), size=5)
    assert_matches_oracle("random_bits", np.array([100, -3]).astype(dtype), size=5)


@each_op
def test_a_key_in_any_form(device, op):
    key = np.array([5, -7])
    want = getattr(oracle, op)(key, 9)
    strided = np.array([-7, 0, 0, 5])[::-3]
    for given in ([5, -7], (5, -7), strided, unaligned(key), big_endian(key)):
        assert_same_bits(getattr(sb, op)(given, 9, device=device), want)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_ends_of_the_unit_interval(assert_matches_oracle, dtype):
    for offset, top_bits in ((33_008_474, 0), (1_205_178, 2**24 - 1)):
        key = np.array([0, offset])
        assert oracle.random_bits(key, 1)[0] >> 8 == top_bits
        for op in FLOATING:
            assert_matches_oracle(op, key, size=40, dtype=dtype.name)


@functools.cache
def large(op, dtype):
    return getattr(sb, op)(KEY, 150_001, device="cpu:reference", **typed(dtype))


@each_form
def test_large_sizes_with_any_number_of_threads(fast_device, set_threads, op, dtype):
    want = large(op, dtype)
    for count in THREADS if fast_device.startswith("cpu") else [1]:
        set_threads(count)
        got = getattr(sb, op)(KEY, len(want), device=fast_device, **typed(dtype))
        assert_same_bits(got, want, f"{count} threads")


def test_the_end_of_a_long_stream():
    assert_same_bits(large("random_bits", None), oracle.random_bits(KEY, 150_001))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("op", "law"), [("random_uniform", "uniform"), ("random_normal", "norm")])
def test_the_distributions(op, law, dtype):
    assert scipy.stats.kstest(large(op, dtype), law).pvalue > 0.001


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_uniform_values_stay_below_one(dtype):
    values = large("random_uniform", dtype.name).astype(np.float64)
    assert 0 <= values.min() < values.max() < 1


@each_op
def test_the_result_is_the_keys_kind_of_array(device, op):
    key, function = np.array([5, -7]), getattr(sb, op)
    want = getattr(oracle, op)(key, (3, 5))
    assert_same_bits(from_torch(function(torch.from_numpy(key), (3, 5), device=device)), want)
    resident = sb.to_device(key, device)
    got = function(resident, (3, 5))
    assert got.device == resident.device
    assert_same_bits(got.numpy(), want)


@pytest.mark.parametrize("op", FLOATING)
def test_a_type_may_be_numpys_or_torchs(op):
    for dtype in (np.float16, np.dtype(np.float16), torch.float16):
        want = getattr(oracle, op)(KEY, 5, "float16")
        assert_same_bits(getattr(sb, op)(KEY, 5, dtype=dtype), want)


@pytest.mark.parametrize("op", FLOATING)
@pytest.mark.parametrize("dtype", ["bool", "int32", "uint32", "complex64"])
def test_other_types_are_refused(op, dtype):
    with pytest.raises(TypeError, match=dtype):
        getattr(sb, op)(KEY, 3, dtype=dtype)


@each_op
@pytest.mark.parametrize(
    ("key", "error"),
    [
        (1, ValueError),
        ([1], ValueError),
        ([1, 2, 3], ValueError),
        ([[1, 2]], ValueError),
        ([1.0, 2.0], TypeError),
        (np.ones(2, FLOAT32), TypeError),
        (np.ones(2, np.complex64), TypeError),
    ],
    ids=str,
)
def test_a_bad_key(op, key, error):
    with pytest.raises(error, match="key"):
        getattr(sb, op)(key, 3)


@each_op
@pytest.mark.parametrize(
    ("size", "error"),
    [
        (-1, ValueError),
        ((2, -1), ValueError),
        ((-2, -3), ValueError),
        ((0, -1), ValueError),
        ((1,) * 33, ValueError),
        (2.0, TypeError),
        ((2, 2.0), TypeError),
        (None, TypeError),
    ],
    ids=str,
)
def test_a_bad_size(op, size, error):
    with pytest.raises(error):
        getattr(sb, op)(KEY, size)


@each_op
def test_a_size_too_large(device, op):
    for size in (2**56, 2**62, 2**63 - 1, (2**32, 2**32), 10**30):
        with pytest.raises((MemoryError, ValueError)):
            getattr(sb, op)(KEY, size, device=device)
