"""The relative rms, the correlation and the share beyond a tolerance, against wider NumPy."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch
from test_diff import LENGTHS, pair

import samebits as sb
from inputs import COMPLEX, FLOATS, TYPES
from samebits.cli import main
from verdicts import INF, NAN, f32, normal, printed

STORAGE = [np.dtype(getattr(ml_dtypes, name)) for name in sorted(sb._dtypes.STORAGE_TYPES)]
# Several stretches of blocks, and a rest.
LONG = 20_001


def wide(x):
    """A column for each part. A long double holds every integer, and every float64's square."""
    x = x.astype(np.float32) if x.dtype in STORAGE else x
    with np.errstate(invalid="ignore"):
        parts = [x.real, x.imag] if x.dtype.kind == "c" else [x, np.zeros(x.shape)]
        return np.stack([part.astype(np.longdouble).ravel() for part in parts], axis=1)


def centred(x, kept):
    columns = [x[kept[:, part], part] for part in (0, 1)]
    columns = [column - column[0] for column in columns if column.size]
    return np.concatenate([[], *(column - column.mean() for column in columns)])


def assert_figures_agree(a, b, **tolerance):
    got = sb.diff(a, b, **tolerance)
    x, y = wide(a), wide(b)
    with np.errstate(invalid="ignore"):
        apart = (x != y) & ~(np.isnan(x) & np.isnan(y))
        gaps = np.sqrt((np.where(apart, x - y, 0) ** 2).sum(axis=1))
    finite = np.isfinite(gaps)
    kept = np.isfinite(x) & finite[:, None]
    limits = got.atol + got.rtol * np.sqrt((np.where(kept, y, 0) ** 2).sum(axis=1))
    beyond = (~finite | (gaps > limits)).sum()
    assert (got.beyond_tolerance, got.share_beyond_tolerance) == (beyond, beyond / a.size)

    larger = max((x[kept] ** 2).sum(), (y[kept] ** 2).sum())
    relative = np.sqrt((gaps[finite] ** 2).sum() / larger) if larger else 0
    assert got.relative_rms == pytest.approx(float(relative), rel=1e-6, abs=5e-324)

    x, y = centred(x, kept), centred(y, kept)
    spreads = np.sqrt((x @ x) * (y @ y))
    if got.ok or not spreads:
        assert got.correlation == (1 if got.ok else None)
    else:
        assert 1 - got.correlation == pytest.approx(float(1 - x @ y / spreads), rel=1e-5, abs=1e-12)
    json.dumps(got.to_dict(), allow_nan=False)
    return got


def related(seed=0, length=LONG):
    x, noise = np.random.default_rng(seed).standard_normal((2, length))
    return x, x + noise / 2


@pytest.mark.parametrize("kind", ["noise", "special values", "random bits"])
@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_type(dtype, kind):
    for length in LENGTHS:
        a, b = pair(dtype, (length,), kind)
        assert_figures_agree(a, b)
        assert_figures_agree(a, b, rtol=2**-6, atol=2**-20)


@pytest.mark.parametrize("dtype", STORAGE, ids=str)
def test_storage_types(dtype):
    a, b = (np.abs(x).astype(dtype) for x in related())
    assert_figures_agree(a, b, rtol=0.25, atol=0)
    assert assert_figures_agree(a.astype(np.float32), b).rtol == 0


@pytest.mark.parametrize("other", [np.float16, np.int16, np.int64, np.complex64])
def test_two_types(other):
    a, b = (100 * x for x in related())
    assert_figures_agree(a, b.astype(other), rtol=0.25)
    assert_figures_agree(b.astype(other), a, rtol=0.25)


@pytest.mark.parametrize("dtype", [np.dtype(np.float32), *COMPLEX], ids=str)
def test_numpy_has_the_same_correlation(dtype):
    a, b = related()
    if dtype.kind == "c":
        a, b = (x + 1j * (y + 3) for x, y in zip((a, b), related(1), strict=True))
    a, b = a.astype(dtype), b.astype(dtype)
    assert sb.diff(a, b).correlation == pytest.approx(np.corrcoef(a, b)[0, 1].real, rel=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("second", [1e-320, 1e-160, 1, 1e153, 1e307])
@pytest.mark.parametrize("first", [1e-320, 1e-160, 1, 1e153, 1e307])
def test_huge_and_tiny_values(dtype, first, second):
    a, b = related(length=2000)
    a[::512] = b[::512] = 0
    got = assert_figures_agree((a * first).astype(dtype), (b * second).astype(dtype))
    assert 0.85 < got.correlation < 0.95


@pytest.mark.parametrize(
    ("dtype", "mean"),
    [(np.float32, 2**23), (np.float64, 2**52), (np.int64, -(2**62)), (np.uint64, 2**64 - 99)],
)
def test_a_large_mean_does_not_hide_the_spread(dtype, mean):
    a, b = (np.round(x + 9).astype(dtype) for x in related())
    got = assert_figures_agree(a + dtype(mean), b + dtype(mean), rtol=0, atol=1)
    assert got.correlation == pytest.approx(np.corrcoef(a, b)[0, 1], rel=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize("place", [0, 511, 512, LONG // 2, LONG - 1])
def test_equal_stretches_count(dtype, place):
    a = (10 * related()[0]).astype(dtype)
    b = a.copy()
    b[place] = 99
    assert assert_figures_agree(a, b).beyond_tolerance == 1


@pytest.mark.parametrize("scale", [1e-30, 1e-20, 1e-9, 1, 1e16, 1e30])
@pytest.mark.parametrize("noise", [1e-5, 1e-2])
@pytest.mark.parametrize("first", [0, 4, 1000])
def test_close_float32_arrays(scale, noise, first):
    a, b = related()
    a[::512] += first
    assert_figures_agree(f32(scale * a), f32(scale * (a + noise * b)))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_masked_scores(dtype):
    a, b = (np.where(np.tri(40, 1100, 300), x.reshape(40, 1100), -INF) for x in related(0, 44_000))
    a[5, 0] = NAN
    assert 0.85 < assert_figures_agree(a.astype(dtype), b.astype(dtype)).correlation < 0.95


def test_constant_equal_and_empty_arrays():
    constant, x = np.full(LONG, 0.1), related()[0]
    for a, b in (constant, x), (x, constant), (constant, 2 * constant), (0 * x, x):
        got = assert_figures_agree(a, b)
        assert got.correlation is None and "has no correlation" in str(got)
    assert sb.diff(0 * x, x).relative_rms == pytest.approx(1)
    assert assert_figures_agree(f32([NAN]), f32([1])).correlation is None
    for same in constant, 0 * x, np.empty((0, 3)), f32([NAN]):
        got = sb.diff(same, same)
        assert (got.relative_rms, got.correlation, got.share_beyond_tolerance) == (0, 1, 0)


def test_threads_change_nothing(set_threads):
    # The first slice is equal, so it is summed only once the second has differed.
    a = np.resize(normal(1001), 2 * 2**22 + 5000)
    b = a.copy()
    b[2**22 + 7000 :] *= f32(1.01)
    reports = []
    for threads in 1, 3:
        set_threads(threads)
        reports.append(sb.diff(a, b))
    assert reports[0] == reports[1]
    assert 1 - reports[0].correlation == pytest.approx(1 - np.corrcoef(a, b)[0, 1], rel=1e-5)
    assert reports[0].beyond_tolerance == (~np.isclose(a, b, 1.3e-6, 1e-5)).sum()


@pytest.mark.parametrize("dtype", [*FLOATS, *COMPLEX, np.dtype(np.int32)], ids=str)
def test_the_default_tolerance_is_that_of_torch(dtype):
    from torch.testing._comparison import default_tolerances

    got = sb.diff(np.ones(1, dtype), np.zeros(1, dtype))
    assert (got.rtol, got.atol) == default_tolerances(getattr(torch, dtype.name))


def test_the_tolerance_is_stated_and_leaves_ok_alone():
    a, b = np.float16([1, 2]), np.float64([1, 4])
    for given, beyond, words in [
        ({}, 1, "1 element (50%) is beyond rtol 0.001 and atol 1e-05, the default for float16."),
        ({"rtol": 0.5}, 0, "rtol 0.5 and atol 1e-05, with the default atol for float16."),
        ({"atol": 1}, 1, "rtol 0.001 and atol 1, with the default rtol for float16."),
        ({"rtol": 0, "atol": 2}, 0, "0 elements (0%) are beyond rtol 0 and atol 2, as given."),
    ]:
        got = sb.diff(a, b, **given)
        assert (got.ok, got.beyond_tolerance) == (False, beyond) and words in str(got)
    assert sb.diff(b, a, rtol=0.5).beyond_tolerance == 1


@pytest.mark.parametrize("length", [1, LONG])
def test_the_edges_of_the_tolerance(length):
    def beyond(a, b, **tolerance):
        return sb.diff(np.full(length, a), np.full(length, b), **tolerance).share_beyond_tolerance

    assert np.isclose(13.0, 10.0, 0.3, 0) and beyond(13.0, 10.0, rtol=0.3, atol=0) == 0
    assert beyond(f32(1), f32(-1e-20 * 2**30), rtol=0, atol=1) == 1
    assert beyond(1.7e308, -1.7e308, rtol=1.5) == 1
    assert beyond(1.7e308, -1.7e308, rtol=2.5) == 0


@pytest.mark.parametrize("name", ["rtol", "atol"])
def test_bad_tolerances(name):
    for value in -1, NAN, INF:
        with pytest.raises(ValueError, match=f"diff: {name} must be finite and not negative"):
            sb.diff(1.0, 1.0, **{name: value})
    with pytest.raises(TypeError, match=name):
        sb.diff(1.0, 1.0, **{name: "0.1"})


def test_the_rounding_of_text_is_no_difference(tmp_path):
    x = normal(2000)
    text = printed(tmp_path, x, "%.3f")
    changed = x.copy()
    changed[17] = text[17] + 1
    x[17] = text[17]
    got, exact = sb.diff(changed, text), sb.diff(changed, x)
    assert got.beyond_tolerance == 1
    assert (got.relative_rms, got.correlation) == pytest.approx(
        (exact.relative_rms, exact.correlation), rel=1e-6
    )
    assert [sb.diff(changed, text, atol=atol).beyond_tolerance for atol in (0.9994, 0.9996)] == [
        1,
        0,
    ]


def test_a_mapping_has_no_relative_rms_beside_a_shared_nan():
    found = sb.diff({"x": f32([NAN, 1, 2])}, {"x": f32([NAN, 1, 4])}).arrays[0]
    assert found.relative_rms is None
    assert found.difference.relative_rms == pytest.approx(2 / 17**0.5)
    assert "Where both are finite" in str(found.difference)


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_the_command(tmp_path, monkeypatch, capsys, suffix):
    monkeypatch.chdir(tmp_path)
    for name, x in ("a", f32([1, 2, 3, 4])), ("b", f32([1, 2.5, 3.25, 4])):
        np.save(name, x)
        np.savez(name, x=x, same=f32([1]))
    line = ["diff", f"a.{suffix}", f"b.{suffix}"]
    assert main([*line, "--rtol", "0", "--atol", "0.3", "--html", "page.html"]) == 1
    for shown in capsys.readouterr().out, Path("page.html").read_text():
        for words in "25%", "0.096", "0.98270763", "rtol 0 and atol 0.3, as given":
            assert words in shown
    assert main([*line, "--rtol", "1", "--json"]) == 1
    form = json.loads(capsys.readouterr().out)
    form = form["arrays"][0]["difference"] if suffix == "npz" else form
    assert (form["beyond_tolerance"], form["rtol"], form["atol"]) == (0, 1, 1e-5)
    assert main([*line, "--atol=-1"]) == 2
