"""Ordinary PyTorch calls inside reproducible() give the bits that docs/torch/layers.md fixes."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import oracle
from elementwise_inputs import mixed
from inputs import FLOAT32, FLOAT64
from oracle import assert_same_bits, attention, layers, losses, windows
from samebits.torch import reproducible
from torch_formulas import (
    array,
    assert_layer,
    assert_result,
    attention_operands,
    each_type,
    noise,
    noises,
    tensor,
    torch_type,
)

EPS = 1e-5


@each_type
@pytest.mark.parametrize(
    ("op", "count", "option"),
    [("add", 2, "alpha"), ("sub", 2, "alpha"), ("addcmul", 3, "value"), ("addcdiv", 3, "value")],
)
def test_arithmetic_with_a_factor(dtype, op, count, option):
    operands = [mixed(dtype, 300, seed) for seed in range(count)]
    want = getattr(layers, op)(*operands, 0.3)
    assert_result(functools.partial(getattr(torch, op), **{option: 0.3}), operands, want)
    assert_result(
        functools.partial(getattr(torch.Tensor, op + "_"), **{option: 0.3}), operands, want
    )


@each_type
def test_lerp(dtype):
    a, b, weights = noises(dtype, 200, 200, 200)
    for weight in (-0.7, 0.3, 0.5 - 2**-30, 0.5, 0.9, 1.5):
        assert_result(
            functools.partial(torch.lerp, weight=weight), [a, b], layers.lerp(a, b, weight)
        )
    assert_result(torch.lerp, [a, b, weights], layers.lerp(a, b, weights))


ACTIVATIONS = {
    "relu": (F.relu, {}),
    "clamp": (lambda x: x.clamp(-0.3, 0.7), {"lower": -0.3, "upper": 0.7}),
    "leaky_relu": (lambda x: F.leaky_relu(x, 0.3), {"slope": 0.3}),
    "silu": (F.silu, {}),
    "gelu": (F.gelu, {}),
    "gelu tanh": (lambda x: F.gelu(x, approximate="tanh"), {"approximate": "tanh"}),
}


@each_type
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations(dtype, name):
    function, options = ACTIVATIONS[name]
    formula, gradient = (getattr(layers, name.split()[0] + end) for end in ("", "_gradient"))
    x, awkward = noise(300, dtype, seed=1) * dtype.type(2), mixed(dtype, 300)
    assert_layer(function, [x], formula(x, **options), lambda g: gradient(g, x, **options))
    assert_result(function, [awkward], formula(awkward, **options))


@each_type
@pytest.mark.parametrize("name", ["tanh", "sigmoid"])
def test_gradients_that_use_the_stored_result(dtype, name):
    x = noise(300, dtype, seed=1)
    y, gradient = getattr(oracle, name)(x), getattr(layers, name + "_gradient")
    assert_layer(getattr(torch, name), [x], y, lambda g: gradient(g, y))


@each_type
@pytest.mark.parametrize("n", [0, 2, 3, 4, 7.0, 22, 64, -1, -2, -3, -13, -64, 0.5, -0.5])
def test_whole_powers_and_roots(dtype, n):
    x = mixed(dtype, 200)
    assert_result(lambda x: x**n, [x], layers.pow(x, n))


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("n", [4, 5, 31, 63, 64, -3, -4, -40, -63, -64])
def test_whole_powers_are_within_an_ulp(dtype, n):
    info, random = np.finfo(dtype), np.random.default_rng(abs(n))
    # Results over the whole range, and crowded where it ends and where subnormals begin.
    ends = [(info.minexp - info.nmant - 2, info.minexp + 3), (info.maxexp - 1, info.maxexp)]
    logs = np.concatenate(
        [random.uniform(*span, 100) for span in [*ends, (ends[0][1], ends[1][0])]]
    )
    x = (np.exp2(logs / n) * random.choice([-1, 1], len(logs))).astype(dtype)
    with reproducible():
        got = array(tensor(x) ** n)
    for base, power in zip(x.tolist(), got, strict=True):
        error = abs(Fraction(float(power)) - Fraction(base) ** n)
        assert error <= Fraction(float(np.spacing(abs(power)))), base


@pytest.mark.parametrize("n", [4, 5, 64, -3, -4, -63])
def test_whole_powers_have_cs_special_values(n):
    x = np.float32([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 3e38, -3e38, 1e-45, -1e-45])
    with np.errstate(all="ignore"):
        assert_result(lambda x: x**n, [x], (x.astype(FLOAT64) ** n).astype(FLOAT32))


@pytest.mark.parametrize("n", [1.5, -2.25, 0.125, 65, -65, 66])
def test_other_powers(n):
    x = np.concatenate([mixed(FLOAT32, 200), np.float32([0, -0.0, 1, -1, np.inf, -np.inf])])
    assert_result(lambda x: x**n, [x], layers.pow(x, n))


@each_type
@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@pytest.mark.parametrize("axis", [0, -1])
def test_softmax(dtype, name, axis):
    x = noise((7, 19), dtype, seed=1)
    y, gradient = getattr(oracle, name)(x, axis), getattr(layers, name + "_gradient")
    assert_layer(lambda x: getattr(F, name)(x, axis), [x], y, lambda g: gradient(g, y, axis))


def with_parameters(gradients, g, weight):
    """The gradients of a norm's input, weight and bias."""
    of_x, terms = gradients
    return of_x, layers.summed_to(weight, terms), layers.summed_to(weight, g)


def normalised(x, weight, bias, axes, eps=EPS):
    """The result, and the function that gives the gradients."""
    y, mean, rstd, _ = layers.layer_norm(x, weight, bias, axes, eps)

    def gradients(g):
        g = g.reshape(x.shape)
        both = layers.layer_norm_gradient(g, x, weight, mean, rstd, axes)
        return both[0] if weight is None else with_parameters(both, g, weight)

    return y, gradients


@each_type
@pytest.mark.parametrize(("shape", "axes"), [((19,), (2,)), ((5, 19), (1, 2))], ids=str)
def test_layer_norm(dtype, shape, axes):
    x, weight, bias = noises(dtype, (3, 5, 19), shape, shape)
    assert_layer(
        lambda x, weight, bias: F.layer_norm(x, shape, weight, bias),
        [x, weight, bias],
        *normalised(x, weight, bias, axes),
    )
    assert_layer(
        lambda x: F.layer_norm(x, shape, eps=0.1), [x], *normalised(x, None, None, axes, 0.1)
    )


def test_a_missing_bias_keeps_a_negative_zero():
    x, weight = np.float32([[1, 2, 3]]), np.float32([1, -1, 1])
    want, _ = normalised(x, weight, None, (1,))
    assert np.signbit(want[0, 1])
    assert_result(lambda x, weight: F.layer_norm(x, (3,), weight), [x, weight], want)


@each_type
def test_group_norm(dtype):
    shape = (3, 6, 7)
    x, weight, bias = noises(dtype, (3, 2, 3, 7), (2, 3, 1), (2, 3, 1))
    want, gradients = normalised(x, weight, bias, (2, 3))
    assert_layer(
        lambda x, weight, bias: F.group_norm(x, 2, weight, bias),
        [x.reshape(shape), weight.ravel(), bias.ravel()],
        want.reshape(shape),
        gradients,
    )


def batch_norm_operands(dtype):
    x, weight, bias, mean, deviation = noises(dtype, (3, 11, 7), *[(11, 1)] * 4)
    return x, weight, bias, mean, deviation * deviation


@each_type
@pytest.mark.parametrize("momentum", [0.3, 0.9])
def test_batch_norm_in_training(dtype, momentum):
    x, weight, bias, mean, var = batch_norm_operands(dtype)
    running = tensor(mean.ravel()), tensor(var.ravel())
    assert_layer(
        lambda x, weight, bias: F.batch_norm(x, *running, weight, bias, True, momentum),
        [x, weight.ravel(), bias.ravel()],
        *normalised(x, weight, bias, (0, 2)),
    )
    _, new_mean, _, new_var = layers.layer_norm(x, None, None, (0, 2), EPS)
    want = layers.running_statistics(mean.ravel(), var.ravel(), new_mean, new_var, 21, momentum)
    assert_same_bits(tuple(map(array, running)), want, "the running statistics")


@each_type
def test_batch_norm_in_evaluation(dtype):
    x, weight, bias, mean, var = batch_norm_operands(dtype)
    running = tensor(mean.ravel()), tensor(var.ravel())
    assert_layer(
        lambda x, weight, bias: F.batch_norm(x, *running, weight, bias),
        [x, weight.ravel(), bias.ravel()],
        layers.frozen_norm(x, weight, bias, mean, var, EPS),
        lambda g: with_parameters(
            layers.frozen_norm_gradient(g, x, weight, mean, var, EPS), g, weight
        ),
    )
    assert_same_bits(tuple(map(array, running)), (mean.ravel(), var.ravel()))


@each_type
def test_rms_norm(dtype):
    x, weight = noises(dtype, (3, 5, 19), 19)
    want, rstd = layers.rms_norm(x, weight, 2, EPS)
    assert_layer(
        lambda x, weight: F.rms_norm(x, (19,), weight, EPS),
        [x, weight],
        want,
        lambda g: with_parameters(layers.rms_norm_gradient(g, x, weight, rstd, 2), g, weight)[:2],
    )
    assert_result(lambda x: F.rms_norm(x, (5, 19)), [x], layers.rms_norm(x, None, (1, 2))[0])


@each_type
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_mse_loss(dtype, reduction):
    x, target = noises(dtype, (7, 19), (7, 19))
    assert_layer(
        lambda x: F.mse_loss(x, tensor(target), reduction=reduction),
        [x],
        layers.mse_loss(x, target, reduction),
        lambda g: layers.mse_loss_gradient(g, x, target, reduction),
    )


@each_type
@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
def test_nll_loss_and_cross_entropy(dtype, reduction, weighted):
    x, weight = noises(dtype, (23, 11), 11)
    weight = np.abs(weight) if weighted else None
    target = np.random.default_rng(0).integers(11, size=23)
    target[[0, 7]] = -100
    options = {"weight": tensor(weight) if weighted else None, "reduction": reduction}
    logs = oracle.log_softmax(x)
    want = losses.nll_loss(logs, target, weight, reduction)[0]

    def of_logs(g):
        return losses.nll_loss_gradient(g, logs, target, weight, reduction)

    assert_layer(lambda logs: F.nll_loss(logs, tensor(target), **options), [logs], want, of_logs)
    assert_layer(
        lambda x: F.cross_entropy(x, tensor(target), **options),
        [x],
        want,
        lambda g: layers.log_softmax_gradient(of_logs(g), logs, 1),
    )


@each_type
@pytest.mark.parametrize(
    ("shape", "outputs"), [((3, 260), 5), ((3, 5), 260), ((3, 90, 5), 4), ((7,), 5)], ids=str
)
def test_linear(dtype, shape, outputs):
    x, weight, bias = noises(dtype, shape, (outputs, shape[-1]), outputs)
    gradients = functools.partial(layers.linear_gradient, x=x, weight=weight)
    assert_layer(F.linear, [x, weight, bias], oracle.matmul(x, weight.T, bias), gradients)
    assert_layer(F.linear, [x, weight], oracle.matmul(x, weight.T), lambda g: gradients(g)[:2])


@each_type
def test_linear_of_a_transposed_batch(dtype):
    x, weight, bias = noises(dtype, (3, 90, 5), (4, 5), 4)

    def gradients(g):
        of_x, *others = layers.linear_gradient(g, x.swapaxes(0, 1), weight)
        return of_x.swapaxes(0, 1), *others

    assert_layer(
        lambda x, weight, bias: F.linear(x.transpose(0, 1), weight, bias),
        [x, weight, bias],
        oracle.matmul(x.swapaxes(0, 1), weight.T, bias),
        gradients,
    )


@each_type
@pytest.mark.parametrize(("op", "batch"), [("mm", ()), ("bmm", (2,)), ("matmul", (2, 3))], ids=str)
def test_matrix_products(dtype, op, batch):
    x, y = noises(dtype, (*batch, 3, 260), (*batch, 260, 4))
    want = oracle.matmul(x, y)
    assert_layer(getattr(torch, op), [x, y], want, lambda g: layers.matmul_gradient(g, x, y))


@pytest.mark.parametrize(
    "shapes",
    [((260,), (260, 4)), ((3, 260), (260,)), ((2, 1, 3, 9), (5, 9, 4)), ((3, 9), (5, 9, 4))],
    ids=str,
)
def test_matmul_of_vectors_and_broadcast_batches(shapes):
    operands = noises(FLOAT32, *shapes)
    assert_result(torch.matmul, operands, oracle.matmul(*operands))


@each_type
def test_addmm(dtype):
    bias, x, y = operands = noises(dtype, 17, (9, 20), (20, 17))
    assert_result(torch.addmm, operands, oracle.matmul(x, y, bias))
    for alpha, beta in ((0.3, 0.7), (0.3, 1), (1, 0.7)):
        want = layers.addmm(*operands, alpha, beta)
        assert_result(functools.partial(torch.addmm, alpha=alpha, beta=beta), operands, want)


@each_type
def test_dot_products_are_exact(dtype):
    x, y = noises(dtype, (5, 300), (5, 300))
    assert_result(torch.dot, [x[0], y[0]], oracle.vecdot(x[0], y[0]))
    assert_result(torch.linalg.vecdot, [x, y], oracle.vecdot(x, y))


PLAIN = {"stride": (1, 1), "padding": (0, 0), "dilation": (1, 1), "groups": 1}
# The input's shape, the weight's shape, and what is not plain.
CONVOLUTIONS = {
    "padded": ((2, 3, 6, 5), (4, 3, 3, 3), {"padding": (1, 1)}),
    "uneven": (
        (2, 3, 9, 8),
        (4, 3, 3, 2),
        {"stride": (2, 1), "padding": (2, 1), "dilation": (1, 2)},
    ),
    "last-row-unused": ((2, 2, 8, 8), (3, 2, 3, 3), {"stride": (2, 2)}),
    "grouped": ((2, 4, 5, 5), (6, 2, 2, 3), {"groups": 2}),
    "depthwise": ((2, 3, 5, 5), (3, 1, 3, 3), {"groups": 3, "padding": (1, 1)}),
    "many-inputs": ((1, 30, 4, 4), (2, 30, 3, 3), {"padding": (1, 1)}),
    "many-outputs": ((1, 2, 3, 3), (260, 2, 2, 2), {}),
    "many-pixels": ((3, 2, 10, 10), (2, 2, 1, 1), {}),
}


def assert_convolution(name, dtype, device=None):
    shape, weight_shape, options = CONVOLUTIONS[name]
    x, weight, bias = operands = noises(dtype, shape, weight_shape, weight_shape[0])
    options = PLAIN | options

    def gradients(g):
        return windows.convolution_gradient(g, x, weight, **options)

    want = windows.convolution(x, weight, bias, **options)
    assert_layer(functools.partial(F.conv2d, **options), operands, want, gradients, device)


@each_type
@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_convolution(dtype, name):
    assert_convolution(name, dtype)


def test_convolution_on_every_device(device):
    assert_convolution("uneven", FLOAT32, device)


def test_convolution_along_one_axis():
    x, weight = noises(FLOAT32, (2, 3, 1, 20), (4, 3, 1, 5))
    want = windows.convolution(x, weight, None, **PLAIN | {"stride": (1, 2), "padding": (0, 2)})
    operands = [x.squeeze(2), weight.squeeze(2)]
    assert_result(functools.partial(F.conv1d, stride=2, padding=2), operands, want.squeeze(2))


@each_type
@pytest.mark.parametrize("groups", [1, 2])
def test_transposed_convolution(dtype, groups):
    x, weight, bias = operands = noises(dtype, (2, 4, 4, 5), (4, 3, 3, 2), 3 * groups)
    options = {"stride": (2, 1), "padding": (1, 0), "dilation": (1, 2), "groups": groups}
    assert_layer(
        functools.partial(F.conv_transpose2d, output_padding=(1, 0), **options),
        operands,
        windows.transposed_convolution(x, weight, bias, output_padding=(1, 0), **options),
        lambda g: windows.convolution_gradient(g, x, weight, transposed=True, **options),
    )


def assert_attention(dtype, options, mask, device=None):
    operands, scale = attention_operands(dtype), options.get("scale", 1 / math.sqrt(6))
    assert_layer(
        functools.partial(F.scaled_dot_product_attention, **options),
        operands,
        attention.attention(*operands, mask, scale=scale),
        lambda g: attention.attention_gradient(g, *operands, mask, scale=scale)[:3],
        device,
    )


def additive(allowed):
    return np.where(allowed, 0, -np.inf)


@each_type
def test_attention(dtype):
    assert_attention(dtype, {}, None)
    assert_attention(dtype, {"scale": 0.3}, None)


@each_type
def test_masked_attention(dtype):
    mask = noise((2, 1, 7, 9), dtype)
    allowed = mask > 0
    allowed[0, 0, 3] = False
    assert_attention(dtype, {"attn_mask": tensor(mask)}, mask)
    assert_attention(dtype, {"attn_mask": tensor(allowed)}, additive(allowed))


def ragged_rows(queries, keys):
    """Each row's open keys start anywhere and have gaps. One row has none, and one starts at 0."""
    random = np.random.default_rng(0)
    starts = random.integers(300, size=(2, 1, queries, 1))
    starts[0, 0, :2, 0] = keys, 0
    return (np.arange(keys) >= starts) & (random.random((2, 1, queries, keys)) < 0.9)


def assert_long_attention(dtype, closing, device=None, spoil=lambda k, v: None):
    q, k, v = operands = noises(dtype, (2, 2, 5, 3), (2, 2, 600, 3), (2, 2, 600, 3))
    spoil(k, v)
    allowed, lowest = ragged_rows(5, 600), torch.finfo(torch_type(dtype)).min
    mask = np.where(
        allowed, noise(allowed.shape, FLOAT64), lowest if closing == "lowest" else -np.inf
    )
    mask = allowed if closing == "false" else mask.astype(dtype)
    assert_layer(
        functools.partial(
            F.scaled_dot_product_attention,
            attn_mask=tensor(mask),
            scale=0.4,
        ),
        operands,
        attention.attention(q, k, v, mask, scale=0.4),
        lambda g: attention.attention_gradient(g, q, k, v, mask, scale=0.4)[:3],
        device,
    )


@each_type
@pytest.mark.parametrize("closing", ["false", "infinity", "lowest"])
def test_attention_counts_blocks_from_the_first_open_key(dtype, closing):
    assert_long_attention(dtype, closing)


@pytest.mark.parametrize("special", [np.nan, np.inf, -np.inf])
def test_attention_with_values_that_only_some_rows_see(special):
    def spoil(k, v):
        v[0, 0, 100, 0] = v[1, 1, 30, :2] = special
        v[0, 0, 290, 0] = v[1, 0, 200, 2] = np.inf
        v[0, 0, 20, 0] = k[0, 1, 150, 0] = np.nan

    assert_long_attention(FLOAT32, "infinity", spoil=spoil)


def test_ragged_attention_on_every_device(device):
    assert_long_attention(FLOAT32, "false", device)


def test_causal_attention_on_every_device(device):
    assert_attention(FLOAT32, {"is_causal": True}, additive(np.tri(7, 9, dtype=bool)), device)


@each_type
@pytest.mark.parametrize(
    ("kernel", "stride", "padding", "dilation"),
    [((2, 2), (2, 2), (0, 0), (1, 1)), ((3, 3), (1, 2), (1, 1), (1, 2))],
    ids=["apart", "overlapping"],
)
def test_max_pooling(dtype, kernel, stride, padding, dilation):
    x = np.random.default_rng(0).choice([-1, -0.0, 0, 1], (2, 2, 7, 9), p=[0.5, 0.2, 0.2, 0.1])
    x = x.astype(dtype)
    geometry = {"size": kernel, "stride": stride, "padding": padding, "dilation": dilation}
    assert_layer(
        lambda x: F.max_pool2d(x, kernel, stride, padding, dilation),
        [x],
        windows.max_pool(x, **geometry)[0],
        lambda g: windows.max_pool_gradient(g, x, windows.max_pool(x, **geometry)[1], 2),
    )


@each_type
@pytest.mark.parametrize("count_padding", [True, False])
def test_average_pooling(dtype, count_padding):
    x = noise((2, 2, 7, 9), dtype, seed=1)
    geometry = {"size": (3, 3), "stride": (1, 2), "padding": (1, 1)}
    assert_layer(
        lambda x: F.avg_pool2d(x, *geometry.values(), count_include_pad=count_padding),
        [x],
        windows.average_pool(x, count_padding=count_padding, **geometry),
        lambda g: windows.average_pool_gradient(g, x, count_padding=count_padding, **geometry),
    )


@each_type
@pytest.mark.parametrize(
    "select",
    [
        lambda x, index: F.embedding(index, x),
        lambda x, index: x.gather(0, index),
        lambda x, index: x[index],
        lambda x, index: x[index, index.flip(0)],
        lambda x, index: x.index_select(1, index[:, 0]),
    ],
    ids=["embedding", "gather", "rows", "elements", "index_select"],
)
def test_gradients_of_selections_are_exact(dtype, select):
    x = noise((5, 6), dtype, seed=1)
    index = tensor(np.random.default_rng(0).integers(4, size=(30, 6)))
    positions = array(select(tensor(layers.positions_of(x)), index))
    assert_layer(
        lambda x: select(x, index),
        [x],
        x.ravel()[positions],
        lambda g: layers.scattered(x.shape, positions, g),
    )


@pytest.mark.parametrize(
    "write",
    [
        lambda x, index, values: x.index_put((index,), values),
        lambda x, index, values: x.index_copy(0, index, values),
        lambda x, index, values: x.scatter(0, index, values),
    ],
    ids=["index_put", "index_copy", "scatter"],
)
def test_the_last_write_stays(write):
    # Long enough for PyTorch to share the writes among threads.
    x, values = noises(FLOAT32, 50, 100_000)
    index = np.random.default_rng(0).integers(49, size=len(values))
    want = x.copy()
    for place, value in zip(index, values, strict=True):
        want[place] = value
    assert_result(write, [x, index, values], want)
