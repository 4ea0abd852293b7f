"""softmax and log_softmax give the bits of their formulas along any axis, on every device."""

import functools
import math

import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from elementwise_inputs import exponent_range, mixed
from inputs import (
    BFLOAT16,
    COMPLEX,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    THREADS,
    WRITABLE_LAYOUTS,
    awkward_rows,
    precision,
)
from oracle import assert_same_bits
from oracle.rounding import store
from storage import OVERLAPS, big_endian, from_torch, packed_field, read_only, to_torch, unaligned

pytestmark = pytest.mark.parametrize("op", ["softmax", "log_softmax"])
each_type = pytest.mark.parametrize("dtype", FLOATS, ids=str)


def logits(shape, dtype=FLOAT32):
    return np.random.default_rng(0).normal(0, 3, shape).astype(dtype)


def reference(op, x, axis=-1):
    return getattr(sb, op)(x, axis, device="cpu:reference")


@each_type
def test_lengths_around_vectors_and_work_groups(assert_matches_oracle, op, dtype):
    for length in (1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 64, 65, 255, 256, 257, 1025):
        assert_matches_oracle(op, logits((2, length), dtype))


@each_type
def test_special_values(assert_matches_oracle, op, dtype):
    for length in (1, 2, 35):
        assert_matches_oracle(op, awkward_rows(dtype, length))
    assert_matches_oracle(op, mixed(dtype, (100, 3)))
    assert_matches_oracle(op, mixed(dtype, (3, 100)), axis=0)


@each_type
def test_a_row_without_a_finite_maximum_is_nan(device, op, dtype):
    x = logits((7, 35), dtype)
    x[0, 0] = x[1, -1] = -np.nan
    x[2, 0] = x[3, -1] = np.inf
    x[4] = -np.inf
    got = getattr(sb, op)(x, device=device)
    assert_same_bits(got[:5], store(np.full((5, 35), np.nan), dtype))
    assert_same_bits(got[5:], getattr(oracle, op)(x[5:]))


@each_type
def test_masked_elements_change_nothing(device, op, dtype):
    x = logits((3, 35), dtype)
    padded = np.full((3, 70), -np.inf, dtype)
    padded[:, 1::2] = x
    want = np.full_like(padded, 0 if op == "softmax" else -np.inf)
    want[:, 1::2] = getattr(oracle, op)(x)
    assert_same_bits(getattr(sb, op)(padded, device=device), want)


@each_type
def test_powers_that_underflow(assert_matches_oracle, op, dtype):
    lowest, _ = exponent_range(dtype)
    tail = np.linspace(lowest - 2, lowest + precision(dtype) + 2, 100) * math.log(2)
    assert_matches_oracle(op, np.concatenate([[0, -0.5], tail]).astype(dtype))


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_the_sum_is_exact(assert_matches_oracle, op, dtype):
    # Each later power is under half an ulp of the first, so a floating sum would drop it.
    small = -precision(dtype) * math.log(2) - 0.5
    for count in (2, 300):
        assert_matches_oracle(op, np.array([0] + [small] * count, dtype))


def test_a_sum_that_lies_on_a_tie_or_next_to_one(assert_matches_oracle, op):
    # Two powers come to half the last place of 1, more nearly than a double can tell.
    x = np.full((3, 40), -np.inf, FLOAT32)
    x[:, 0] = 0
    x[:, 1] = -24 * math.log(2) - 1e-5
    gap = 2.0**-24 - float(oracle.exp(x[0, 1]))
    x[:, 2] = np.log(gap * np.array([1 - 1e-5, 1, 1 + 1e-5]))
    assert_matches_oracle(op, x)


@each_type
def test_any_axis(assert_matches_oracle, op, dtype):
    for axis in range(-3, 3):
        assert_matches_oracle(op, logits((3, 5, 18), dtype), axis=axis)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(device, op, layout):
    view = LAYOUTS[layout](logits((6, 12, 71)))
    for axis in range(3):
        want = reference(op, view.copy(), axis)
        assert_same_bits(getattr(sb, op)(view, axis, device=device), want, f"axis {axis}")


@pytest.mark.parametrize("stored", [np.copy, unaligned, packed_field, big_endian, read_only])
def test_any_storage_is_read_and_left_alone(op, stored):
    x = logits((3, 35))
    given = stored(x)
    assert_same_bits(getattr(sb, op)(given), reference(op, x))
    assert np.array_equal(given, x)


def test_empty_and_0d_inputs(assert_matches_oracle, op):
    for axis in (0, -1):
        for shape in ((), (0,), (0, 3), (3, 0)):
            assert_matches_oracle(op, np.ones(shape, FLOAT32), axis=axis)


@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32], ids=str)
@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS)
def test_out_in_any_layout(device, op, dtype, layout):
    for axis in (0, 2):
        whole = np.full((4, 7, 35), 7, dtype)
        expected = whole.copy()
        out = LAYOUTS[layout](whole)
        x = logits(out.shape, dtype)
        want = reference(op, x, axis)
        assert getattr(sb, op)(x, axis, out=out, device=device) is out
        assert_same_bits(out, want)
        LAYOUTS[layout](expected)[...] = want
        assert_same_bits(whole, expected, "around out")


def test_out_may_overlap_the_input(device, op):
    for source, target in OVERLAPS:
        for axis in (0, 1):
            x = logits((600, 5))
            want = x.copy()
            want[target] = reference(op, x[source], axis)
            getattr(sb, op)(x[source], axis, out=x[target], device=device)
            assert_same_bits(x, want, f"{source} to {target}")


def test_a_wrong_out_is_left_unchanged(device, op):
    right = np.full((3, 4), 7, FLOAT32)
    for out, error in (
        (right[:, 1:], ValueError),
        (right[None], ValueError),
        (read_only(right), ValueError),
        (right.astype(FLOAT64), TypeError),
    ):
        with pytest.raises(error, match="out"):
            getattr(sb, op)(logits((3, 4)), out=out, device=device)
        assert (out == 7).all()


@functools.cache
def large(op, shape, axis):
    x = logits(shape)
    return x, reference(op, x, axis)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((150_001,), 0), ((301, 500), 1), ((301, 500), 0), ((50_001, 3), 1), ((9, 9001), 1)],
    ids=str,
)
def test_large_inputs_with_any_number_of_threads(fast_device, set_threads, op, shape, axis):
    x, want = large(op, shape, axis)
    for count in THREADS if fast_device.startswith("cpu") else [1]:
        set_threads(count)
        assert_same_bits(getattr(sb, op)(x, axis, device=fast_device), want, f"{count} threads")


def test_a_row_depends_on_neither_its_batch_nor_its_order(device, op):
    x, function = logits((33, 300)), functools.partial(getattr(sb, op), device=device)
    whole = function(x)
    for part in (0, np.s_[5:18], np.s_[:, np.random.default_rng(0).permutation(300)]):
        assert_same_bits(function(x[part]), whole[part])


def test_a_resident_tensor_stays_where_it_is(device, op):
    x = logits((3, 35))
    resident, want = sb.to_device(x, device), reference(op, x)
    got = getattr(sb, op)(resident)
    assert got.device == resident.device
    assert_same_bits(got.numpy(), want)
    assert getattr(sb, op)(resident, out=resident) is resident
    assert_same_bits(resident.numpy(), want)


@each_type
def test_torch_tensors_in_and_out(op, dtype):
    x = logits((3, 35), dtype)
    assert_same_bits(from_torch(getattr(sb, op)(to_torch(x))), reference(op, x))
    out = torch.zeros_like(to_torch(x))
    assert getattr(sb, op)(to_torch(x), out=out) is out
    assert_same_bits(from_torch(out), reference(op, x))


def test_other_types_are_refused(op):
    for dtype in (np.dtype(bool), *INTEGERS, *COMPLEX):
        with pytest.raises(TypeError, match=f"^{op}: .*{dtype}"):
            getattr(sb, op)(np.ones(3, dtype))


@pytest.mark.parametrize(
    ("axis", "error"),
    [(2, IndexError), (-3, IndexError), ((0, 1), TypeError), (1.0, TypeError)],
    ids=str,
)
def test_a_bad_axis(op, axis, error):
    with pytest.raises(error, match="axis"):
        getattr(sb, op)(np.ones((3, 4)), axis)
