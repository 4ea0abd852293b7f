"""The formulas of docs/torch/layers.md.

Each NumPy operator below is one IEEE operation in the working type, to which NumPy first rounds a
Python number. A function that ends in `_gradient` takes the result's gradient first. One that has
the name of a row of the table of layers has its parameters' names too.
"""

import functools
import inspect
import math

import numpy as np

from . import maths, philox, products, select
from .bits import is_float, widen
from .conversion import astype
from .elementwise import fma, maximum, minimum, sqrt
from .products import matmul, working_type
from .rounding import store
from .select import argmax
from .sorting import argsort, topk
from .sums import cumsum, index_add, mean, norm, sum, var

GELU_K = math.sqrt(8 / math.pi)


def _is_floating(operand):
    return isinstance(operand, np.ndarray) and is_float(operand.dtype)


def _formula(function, narrowed=None):
    """Widens the floating operands, and narrows the results to `dtype` or the first one's type.

    Results after the first `narrowed` stay in the working type.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def widened(*operands, dtype=None, **options):
        given = signature.bind(*operands, **options)
        dtype = np.dtype(dtype or next(filter(_is_floating, given.args)).dtype)
        working = working_type(dtype)

        def convert(operand):
            return astype(operand, working) if _is_floating(operand) else operand

        def finish(result, to=dtype):
            if result is None:
                return None
            assert result.dtype == working, f"{function.__name__} strayed into {result.dtype}"
            return astype(store(widen(result), working), to)

        options = {name: convert(value) for name, value in options.items()}
        with np.errstate(all="ignore"):
            results = function(*map(convert, operands), **options)
        if not isinstance(results, tuple):
            return finish(results)
        wide = results[narrowed:] if narrowed else ()
        return *map(finish, results[:narrowed]), *(finish(one, working) for one in wide)

    return widened


_formula_with_wide_extras = functools.partial(_formula, narrowed=1)


# Pointwise


@_formula
def add(a, b, alpha):
    return fma(alpha, b, a)


@_formula
def sub(a, b, alpha):
    return fma(-alpha, b, a)


@_formula
def addcmul(x, a, b, value):
    return fma(value, a * b, x)


@_formula
def addcdiv(x, a, b, value):
    return fma(value, a / b, x)


@_formula
def axpby(alpha, x, beta, y):
    return fma(alpha, x, beta * y)


@_formula
def lerp(start, end, weight):
    weight, span = np.asarray(weight, start.dtype), end - start
    return np.where(weight < 0.5, fma(weight, span, start), fma(weight - 1, span, end))


@_formula
def relu(x):
    return maximum(x, 0)


def _limit(number, x):
    """A limit is compared in the input's own type."""
    return widen(astype(np.float64(number), x.dtype))


def relu_gradient(grad, x, threshold=0):
    return np.where(widen(x) <= _limit(threshold, x), np.zeros_like(grad), grad)


def hardtanh_gradient(grad, x, least, most):
    is_clamped = (widen(x) <= _limit(least, x)) | (widen(x) >= _limit(most, x))
    return np.where(is_clamped, np.zeros_like(grad), grad)


@_formula
def clamp(x, lower, upper):
    return minimum(maximum(x, lower), upper)


@_formula
def clamp_gradient(g, x, lower, upper):
    return np.where((x < lower) | (x > upper), 0, g)


@_formula
def _scaled(x, factor):
    return x * factor


def leaky_relu(x, slope):
    return np.where(widen(x) > 0, x, _scaled(x, slope))


def leaky_relu_gradient(grad, x, slope):
    return np.where(widen(x) > 0, grad, _scaled(grad, slope))


@_formula
def tanh_gradient(grad, y):
    return grad * fma(-y, y, 1)


@_formula
def sigmoid_gradient(grad, y):
    return grad * (y * (1 - y))


@_formula
def silu(x):
    return x * maths.sigmoid(x)


@_formula
def silu_gradient(grad, x):
    s = maths.sigmoid(x)
    return grad * (s * fma(x, 1 - s, 1))


def _normal_cdf(x):
    return fma(maths.erf(x * math.sqrt(0.5)), 0.5, 0.5)


def _gelu_gate(x):
    return maths.sigmoid(x * fma(x * x, 0.044715 * GELU_K, GELU_K))


@_formula
def gelu(x, approximate="none"):
    return x * {"none": _normal_cdf, "tanh": _gelu_gate}[approximate](x)


@_formula
def gelu_gradient(grad, x, approximate="none"):
    if approximate == "none":
        density = maths.exp(x * x * -0.5) * (1 / math.sqrt(math.tau))
        return grad * fma(x, density, _normal_cdf(x))
    s = _gelu_gate(x)
    return grad * fma(x * (s * (1 - s)), fma(x * x, 0.134145 * GELU_K, GELU_K), s)


def _whole_power(x, n):
    r = x
    for bit in f"{abs(n):b}"[1:]:
        r = r * r * x if bit == "1" else r * r
    return 1 / r if n < 0 else r


def _pair_product(a, b):
    p = a[0] * b[0]
    return p, fma(a[0], b[1], fma(a[1], b[0], fma(a[0], b[0], -p)))


def _compensated_power(x, n):
    u = (x, x - x) if n > 0 else (1 / x, fma(-(1 / x), x, 1) * (1 / x))
    a = u
    for bit in f"{abs(n) // 2:b}"[1:]:
        a = _pair_product(a, a)
        a = _pair_product(a, u) if bit == "1" else a
    b = _pair_product(a, u) if n % 2 else a
    c = fma(a[1], u[0], b[1]) if n % 2 else a[1] + b[1]
    result, plain = fma(a[0], b[0], a[0] * c), a[0] * b[0]
    return np.where(np.isnan(result), plain, np.copysign(result, plain))


def whole_power(x, exponent):
    return pow(x, exponent)


@_formula
def pow(x, n):
    if n == 0:
        return np.ones_like(x)
    if abs(n) == 0.5:
        return sqrt(x) if n > 0 else maths.rsqrt(x)
    if n % 1 == 0 and abs(n) <= 64:
        return (_whole_power if -2 <= n <= 3 else _compensated_power)(x, int(n))
    assert x.dtype == np.float32, "the manual has no other float64 power"
    magnitude = maths.exp(n * maths.log(np.abs(widen(x))))
    if n % 1 != 0:
        return astype(np.where((x < 0) & np.isfinite(x), np.nan, magnitude), x.dtype)
    return astype(np.copysign(magnitude, x) if n % 2 else magnitude, x.dtype)


# Along axes


def safe_softmax(x, axis):
    is_closed = (widen(x) == -np.inf).all(axis, keepdims=True)
    return np.where(is_closed, np.zeros_like(x), products.softmax(x, axis))


@_formula
def logsumexp(x, axis):
    largest = select.max(x, axis, keepdims=True)
    shift = np.where(np.isinf(largest), 0, largest)
    return maths.log(sum(maths.exp(x - shift), axis, keepdims=True)) + shift


@_formula
def softmax_gradient(grad, y, axis):
    return y * (grad - sum(grad * y, axis, keepdims=True))


@_formula
def log_softmax_gradient(grad, y, axis):
    return grad - maths.exp(y) * sum(grad, axis, keepdims=True)


def _mean(x, axis):
    return mean(x, axis, keepdims=True)


def _times(x, weight):
    return x if weight is None else x * weight


def _affine(h, weight, bias):
    return fma(h, 1 if weight is None else weight, -0.0 if bias is None else bias)


def summed_to(parameter, terms):
    """A weight's or a bias's gradient: the sum over the axes along which it is broadcast."""
    padded = (1,) * (terms.ndim - parameter.ndim) + parameter.shape
    shared = tuple(axis for axis, size in enumerate(padded) if size == 1)
    return sum(terms, shared, dtype=parameter.dtype).reshape(parameter.shape)


@_formula_with_wide_extras
def layer_norm(x, weight=None, bias=None, axis=-1, eps=1e-5):
    """Also batch and group norm, according to the axes and to how the weight broadcasts."""
    centre, variance = _mean(x, axis), var(x, axis, keepdims=True)
    rstd = maths.rsqrt(variance + eps)
    return _affine((x - centre) * rstd, weight, bias), centre, rstd, variance


@_formula_with_wide_extras
def layer_norm_gradient(grad, x, weight, mean, rstd, axis):
    """For x, and the terms of the weight's."""
    h, u = (x - mean) * rstd, _times(grad, weight)
    return rstd * (u - _mean(u, axis) - h * _mean(u * h, axis)), grad * h


@_formula
def frozen_norm(x, weight, bias, mean, variance, eps):
    """Batch norm in evaluation."""
    return _affine((x - mean) * maths.rsqrt(variance + eps), weight, bias)


@_formula_with_wide_extras
def frozen_norm_gradient(grad, x, weight, mean, variance, eps):
    rstd = maths.rsqrt(variance + eps)
    return _times(grad, weight) * rstd, grad * ((x - mean) * rstd)


@_formula
def running_statistics(running_mean, running_variance, mean, variance, count, momentum):
    pairs = (running_mean, mean), (running_variance, variance * (count / (count - 1)))
    return tuple(lerp(old, new.reshape(old.shape), momentum) for old, new in pairs)


@_formula_with_wide_extras
def rms_norm(x, weight, axis, eps=None):
    rstd = maths.rsqrt(_mean(x * x, axis) + (np.finfo(x.dtype).eps if eps is None else eps))
    return _times(x * rstd, weight), rstd


@_formula_with_wide_extras
def rms_norm_gradient(grad, x, weight, rstd, axis):
    h, u = x * rstd, _times(grad, weight)
    return rstd * (u - h * _mean(u * h, axis)), grad * h


@_formula
def mse_loss(x, target, reduction):
    d = x - target
    return {"mean": mean, "sum": sum, "none": np.asarray}[reduction](d * d)


@_formula
def mse_loss_gradient(grad, x, target, reduction):
    return (x - target) * grad * (2 / (x.size if reduction == "mean" else 1))


# Products


def _transposed(x):
    return x.swapaxes(-1, -2)


@_formula
def addmm(bias, x, y, alpha, beta):
    return fma(alpha, matmul(x, y), beta * bias)


def matmul_gradient(g, x, y):
    return matmul(g, _transposed(y)), matmul(_transposed(x), g)


def linear_gradient(g, x, weight):
    """For x, the weight and the bias."""
    rows_of_g, rows_of_x = (one.reshape(-1, one.shape[-1]) for one in (g, x))
    return matmul(g, weight), matmul(rows_of_g.T, rows_of_x), sum(rows_of_g, 0)


def scattered(shape, positions, terms):
    """The exact sums of terms at their positions in C order. Negative positions are padding."""
    positions, terms = np.broadcast_arrays(positions, terms)
    inside, zeros = positions >= 0, np.zeros(math.prod(shape), terms.dtype)
    return index_add(zeros, positions[inside], terms[inside]).reshape(shape)


def positions_of(x):
    return np.arange(x.size).reshape(x.shape)


# Random tensors


def uniform(key, shape, dtype, a=0, b=1):
    u = astype(philox.random_uniform(key, shape, dtype), working_type(dtype))
    result = astype(fma(u, b - a, a), dtype)
    return np.where(result == astype(b, dtype), astype(a, dtype), result)


def normal(key, shape, dtype, mean=0, std=1):
    return astype(fma(philox.random_normal(key, shape, working_type(dtype)), std, mean), dtype)


def bernoulli(key, shape, dtype, p):
    return (philox.random_uniform(key, shape) < p).astype(dtype)


@_formula
def dropout(x, key, p):
    """Also its own gradient."""
    return x * (philox.random_uniform(key, x.shape) >= p) * (1 / (1 - p))


def _whole_numbers(key, shape):
    return (philox.double_words(key, shape) % np.uint64(2**63)).astype(np.int64)


def randint(key, shape, a, b):
    return a + _whole_numbers(key, shape) % (b - a)


def randperm(key, n):
    return argsort(_whole_numbers(key, n))


def exponential(key, shape, dtype, rate=1):
    u = philox.random_uniform(key, shape, working_type(dtype))
    return astype(maths.log1p(-u) / -rate, dtype)


def multinomial(key, p, count, replacement):
    p = widen(p)
    if not replacement:
        return topk(p / exponential(key, p.shape, p.dtype), count).indices
    u = philox.random_uniform(key, (*p.shape[:-1], count), p.dtype)
    levels = u * sum(p, -1, keepdims=True)
    return argmax(cumsum(p)[..., None, :] > levels[..., None], -1)


# Optimisers


def _decayed(g, p, weight_decay):
    return fma(weight_decay, p, g) if weight_decay else g


@_formula
def sgd_step(
    parameter,
    grad,
    velocity=None,
    lr=1e-3,
    weight_decay=0,
    maximize=False,
    momentum=0,
    dampening=0,
    nesterov=False,
):
    """The new parameter and velocity. That is None at first, and always without momentum."""
    g = _decayed(-grad if maximize else grad, parameter, weight_decay)
    b = g if velocity is None else fma(1 - dampening, g, velocity * momentum)
    return fma(-lr, fma(momentum, b, g) if nesterov else b, parameter), b


@_formula
def adam_step(
    parameter,
    grad,
    mean,
    squares,
    peak=None,
    step=1,
    lr=1e-3,
    weight_decay=0,
    maximize=False,
    decoupled=False,
    beta1=0.9,
    beta2=0.999,
    eps=1e-8,
):
    """The new parameter and state. A `peak` makes it AMSGrad, and `decoupled` AdamW."""
    g = -grad if maximize else grad
    if decoupled:
        parameter = parameter * (1 - lr * weight_decay)
    else:
        g = _decayed(g, parameter, weight_decay)
    m, v = fma(1 - beta1, g - mean, mean), fma(1 - beta2, g * g, squares * beta2)
    state = (m, v) if peak is None else (m, v, maximum(peak, v))
    first, second = (1 - _whole_power(beta, step) for beta in (beta1, beta2))
    return fma(-lr / first, m / (sqrt(state[-1]) / math.sqrt(second) + eps), parameter), *state


def clipped(gradients, limit):
    """The gradients and their total norm. PyTorch divides a number by a tensor as written here."""
    total = norm(np.stack([norm(one) for one in gradients]))
    factor = minimum(1 / (total + 1e-6) * limit, 1)
    return *(one * factor for one in gradients), total
