"""The hash and the statistics that a trace keeps of a tensor."""

import ml_dtypes
import numpy as np
import pytest

import samebits as sb
from samebits import _core
from traces import fingerprint

TYPES = ["bool", "int8", "uint16", "int32", "int64", "uint64", "float16", "float32", "float64"]
CPUS = [device.name for device in sb.devices() if device.name.startswith("cpu")]


def as_documented(x):
    def key(seed):
        seed = (seed ^ seed >> 15) * np.uint32(0xB504F333)
        return seed ^ seed >> 14 | 1

    values = x.ravel().astype(np.float64)
    bits = x.ravel().view(f"u{x.itemsize}").copy()
    bits[np.isnan(values)] = np.iinfo(bits.dtype).max
    bits = bits.astype(np.uint64)
    keys = key(np.arange(1, x.size + 1, dtype=np.uint32) * np.uint32(0x9E3779B9))
    total = ((bits & 0xFFFFFFFF) * keys + (bits >> 32) * key(keys)).sum()
    finite = np.where(np.isfinite(values), values, 0)
    projections = [(finite * (1.0 - 2.0 * (keys >> 31 - j & 1))).sum() for j in range(4)]
    sizes = finite.mean(), np.sqrt((finite**2).mean()), abs(finite).max()
    return total, [*sizes, (~np.isfinite(values)).sum(), *(projections / np.sqrt(x.size))]


def values(shape, dtype=np.float32):
    x = 50 * np.random.default_rng(0).standard_normal(shape)
    return (x > 0 if dtype == "bool" else x.astype(int) if "int" in str(dtype) else x).astype(dtype)


@pytest.mark.parametrize("dtype", [*TYPES, ml_dtypes.bfloat16])
@pytest.mark.parametrize("shape", [(), (7,), (3, 5, 77), (600, 130)])
def test_it_is_the_documented_one_in_any_layout_and_instruction_set(dtype, shape):
    x = np.array(values(shape, dtype))
    if "float" in x.dtype.name and x.size > 3:
        x.flat[1:4] = np.nan, -np.nan, -np.inf
    layouts = [x, np.array(x, order="F"), np.stack([x, x], -1)[..., 0]]
    layouts.append(np.frombuffer(b"?" + x.tobytes(), x.dtype, offset=1).reshape(shape))
    if x.ndim:
        layouts += [x[::-1].copy()[::-1], np.concatenate([x, x], -1)[..., : shape[-1]]]
    number, statistics = as_documented(x)
    for layout in layouts:
        for device in CPUS:
            got = fingerprint(layout, device)
            assert got[0] == number == fingerprint(layout, device, False)[0]
            assert got[1] == pytest.approx(statistics, abs=2e-6 * statistics[1])


def test_broadcasting_and_threads_change_nothing(set_threads):
    x = np.broadcast_to(values((1500, 1, 200)), (1500, 4, 200))
    set_threads(1)
    alone = fingerprint(x)
    set_threads(3)
    assert fingerprint(x) == alone
    assert alone[0] == as_documented(x)[0]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_each_flipped_bit_and_each_swap_changes_the_hash(dtype):
    x = values(20, dtype)
    hashes = [fingerprint(x)[0]]
    for bit in range(8 * x.nbytes):
        y = x.copy()
        y.view(np.uint8)[bit // 8] ^= 1 << bit % 8
        hashes += [fingerprint(y)[0]] * (not np.isnan(y).any())
    hashes += [fingerprint(np.roll(x, shift))[0] for shift in range(1, 20)]
    assert len(set(hashes)) == len(hashes)


@pytest.mark.parametrize("scale", [1e-30, 1, 3e35])
@pytest.mark.parametrize("size", [1e-5, 1e-2])
def test_the_distance_estimates_the_relative_rms_of_the_differences(scale, size):
    generator = np.random.default_rng(1)
    ratios = []
    for _ in range(200):
        x, noise = scale * generator.standard_normal((2, 1000))
        pair = (fingerprint(np.float32(each))[1] for each in (x, x + size * noise))
        ratios.append(_core.estimated_distance(*pair) / size)
    assert np.mean(np.square(ratios)) == pytest.approx(1, abs=0.2)
    assert 0.1 < min(ratios) < max(ratios) < 3


def test_the_distance_sees_a_permutation_and_a_nan():
    x = values(1000)
    for other, least in (x[::-1], 0.3), (np.where(np.arange(1000), x, np.nan), 1):
        assert _core.estimated_distance(fingerprint(x)[1], fingerprint(other)[1]) >= least
