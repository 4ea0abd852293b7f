"""The Fourier transforms have the bits of the graph in docs/recipes/fft.md, and are accurate."""

import functools
import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft

import samebits as sb
from fft_error import random_input, relative_error
from fft_inputs import MANY_AXES, NORMS, ONE_AXIS, PRECISIONS, noise, reference, transform
from inputs import FLOAT32, FLOAT64, LAYOUTS, THREADS, TYPES, largest, least, nans, random_bits
from oracle import assert_same_bits, is_float
from oracle.conversion import complex_of, part_type
from oracle.fourier import roots

BRANCHES = {
    "twos": [1, 2, 4, 8, 16, 32],
    "odd-radices": [3, 5, 7, 11, 13, 127],
    "mixed": [6, 9, 12, 15, 20, 49, 105, 143, 254],
    "around-the-fold": [62, 63, 64, 65, 66, 68, 128],
    # 131, 173 and 199 are convolved at 5 * 64, 3 * 128 and 512 points. 262 folds to 131.
    "bluestein": [131, 173, 199, 262],
}

each_op = pytest.mark.parametrize("op", ONE_AXIS)
each_precision = pytest.mark.parametrize("part", PRECISIONS, ids=str)


def fingerprint(x):
    """Small enough to keep for every device, where the answers themselves are not."""
    return x.dtype, x.shape, hashlib.sha256(np.ascontiguousarray(x)).digest()


@functools.cache
def reference_fingerprint(op, shape, part, n, axis):
    return fingerprint(reference(op, noise(op, shape, part), n, axis))


@pytest.fixture
def assert_matches_reference(fast_device):
    def check(op, shape, part, n, axis=-1):
        x = noise(op, shape, part)
        got = transform(op, x, n, axis, device=fast_device)
        if fingerprint(got) != reference_fingerprint(op, shape, part, n, axis):
            context = f"{op} of {x.dtype}{shape} to {n} points along {axis}, on {fast_device}"
            assert_same_bits(got, reference(op, x, n, axis), context)
            pytest.fail(f"{context}: the reference has changed its answer")

    return check


def awkward_lines(op, length, part):
    """One kind of trouble in each row, since a NaN anywhere in a row would hide all the others."""
    rng = np.random.default_rng(length)
    rows = rng.standard_normal((8, 2 * length)).astype(part)
    rows[0] = np.copysign(0, rows[0])
    rows[1] = -0.0
    rows[2] = np.round(2 * rows[2]) * least(part)
    rows[3] *= np.finfo(part).smallest_normal
    # Sums reach the edge of the range, so that some overflow and some do not.
    rows[4] = rng.uniform(-1, 1, 2 * length) * (largest(part) / np.sqrt(length))
    rows[5, rng.integers(length)] = -np.inf
    rows[6, rng.integers(length)] = rng.choice(nans(part))
    rows[7, :2] = nans(part)[-1], np.inf
    return rows[:, :length] if op == "rfft" else rows.view(f"c{2 * part.itemsize}")


@each_op
@each_precision
@pytest.mark.parametrize("branch", BRANCHES)
def test_each_branch_of_the_graph(assert_matches_oracle, op, part, branch):
    for n in BRANCHES[branch]:
        # A large radix is slow in the oracle, and does not change how the scale is applied.
        for norm in ["ortho"] if n % 127 == 0 else NORMS:
            assert_matches_oracle(op, noise(op, (n,), part), n=n, norm=norm)


@each_op
@each_precision
def test_zeros_subnormals_overflow_and_nans(assert_matches_oracle, op, part):
    for n in (1, 2, 3, 4, 5, 7, 8, 11, 12, 15, 16, 32, 62, 64, 66, 128, 131, 262):
        assert_matches_oracle(op, awkward_lines(op, n, part), n=n, norm=NORMS[n % 3])


@each_precision
@pytest.mark.parametrize(
    ("op", "n"), [("fft", 4096), ("ifft", 2187), ("fft", 1009), ("rfft", 3000), ("irfft", 2048)]
)
def test_an_impulse_exposes_the_roots(assert_matches_oracle, op, n, part):
    x = np.zeros(n, part)
    x[1] = 1
    assert_matches_oracle(op, x, n=n)


@each_precision
def test_the_roots_of_a_long_transform_are_correctly_rounded(device, part):
    """The last step of a power of two passes them on untouched."""
    n = 1 << 18
    x = np.zeros(n, part)
    x[1] = 1
    got = sb.fft.fft(x, device=device)
    ks = [*range(0, n // 2, 61), n // 8, n // 4 - 1, n // 4, n // 4 + 1, n // 2 - 1]
    assert_same_bits(got[ks], roots(n, ks, got.dtype))


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_input_type(assert_matches_oracle, dtype):
    rng = np.random.default_rng(0)
    if dtype.kind == "c" or is_float(dtype):
        # The second row is subnormal in the input's own type.
        scales = [[1], [20 * least(part_type(dtype))]]
        parts = (rng.standard_normal((2, 2, 66)) * scales).astype(part_type(dtype))
        x = complex_of(*parts) if dtype.kind == "c" else parts[0]
    else:
        x = random_bits(dtype, (2, 66), rng)
    for op in ONE_AXIS:
        if op != "rfft" or dtype.kind != "c":
            assert_matches_oracle(op, x, n=6)
            assert_matches_oracle(op, x, n=66)


@each_op
@each_precision
def test_padding_and_cutting(assert_matches_oracle, op, part):
    cases = [(1, 8), (5, 8), (9, 4), (4, 9), (1, 64), (32, 64), (33, 64), (63, 64), (65, 64)]
    for available, n in [*cases, (41, 66), (70, 65), (7, 131), (200, 131)]:
        x = noise(op, (2, available), part)
        # Only a row of zeros shows the sign of the padding.
        x[1] = -np.zeros_like(x[1])
        assert_matches_oracle(op, x, n=n)
        assert_matches_oracle(op, np.ascontiguousarray(x.T), n=n, axis=0)


@pytest.mark.parametrize("op", ["fft", "ifft", "irfft"])
def test_real_input_takes_no_shortcut(assert_matches_oracle, op):
    for n in (1, 4, 15, 64):
        assert_matches_oracle(op, awkward_lines("rfft", n, FLOAT32), n=n)


@pytest.mark.parametrize("n", [1, 2, 9, 10, 64, 65, 262])
def test_irfft_ignores_two_imaginary_parts(device, n):
    x = noise("irfft", (19, n // 2 + 1))
    want = reference("irfft", x, n)
    x.imag[:, [0] if n % 2 else [0, -1]] = np.nan
    assert_same_bits(sb.fft.irfft(x, n, device=device), want)


@each_precision
@pytest.mark.parametrize("op", MANY_AXES)
def test_several_axes(assert_matches_oracle, op, part):
    x = noise(op, (3, 4, 5), part)
    for arguments in (
        {},
        {"norm": "ortho"},
        {"axes": (2, 0), "norm": "forward"},
        {"axes": (1,)},
        {"s": (6, 3)},
        {"s": (2, 66), "axes": (2, 0), "norm": "ortho"},
        {"s": (-1, 7, -1), "axes": (1, 0, -1)},
        {"axes": (1, 1)},
        {"s": (3, 7, 4), "axes": (0, 0, 1)},
        {"s": (-1, 2, 9), "axes": (2, 1, 2)},
    ):
        assert_matches_oracle(op, x, **arguments)


@each_op
@each_precision
def test_every_length_up_to_512(assert_matches_reference, op, part):
    for n in range(1, 513):
        available = n // 2 + 1 if op == "irfft" else n
        assert_matches_reference(op, (17, available), part, n)
        assert_matches_reference(op, (available,), part, n)


@each_op
@each_precision
def test_long_lines(assert_matches_reference, op, part):
    for n in (1000, 2048, 4099, 2 * 4099, 1 << 13, 3**9, 1 << 15, 7**5 * 4, 127 * 127 * 8):
        assert_matches_reference(op, (n,), part, n)


@pytest.mark.parametrize(
    ("op", "n", "part"),
    [
        ("ifft", 65_537, FLOAT64),
        ("irfft", 2 * 65_537, FLOAT32),
        ("fft", 10**6, FLOAT32),
        ("irfft", 10**6, FLOAT64),
        ("fft", 1_000_003, FLOAT32),
        ("ifft", 1 << 20, FLOAT64),
        ("rfft", 1 << 20, FLOAT32),
        ("fft", 1 << 22, FLOAT32),
    ],
    ids=str,
)
def test_the_longest_lines(assert_matches_reference, op, n, part):
    assert_matches_reference(op, (n,), part, n)


@each_op
def test_the_number_of_threads_does_not_matter(assert_matches_reference, set_threads, op):
    cases = [((1 << 17,), 0), ((150_000,), 0), ((20_011,), 0), ((3, 1 << 15), 1)]
    for shape, axis in [*cases, ((515, 240), 1), ((262, 101), 0)]:
        for threads in THREADS:
            set_threads(threads)
            assert_matches_reference(op, shape, FLOAT32, shape[axis], axis)


def by_rows(op, x, axis, n):
    """The reference's answer for the same lines, stored one after another."""
    rows = np.ascontiguousarray(np.moveaxis(x, axis, -1))
    return np.moveaxis(reference(op, rows, n), -1, axis)


@each_op
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_axis_of_any_layout(device, op, layout):
    turn = list(LAYOUTS).index(layout)
    for part in PRECISIONS:
        x = LAYOUTS[layout](noise(op, (4, 9, 34), part))
        for axis in range(3):
            # The lengths take turns, so that each meets every axis in one layout or another.
            for n in (x.shape[axis], (64, 131, 20)[(axis + turn) % 3]):
                got = transform(op, x, n, axis, device=device)
                assert_same_bits(got, by_rows(op, x, axis, n), f"{part}, axis {axis}, {n} points")


@each_op
def test_four_axes_that_cannot_be_merged(device, op):
    x = noise(op, (7, 6, 11, 69))[::2, 1:, ::-1, 3:].transpose(2, 0, 3, 1)
    for axis in range(-4, 4):
        assert_same_bits(transform(op, x, None, axis, device=device), by_rows(op, x, axis, None))


@each_op
@each_precision
@pytest.mark.parametrize("n", [8, 15, 64, 131])
def test_a_row_is_independent_of_its_neighbours(device, op, part, n):
    x = noise(op, (67, n), part)
    x[2, 1], x[17, 0] = np.inf, np.nan
    alone = np.stack([reference(op, row, n) for row in x])
    assert np.flatnonzero(~np.isfinite(alone).all(axis=1)).tolist() == [2, 17]
    for count in (2, 3, 4, 7, 8, 9, 16, 31, 33, 64, 67):
        assert_same_bits(transform(op, x[:count], n, device=device), alone[:count])
        columns = np.ascontiguousarray(x[:count].T)
        assert_same_bits(transform(op, columns, n, 0, device=device), alone[:count].T)


def test_concurrent_calls_outnumber_the_tables_kept(device):
    cases = [(ONE_AXIS[n % 4], noise(ONE_AXIS[n % 4], (2, n)), n) for n in range(60, 260)]
    want = [reference(*case) for case in cases]

    def work(seed):
        for at in np.random.default_rng(seed).permutation(len(cases)):
            assert_same_bits(transform(*cases[at], device=device), want[at], f"case {at}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


@each_op
@each_precision
def test_the_error_is_close_to_scipys(op, part):
    for n in (16, 17, 30, 64, 100, 127, 131, 243, 256, 346, 628, 1000, 1024, 4099, 1 << 14):
        x = random_input(op, n, part, points=1 << 15)
        ours = relative_error(getattr(sb.fft, op), op, x)
        theirs = relative_error(getattr(scipy.fft, op), op, x)
        assert ours <= (1.25 if n.bit_count() == 1 else 2) * theirs, f"{n} points"
