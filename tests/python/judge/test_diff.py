"""`diff` against the same figures worked out in NumPy, and the patterns that it sees."""

import json
import math

import numpy as np
import pytest
import torch

import samebits as sb
from inputs import FLOATS, LAYOUTS, TYPES, palettes, precision, random_bits
from verdicts import INF, NAN, f32, normal, printed

# Vectors compare blocks of 512 elements, once ten differences have been seen.
LENGTHS = [1, 511, 512, 513, 1023, 1024, 1025, 20 * 512 + 1]


def parts(x):
    """In C order, with a column for each part of an element."""
    x = np.ascontiguousarray(x).reshape(-1, 1)
    return x.view(x.real.dtype) if x.dtype.kind == "c" else x


def ordinals(x):
    """Python integers that rise by one from each value of the type to the next."""
    if x.dtype not in FLOATS:
        return x.astype(object)
    bits = x.view(f"i{x.itemsize}")
    return np.where(bits < 0, -(bits & np.iinfo(bits.dtype).max), bits).astype(object)


def assert_figures_agree(a, b):
    # A long double holds every integer, and the square of every float64.
    with np.errstate(invalid="ignore"):
        x, y = (parts(each).astype(np.longdouble) for each in (a, b))
        apart = (x != y) & ~(np.isnan(x) & np.isnan(y))
        gaps = np.sqrt((np.where(apart, x - y, 0) ** 2).sum(axis=1))
    differs, nans = apart.any(axis=1), np.isnan(gaps)
    measured = differs & np.isfinite(gaps)
    sizes = np.maximum(*((np.where(np.isfinite(z), z, 0) ** 2).sum(axis=1) for z in (x, y))) ** 0.5
    steps = np.where(apart, abs(ordinals(parts(a)) - ordinals(parts(b))), 0).max(axis=1)[measured]

    def near(value):
        return pytest.approx(float(min(value, np.finfo(np.float64).max)), rel=1e-6, abs=5e-324)

    got = sb.diff(a, b)
    assert (got.shape, got.size, got.ok) == (a.shape, a.size, not differs.any())
    assert (got.differing, got.nans) == (differs.sum(), nans.sum())
    assert got.infinities == np.isinf(gaps).sum()
    assert got.max_abs == near(gaps[measured].max(initial=0))
    assert got.max_rel == near((gaps[measured] / sizes[measured]).max(initial=0))
    assert got.max_ulp == steps.max(initial=0)
    assert got.rms == near(np.sqrt((gaps[measured] ** 2).sum() / max(np.isfinite(gaps).sum(), 1)))
    if measured.any():
        at = np.ravel_multi_index(got.max_abs_at, a.shape)
        assert gaps[at] == gaps[measured].max()
    else:
        assert got.max_abs_at is None

    edges = got._histogram["edges"]
    counts = np.bincount(np.searchsorted(np.array(edges, object), steps), minlength=len(edges) + 1)
    counts[0], counts[-1] = (~differs).sum(), counts[-1] + (differs & ~measured).sum()
    assert got._histogram["counts"] == counts.tolist()

    cells = differs.reshape(-1, a.shape[-1]).astype(int)
    for axis, step in enumerate([got._map["row_step"], got._map["column_step"]]):
        cells = np.add.reduceat(cells, range(0, cells.shape[axis], step), axis)
    assert got._map["failed"] == cells.tolist()


def pair(dtype, shape, kind):
    rng = np.random.default_rng([len(kind), *shape])
    part = np.empty(0, dtype).real.dtype if dtype.kind == "c" else dtype
    count = math.prod(shape) * dtype.itemsize // part.itemsize
    if kind == "random bits":
        a, b = (random_bits(part, count, rng) for _ in range(2))
    elif kind == "special values":
        a, b = rng.choice(palettes(part)[0 if part.kind != "b" else 2], (2, count))
    else:
        a = rng.uniform(0 if part.kind == "u" else -100, 100, count).astype(part)
        bits = f"u{part.itemsize}"
        b = (a.view(bits) ^ rng.integers(0, 2 if part.kind == "b" else 8, count, bits)).view(part)
        # Few enough that most blocks have none, and stay with the vectors.
        for x in a, b:
            places = rng.integers(0, count, count // 3000)
            x[places] = rng.choice(palettes(part)[0], places.size)
    return a.view(dtype).reshape(shape), b.view(dtype).reshape(shape)


@pytest.mark.parametrize("kind", ["noise", "special values", "random bits"])
@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_figures(dtype, kind):
    for length in LENGTHS:
        assert_figures_agree(*pair(dtype, (length,), kind))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("shape", [(3000, 1), (700, 7), (40, 130), (3, 2, 1025)], ids=str)
def test_rows_that_end_inside_a_block(dtype, shape):
    assert_figures_agree(*pair(dtype, shape, "noise"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(layout):
    a, b = map(LAYOUTS[layout], pair(np.dtype(np.float32), (6, 20, 40), "noise"))
    assert_figures_agree(a, b)
    assert sb.diff(a, b.copy()) == sb.diff(a.copy(), b)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("place", [1535, 1536, 2047, 2048])
@pytest.mark.parametrize("values", [(1, NAN), (INF, -INF), (0, -0.0), (NAN, -NAN), (-900, 900)])
def test_one_odd_place_among_noise(dtype, place, values):
    a = normal(2049, dtype)
    b = (a.astype(np.float64) * (1 + 2.0 ** (2 - precision(dtype)))).astype(dtype)
    a[place], b[place] = values
    assert_figures_agree(a, b)


def test_threads_change_nothing(set_threads):
    a = np.resize(normal(1000, np.float16), 2**22 + 5000)
    b = a.copy()
    b[::100_000], b[-1], b[-2] = 0, 99, NAN
    reports = []
    for threads in 1, 3:
        set_threads(threads)
        reports.append(sb.diff(a, b))
    assert reports[0] == reports[1]
    assert (reports[0].differing, reports[0].nans) == (np.count_nonzero(a != b), 1)
    assert reports[0].max_abs_at == (a.size - 1,)


def test_nans_and_zeros_equal_their_kind():
    difference = sb.diff(f32([NAN, 0, INF]), f32([-NAN, -0.0, INF]))
    assert (difference.ok, difference.patterns, difference.findings) == (True, [], [])
    assert "Zeros of opposite signs count as equal" in str(difference)


def test_single_values_and_empty_arrays():
    single, empty = sb.diff(1.0, 1.5), sb.diff(np.empty((0, 3)), np.empty((0, 3)))
    assert (single.differing, single.max_abs, single.max_abs_at) == (1, 0.5, ())
    assert (empty.ok, empty.size, empty.rms, empty.max_abs_at) == (True, 0, 0, None)


def test_two_types_are_compared_in_steps_of_the_coarser():
    difference = sb.diff(np.float16([1, 2]), np.float64([1 + 3 * 2**-10, 2]))
    assert (difference.differing, difference.max_ulp) == (1, 3)
    assert "float16 and float64" in str(difference)
    assert sb.diff(np.int64([2**62 + 1]), np.float64([2**62])).max_abs == 1


def test_a_tensor_with_a_gradient():
    x = torch.ones(3, requires_grad=True)
    assert sb.diff(x, x * torch.tensor([1, 1, 2])).max_abs_at == (2,)


@pytest.mark.parametrize("form", ["%.3f", "%.3e"])
def test_text_is_compared_at_its_precision(tmp_path, form):
    x = normal(200)
    text = printed(tmp_path, x, form)
    assert sb.diff(x, text).ok and "printed to" in str(sb.diff(text, x))
    assert sb.diff(x, np.asarray(text)).differing > 190
    x[17] += 0.003
    assert (sb.diff(x, text).differing, sb.diff(x, text).max_abs_at) == (1, (17,))


def changed(x, where, values):
    x = x.copy()
    x[where] = values
    return x


X = normal((20, 100))
OTHER = normal((20, 100), seed=1)
PATTERNS = {
    "upward": (np.nextafter(X, INF), ["one_sign"], "second is the larger"),
    "downward": (X - np.abs(OTHER), ["one_sign"], "first is the larger"),
    "scaled": (X * f32(1.25), ["constant_factor"], "1.25"),
    "negated": (-X, ["constant_factor"], "-1"),
    "end": (changed(X, np.s_[-1, -9:], 0), ["tail"], "the last 9 of 2000"),
    "ends of rows": (changed(X, np.s_[:, 96:], 0), ["tail"], "each row differs: the last 4 of 100"),
    "NaNs": (changed(X, np.s_[3, 5:8], NAN), ["only_nans"], "NaN in 3 places"),
    "storage order": (X.T.reshape(X.shape), ["permutation"], "permutation"),
    "unrelated": (OTHER, [], "2000 of 2000"),
    "noise": (X * (1 + f32(1e-6) * OTHER), [], "ulp"),
    "scaled but for one": (changed(X * f32(1.25), (4, 4), 9), [], "2000 of 2000"),
    "one place": (changed(X, (4, 4), 9), [], "1 of 2000"),
    "head": (changed(X, np.s_[:, :4], 0), [], "80 of 2000"),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns(name):
    b, patterns, words = PATTERNS[name]
    difference = sb.diff(X, b)
    assert difference.patterns == list(difference.explanations) == patterns
    assert words in str(difference)


def test_the_json_form_is_strict_json():
    a, b = np.float64([1.7e308, NAN, INF, 1]), np.float64([-1.7e308, 1, 1, 1])
    difference = sb.diff(a, b)
    form = json.loads(json.dumps(difference.to_dict(), allow_nan=False))
    assert form == difference.to_dict()
    assert (form["version"], form["differing"], form["nans"], form["infinities"]) == (1, 3, 1, 1)
    assert (form["max_abs_at"], form["max_rel"], form["text"]) == ([0], 2, str(difference))
    assert [found["position"] for found in form["findings"]] == [[1], [2], [0]]


def test_errors():
    with pytest.raises(ValueError, match=r"diff: .*\[2, 3\] and \[3, 2\]"):
        sb.diff(np.ones((2, 3)), np.ones((3, 2)))
    with pytest.raises(TypeError, match=r"\.ok"):
        bool(sb.diff(X, X))
