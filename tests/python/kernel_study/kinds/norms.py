"""RMS norm, layer norm, and their gradients."""

import torch
from torch.nn import functional as F

from kernel_study.kinds.kind import Kind, with_gradients


def draw_rms(d, widest=4000):
    d.option("eps", (1e-5, 1e-6))
    width = d.size(24, widest)
    return d.values(d.rows(width), width), d.gains(width)


def _draw_layer(d, widest=4000):
    x, weight = draw_rms(d, widest)
    return x, weight, d.normal(len(weight), scale=0.5)


def _draw_gradients(d):
    inputs = (draw_rms if d.option("norm", ("rms", "layer")) == "rms" else _draw_layer)(d, 1000)
    return *inputs, d.upstream(*inputs[0].shape)


def rms_reference(o):
    def functional(x, weight):
        return F.rms_norm(x, (x.shape[-1],), weight, o.eps)

    def eager(x, weight):
        return x / torch.sqrt(x.pow(2).mean(dim=-1, keepdim=True) + o.eps) * weight

    def upcast(x, weight):
        wide = x.float()
        wide = wide * torch.rsqrt(wide.pow(2).mean(dim=-1, keepdim=True) + o.eps)
        return weight * wide.to(x.dtype)

    return {"functional": functional, "eager": eager, "upcast": upcast}[o.style]


def layer_reference(o):
    def functional(x, weight, bias):
        return F.layer_norm(x, (x.shape[-1],), weight, bias, o.eps)

    def eager(x, weight, bias):
        mean = x.mean(dim=-1, keepdim=True)
        variance = x.var(dim=-1, keepdim=True, unbiased=False)
        return (x - mean) / torch.sqrt(variance + o.eps) * weight + bias

    def upcast(x, weight, bias):
        centred = x.float() - x.float().mean(dim=-1, keepdim=True)
        normed = centred * torch.rsqrt(centred.square().mean(dim=-1, keepdim=True) + o.eps)
        return (normed * weight.float() + bias.float()).to(x.dtype)

    return {"functional": functional, "eager": eager, "upcast": upcast}[o.style]


def _gradients_reference(o):
    if o.norm == "rms":
        return with_gradients(rms_reference(o), 2)
    return with_gradients(layer_reference(o), 3)


def _divisor(way, width):
    return 1 << (width - 1).bit_length() if way.has("padded size as the divisor") else width


def _inverse_root(o, way, squares, width):
    mean = squares / (_divisor(way, width) - way.has("unbiased variance"))
    if way.has("eps outside the root"):
        return 1 / (mean.sqrt() + o.eps)
    eps = way.pick(*sorted({1e-3, 1e-5, 1e-6, 1e-8} - {o.eps})) if way.has("another eps") else o.eps
    return 1 / torch.sqrt(mean + eps) if way.other else torch.rsqrt(mean + eps)


def _welford(way, x):
    """The mean and the sum of squared deviations, merged block by block."""
    count, mean, squares = 0, 0, 0
    for part in x.split(way.block, -1):
        size = part.shape[-1]
        part_mean = way.sum(part) / size
        step, share = part_mean - mean, size / (count + size)
        squares = squares + way.sum((part - part_mean) ** 2) + step * step * (count * share)
        count, mean = count + size, mean + step * share
    return mean, squares


def normalised(o, way, x, centred):
    """Also each row's factor."""
    width = x.shape[-1]
    if way.has("input in bfloat16"):
        x = x.bfloat16().float()
    if not centred or way.has("mean not subtracted"):
        squares = way.sum(x * x)
    elif way.other and not way.fault:
        mean, squares = _welford(way, x)
        x = x - mean
    else:
        mean = way.sum(x) / _divisor(way, width)
        x = x - mean
        squares = way.sum(x * x)
        if way.has("padding counted in the variance"):
            squares = squares + -width % way.block * mean * mean
    factor = _inverse_root(o, way, squares, width)
    return x * factor, factor


def rms_kernel(o, way, x, weight):
    return way.stored(normalised(o, way, x, centred=False)[0]) * weight


def _layer_kernel(o, way, x, weight, bias):
    y = way.stored(normalised(o, way, x, centred=True)[0]) * weight
    return y if way.has("bias left out") else y + bias


def _gradients_kernel(o, way, x, weight, *rest):
    upstream, centred, width = rest[-1], o.norm == "layer", x.shape[-1]
    normed, factor = normalised(o, way, x, centred)
    slopes = dx = way.stored(upstream * weight)
    if not way.has("gradient lacks the variance's term"):
        dx = dx - normed * (way.sum(slopes * normed) / _divisor(way, width))
    if centred and not way.has("gradient lacks the mean's term"):
        dx = dx - way.sum(slopes) / _divisor(way, width)
    d_weight = way.sum((upstream * way.stored(normed)).T, "weight gradient")[:, 0]
    if not centred:
        return dx * factor, d_weight
    return dx * factor, d_weight, way.sum(upstream.T, "bias gradient")[:, 0]


RMS_NORM = Kind(draw_rms, rms_reference, rms_kernel)
LAYER_NORM = Kind(_draw_layer, layer_reference, _layer_kernel)
GRADIENTS = Kind(_draw_gradients, _gradients_reference, _gradients_kernel)
