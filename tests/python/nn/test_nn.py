"""`sb.nn` gives the oracle's bits on every device, and those of the PyTorch mode."""

import functools

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F

import samebits as sb
from elementwise_inputs import mixed
from inputs import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from oracle import assert_same_bits, attention, layers, losses, windows
from samebits._graph import run_layer
from storage import from_torch, to_torch

each_type = pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16, FLOAT32, FLOAT64], ids=str)
CLASSES = 7


def noise(dtype, *shape):
    return np.asarray(np.random.default_rng(shape).standard_normal(shape)).astype(dtype)


def flags(*shape):
    return np.random.default_rng(shape).random(shape) < 0.6


def classes(*shape):
    return np.asarray(np.random.default_rng(shape).integers(CLASSES, size=shape))


def heads(dtype, keys=9, key_heads=2):
    return (
        noise(dtype, 2, 4, 5, 6),
        noise(dtype, 2, key_heads, keys, 6),
        noise(dtype, 2, 2, keys, 3),
    )


def window_mask(keys):
    """Each query starts in another place of a block, and not in their order."""
    first = np.array([300, 0, 257, 1, 44])[:, None]
    return (np.arange(keys) >= first) & (np.arange(keys) < first + 280) & flags(2, 1, 5, keys)


def additive(dtype, closed):
    mask = np.where(flags(4, 5, 9), noise(dtype, 4, 5, 9), dtype.type(closed))
    mask[:, 0] = closed
    return mask


def poisoned(dtype):
    q, k, v = heads(dtype)
    return q, k, mixed(dtype, v.shape), flags(2, 4, 5, 9)


def norm_in_the_oracle(name, x, *parameters, axis=-1, **options):
    parameters += (None,) * ((2 if name == "layer_norm" else 1) - len(parameters))
    return getattr(layers, name)(x, *parameters, axis, **options)[0]


def convolve(x, weight, *bias, **options):
    return getattr(F, f"conv{weight.dim() - 2}d")(x, weight, *bias, **options)


def attend(*operands, causal=False, scale=None):
    return F.scaled_dot_product_attention(*operands, is_causal=causal, scale=scale, enable_gqa=True)


# Each function in the oracle and in PyTorch.
TWINS = {
    "layer_norm": (
        functools.partial(norm_in_the_oracle, "layer_norm", eps=1e-5),
        lambda x, *rest, axis=(-1,), **eps: F.layer_norm(x, x.shape[axis[0] :], *rest, **eps),
    ),
    "rms_norm": (
        functools.partial(norm_in_the_oracle, "rms_norm"),
        lambda x, *rest, axis=(-1,), **eps: F.rms_norm(x, x.shape[axis[0] :], *rest, **eps),
    ),
    "gelu": (layers.gelu, F.gelu),
    "silu": (layers.silu, F.silu),
    "attention": (attention.attention, attend),
    "convolution": (windows.convolution, convolve),
    "cross_entropy": (losses.cross_entropy, F.cross_entropy),
}
# The name of each call begins with that of its function. It has operands for a type, and options.
CALLS = {
    "layer_norm": (lambda t: (mixed(t, (30, 3)), noise(t, 3), noise(t, 3) + t.type(1)), {}),
    "layer_norm of two axes": (lambda t: (noise(t, 3, 4, 9),), {"axis": (1, 2), "eps": 0.1}),
    "rms_norm": (lambda t: (mixed(t, (30, 3)), noise(t, 3)), {}),
    "rms_norm of two axes": (lambda t: (noise(t, 3, 4, 9),), {"axis": (1, 2), "eps": 0.1}),
    "gelu": (lambda t: (mixed(t, 99),), {}),
    "gelu in the tanh form": (lambda t: (mixed(t, 99),), {"approximate": "tanh"}),
    "silu": (lambda t: (mixed(t, 99),), {}),
    "attention": (lambda t: heads(t, key_heads=4), {"scale": -0.3}),
    "attention causal": (lambda t: heads(t, key_heads=1), {"causal": True}),
    "attention -inf": (lambda t: (*heads(t), additive(t, -np.inf)), {}),
    "attention lowest": (
        lambda t: (*heads(t), additive(t, ml_dtypes.finfo(t).min)),
        {"causal": True},
    ),
    "attention windows": (lambda t: (*heads(t, 600), window_mask(600)), {}),
    "attention poisoned": (poisoned, {}),
    "convolution of lines": (lambda t: (mixed(t, (2, 3, 30)), noise(t, 2, 3, 1)), {"padding": 2}),
    "convolution of images": (
        lambda t: (noise(t, 2, 4, 7, 6), noise(t, 6, 2, 3, 2), noise(t, 6)),
        {"stride": (2, 1), "padding": (0, 2), "dilation": (1, 2), "groups": 2},
    ),
    "convolution of volumes": (lambda t: (noise(t, 1, 35, 3, 4, 3), noise(t, 2, 35, 2, 2, 2)), {}),
    "cross_entropy": (lambda t: (noise(t, 9, CLASSES), classes(9)), {}),
    "cross_entropy of one sample": (lambda t: (noise(t, CLASSES), classes()), {"reduction": "sum"}),
    "cross_entropy of images": (
        lambda t: (mixed(t, (2, CLASSES, 3, 4)), classes(2, 3, 4)),
        {"reduction": "none", "ignore_index": 2},
    ),
    "cross_entropy smoothed": (
        lambda t: (noise(t, 9, CLASSES), classes(9), abs(noise(t, CLASSES))),
        {"ignore_index": 2, "label_smoothing": 0.2},
    ),
    "cross_entropy of probabilities": (
        lambda t: (noise(t, 3, CLASSES, 2), abs(noise(t, 3, CLASSES, 2))[::-1], noise(t, CLASSES)),
        {"label_smoothing": 0.2},
    ),
}
each_call = pytest.mark.parametrize("name", CALLS)


def function_of(name):
    return name.split()[0]


@functools.cache
def oracle_answer(name, dtype):
    operands, options = CALLS[name]
    return TWINS[function_of(name)][0](*operands(dtype), **options)


def ours(name, operands, device=None):
    return getattr(sb.nn, function_of(name))(*operands, **CALLS[name][1], device=device)


def tensors(operands):
    return [to_torch(np.array(x)) for x in operands]


@each_call
def test_every_device_gives_the_oracles_bits(name, device):
    assert_same_bits(ours(name, CALLS[name][0](FLOAT32), device), oracle_answer(name, FLOAT32))


@each_call
@each_type
def test_the_mode_gives_them_too_with_or_without_autograd(name, dtype):
    operands, options = tensors(CALLS[name][0](dtype)), CALLS[name][1]
    want = oracle_answer(name, dtype)
    assert_same_bits(from_torch(ours(name, operands)), want)
    for is_differentiated in (False, True):
        operands[0].requires_grad_(is_differentiated)
        with sb.torch.reproducible():
            got = TWINS[function_of(name)][1](*operands, **options)
        assert_same_bits(from_torch(got.detach()), want)


@pytest.mark.parametrize("name", [name for name in CALLS if function_of(name) == "attention"])
@pytest.mark.parametrize("dtype", [BFLOAT16, FLOAT32], ids=str)
def test_the_whole_gradients_are_those_that_autograd_composes(name, dtype):
    operands, options = tensors(CALLS[name][0](dtype)), CALLS[name][1]
    grad = to_torch(noise(dtype, *oracle_answer(name, dtype).shape))
    got = run_layer("attention_gradient", grad, *operands, **options)
    leaves = [x.requires_grad_() for x in operands[: len(got)]]
    with sb.torch.reproducible():
        want = torch.autograd.grad(TWINS[function_of(name)][1](*operands, **options), leaves, grad)
    assert_same_bits(tuple(map(from_torch, got)), tuple(map(from_torch, want)))


@each_call
def test_layouts_change_no_bit(name):
    backwards = [np.flip(np.flip(x).T.copy().T) for x in CALLS[name][0](FLOAT32)]
    assert_same_bits(ours(name, backwards), oracle_answer(name, FLOAT32))


@pytest.mark.opencl
@pytest.mark.parametrize("name", ["attention windows", "convolution of images", "cross_entropy"])
def test_a_result_lives_with_its_first_operand(name):
    first, *others = CALLS[name][0](FLOAT32)
    got = ours(name, [sb.to_device(first, "opencl:0"), *others])
    assert got.device == "opencl:0"
    assert_same_bits(got.numpy(), oracle_answer(name, FLOAT32))


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_a_weight_lies_along_the_normalised_axes(name):
    x, weight, norm = noise(FLOAT32, 2, 3, 3), noise(FLOAT32, 3), getattr(sb.nn, name)
    want = norm(x.swapaxes(1, 2), weight).swapaxes(1, 2)
    assert_same_bits(norm(x, weight, axis=1), want)
    assert_same_bits(norm(x, weight[:, None], axis=1), want)


def test_leading_axes_may_be_missing():
    q, k, v = heads(FLOAT32, key_heads=4)
    whole = sb.nn.attention(
        q, np.broadcast_to(k[0, 0], k.shape), v[:1, :1].repeat(4, 1), causal=True
    )
    assert_same_bits(sb.nn.attention(q, k[0, 0], v[0, 0], causal=True), whole)
    assert_same_bits(sb.nn.attention(q[1, 2], k[0, 0], v[0, 0], causal=True), whole[1, 2])
    x, weight = noise(FLOAT32, 2, 3, 8), noise(FLOAT32, 4, 3, 2)
    assert_same_bits(sb.nn.convolution(x[1], weight), sb.nn.convolution(x, weight)[1])
    assert_same_bits(sb.nn.cross_entropy(x[0, 0], 5), sb.nn.cross_entropy(x[0, :1], np.uint8([5])))


def ones(*shape):
    return np.ones(shape, np.float32)


def test_empty_operands(device):
    def call(name, *operands, **options):
        return getattr(sb.nn, name)(*operands, **options, device=device)

    for causal in (False, True):
        no_keys = call("attention", ones(2, 3, 4), ones(2, 0, 4), ones(2, 0, 5), causal=causal)
        assert_same_bits(no_keys, 0 * ones(2, 3, 5))
        assert call("attention", ones(0, 4), ones(300, 4), ones(300, 5), causal=causal).shape == (
            0,
            5,
        )
    assert_same_bits(call("attention", ones(3, 0), ones(2, 0), ones(2, 5), ones(2)), ones(3, 5))
    assert call("convolution", ones(0, 2, 5), ones(3, 2, 2), padding=1).shape == (0, 3, 6)
    assert_same_bits(call("convolution", ones(1, 0, 5), ones(3, 0, 2), ones(3)), ones(1, 3, 4))
    assert np.isnan(call("cross_entropy", ones(0, 3), classes(0)))
    assert call("cross_entropy", ones(0, 3), classes(0), reduction="sum") == 0
    assert call("layer_norm", ones(2, 0)).shape == call("rms_norm", ones(2, 0)).shape == (2, 0)


@pytest.mark.parametrize("outside", [-1, CLASSES, 2**40])
def test_a_class_outside_the_axis(device, outside):
    with pytest.raises(IndexError, match=f"^cross_entropy: Target {outside} is out of bounds"):
        sb.nn.cross_entropy(ones(2, CLASSES), [0, outside], device=device)


MATRIX, LINES, FILTERS = ones(2, 3), ones(1, 4, 5), ones(6, 4, 3)


@pytest.mark.parametrize(
    ("name", "operands", "options", "error", "words"),
    [
        ("layer_norm", [classes(3)], {}, TypeError, "real floating"),
        ("layer_norm", [MATRIX, ones(2)], {}, ValueError, "weight of shape"),
        ("layer_norm", [MATRIX, None, ones(2, 2, 3)], {}, ValueError, "bias of shape"),
        ("layer_norm", [MATRIX], {"axis": 2}, IndexError, "axis must be"),
        ("rms_norm", [MATRIX], {"axis": (1, -1)}, ValueError, "repeated"),
        ("rms_norm", [MATRIX], {"eps": "small"}, TypeError, "eps must be"),
        ("gelu", [MATRIX], {"approximate": "erf"}, ValueError, "approximate must be"),
        ("silu", [MATRIX.astype("complex64")], {}, TypeError, "real floating"),
        ("attention", [MATRIX, MATRIX, np.ones((2, 3))], {}, TypeError, "one real floating"),
        ("attention", [MATRIX, MATRIX, ones(2)], {}, ValueError, "two axes"),
        ("attention", [MATRIX, ones(2, 4), MATRIX], {}, ValueError, "one width"),
        ("attention", [MATRIX, MATRIX, ones(3, 3)], {}, ValueError, "as many tokens"),
        ("attention", [ones(3, 2, 2), *[ones(2, 2, 2)] * 2], {}, ValueError, "heads"),
        ("attention", [*[MATRIX] * 3, classes(2, 2)], {}, TypeError, "mask must be"),
        ("attention", [*[MATRIX] * 3, flags(3, 2, 2)], {}, ValueError, "mask of shape"),
        ("attention", [*[MATRIX] * 3, ones(3)], {"causal": True}, ValueError, "mask of shape"),
        ("convolution", [LINES, FILTERS.astype("f8")], {}, TypeError, "one real floating"),
        ("convolution", [LINES, MATRIX], {}, ValueError, "one to three"),
        ("convolution", [LINES, FILTERS], {"groups": 2}, ValueError, "8 channels"),
        ("convolution", [LINES, FILTERS], {"groups": 4}, ValueError, "groups must be"),
        ("convolution", [LINES, FILTERS], {"groups": 0}, ValueError, "groups must be"),
        ("convolution", [LINES, FILTERS, ones(4)], {}, ValueError, "bias must have"),
        ("convolution", [LINES, FILTERS], {"stride": 0}, ValueError, "stride must be"),
        ("convolution", [LINES, FILTERS], {"stride": (1, 1)}, ValueError, "stride needs"),
        ("convolution", [LINES, FILTERS], {"padding": 2**62}, ValueError, "padding must be"),
        ("convolution", [LINES, FILTERS], {"padding": "same"}, TypeError, "padding must be"),
        ("convolution", [LINES, FILTERS], {"dilation": 3}, ValueError, "does not fit"),
        ("cross_entropy", [ones(), [0]], {}, ValueError, "axis of classes"),
        ("cross_entropy", [MATRIX, [0, 0, 0]], {}, ValueError, "classes of shape"),
        ("cross_entropy", [MATRIX, [0.0, 1.0]], {}, ValueError, "integer type"),
        ("cross_entropy", [MATRIX, [True, False]], {}, TypeError, "integer type"),
        ("cross_entropy", [MATRIX, [0, 1], ones(2)], {}, ValueError, "each of the 3"),
        ("cross_entropy", [MATRIX, MATRIX], {"ignore_index": 0}, ValueError, "ignore_index"),
        ("cross_entropy", [MATRIX, MATRIX], {"reduction": "max"}, ValueError, "reduction must"),
        ("cross_entropy", [MATRIX, MATRIX], {"label_smoothing": -0.1}, ValueError, "from 0 to 1"),
    ],
)
def test_bad_arguments(name, operands, options, error, words):
    with pytest.raises(error, match=f"^{name}: .*{words}"):
        getattr(sb.nn, name)(*operands, **options)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_attention_skips_closed_keys_wherever_they_lie_and_whatever_they_hold(device, dtype):
    rng = np.random.default_rng(7)
    for keys in (5, 256, 300, 700):
        q, k, v = (rng.normal(size=(2, 2, n, 3)).astype(dtype) for n in (6, keys, keys))
        first = rng.integers(keys + 1, size=(2, 1, 6, 1))
        mask = (np.arange(keys) >= first) & (rng.random((2, 1, 6, keys)) < 0.9)
        for special in (np.nan, np.inf, -np.inf, np.inf):
            v[tuple(map(rng.integers, v.shape))] = special
        got = sb.nn.attention(q, k, v, mask=mask, device=device)
        assert sb.digest(got) == sb.digest(
            sb.nn.attention(q, k, v, mask=mask, device="cpu:reference")
        )
        assert np.isfinite(got).mean() > 0.5
