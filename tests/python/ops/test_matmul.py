"""matmul gives the bits of its recipe for any shape, layout, device and number of threads."""

import functools
import itertools

import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from elementwise_inputs import exponent_range, fma_traps, hard_operands, mixed, with_exponents
from inputs import (
    BFLOAT16,
    COMPLEX,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    THREADS,
    WRITABLE_LAYOUTS,
    largest,
    least,
    precision,
)
from oracle import assert_same_bits
from storage import OVERLAPS, big_endian, from_torch, packed_field, read_only, to_torch, unaligned

TILE_EDGES = [1, 3, 4, 5, 6, 12, 13, 16, 17, 32, 33, 64, 65, 129]
BLOCK_EDGES = [1, 2, 15, 16, 17, 255, 256, 257, 511, 512, 513, 769, 1025]

each_type = pytest.mark.parametrize("dtype", FLOATS, ids=str)
each_working_type = pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)


def noise(shape, dtype=FLOAT32, seed=0):
    return np.asarray(np.random.default_rng(seed).standard_normal(shape)).astype(dtype)


def pair(m, k, n, dtype=FLOAT32):
    return noise((m, k), dtype, seed=1), noise((k, n), dtype, seed=2)


def column_major(x):
    return np.ascontiguousarray(x.swapaxes(-1, -2)).swapaxes(-1, -2)


@pytest.fixture
def assert_product(assert_matches_oracle):
    def check(x, y, bias=None):
        assert_matches_oracle("matmul", x, y, *([] if bias is None else [bias]))

    return check


@functools.cache
def solved(m, k, n, dtype):
    (x, y), bias = pair(m, k, n, dtype), noise((m, n), dtype, seed=3)
    return x, y, bias, oracle.matmul(x, y, bias)


@each_type
def test_rows_and_columns_around_the_edges_of_tiles(device, dtype):
    x, y, bias, want = solved(129, 259 if dtype == FLOAT32 else 9, 129, dtype)
    for m, n in itertools.product(TILE_EDGES, repeat=2):
        got = sb.matmul(x[:m], y[:, :n].copy(), bias=bias[:m, :n], device=device)
        assert_same_bits(got, want[:m, :n], f"{m} by {n}")


@each_type
def test_shared_axes_around_the_edges_of_blocks(assert_product, dtype):
    for k in BLOCK_EDGES:
        x, y = pair(5, k, 7, dtype)
        assert_product(x, y)
        assert_product(column_major(x), column_major(y))


@each_type
def test_vectors(assert_product, dtype):
    x, y = pair(35, 515, 35, dtype)
    row, column = x[0], y[:, 0].copy()
    assert_product(row, column)
    for store in (np.copy, column_major):
        assert_product(store(x), column, bias=row[:35])
        assert_product(row, store(y), bias=row[:35])


@each_type
def test_special_values(assert_product, dtype):
    for k in (1, 2, 5):
        x, y = mixed(dtype, (37, k)), mixed(dtype, (k, 35), seed=1)
        assert_product(x, y)
        assert_product(x, y, bias=mixed(dtype, (37, 35), seed=2))


@each_type
@pytest.mark.parametrize("value", [np.inf, -np.nan])
def test_a_special_value_stays_in_its_row_or_column(assert_product, dtype, value):
    x, y = pair(7, 258, 19, dtype)
    x[1, 0] = x[3, 255] = x[6, 257] = y[0, 2] = y[256, 15] = y[257, 18] = value
    assert_product(x, y)


@each_type
def test_results_that_underflow_or_overflow(assert_product, dtype):
    rng = np.random.default_rng(0)
    lowest, overflow = exponent_range(dtype)
    for exponent in (lowest // 2 - 2, lowest // 2 + 2, overflow // 2 - 3):
        x, y = (with_exponents(dtype, exponent + rng.integers(3, size=(17, 17)), rng) for _ in "xy")
        assert_product(x, y)


@each_working_type
def test_each_step_is_one_fma(assert_product, dtype):
    for x, y, z in (fma_traps(dtype), (one[::5] for one in hard_operands(dtype, 3))):
        rows, columns = np.stack([z, x], axis=-1), np.stack([np.ones_like(y), y], axis=-1)
        assert_product(rows[:, None, :], columns[:, :, None])
        assert_product(rows[-40:], columns[-40:].T)


def repeated_product(row, column, device, bias=None):
    """The one value of row times column, which every shape of product must agree on."""
    results = [
        sb.matmul(np.tile(row, (m, 1)), np.tile(column[:, None], n), bias=bias, device=device)
        for m, n in ((1, 1), (1, 35), (35, 1), (13, 35))
    ]
    for result in results:
        assert_same_bits(result, np.full_like(result, results[0][0, 0]))
    return results[0].reshape(())


@each_working_type
def test_a_product_is_not_rounded_before_it_is_added(device, dtype):
    step = 2.0 ** (1 - precision(dtype))
    row, column = np.array([[-1, 1 + step], [1, 1 - step]], dtype)
    assert repeated_product(row, column, device) == -step * step


@each_working_type
@pytest.mark.parametrize(
    ("places_of_ones", "kept"),
    [
        ((1, 2), 0),
        ((128, 129), 0),
        ((254, 255), 0),
        ((255, 256), 0),
        ((256, 257), 2),
        ((256, 511), 2),
        ((511, 512), 0),
        ((512, 767), 2),
        ((767, 768), 0),
        ((768, 1024), 0),
        ((1024, 1025), 2),
    ],
    ids=str,
)
def test_blocks_of_256_are_added_in_order(device, dtype, places_of_ones, kept):
    # A one is lost beside the first term, unless it has first met the other in its own block.
    row = np.zeros(1030, dtype)
    row[0] = 2.0 ** precision(dtype)
    row[list(places_of_ones)] = 1
    assert repeated_product(row, np.ones_like(row), device) - row[0] == kept


@each_working_type
def test_the_bias_is_added_last(device, dtype):
    row = np.zeros(257, dtype)
    row[[0, 256]] = np.array([1, -1]) * 2.0 ** (precision(dtype) + 2)
    assert repeated_product(row, np.ones_like(row), device, bias=dtype.type(1)) == 1


@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16], ids=str)
def test_16_bit_results_are_narrowed_once(device, dtype):
    row = np.zeros(257, dtype)
    row[[0, 256]] = 2.0 ** precision(dtype), 1
    got = repeated_product(row, np.ones_like(row), device, bias=dtype.type(1))
    assert float(got) == 2.0 ** precision(dtype) + 2


@each_working_type
def test_an_overflow_is_not_undone(device, dtype):
    row = np.array([1, 1, -1], dtype) * dtype.type(largest(dtype))
    assert repeated_product(row, np.ones_like(row), device) == np.inf


@each_working_type
def test_a_zero_total_is_positive(device, dtype):
    for k, value, bias in itertools.product((1, 256), (-0.0, -least(dtype)), (None, -0.0)):
        row, column = np.full(k, value, dtype), np.full(k, 0.25, dtype)
        bias = None if bias is None else dtype.type(bias)
        assert_same_bits(repeated_product(row, column, device, bias), np.zeros((), dtype))


def test_padding_with_zeros_changes_nothing(device):
    x, y = pair(13, 250, 17)
    want = sb.matmul(x, y, device=device)
    for extra in (1, 6, 7, 300):
        padded = np.pad(x, ((0, 0), (0, extra))), np.pad(y, ((0, extra), (0, 0)))
        assert_same_bits(sb.matmul(*padded, device=device), want)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3, 5, 260), (3, 260, 7)),
        ((3, 5, 9), (9, 7)),
        ((5, 9), (3, 9, 7)),
        ((1, 5, 9), (3, 9, 7)),
        ((2, 1, 5, 9), (3, 9, 7)),
        ((2, 1, 3, 1, 5, 9), (1, 4, 1, 2, 9, 7)),
        ((9,), (2, 3, 9, 7)),
        ((2, 3, 5, 9), (9,)),
        ((1000, 1, 3), (1000, 3, 1)),
        ((70_000, 1, 2), (70_000, 2, 1)),
    ],
    ids=str,
)
def test_batches_broadcast(assert_product, left, right):
    x, y = noise(left, seed=1), noise(right, seed=2)
    assert_product(x, y)
    assert_product(x, y, bias=noise((x @ y).shape, seed=3))


@each_type
def test_empty_axes(assert_product, dtype):
    for left, right in (
        ((0, 3), (3, 4)),
        ((2, 3), (3, 0)),
        ((2, 0), (0, 4)),
        ((0,), (0,)),
        ((0, 2, 3), (3, 4)),
        ((1, 2, 3), (0, 3, 4)),
    ):
        assert_product(np.ones(left, dtype), np.ones(right, dtype))
    assert_product(np.ones((9, 0), dtype), np.ones((0, 35), dtype), bias=mixed(dtype, (9, 35)))


@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32], ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(assert_product, dtype, layout):
    view = LAYOUTS[layout](noise((6, 12, 71), dtype))
    batch, rows, columns = view.shape
    assert_product(view, noise((columns, 19), dtype))
    assert_product(noise((batch, 19, rows), dtype), view)
    assert_product(view, view.swapaxes(1, 2))
    assert_product(*pair(rows, 3, columns, dtype), bias=view[0])
    assert_product(noise((batch, rows, 3), dtype), noise((3, columns), dtype), bias=view)


def test_strides_across_blocks(assert_product):
    x, y = pair(14, 1100, 38)
    assert_product(x[::-2, ::-2], y[::2, ::-2])
    assert_product(np.broadcast_to(x[:, :1], (14, 300)), np.broadcast_to(y[:1], (300, 38)))


@pytest.mark.parametrize("store", [unaligned, packed_field, big_endian, read_only])
def test_any_storage(device, store):
    x, y, bias, want = solved(13, 9, 17, FLOAT32)
    assert_same_bits(sb.matmul(store(x), store(y), bias=store(bias), device=device), want)


@each_type
def test_the_bias_broadcasts(assert_product, dtype):
    x, y = noise((2, 13, 5), dtype), noise((5, 17), dtype)
    for shape in ((), (1,), (17,), (13, 1), (13, 17), (2, 1, 1), (2, 1, 17), (2, 13, 17)):
        assert_product(x, y, bias=noise(shape, dtype))
    assert_product(x, y[:, 0], bias=noise((2, 1), dtype))
    assert_product(x[0, 0], y[:, 0], bias=dtype.type(0.3))


@each_type
def test_a_python_number_as_the_bias(assert_product, dtype):
    for bias in (0.1, 3):
        assert_product(*pair(13, 5, 17, dtype), bias=bias)


def test_types_promote(assert_product):
    x, y = pair(5, 9, 7, FLOAT64)
    for left, right in itertools.permutations(FLOATS, 2):
        assert_product(x.astype(left), y.astype(right))
        assert_product(x.astype(left), y.astype(left), bias=y[0].astype(right))


@pytest.mark.parametrize("dtype", [FLOAT16, FLOAT32], ids=str)
@pytest.mark.parametrize("layout", WRITABLE_LAYOUTS)
def test_out_in_any_layout(device, dtype, layout):
    whole = np.full((6, 12, 71), 7, dtype)
    expected = whole.copy()
    out = LAYOUTS[layout](whole)
    batch, m, n = out.shape
    x, y = noise((batch, m, 258), dtype), noise((258, n), dtype)
    want = sb.matmul(x, y, device="cpu:reference")
    assert sb.matmul(x, y, out=out, device=device) is out
    assert_same_bits(out, want)
    LAYOUTS[layout](expected)[...] = want
    assert_same_bits(whole, expected, "around out")


@pytest.mark.parametrize(("source", "target"), OVERLAPS, ids=str)
def test_out_may_overlap_an_input(device, source, target):
    before, square = pair(600, 20, 20)
    want = before.copy()
    want[target] = oracle.matmul(before[source], square)
    left, right = before.copy(), before.copy()
    sb.matmul(left[source], square, out=left[target], device=device)
    sb.matmul(square.T, right[source].T, out=right[target].T, device=device)
    assert_same_bits((left, right), (want, want))


@pytest.mark.parametrize("bias_in", [lambda x: x, lambda x: x.T, lambda x: x[0], lambda x: x[::-1]])
def test_out_may_overlap_the_bias(device, bias_in):
    (x, y), out = pair(35, 258, 35), noise((35, 35))
    want = oracle.matmul(x, y, bias_in(out))
    sb.matmul(x, y, bias=bias_in(out), out=out, device=device)
    assert_same_bits(out, want)


def test_out_may_be_every_operand(device):
    x = noise((260, 260))
    want = sb.matmul(x, x, bias=x)
    assert_same_bits(sb.matmul(x, x, bias=x, out=x, device=device), want)


def test_an_empty_shared_axis_clears_out(device):
    out = np.full((3, 4), np.nan, FLOAT32)
    sb.matmul(*pair(3, 0, 4), out=out, device=device)
    assert_same_bits(out, np.zeros_like(out))


def test_a_wrong_out_is_left_unchanged(device):
    right = np.full((3, 4), 7, FLOAT32)
    for out, error in (
        (right[:, 1:], ValueError),
        (right.T, ValueError),
        (right[None], ValueError),
        (read_only(right), ValueError),
        (np.lib.stride_tricks.as_strided(right, strides=(0, 4)), ValueError),
        (right.astype(FLOAT64), TypeError),
        (right.astype(np.int32), TypeError),
    ):
        with pytest.raises(error, match="out"):
            sb.matmul(*pair(3, 5, 4), out=out, device=device)
        assert (out == 7).all()


@functools.cache
def large(m, k, n, dtype):
    x, y = pair(m, k, n, dtype)
    want = sb.matmul(x, y, bias=y[0], device="cpu:reference")
    rows, columns = [0, m // 2, m - 1], [0, n // 2, n - 1]
    # The oracle takes its steps along the shared axis one at a time.
    if k < 2000:
        assert_same_bits(
            want[rows][:, columns], oracle.matmul(x[rows], y[:, columns], y[0, columns])
        )
    return x, y, want


@pytest.mark.parametrize(
    ("m", "k", "n", "dtype"),
    [
        (261, 530, 270, FLOAT32),
        (150, 300, 270, FLOAT64),
        (150, 300, 270, BFLOAT16),
        (1, 1030, 4100, FLOAT32),
        (4100, 1030, 1, FLOAT32),
        (4100, 260, 7, FLOAT16),
        (7, 260, 4100, FLOAT32),
        (1030, 3, 1030, FLOAT32),
        (3, 70_000, 5, FLOAT32),
        (5, 25_600, 3, FLOAT64),
        (1, 1_000_003, 1, FLOAT32),
    ],
    ids=str,
)
def test_large_products_with_any_number_of_threads(fast_device, set_threads, m, k, n, dtype):
    x, y, want = large(m, k, n, dtype)
    for count in THREADS if fast_device.startswith("cpu") else [1]:
        set_threads(count)
        assert_same_bits(sb.matmul(x, y, bias=y[0], device=fast_device), want, f"{count} threads")
    got = sb.matmul(column_major(x), column_major(y), bias=y[0], device=fast_device)
    assert_same_bits(got, want, "column-major")


@each_type
def test_a_row_does_not_depend_on_its_batch(device, dtype):
    x, y = pair(66, 300, 35, dtype)
    whole = sb.matmul(x, y, device=device)
    for rows in (0, 65, np.s_[:2], np.s_[5:18], np.s_[::-3]):
        assert_same_bits(sb.matmul(x[rows], y, device=device), whole[rows])
    for shape in ((66, 1), (6, 11), (2, 3, 11)):
        got = sb.matmul(x.reshape(*shape, 300), y, device=device)
        assert_same_bits(got, whole.reshape(*shape, 35))


def test_resident_tensors_stay_where_they_are(device):
    *operands, want = solved(13, 9, 17, FLOAT32)
    x, y, bias = (sb.to_device(one, device) for one in operands)
    got = sb.matmul(x, y, bias=bias)
    assert got.device == x.device
    assert_same_bits(got.numpy(), want)
    assert sb.matmul(x, y, bias=bias, out=bias) is bias
    assert_same_bits(bias.numpy(), want)


@each_type
def test_torch_tensors_in_and_out(device, dtype):
    *operands, want = solved(13, 9, 17, dtype)
    x, y, bias = map(to_torch, operands)
    assert_same_bits(from_torch(sb.matmul(x, y, bias=bias, device=device)), want)
    out = torch.zeros_like(bias)
    assert sb.matmul(x, y, bias=bias, out=out, device=device) is out
    assert_same_bits(from_torch(out), want)


@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS, *COMPLEX], ids=str)
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match=f"^matmul: .*{dtype}"):
        sb.matmul(np.ones((2, 2), dtype), np.ones((2, 2), dtype))


@pytest.mark.parametrize("dtype", [np.int32, np.complex64])
def test_one_operand_of_another_type_is_refused(dtype):
    good, bad = np.ones((2, 2), FLOAT32), np.ones((2, 2), dtype)
    for x, y, bias in ((bad, good, None), (good, bad, None), (good, good, bad)):
        with pytest.raises(TypeError, match=r"^matmul: "):
            sb.matmul(x, y, bias=bias)


@pytest.mark.parametrize(
    ("left", "right", "bias"),
    [
        ((), (), None),
        ((), (1, 3), None),
        ((3, 1), (), None),
        ((3,), (4,), None),
        ((2, 3), (4, 2), None),
        ((2, 1), (3, 2), None),
        ((2, 3), (1, 2), None),
        ((0, 3), (4, 0), None),
        ((2, 2, 3), (3, 3, 4), None),
        ((2, 3), (3, 4), (2,)),
        ((2, 3), (3, 4), (5, 2, 4)),
        ((1, 3), (3, 4), (2, 4)),
        ((2, 3), (3,), (2, 1)),
    ],
    ids=str,
)
def test_shapes_that_do_not_fit(left, right, bias):
    with pytest.raises(ValueError, match=r"^matmul: "):
        sb.matmul(np.ones(left), np.ones(right), bias=None if bias is None else np.ones(bias))


def test_a_result_too_large(device):
    column = np.broadcast_to(np.float32(1), (2**28, 1))
    with pytest.raises(MemoryError):
        sb.matmul(column, column.T, device=device)


@each_working_type
@pytest.mark.parametrize("depth", [1, 7, 256, 515, 1030])
def test_one_row_or_column_against_either_order(assert_product, dtype, depth):
    x, y = pair(2, depth, 37, dtype)
    for matrix in (y, column_major(y)):
        assert_product(x[:1], matrix, noise(37, dtype))
        assert_product(matrix.T, column_major(x)[0])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("rows", [1, 2, 4, 5, 17, 40])
@pytest.mark.parametrize("order", "CF")
def test_few_rows_against_a_large_matrix(fast_device, set_threads, rows, order, dtype):
    draw = np.random.default_rng(rows)
    x, y, bias = (draw.normal(size=s).astype(dtype) for s in ((rows, 531), (531, 301), (301,)))
    y[7, 5], y[530, 300] = np.nan, np.inf
    set_threads(2)
    got = sb.matmul(x, np.asarray(y, order=order), bias=bias, device=fast_device)
    assert sb.digest(got) == sb.digest(sb.matmul(x, y, bias=bias, device="cpu:reference"))


@each_working_type
@pytest.mark.parametrize("columns", [2, 3, 5, 9, 16, 47, 64])
def test_many_rows_against_a_few_columns(fast_device, set_threads, columns, dtype):
    set_threads(3)
    for depth in (1, 3, 259):
        x, y = noise((2, 1100, depth + 1), dtype)[:, ::-2, 1:], noise((2, depth, columns), dtype)
        x[1, 530, -1], y[0, 0, -1] = np.nan, np.inf
        for bias in (None, y[1, 0], x[0, :, :1], noise((columns, 550), dtype).T):
            want = sb.matmul(x, y, bias=bias, device="cpu:reference")
            assert_same_bits(sb.matmul(x, y, bias=bias, device=fast_device), want)
