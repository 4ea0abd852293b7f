"""What the elementwise operations accept, the type that they give, and how they refuse."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from elementwise_inputs import OPERATIONS, mixed, operands_for, typed_operations
from inputs import BFLOAT16, COMPLEX, FLOAT16, FLOAT32, FLOAT64, FLOATS, INTEGERS, TYPES
from oracle import assert_same_bits
from storage import big_endian, from_torch, packed_field, read_only, to_torch, unaligned

NAN, INF = math.nan, math.inf
BINARY = [op for op, (count, _) in OPERATIONS.items() if count == 2]

# Written out, so that it does not rest on the oracle. A dash is a TypeError.
PROMOTIONS = """
        b    i8   i16  i32  i64  u8   u16  u32  u64  f16  bf16 f32  f64  c64  c128
  b     b    i8   i16  i32  i64  u8   u16  u32  u64  f16  bf16 f32  f64  c64  c128
  i8    i8   i8   i16  i32  i64  i16  i32  i64  -    -    -    -    -    -    -
  i16   i16  i16  i16  i32  i64  i16  i32  i64  -    -    -    -    -    -    -
  i32   i32  i32  i32  i32  i64  i32  i32  i64  -    -    -    -    -    -    -
  i64   i64  i64  i64  i64  i64  i64  i64  i64  -    -    -    -    -    -    -
  u8    u8   i16  i16  i32  i64  u8   u16  u32  u64  -    -    -    -    -    -
  u16   u16  i32  i32  i32  i64  u16  u16  u32  u64  -    -    -    -    -    -
  u32   u32  i64  i64  i64  i64  u32  u32  u32  u64  -    -    -    -    -    -
  u64   u64  -    -    -    -    u64  u64  u64  u64  -    -    -    -    -    -
  f16   f16  -    -    -    -    -    -    -    -    f16  f32  f32  f64  c64  c128
  bf16  bf16 -    -    -    -    -    -    -    -    f32  bf16 f32  f64  c64  c128
  f32   f32  -    -    -    -    -    -    -    -    f32  f32  f32  f64  c64  c128
  f64   f64  -    -    -    -    -    -    -    -    f64  f64  f64  f64  c128 c128
  c64   c64  -    -    -    -    -    -    -    -    c64  c64  c64  c128 c64  c128
  c128  c128 -    -    -    -    -    -    -    -    c128 c128 c128 c128 c128 c128
"""


def promotions():
    header, *rows = (line.split() for line in PROMOTIONS.strip().splitlines())
    types = dict(zip(header, TYPES, strict=True)) | {"-": None}
    return {
        (types[left], types[right]): types[result]
        for left, *results in rows
        for right, result in zip(header, results, strict=True)
    }


def message(error, op, *operands, **options):
    with pytest.raises(error, match=f"^{op}: ") as raised:
        getattr(sb, op)(*operands, **options)
    return str(raised.value)


def assert_as_the_oracle(op, *operands, device=None):
    """The same bits, or the same kind of error."""
    try:
        want = getattr(oracle, op)(*operands)
    except (TypeError, ValueError) as error:
        message(type(error), op, *operands, device=device)
    else:
        shown = [getattr(one, "dtype", one) for one in operands]
        assert_same_bits(getattr(sb, op)(*operands, device=device), want, f"{op} of {shown}")


def test_the_promotion_table():
    table = promotions()
    assert len(table) == len(TYPES) ** 2
    for (left, right), result in table.items():
        # The shape of an array has no say, though in PyTorch that of a 0-d one has.
        for y in (np.ones(2, right), np.ones((), right), right.type(1)):
            if result is None:
                text = message(TypeError, "multiply", np.ones(2, left), y)
                assert f"{left} and {right}" in text
                assert "astype" in text
            else:
                assert_same_bits(sb.multiply(np.ones(2, left), y), np.ones(2, result))


@pytest.mark.parametrize("left", TYPES, ids=str)
def test_promoted_operands_keep_their_values(assert_matches_oracle, left):
    table = promotions()
    for right in TYPES:
        result = table[left, right]
        if result is not None and left != right:
            x, y = mixed(left, 131), mixed(right, 131, seed=1)
            for op in BINARY:
                if (op, result) in typed_operations({op: OPERATIONS[op]}):
                    assert_matches_oracle(op, x, y)
            assert_matches_oracle("add", x, y[:1])


@pytest.mark.parametrize(
    "types",
    [
        ("int8", "uint8", "uint16"),
        ("bool", "bool", "uint8"),
        ("float16", "bfloat16", "float16"),
        ("bool", "float16", "float64"),
        ("int8", "uint8", "uint64"),
        ("bool", "int8", "float32"),
        ("float32", "float32", "complex64"),
    ],
    ids=str,
)
def test_fma_promotes_its_three_operands_together(device, types):
    operands = [mixed(np.dtype(one), 131, seed) for seed, one in enumerate(types)]
    for order in itertools.permutations(operands):
        assert_as_the_oracle("fma", *order, device=device)


@pytest.mark.parametrize("op", OPERATIONS)
def test_a_type_that_an_operation_lacks_is_named(op):
    accepted = [dtype for _, dtype in typed_operations({op: OPERATIONS[op]})]
    for dtype in TYPES:
        operands = [np.ones(2, dtype)] * OPERATIONS[op][0]
        if dtype in accepted:
            assert_as_the_oracle(op, *operands)
        else:
            text = message(TypeError, op, *operands)
            assert dtype.name in text
            assert dtype.kind == "c" or "astype" in text
            message(TypeError, op, *(one[:0] for one in operands))


@pytest.mark.parametrize(
    ("x", "y", "want"),
    [
        (np.float16(1e-3), 65536.0, np.float16(65.5625)),
        (np.float16(1), 1 + 2**-11 + 2**-40, np.float16(1)),
        (np.float16(1), 70_000, np.float16(INF)),
        (np.float32(1), 0.1, np.float32(0.1)),
        (np.float32(1), 2**60 + 2**36 + 1, np.float32(2**60 + 2**37)),
        (np.float32(1), 2**100 + 2**76 + 1, np.float32(2.0**100 + 2.0**77)),
        (np.float32(1), 1e300, np.float32(INF)),
        (np.float32(1), np.float64(0.1), np.float64(0.1)),
        (np.float32(1), np.complex128(0.1), np.complex128(0.1)),
        (np.float32(1), [0.1], np.array([0.1])),
        (np.float16(1), ml_dtypes.bfloat16(3), np.float32(3)),
        (np.float16(2), 0.1j, np.complex64(0.2j)),
        (np.float64(2), 0.1j, np.complex128(0.2j)),
        (np.int8(100), 2, np.int8(-56)),
        (np.int8(100), np.int64(2), np.int64(200)),
        (np.int8(100), [2], np.array([200])),
        (np.uint64(1), 2**64 - 1, np.uint64(2**64 - 1)),
        (np.True_, 7, np.int64(7)),
        (np.True_, False, np.False_),
    ],
    ids=repr,
)
def test_known_answers_with_scalars(device, x, y, want):
    for operands in ((x, y), (y, x), (np.array(x), y)):
        assert_same_bits(sb.multiply(*operands, device=device), np.array(want))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_python_scalars_on_either_side(device, dtype):
    x = mixed(dtype, 67)
    scalars = [True, 0, 3, -1, 200, 2**40 + 1, 0.1, -0.0, 1e-42, 1e39, -INF, -NAN, 0.1 - 3j]
    for scalar, op in itertools.product(scalars, BINARY):
        assert_as_the_oracle(op, x, scalar, device=device)
        if op in ("subtract", "divide"):
            assert_as_the_oracle(op, scalar, x, device=device)


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype(np.uint8), np.dtype(np.int64)], ids=str)
def test_python_scalars_in_every_place_of_a_long_fma(device, dtype):
    arrays = operands_for("fma", dtype, 1100)
    scalars = (3, 7, 100) if dtype in INTEGERS else (0.1, -3, 1e-3)
    for operands in itertools.product(*zip(arrays, scalars, strict=True)):
        assert_as_the_oracle("fma", *operands, device=device)


@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16], ids=str)
def test_a_16_bit_array_meets_a_scalar_in_float32(device, dtype):
    x = mixed(dtype, 3000)
    want = oracle.astype(oracle.multiply(oracle.astype(x, FLOAT32), np.float32(0.1)), dtype)
    assert oracle.digest(want) != oracle.digest(oracle.multiply(x, dtype.type(0.1)))
    assert_same_bits(sb.multiply(x[::-1], 0.1, device=device), want[::-1])
    assert_same_bits(sb.multiply(x, 0.1, out=x, device=device), want)


@pytest.mark.parametrize("op", OPERATIONS)
def test_python_scalars_alone(device, op):
    scalars = [True, -3, 2**63, 0.7, 2 - 1j]
    for operands in itertools.combinations_with_replacement(scalars, OPERATIONS[op][0]):
        assert_as_the_oracle(op, *operands, device=device)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_an_int_must_fit_an_integer_type(dtype):
    x, info = np.zeros(2, dtype), np.iinfo(dtype)
    for end, beyond in ((info.min, info.min - 1), (info.max, info.max + 1)):
        assert_same_bits(sb.add(x, end), np.full(2, end, dtype))
        assert dtype.name in message(ValueError, "add", x, beyond)
        assert dtype.name in message(ValueError, "maximum", beyond, x[:0])
    assert dtype.name in message(ValueError, "add", x, 10**5000)


@pytest.mark.parametrize(
    ("dtype", "digits", "overflow"),
    [(BFLOAT16, 24, 128), (FLOAT32, 24, 128), (FLOAT64, 53, 1024), (COMPLEX[0], 24, 128)],
    ids=str,
)
def test_a_huge_int_is_rounded_once_and_must_stay_finite(dtype, digits, overflow):
    x = np.zeros(2, dtype)
    first_infinite = 2**overflow - 2 ** (overflow - digits - 1)
    ties = [2**top + odd * 2 ** (top - digits) for top in (62, 63, 64, 65, 127) for odd in (1, 3)]
    for sign in (1, -1):
        for number in (first_infinite - 1, *(tie + step for tie in ties for step in (-1, 0, 1))):
            assert_same_bits(sb.add(x, sign * number), oracle.add(x, sign * number), hex(number))
        assert "fit" in message(ValueError, "add", x, sign * first_infinite)


@pytest.mark.parametrize("dtype", ["bool", "int32", "uint8"])
@pytest.mark.parametrize("scalar", [2.0, 2j])
def test_a_floating_scalar_does_not_promote_integers(dtype, scalar):
    text = message(TypeError, "multiply", np.ones(2, dtype), scalar)
    assert [word for word in (dtype, type(scalar).__name__, "astype") if word not in text] == []


@pytest.mark.parametrize(
    "shapes", [((2,), (3,)), ((2, 3), (2,)), ((0,), (2,)), ((2, 1), (1, 3), (4,))], ids=str
)
def test_shapes_that_do_not_broadcast(shapes):
    op = "add" if len(shapes) == 2 else "fma"
    assert "broadcast" in message(ValueError, op, *map(np.ones, shapes))


@pytest.mark.parametrize(
    "bad",
    [
        pytest.param(np.ma.masked_array([1.0, 9.0], mask=[False, True]), id="masked"),
        pytest.param(np.array([1.0, None]), id="object"),
        pytest.param(np.ones(2, np.longdouble), id="long double"),
        pytest.param(np.ones(2, ml_dtypes.float8_e4m3fn), id="float8"),
        pytest.param(np.zeros(2, "V2"), id="bytes"),
        pytest.param(torch.ones(2, requires_grad=True), id="gradient"),
        "text",
        None,
    ],
)
def test_operands_that_would_be_misread_are_refused(bad):
    message(TypeError, "exp", bad)
    message(TypeError, "add", np.ones(2), bad)
    message(TypeError, "add", torch.ones(2), bad)
    message(TypeError, "fma", 1.0, bad, np.ones(2))


@pytest.mark.parametrize("storage", [unaligned, packed_field, big_endian, read_only])
@pytest.mark.parametrize("dtype", [np.dtype(np.int16), FLOAT32, COMPLEX[0]], ids=str)
def test_unusual_numpy_storage(device, dtype, storage):
    x, y = operands_for("subtract", dtype, (3, 70))
    for operands in ((storage(x), y), (x, storage(y))):
        assert_same_bits(sb.subtract(*operands, device=device), oracle.subtract(x, y))


def sevens(shape=(2, 3), dtype=np.float32):
    return np.full(shape, 7, dtype)


@pytest.mark.parametrize("op", ["add", "fma", "negative", "exp"])
@pytest.mark.parametrize(
    ("out", "error", "named"),
    [
        (sevens(dtype=np.float64), TypeError, "float64.*float32"),
        (sevens(dtype=np.float16), TypeError, "float16.*float32"),
        (sevens(dtype=np.int32), TypeError, "int32.*float32"),
        (sevens(dtype=np.complex64), TypeError, "complex64.*float32"),
        (sevens((3, 2)), ValueError, "shape"),
        (sevens((3,)), ValueError, "shape"),
        (sevens((1, 2, 3)), ValueError, "shape"),
        (sevens((4, 2, 3)), ValueError, "shape"),
        (big_endian(sevens()), ValueError, "byte order"),
        (unaligned(sevens()), ValueError, "aligned"),
        (read_only(sevens()), ValueError, "read-only"),
        (np.lib.stride_tricks.as_strided(sevens(), strides=(8, 4)), ValueError, "overlaps itself"),
        (torch.full((3,), 7.0).expand(2, 3), ValueError, "overlaps itself"),
        (torch.full((2, 3), 7.0, dtype=torch.float64), TypeError, "float64.*float32"),
        (torch.full((2, 3), 7.0, requires_grad=True), TypeError, "gradient"),
        (np.ma.masked_array(sevens()), TypeError, "mask"),
        (sevens().tolist(), ValueError, "list"),
    ],
)
def test_an_unusable_out_is_left_untouched(device, op, out, error, named):
    operands = [np.ones((2, 3), np.float32)] * OPERATIONS[op][0]
    with pytest.raises(error, match=f"^{op}: .*{named}"):
        getattr(sb, op)(*operands, out=out, device=device)
    assert (np.array(out if isinstance(out, list) else out.tolist()) == 7).all()


@pytest.mark.parametrize(
    ("y", "options", "error"),
    [
        (np.ones(4, np.int8), {}, ValueError),
        (np.ones(3, np.float32), {}, TypeError),
        (np.ones(3, np.uint8), {}, TypeError),
        (np.ones((4, 2, 3), np.int8), {}, ValueError),
        (128, {}, ValueError),
        (0.5, {}, TypeError),
        (1, {"device": "opencl:99"}, sb.DeviceError),
    ],
)
def test_an_error_in_place_changes_nothing(device, y, options, error):
    x = sevens(dtype=np.int8)
    resident = sb.to_device(x.copy(), device)
    for one in (x, resident):
        message(error, "add", one, y, out=one, **{"device": device, **options})
    assert_same_bits((x, resident.numpy()), (sevens(dtype=np.int8),) * 2)


def test_the_message_for_a_mismatched_out():
    assert (
        message(TypeError, "add", np.ones(2), np.ones(2), out=np.ones(2, np.complex64))
        == "add: out is complex64 but float64 + float64 is float64; convert with astype"
    )


def test_the_out_of_a_complex_abs_is_real():
    z = np.array([3 + 4j], np.complex64)
    assert "float32" in message(TypeError, "abs", z, out=z)
    assert_same_bits(z, np.array([3 + 4j], np.complex64))


def test_out_may_be_empty_or_have_no_axes(device):
    point, nothing = sevens(()), sevens((0, 3))
    assert sb.add(point, 1, out=point, device=device) is point
    assert sb.add(nothing, point, out=nothing, device=device) is nothing
    assert_same_bits(point, np.array(8, np.float32))
    total = np.zeros(())
    assert sb.add(1.5, 2, out=total, device=device) is total
    assert total == 3.5


@pytest.mark.parametrize("dtype", TYPES[:-1], ids=str)
def test_torch_in_torch_out(device, dtype):
    x, y = operands_for("multiply", dtype, (3, 70))
    for operands in ((to_torch(x), to_torch(y)), (to_torch(x), y)):
        got = sb.multiply(*operands, device=device)
        assert_same_bits(from_torch(got), oracle.multiply(x, y))
    assert_same_bits(sb.multiply(x, to_torch(y), device=device), oracle.multiply(x, y))
    assert_same_bits(from_torch(sb.add(True, to_torch(y), device=device)), oracle.add(True, y))


def test_a_tensor_with_no_axes_keeps_its_type():
    got = sb.add(torch.ones(2), torch.tensor(0.1, dtype=torch.float64))
    assert_same_bits(from_torch(got), np.full(2, 1.1))


def test_lazy_torch_views_are_read_as_their_values_and_never_written():
    z = torch.tensor([1 + 2j, 3 - 4j])
    assert sb.add(z, z.conj()).tolist() == [2, 6]
    assert sb.negative(z.conj().imag).tolist() == [2, -4]
    assert "lazy" in message(ValueError, "add", z, z, out=z.conj())
    assert z.tolist() == [1 + 2j, 3 - 4j]


def test_out_may_be_a_torch_tensor(device):
    x, y = operands_for("divide", FLOAT32, (3, 70))
    out, first = torch.zeros(70, 3).T, to_torch(x.copy())
    assert sb.divide(x, y, out=out, device=device) is out
    assert sb.divide(first, to_torch(y), out=first, device=device) is first
    assert_same_bits((out.numpy(), first.numpy()), (oracle.divide(x, y),) * 2)


def test_autograd_learns_that_out_was_overwritten():
    weight, x = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * x).sum()
    sb.add(x, x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_parameter_may_be_updated_under_no_grad():
    weight = torch.ones(3, requires_grad=True)
    with torch.no_grad():
        assert sb.fma(torch.ones(3), -0.25, weight, out=weight) is weight
    assert weight.tolist() == [0.75] * 3


def test_results_stay_on_the_device(device):
    x, y, z = operands_for("fma", FLOAT32, (3, 500))
    a, b = sb.to_device(x, device), sb.to_device(y[0], device)
    half = sb.to_device(np.float32(0.5), device)
    results = sb.fma(a, b, z), sb.subtract(1, a), sb.multiply(half, a), sb.tanh(sb.negative(a))
    assert [one.device for one in results] == [device] * 4
    assert_same_bits(
        tuple(one.numpy() for one in results),
        (
            oracle.fma(x, y[0], z),
            oracle.subtract(1, x),
            oracle.multiply(0.5, x),
            oracle.tanh(oracle.negative(x)),
        ),
    )


def test_operands_out_and_the_work_may_each_be_on_another_device(device):
    x, y = operands_for("subtract", FLOAT32, 1100)
    want = oracle.subtract(x, y)
    for first, second, target, worker in itertools.product(["cpu:reference", device], repeat=4):
        a, b = sb.to_device(x, first), sb.to_device(y, second)
        got, out = sb.subtract(a, b, device=worker), sb.to_device(np.zeros_like(x), target)
        assert got.device == first
        assert sb.subtract(a, b, out=out, device=worker) is out
        assert_same_bits((got.numpy(), out.numpy()), (want, want))


@pytest.mark.parametrize("op", OPERATIONS)
def test_a_device_that_is_not_there(op):
    operands = [np.ones(2)] * OPERATIONS[op][0]
    assert "opencl:99" in message(sb.DeviceError, op, *operands, device="opencl:99")


@pytest.mark.parametrize("axes", [(1, 0, 2), (2, 1, 0), (1, 2, 0)], ids=str)
def test_a_new_result_lies_in_memory_as_numpy_would_lay_it(axes):
    x = np.arange(120, dtype=np.float32).reshape(3, 4, 10)[..., ::2].transpose(axes)
    row = np.ones(x.shape[-1], np.float32)
    for got, expected in [
        (sb.add(x, row), x + row),
        (sb.multiply(2, x), 2 * x),
        (sb.astype(x, "float64"), x.astype(np.float64)),
    ]:
        assert_same_bits(got, expected)
        assert got.strides == expected.strides
