"""Elementwise arithmetic gives the oracle's bits, wherever an element and its result lie."""

import functools
import math

import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from elementwise_inputs import (
    ARITHMETIC,
    OPERATIONS,
    all_tuples,
    every_value,
    fma_traps,
    hard_operands,
    mixed,
    operands_for,
    specials,
    typed_operations,
)
from inputs import (
    BFLOAT16,
    COMPLEX,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    LAYOUTS,
    SHORT_LENGTHS,
    THREADS,
    TYPES,
    WRITABLE_LAYOUTS,
)
from oracle import assert_same_bits, bits_of
from storage import OVERLAPS

NAN, INF = math.nan, math.inf
INT8, INT16, UINT8 = np.dtype(np.int8), np.dtype(np.int16), np.dtype(np.uint8)
POOL = 1009

# For tests about positions: each width and each number of operands, and a result of another type.
SAMPLE = [
    ("subtract", INT8),
    ("divide", FLOAT16),
    ("fma", FLOAT32),
    ("exp", FLOAT32),
    ("subtract", FLOAT64),
    ("abs", COMPLEX[0]),
    ("multiply", COMPLEX[1]),
]
each_sample = pytest.mark.parametrize(("op", "dtype"), SAMPLE, ids=str)


@functools.cache
def pool(op, dtype):
    operands = operands_for(op, dtype, POOL)
    return operands, getattr(oracle, op)(*operands)


def drawn(op, dtype, shape):
    """Operands of any size and their result, with no more work for the oracle."""
    operands, want = pool(op, dtype)
    picks = np.random.default_rng(0).integers(POOL, size=shape)
    return [one[picks] for one in operands], want[picks]


def operations_on(dtype):
    return [op for op, accepted in typed_operations(OPERATIONS) if accepted == dtype]


@pytest.mark.parametrize("dtype", [FLOAT64, COMPLEX[0]], ids=str)
@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("add", [[3, 6], [9, 12]]),
        ("subtract", [[-1, -2], [-3, -4]]),
        ("multiply", [[2, 8], [18, 32]]),
        ("divide", [[0.5, 0.5], [0.5, 0.5]]),
    ],
)
def test_float64_and_complex64_are_each_read_as_themselves(device, op, expected, dtype):
    values = np.array([[1, 2], [3, 4]])
    a, b, want = values.astype(dtype), (2 * values).astype(dtype), np.array(expected, dtype)
    resident = sb.to_device(a.copy(), device)
    assert getattr(sb, op)(a, b, out=a, device=device) is a
    assert getattr(sb, op)(resident, b, out=resident) is resident
    assert_same_bits((a, resident.numpy(), b), (want, want, (2 * values).astype(dtype)))

    other = COMPLEX[0] if dtype == FLOAT64 else FLOAT64
    with pytest.raises(TypeError, match=f"^{op}: out is {other} but .* is {dtype}; .*astype"):
        getattr(sb, op)(a, b, out=a.view(other), device=device)
    assert_same_bits(a, want)


@pytest.mark.parametrize(
    ("op", "dtype", "operands", "expected"),
    [
        ("add", "float32", (2**24, 1), 2**24),
        ("add", "float32", (2**24 + 2, 1), 2**24 + 4),
        ("add", "float16", (65504, 16), INF),
        ("add", "float32", (-0.0, -0.0), -0.0),
        ("add", "int8", (127, 1), -128),
        ("add", "bool", (True, True), True),
        ("subtract", "float64", (1, 1), 0.0),
        ("subtract", "float32", (INF, INF), NAN),
        ("subtract", "uint64", (0, 1), 2**64 - 1),
        ("multiply", "float32", (3 * 2.0**-149, 0.5), 2.0**-148),
        ("multiply", "float64", (-0.0, INF), NAN),
        ("multiply", "uint16", (65535, 65535), 1),
        ("divide", "float32", (1, -0.0), -INF),
        ("divide", "float32", (1, 2.0**127), 2.0**-127),
        ("fma", "float32", (4097, 4097, -(4096 * 4098)), 1),
        ("fma", "float32", (2.0**127, 2, -(2.0**127)), 2.0**127),
        ("maximum", "float32", (-0.0, 0.0), 0.0),
        ("maximum", "float16", (INF, -NAN), NAN),
        ("minimum", "float64", (0.0, -0.0), -0.0),
        ("minimum", "uint32", (2**31, 1), 1),
        ("negative", "float32", (0.0,), -0.0),
        ("negative", "float32", (NAN,), -NAN),
        ("abs", "int32", (-(2**31),), -(2**31)),
        ("sqrt", "float32", (-0.0,), -0.0),
        ("sqrt", "float64", (-5e-324,), NAN),
    ],
    ids=str,
)
def test_known_answers(device, op, dtype, operands, expected):
    got = getattr(sb, op)(*(np.full(3, one, dtype) for one in operands), device=device)
    assert_same_bits(got, np.full(3, expected, dtype))


@pytest.mark.parametrize(("op", "dtype"), typed_operations(ARITHMETIC), ids=str)
def test_hard_operands_of_every_type(assert_matches_oracle, op, dtype):
    operands = hard_operands(dtype, ARITHMETIC[op][0])
    assert_matches_oracle(op, *operands)
    assert_matches_oracle(op, *(one[::-1] for one in reversed(operands)))


@pytest.mark.parametrize("dtype", [INT8, UINT8], ids=str)
def test_every_pair_of_bytes(assert_matches_oracle, dtype):
    x, y = all_tuples(every_value(dtype), 2)
    for op in ("add", "subtract", "multiply", "maximum", "minimum"):
        assert_matches_oracle(op, x, y)
    assert_matches_oracle("fma", x, y, mixed(dtype, x.shape))


@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16, INT16], ids=str)
def test_every_16_bit_operand(assert_matches_oracle, dtype):
    for op in operations_on(dtype):
        if op in ("negative", "abs", "sqrt"):
            assert_matches_oracle(op, every_value(dtype))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_fma_rounds_only_once(assert_matches_oracle, dtype):
    assert_matches_oracle("fma", *fma_traps(dtype))


def test_any_nonzero_byte_is_true(device):
    x, y = (np.tile(one, 70) for one in all_tuples(np.array([0, 1, 2, 255], np.uint8), 2))
    for op in ("add", "multiply", "maximum", "minimum"):
        got = getattr(sb, op)(x.view(bool), y.view(bool), device=device)
        assert_same_bits(got, getattr(oracle, op)(x != 0, y != 0), op)
    assert_same_bits(sb.add(x.view(bool), y, device=device), oracle.add(x != 0, y))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_length_is_written_to_its_end_and_no_further(device, dtype):
    for op in operations_on(dtype):
        lengths = SHORT_LENGTHS if op in ARITHMETIC else [*SHORT_LENGTHS[:19], 1025, 4097]
        operands, want = drawn(op, dtype, max(lengths) + 70)
        untouched = np.full(want.nbytes, 0xA5, np.uint8).view(want.dtype)
        for turn, length in enumerate(lengths):
            part = np.s_[turn % 4 : turn % 4 + length]
            memory, expected = untouched[: length + 70].copy(), untouched[: length + 70].copy()
            expected[part] = want[part]
            getattr(sb, op)(*(one[part] for one in operands), out=memory[part], device=device)
            assert_same_bits(memory, expected, f"{op} of {length} elements")


@pytest.mark.parametrize("dtype", [*FLOATS, *COMPLEX, INT8], ids=str)
def test_a_result_is_the_same_in_the_body_in_the_tail_and_alone(device, dtype):
    awkward = specials(dtype)[::41] if dtype.kind == "c" else specials(dtype)
    for op in operations_on(dtype):
        function = functools.partial(getattr(sb, op), device=device)
        operands = [
            np.concatenate([np.roll(awkward, turn), others[:9]])
            for turn, others in enumerate(pool(op, dtype)[0])
        ]
        want = getattr(oracle, op)(*operands)
        body = function(*(np.repeat(one, 64) for one in operands))
        assert_same_bits(body, np.repeat(want, 64), f"{op} in the body")
        for at in range(len(want)):
            alone = function(*(one[at, ...] for one in operands))
            assert_same_bits(alone, want[at, ...], f"{op} alone")
            tail = function(*(np.append(np.ones(64, dtype), one[at]) for one in operands))
            assert_same_bits(tail[-1:], want[at : at + 1], f"{op} in the tail")


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_empty_input(assert_matches_oracle, dtype):
    for op in operations_on(dtype):
        for shape in ((0,), (3, 0, 2)):
            assert_matches_oracle(op, *[np.empty(shape, dtype)] * OPERATIONS[op][0])


@pytest.mark.parametrize(
    "shapes",
    [
        ((), (1100,), ()),
        ((1,), (1, 1), (1, 1, 1)),
        ((37, 70), (70,), (37, 1)),
        ((37, 1), (1, 70), ()),
        ((1100, 3), (3,), (1100, 1)),
        ((3, 2500), (3, 1), (2500,)),
        ((5, 1, 19), (7, 1), (5, 7, 19)),
        ((2, 1, 3, 1, 2, 1, 3, 1, 2), (3, 1, 2, 1, 2, 1, 2, 1), (2,)),
        ((4, 0), (4, 1), (1,)),
        ((0, 1), (1, 5), ()),
    ],
    ids=str,
)
def test_broadcasting(assert_matches_oracle, shapes):
    for op, dtype in SAMPLE:
        count = OPERATIONS[op][0]
        operands = [mixed(dtype, shape, seed) for seed, shape in enumerate(shapes[:count])]
        for turn in range(count if count > 1 else 0):
            assert_matches_oracle(op, *operands[turn:], *operands[:turn])


def test_the_highest_rank_with_no_axes_to_merge(assert_matches_oracle):
    x, y = mixed(FLOAT32, (2, 1, 1, 1) * 8), mixed(FLOAT32, (1, 1, 1, 1, 1, 1, 2, 1) * 4, seed=1)
    assert_matches_oracle("subtract", x, y)
    assert_matches_oracle("subtract", x.T, y)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_the_operands(device, layout):
    for op, dtype in SAMPLE:
        operands, want = drawn(op, dtype, (5, 37, 70))
        views, want = [LAYOUTS[layout](one) for one in operands], LAYOUTS[layout](want)
        assert_same_bits(getattr(sb, op)(*views, device=device), want, op)
        for at in range(len(views) if len(views) > 1 else 0):
            one_view = [one if i == at else one.copy() for i, one in enumerate(views)]
            assert_same_bits(getattr(sb, op)(*one_view, device=device), want, f"{op}, view {at}")


@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS)
def test_layouts_of_out(device, layout):
    for op, dtype in SAMPLE:
        operands, want = drawn(op, dtype, (5, 37, 70))
        operands, want = [LAYOUTS[layout](one).copy() for one in operands], LAYOUTS[layout](want)
        memory, expected = np.ones((2, 5, 37, 70), want.dtype)
        out = LAYOUTS[layout](memory)
        LAYOUTS[layout](expected)[...] = want
        assert getattr(sb, op)(*operands, out=out, device=device) is out
        assert_same_bits((out, memory), (want, expected), op)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_operands_that_are_promoted(assert_matches_oracle, layout):
    for types in [(INT8, UINT8), (FLOAT16, FLOAT64), (COMPLEX[0], FLOAT32)]:
        x, y = (LAYOUTS[layout](mixed(one, (3, 19, 70))) for one in types)
        assert_matches_oracle("subtract", x, y[0].copy())


@each_sample
@pytest.mark.parametrize(("read", "written"), OVERLAPS, ids=str)
def test_out_may_lie_anywhere(device, op, dtype, read, written):
    memory = mixed(dtype, (4, 600))
    want = memory.copy()
    others = [mixed(dtype, memory[:, read].shape, seed) for seed in range(1, OPERATIONS[op][0])]
    result_part = np.real if op == "abs" else np.asarray
    for at in range(len(others) + 1):
        for rows in (0, slice(1, None)):
            operands = [one[rows] for one in others]
            operands.insert(at, memory[rows, read])
            result_part(want)[rows, written] = getattr(oracle, op)(*operands)
            getattr(sb, op)(*operands, out=result_part(memory)[rows, written], device=device)
            assert_same_bits(memory, want, f"operand {at}")


@pytest.mark.parametrize(
    "views",
    [
        pytest.param(lambda x: (x, x, x), id="all the same"),
        pytest.param(lambda x: (x, x.T, x), id="transposed input"),
        pytest.param(lambda x: (x, x, x.T), id="transposed out"),
        pytest.param(lambda x: (x, x[0], x), id="its own first row"),
        pytest.param(lambda x: (x[:, :1], x, x), id="its own first column"),
        pytest.param(lambda x: (x, x[0, 0, ...], x), id="its own first element"),
        pytest.param(lambda x: (x[:-2], x[2:], x[1:-1]), id="ahead of one, behind the other"),
        pytest.param(lambda x: (x[::-1], x[:, ::-1], x), id="mirrored"),
    ],
)
@pytest.mark.parametrize("dtype", [INT16, FLOAT32, COMPLEX[1]], ids=str)
def test_out_may_overlap_every_input(device, dtype, views):
    memory = np.random.default_rng(0).integers(1, 99, (70, 70)).astype(dtype)
    want = memory.copy()
    *operands, out = views(want)
    oracle.multiply(*operands, out=out)
    *operands, out = views(memory)
    sb.multiply(*operands, out=out, device=device)
    assert_same_bits(memory, want)


def test_out_may_be_an_inputs_bytes_in_another_type(device):
    out = mixed(FLOAT64, 3000)
    y = mixed(FLOAT64, 3000, seed=1)
    for x in (out.view(np.float32)[:3000], out.view(np.float32)[::2], out.view(FLOAT16)[-3000:]):
        want = oracle.add(x, y)
        assert_same_bits(sb.add(x, y, out=out, device=device), want)
    z = mixed(COMPLEX[0], 3000)
    want = oracle.abs(z)
    assert_same_bits(sb.abs(z, out=z.view(np.float32)[3000:], device=device), want)


def test_the_inputs_are_left_alone_and_share_nothing_with_the_result(device):
    for op, dtype in [*SAMPLE, ("abs", UINT8), ("abs", np.dtype(bool))]:
        operands, _ = drawn(op, dtype, 1100)
        before = tuple(one.copy() for one in operands)
        getattr(sb, op)(*operands, device=device)[...] = 0
        assert_same_bits(tuple(operands), before, op)


@each_sample
def test_threads_never_change_a_bit(device, set_threads, op, dtype):
    # Enough bytes for the work to be shared out.
    operands, want = drawn(op, dtype, (max(1500 // dtype.itemsize, 200), 701))
    transposed = [np.asfortranarray(operands[0]), *operands[1:]]
    for threads in THREADS:
        set_threads(threads)
        assert_same_bits(getattr(sb, op)(*operands, device=device), want, f"{threads} threads")
        if threads == 3:
            assert_same_bits(getattr(sb, op)(*transposed, device=device), want, "transposed")


@pytest.mark.parametrize("threads", THREADS)
def test_threads_never_read_what_another_has_written(device, set_threads, threads):
    set_threads(threads)
    x = np.random.default_rng(0).integers(-(2**20), 2**20, 400_001, np.int32)
    want = x.copy()
    want[1:] -= want[:-1].copy()
    sb.subtract(x[1:], x[:-1], out=x[1:], device=device)
    assert_same_bits(x, want)
    sb.add(x, x, out=x, device=device)
    assert_same_bits(x, want + want)


@pytest.mark.parametrize("op", ["add", "multiply", "divide", "maximum", "fma", "sqrt", "expm1"])
def test_the_callers_flush_to_zero_is_ignored(device, op):
    for dtype in (BFLOAT16, FLOAT32, FLOAT64):
        subnormals = oracle.from_bits(np.arange(1, 100), dtype)
        operands = [subnormals, np.ones_like(subnormals), subnormals][: OPERATIONS[op][0]]
        if op in ("add", "maximum"):
            operands[1] = subnormals[::-1]
        want = getattr(oracle, op)(*operands)
        assert bits_of(want).all()
        assert torch.set_flush_denormal(True)
        try:
            got = getattr(sb, op)(*operands, device=device)
        finally:
            torch.set_flush_denormal(False)
        assert_same_bits(got, want)
