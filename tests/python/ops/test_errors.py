"""A bad argument raises the documented error, in words that name the operation and the argument."""

import numpy as np
import pytest

import samebits as sb

OPS = ["argmax", "argmin", "argmax_first_last", "argmin_first_last", "max", "min", "mode"]
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def message(error, op, *arguments, **options):
    with pytest.raises(error, match=f"^{op}: ") as raised:
        getattr(sb, op)(*arguments, **options)
    return str(raised.value)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers_have_no_order(op, dtype):
    assert dtype in message(TypeError, op, X.astype(dtype))


@pytest.mark.parametrize("op", OPS)
def test_an_empty_axis(device, op):
    for shape, axis in (((0,), 0), ((3, 0), 1), ((0, 0), 1), ((3, 0), None)):
        assert "empty" in message(ValueError, op, np.zeros(shape), axis, device=device)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize(("x", "axis"), [(X, 2), (X, -3), (X, 2**32), (X[0, 0], 1), (X[0, 0], -2)])
def test_an_axis_out_of_range(op, x, axis):
    assert str(axis) in message(IndexError, op, x, axis)


@pytest.mark.parametrize("op", OPS)
def test_an_axis_beyond_64_bits(op):
    assert "axis" in message(IndexError, op, X, 2**64)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("axis", [1.0, "1", (0, 1.0)])
def test_an_axis_that_is_not_an_integer(op, axis):
    assert "axis" in message(TypeError, op, X, axis)


def test_a_numpy_integer_is_an_axis():
    assert sb.argmax(X, np.int8(-1)).tolist() == [2, 2]


@pytest.mark.parametrize("op", ["argmax", "argmin_first_last", "mode"])
def test_an_index_belongs_to_one_axis(op):
    assert "axis" in message(TypeError, op, X, (0, 1))


@pytest.mark.parametrize("op", ["max", "min"])
def test_a_bad_tuple_of_axes(op):
    assert "axis" in message(ValueError, op, X, (1, 1))
    assert "axis" in message(ValueError, op, X, (0, -2))
    assert "5" in message(IndexError, op, X, (0, 5))


@pytest.mark.parametrize(
    ("op", "option", "bad", "good"),
    [
        ("argmax", "ties", "largest", "first"),
        ("argmin", "ties", "LAST", "last"),
        ("mode", "ties", "first", "smallest"),
        ("mode", "index", "middle", "last"),
    ],
)
def test_a_bad_option_is_told_its_choices(op, option, bad, good):
    text = message(ValueError, op, X, **{option: bad})
    assert [word for word in (option, bad, good) if word not in text] == []


def test_more_than_32_axes():
    assert "33" in message(ValueError, "argmax", np.zeros((1,) * 33))


@pytest.mark.parametrize("name", ["abacus", "cpu:abacus", "opencl:99", "opencl:-1", "cuda:99"])
def test_a_device_that_is_not_there(name):
    for op in OPS:
        assert name in message(sb.DeviceError, op, X, device=name)
    assert name in message(sb.DeviceError, "to_device", X, name)


def test_another_processor_is_not_quietly_replaced():
    absent = {"cpu:avx2", "cpu:avx512", "cpu:neon"} - {device.name for device in sb.devices()}
    assert absent
    for name in absent:
        assert name in message(sb.DeviceError, "argmax", X, device=name)
