"""The kernels of attention, convolution and pooling give the bits of their  definitions.

`cpu:reference` runs the definitions, which test_nn.py holds against the oracle.
"""

import ml_dtypes
import numpy as np
import pytest

import samebits as sb
from samebits._graph import run_layer

TYPES = [np.float32, np.float32, np.float64, np.float16, ml_dtypes.bfloat16]
CPUS = [x.name for x in sb.devices() if x.name.startswith("cpu:") and x.name != "cpu:reference"]


def array(draw, shape, dtype, spikes=0):
    """Its axes lie in any order in memory, and may have gaps or run backwards."""
    shape = tuple(map(int, shape))
    order = draw.permutation(len(shape)) if draw.random() < 0.4 else np.arange(len(shape))
    step = draw.choice([1, 1, 1, 2, -1])
    stored = [shape[axis] for axis in order]
    x = draw.normal(size=[*stored[:-1], stored[-1] * abs(step)]).astype(dtype)[..., ::step]
    for value in draw.choice([np.nan, np.inf, -np.inf, -0.0], spikes):
        x[tuple(draw.integers(x.shape))] = value
    return x.transpose(np.argsort(order))


def assert_all_agree(devices, name, *operands, **settings):
    def digests(device):
        results = run_layer(name, *operands, device=device, **settings)
        return [sb.digest(x) for x in (results if isinstance(results, tuple) else [results])]

    want = digests("cpu:reference")
    for device in devices:
        assert digests(device) == want, (name, device, [np.shape(x) for x in operands], settings)


def mask_of(draw, heads, queries, keys, dtype):
    row, key = np.arange(queries)[:, None], np.arange(keys)
    width = draw.integers(1, keys + 1)
    is_open = [
        draw.random((heads, queries, keys)) < 0.7,
        (key <= row + keys - queries) & (key > row + keys - queries - width),
        key >= draw.integers(keys, size=(2, 1, 1, 1)),
        key < width,
        key // width == row * 7 % keys // width,
        row % 3 > 0,
    ][draw.integers(6)]
    closed = draw.choice([0, -np.inf, float(ml_dtypes.finfo(dtype).min)])
    if not closed:
        return is_open
    return np.where(is_open, draw.normal(size=is_open.shape), closed).astype(dtype)


def attention_call(seed, queries=None):
    draw = np.random.default_rng(seed)
    dtype = TYPES[seed % len(TYPES)]
    queries = queries or draw.choice([1, 1, 5, 49, 70, 270])
    keys = draw.choice([1, 7, 40, 257, 300, 600][: 4 if queries > 70 else 6])
    width, values = draw.choice([1, 5, 16, 33], 2) if queries * keys > 2000 else (261, 64)
    heads, shared = [(1, 1), (2, 1), (4, 2), (2, 2)][draw.integers(2 if queries > 70 else 4)]

    def operand(*shape):
        return array(draw, shape, dtype, spikes=2 * (draw.random() < 0.15))

    q, grad = operand(2, heads, queries, width), operand(2, heads, queries, values)
    batch = draw.integers(1, 3)
    k, v = operand(batch, shared, keys, width), operand(batch, shared, keys, values)
    mask = mask_of(draw, heads, queries, keys, dtype) if draw.random() < 0.7 else None
    causal, scale = bool(draw.random() < 0.4), [None, -0.3, 9.0][draw.integers(3)]
    dropout = (np.array([seed, 5], np.uint64), 0.3) if draw.random() < 0.25 else ()
    return grad, (q, k, v, mask, causal, scale, *dropout)


@pytest.mark.parametrize("seed", range(80))
def test_attention_on_the_cpu(seed):
    grad, operands = attention_call(seed)
    assert_all_agree(CPUS, "attention", *operands)
    assert_all_agree(CPUS, "attention_gradient", grad, *operands, results=3)


@pytest.mark.parametrize("seed", [0, 1, 6])
def test_a_device_takes_the_queries_in_blocks(fast_device, seed):
    grad, operands = attention_call(seed, queries=300)
    assert_all_agree([fast_device], "attention", *operands)
    assert_all_agree([fast_device], "attention_gradient", grad, *operands, results=3)


def assert_convolutions_agree(devices, draw, x, weight, **settings):
    bias = array(draw, weight.shape[:1], x.dtype) if draw.random() < 0.5 else None
    assert_all_agree(devices, "convolution", x, weight, bias, **settings)
    grad = array(draw, run_layer("convolution", x, weight, **settings).shape, x.dtype)
    assert_all_agree(devices, "convolution_gradient", grad, x, weight, **settings)


@pytest.mark.parametrize("seed", range(120))
def test_convolution_on_the_cpu(seed):
    draw = np.random.default_rng(seed)
    dtype, rank = TYPES[seed % len(TYPES)], draw.integers(1, 4)
    groups, fine, coarse = [
        (1, 3, 5),
        (1, 37, 14),
        (2, 4, 7),
        (19, 1, 1),
        (3, 1, 2),
        (23, 2, 3),
        (1, 2, 270),
        (1, 300, 3),
    ][draw.integers(8)]
    is_wide = groups * fine * coarse > 400
    kernel = draw.choice([1, 1, 2, 3, 5][: 3 if is_wide and rank > 1 else 5], rank)
    stride, dilation = draw.choice([1, 1, 2, 3], rank), draw.choice([1, 1, 2], rank)
    padding = draw.choice([0, 0, 1, 4][: 3 if is_wide else 4], rank)
    most = [300, 14, 5][rank - 1] if is_wide else [2500, 50, 9][rank - 1]
    grid = np.maximum((kernel - 1) * dilation + 1 - 2 * padding, 1) + draw.integers(most, size=rank)
    spikes = 2 * (draw.random() < 0.2)
    x = array(draw, (draw.integers(1, 4), groups * fine, *grid), dtype, spikes)
    weight = array(draw, (groups * coarse, fine, *kernel), dtype, spikes // 2)
    sliding = {"stride": stride, "padding": padding, "dilation": dilation}
    settings = {name: tuple(map(int, values)) for name, values in sliding.items()}
    assert_convolutions_agree(CPUS, draw, x, weight, groups=groups, **settings)


@pytest.mark.parametrize(
    ("x", "weight", "groups"),
    [
        ((1, 2, 30, 300), (2, 1, 17, 17), 2),
        ((1, 1, 1500), (2, 1, 1300), 1),
        ((1, 70, 6, 6), (600, 70, 3, 3), 1),
    ],
    ids=["two chains of taps", "more taps than a tile", "more filters than a tile"],
)
def test_convolutions_that_outgrow_a_tile(x, weight, groups):
    draw = np.random.default_rng(0)
    operands = (array(draw, shape, np.float32) for shape in (x, weight))
    assert_convolutions_agree(CPUS, draw, *operands, groups=groups)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
@pytest.mark.parametrize(
    ("x", "weight", "settings"),
    [
        ((2, 61, 23, 41), (13, 61, 3, 3), {"padding": 1}),
        ((1, 6, 45, 530), (18, 3, 5, 3), {"stride": 2, "padding": (4, 1), "groups": 2}),
        ((1, 2, 4, 9, 70), (9, 2, 3, 2, 3), {"dilation": (1, 2, 2), "padding": 1}),
        ((2, 2, 1400), (8, 2, 300), {"padding": 7}),
        ((1, 1, 1000), (140, 1, 25), {}),
    ],
    ids=["chains split channels", "phases", "volume", "taps span chains", "many filters"],
)
def test_convolutions_that_read_a_padded_tile_in_place(x, weight, settings, dtype):
    draw = np.random.default_rng(0)
    x, weight = array(draw, x, dtype, 2), array(draw, weight, dtype)
    bias = array(draw, weight.shape[:1], dtype)
    assert_all_agree(CPUS, "convolution", x, np.ascontiguousarray(weight), bias, **settings)


@pytest.mark.parametrize("groups", [1, 2])
def test_a_device_takes_the_columns_in_slabs(fast_device, groups):
    draw = np.random.default_rng(groups)
    x = draw.normal(size=(1, 2, 280, 280)).astype(np.float32)
    weight = draw.normal(size=(2, 2 // groups, 11, 11)).astype(np.float32)

    def results(place):
        settings = {"padding": 2, "groups": groups, "device": place}
        y = run_layer("convolution", x, weight, **settings)
        return [
            sb.digest(z) for z in (y, *run_layer("convolution_gradient", y, x, weight, **settings))
        ]

    assert results(fast_device) == results("cpu")


@pytest.mark.parametrize("seed", range(40))
def test_max_pooling_on_the_cpu(seed):
    draw = np.random.default_rng(seed)
    rank = draw.integers(1, 4)
    size = draw.integers(1, 4, rank)
    grid = 2 * size + draw.integers([90, 40, 6][rank - 1], size=rank)
    x = array(draw, (2, 3, *grid), np.float32, spikes=30)
    np.round(x, out=x)
    x[0, 0] = -np.inf
    sliding = (
        size,
        draw.integers(1, 4, rank),
        draw.integers(size // 2 + 1),
        draw.integers(1, 3, rank),
    )
    names = "size", "stride", "padding", "dilation"
    settings = {name: tuple(map(int, each)) for name, each in zip(names, sliding, strict=True)}
    assert_all_agree(CPUS, "max_pool", x, ceil_mode=seed % 2 > 0, **settings)
