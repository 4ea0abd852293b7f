"""Comparisons, choices, whole numbers and remainders give the oracle's bits on every device."""

import functools

import numpy as np
import pytest

import oracle
from elementwise_inputs import around, every_value, hard_operands, mixed, typed_operations
from inputs import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, FLOATS, nans, precision
from oracle import assert_same_bits
from samebits import _core
from samebits._elementwise import apply

WHOLE_NUMBERS = ("floor", "ceil", "trunc", "round")
PIECEWISE = {
    **dict.fromkeys(["less", "less_equal", "equal"], (2, "bif")),
    "where": (3, "bif"),
    "copysign": (2, "f"),
    **dict.fromkeys(WHOLE_NUMBERS, (1, "if")),
    **dict.fromkeys(["fmod", "remainder"], (2, "if")),
}


def assert_right(op, operands, device):
    assert_same_bits(apply(op, operands, None, device), getattr(oracle, op)(*operands), op)


def test_these_are_all():
    assert list(PIECEWISE) == [row.name for row in _core.primitives() if row.group == "piecewise"]


@pytest.mark.parametrize("op", PIECEWISE)
def test_special_values_against_each_other(device, op):
    for _, dtype in typed_operations({op: PIECEWISE[op]}):
        assert_right(op, hard_operands(dtype, PIECEWISE[op][0]), device)


@functools.cache
def wholes_and_halves(op, dtype):
    if dtype.itemsize == 2:
        x = every_value(dtype)
    else:
        powers = np.exp2(np.arange(precision(dtype) + 2))
        x = around(np.add.outer(powers, np.arange(-4, 5) / 2).ravel(), dtype, 2)
    return x, getattr(oracle, op)(x)


@pytest.mark.parametrize("op", WHOLE_NUMBERS)
def test_next_to_wholes_and_halves(device, op):
    for dtype in FLOATS:
        x, want = wholes_and_halves(op, dtype)
        assert_same_bits(apply(op, (x,), None, device), want)


def test_whole_numbers_keep_the_sign_of_zero(device):
    x = np.array([-0.0, -0.5, 0.5, -1.5, 2.5], FLOAT32)
    for op, want in {
        "floor": [-0.0, -1, 0, -2, 2],
        "ceil": [-0.0, -0.0, 1, -1, 3],
        "trunc": [-0.0, -0.0, 0, -1, 2],
        "round": [-0.0, -0.0, 0, -2, 2],
    }.items():
        assert_same_bits(apply(op, (x,), None, device), np.array(want, FLOAT32), op)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_where_keeps_the_payload_of_a_nan_beside_a_number(device, dtype):
    x = nans(dtype)
    assert_same_bits(apply("where", (x, x, 0.0), None, device), x)
    assert_same_bits(apply("where", (np.array(-0.0, dtype), 1, x), None, device), x)


@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16], ids=str)
def test_a_number_is_rounded_to_the_type_that_it_is_compared_with(device, dtype):
    x = np.array([0.1, 0.2], dtype)
    assert_same_bits(apply("equal", (x, 0.1), None, device), np.array([1, 0], dtype))


def test_operands_broadcast_and_promote(device):
    flags, column, row = mixed(np.dtype(bool), (9, 35)), mixed(FLOAT16, (9, 1)), mixed(FLOAT64, 35)
    assert_right("where", (flags, column, row), device)
    assert_right("less", (column, row), device)
    assert_right("less", (mixed(np.dtype("int8"), (9, 1)), mixed(np.dtype("uint8"), 35)), device)


def test_any_byte_but_zero_is_true(device):
    x, y = np.array([[0, 2, 1, 255], [4, 1, 2, 0]], np.uint8).view(bool)
    assert apply("equal", (x, y), None, device).view(np.uint8).tolist() == [0, 1, 1, 0]
    assert apply("where", (x, x, y), None, device).view(np.uint8).tolist() == [1, 1, 1, 1]
