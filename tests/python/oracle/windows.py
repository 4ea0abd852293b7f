"""Convolution and pooling, as in docs/torch/layers.md and in any number of dimensions."""

import itertools
import math

import numpy as np

from .conversion import astype
from .elementwise import add, divide
from .products import matmul, working_type
from .select import argmax
from .sums import index_add, sum

# Convolution


def _per_axis(rank, *settings):
    return [np.broadcast_to(setting, rank).tolist() for setting in settings]


def _places(kernel, coarse, stride, dilation):
    """For each place of the kernel, in C order, the elements that it meets in a padded image."""
    for place in itertools.product(*map(range, kernel)):
        steps = zip(place, coarse, *_per_axis(len(kernel), stride, dilation), strict=True)
        yield place, (..., *(slice(i * d, i * d + (n - 1) * s + 1, s) for i, n, s, d in steps))


def _patches(x, kernel, coarse, stride, padding, dilation, groups):
    """By group, (sample, pixel) and (channel, place)."""
    padded = np.pad(x, [(0, 0), (0, 0), *((n, n) for n in _per_axis(len(kernel), padding)[0])])
    windows = np.stack([padded[met] for _, met in _places(kernel, coarse, stride, dilation)], 2)
    return _pixels(windows.reshape(len(x), -1, *coarse), groups)


def _pixels(x, groups):
    """By group, (sample, pixel) and channel."""
    return np.moveaxis(x, 1, -1).reshape(-1, groups, x.shape[1] // groups).swapaxes(0, 1)


def _images(pixels, samples, size):
    """Undoes `_pixels`."""
    return np.moveaxis(pixels.swapaxes(0, 1).reshape(samples, *size, -1), -1, 1)


def _to_coarse(x, weight, bias, coarse, stride, padding, dilation, groups):
    patches = _patches(x, weight.shape[2:], coarse, stride, padding, dilation, groups)
    filters = weight.reshape(groups, len(weight) // groups, -1).swapaxes(1, 2)
    biases = None if bias is None else bias.reshape(groups, 1, -1)
    return _images(matmul(patches, filters, biases), len(x), coarse)


def _to_fine(x, weight, bias, fine, stride, padding, dilation, groups):
    dtype, working = x.dtype, working_type(x.dtype)
    x, weight = astype(x, working), astype(weight, working)
    margins = list(zip(fine, *_per_axis(len(fine), padding), strict=True))
    total = np.zeros((len(x), groups * weight.shape[1], *(n + 2 * m for n, m in margins)), working)
    for place, met in _places(weight.shape[2:], x.shape[2:], stride, dilation):
        filters = weight[(..., *place)].reshape(groups, -1, weight.shape[1])
        part = _images(matmul(_pixels(x, groups), filters), len(x), x.shape[2:])
        total[met] = add(total[met], part)
    total = total[(..., *(slice(m, m + n) for n, m in margins))]
    if bias is not None:
        total = add(total, astype(bias, working).reshape(-1, *[1] * len(fine)))
    return astype(total, dtype)


def _spans(x, weight, *settings):
    rank = weight.ndim - 2
    return zip(x.shape[2:], weight.shape[2:], *_per_axis(rank, *settings), strict=True)


def convolution(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
    spans = _spans(x, weight, stride, padding, dilation)
    coarse = [(n + 2 * p - (k - 1) * d - 1) // s + 1 for n, k, s, p, d in spans]
    return _to_coarse(x, weight, bias, coarse, stride, padding, dilation, groups)


def transposed_convolution(
    x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1, output_padding=0
):
    spans = _spans(x, weight, stride, padding, dilation, output_padding)
    fine = [(n - 1) * s - 2 * p + (k - 1) * d + 1 + more for n, k, s, p, d, more in spans]
    return _to_fine(x, weight, bias, fine, stride, padding, dilation, groups)


def convolution_gradient(
    grad, x, weight, stride=1, padding=0, dilation=1, groups=1, transposed=False
):
    """For x, the weight and the bias."""
    geometry = stride, padding, dilation, groups
    fine, coarse = (grad, x) if transposed else (x, grad)
    patches = _patches(fine, weight.shape[2:], coarse.shape[2:], *geometry)
    return (
        (_to_coarse if transposed else _to_fine)(grad, weight, None, x.shape[2:], *geometry),
        matmul(_pixels(coarse, groups).swapaxes(1, 2), patches).reshape(weight.shape),
        sum(grad, (0, *range(2, grad.ndim))),
    )


# Pooling. The windows along an axis are lists of coordinates, some of which may lie outside.


def _sliding(x, size, stride=None, padding=0, dilation=1, ceil_mode=False):
    settings = _per_axis(len(size), size if stride is None else stride, padding, dilation)
    axes = []
    for n, k, s, p, d in zip(x.shape[-len(size) :], size, *settings, strict=True):
        last = (math.ceil if ceil_mode else math.floor)((n + 2 * p - (k - 1) * d - 1) / s)
        starts = [start for start in range(-p, last * s - p + 1, s) if start < n]
        axes.append([range(start, start + k * d, d) for start in starts])
    return axes


def _adaptive(x, size):
    def window(i, n, count):
        own = range(i * n // count, math.ceil((i + 1) * n / count))
        return [*own, *[-1] * (n // count + 2 - len(own))]

    lengths = zip(x.shape[-len(size) :], size, strict=True)
    return [[window(i, n, count) for i in range(count)] for n, count in lengths]


def _positions(x, axes):
    """By window and place, the number of each element in its plane, or -1 outside."""
    lengths = x.shape[-len(axes) :]

    def position(at):
        is_inside = all(0 <= i < n for i, n in zip(at, lengths, strict=True))
        return np.ravel_multi_index(at, lengths) if is_inside else -1

    table = [list(map(position, itertools.product(*own))) for own in itertools.product(*axes)]
    return np.reshape(table, (*map(len, axes), -1))


def _planes(x, rank):
    return x.reshape(*x.shape[:-rank], -1)


def _largest(x, axes):
    planes, positions = _planes(x, len(axes)), _positions(x, axes)
    windows = [own[own >= 0] for own in positions.reshape(-1, positions.shape[-1])]
    indices = np.stack([own[argmax(planes[..., own], -1)] for own in windows], -1)
    shape = (*planes.shape[:-1], *positions.shape[:-1])
    return np.take_along_axis(planes, indices, -1).reshape(shape), indices.reshape(shape)


def max_pool(x, size, stride=None, padding=0, dilation=1, ceil_mode=False):
    return _largest(x, _sliding(x, size, stride, padding, dilation, ceil_mode))


def adaptive_max_pool(x, size):
    return _largest(x, _adaptive(x, size))


def max_pool_gradient(grad, x, indices, rank):
    starts = _planes(np.arange(x.size).reshape(x.shape), rank)[..., :1]
    places = (_planes(indices, rank) + starts).ravel()
    return index_add(np.zeros(x.size, x.dtype), places, grad.ravel()).reshape(x.shape)


def _averaging(x, size, stride=None, padding=0, ceil_mode=False, count_padding=True, divisor=None):
    axes = _sliding(x, size, stride, padding, 1, ceil_mode)
    positions = _positions(x, axes)
    ends = np.add(x.shape[-len(size) :], padding)
    counts = (np.less(own, end).sum(1) for own, end in zip(axes, ends, strict=True))
    padded = math.prod(np.ix_(*counts))
    return positions, divisor or (padded if count_padding else (positions >= 0).sum(-1))


def _adapting(x, size):
    positions = _positions(x, _adaptive(x, size))
    return positions, (positions >= 0).sum(-1)


def _average(x, positions, divisors):
    working = working_type(x.dtype)
    terms = np.where(
        positions >= 0, _planes(x, positions.ndim - 1)[..., positions], x.dtype.type(0)
    )
    return astype(divide(sum(terms, -1, dtype=working), np.asarray(divisors, working)), x.dtype)


def _average_gradient(grad, x, positions, divisors):
    working, inside = working_type(x.dtype), positions >= 0
    shares = divide(astype(grad, working), np.asarray(divisors, working))
    terms = shares[..., None].repeat(positions.shape[-1], -1)[..., inside]
    zeros = np.zeros_like(_planes(x, positions.ndim - 1), working)
    return astype(index_add(zeros, positions[inside], terms, -1), x.dtype).reshape(x.shape)


def average_pool(x, *settings, **named):
    return _average(x, *_averaging(x, *settings, **named))


def average_pool_gradient(grad, x, *settings, **named):
    return _average_gradient(grad, x, *_averaging(x, *settings, **named))


def adaptive_average_pool(x, size):
    return _average(x, *_adapting(x, size))


def adaptive_average_pool_gradient(grad, x, size):
    return _average_gradient(grad, x, *_adapting(x, size))
