"""Attention and its gradients, with masks and grouped heads."""

import math

import torch
from torch.nn import functional as F

from kernel_study.draws import choose
from kernel_study.kinds.kind import Kind, with_gradients
from kernel_study.way import LOG2_E


def _draw(d, work=1_500_000, key_elements=200_000):
    mask = d.option("mask", ("none", "none", "causal", "causal", "padding", "window"))
    groups = d.option("groups", (1, 1, 1, 2, 3))
    d.option("scale", (None, None, None, 0.1))
    batch, key_heads = 1 + (mask == "padding"), 2 if groups > 1 else choose(d.rng, (1, 2, 3))
    heads, width = key_heads * groups, choose(d.rng, (16, 24, 32, 40, 64))
    pairs = work // (batch * heads * width)
    if mask in ("causal", "window"):
        queries = keys = d.size(33, math.isqrt(pairs))
    else:
        queries = d.size(500 // (batch * heads * width) + 2, 70)
        keys = d.size(35, min(1500, pairs // queries, key_elements // (batch * key_heads * width)))
    if mask == "window":
        d.option("window", (8, 17, 30))
    q = d.values(batch, heads, queries, width, largest=2)
    k = d.values(batch, key_heads, keys, width, largest=2)
    v = d.values(batch, key_heads, keys, width)
    if mask != "padding":
        return q, k, v
    lengths = torch.from_numpy(d.rng.integers(keys // 4, keys, batch))
    return q, k, v, torch.arange(keys) < lengths[:, None]


def _draw_gradients(d):
    inputs = _draw(d, work=600_000, key_elements=14_000)
    return *inputs, d.upstream(*inputs[0].shape)


def visible(o, queries, keys, keep, ahead=0, behind=0):
    """Which keys each query sees, or None for all."""
    if o.mask == "none":
        return None
    if o.mask == "padding":
        return keep[:, None, None, :]
    distance = torch.arange(queries)[:, None] - torch.arange(keys)
    if o.mask == "causal":
        return distance >= -ahead
    return (distance >= -ahead) & (distance < o.window + behind)


def _reference(o):
    def functional(q, k, v, keep=None):
        causal = o.mask == "causal"
        mask = None if causal else visible(o, q.shape[-2], k.shape[-2], keep)
        return F.scaled_dot_product_attention(
            q, k, v, mask, is_causal=causal, scale=o.scale, enable_gqa=o.groups > 1
        )

    def scores_of(q, k, keep):
        scores = q @ k.repeat_interleave(o.groups, dim=1).transpose(-2, -1)
        scores = scores * o.scale if o.scale else scores / math.sqrt(q.shape[-1])
        mask = visible(o, q.shape[-2], k.shape[-2], keep)
        return scores if mask is None else scores.masked_fill(~mask, float("-inf"))

    def eager(q, k, v, keep=None):
        weights = F.softmax(scores_of(q, k, keep), dim=-1, dtype=torch.float32).to(q.dtype)
        return weights @ v.repeat_interleave(o.groups, dim=1)

    def upcast(q, k, v, keep=None):
        weights = scores_of(q.float(), k.float(), keep).softmax(dim=-1)
        return (weights @ v.float().repeat_interleave(o.groups, dim=1)).to(q.dtype)

    return {"functional": functional, "eager": eager, "upcast": upcast}[o.style]


def _shared(o, way, x):
    if way.has("key heads in the wrong order"):
        return x.repeat(1, o.groups, 1, 1)
    return x.repeat_interleave(o.groups, dim=1)


def _scale(o, way, width):
    scale = o.scale or width**-0.5
    if way.has("another softmax scale"):
        return way.pick(1 / width, (width + 8) ** -0.5, (2 * width) ** -0.5, 1.0)
    return scale


def _bias(o, way, queries, keys, keep):
    ahead = way.has("causal mask shows one key more") - way.has("causal mask hides the diagonal")
    behind = way.pick(-1, 1) * way.has("window off by one")
    if way.has("padding mask off by one"):
        keep = F.pad(keep, (1, 0), value=True)[:, :-1]
    mask = visible(o, queries, keys, keep, ahead, behind)
    if mask is None or way.has("padding mask ignored"):
        return torch.zeros(keys)
    return torch.where(mask, 0.0, -math.inf)


def _flash(o, way, q, k, v, keep):
    """The output and each row's log-sum-exp, which is in base 2 if the kernel uses exp2."""
    k, v = _shared(o, way, k), _shared(o, way, v)
    if way.has("padding keys counted"):
        k, v = (F.pad(x, (0, 0, 0, -x.shape[-2] % way.block)) for x in (k, v))
    scale, bias = _scale(o, way, q.shape[-1]), _bias(o, way, q.shape[-2], k.shape[-2], keep)
    exp, log = (torch.exp2, torch.log2) if way.exp2 else (torch.exp, torch.log)
    if way.exp2 and not way.has("exp2 without its factor"):
        scale *= LOG2_E
    top = torch.full((*q.shape[:-1], 1), torch.finfo(torch.float32).min)
    total, out = torch.zeros_like(top), torch.zeros_like(q)
    blocks = way.blocks(k.shape[-2], "keys")
    for block in reversed(blocks) if way.other else blocks:
        scores = way.dot(q, k[..., block, :].mT) * scale + bias[..., block]
        new_top = torch.maximum(top, scores.amax(-1, keepdim=True))
        weights, shrink = exp(scores - new_top), exp(top - new_top)
        total = total if way.has("total not rescaled") else total * shrink
        out = out if way.has("output not rescaled") else out * shrink
        total = total + way.sum(way.stored(weights))
        out = out + way.dot(way.narrow(weights), v[..., block, :])
        if way.has("output kept in bfloat16 between blocks"):
            out = out.bfloat16().float()
        top = new_top
    # A row that sees no key gives zeros, as in most kernels.
    total = torch.where(total == 0, 1, total)
    return way.divide(out, total), top + log(total)


def _kernel(o, way, q, k, v, keep=None):
    return _flash(o, way, q, k, v, keep)[0]


def _gradients_kernel(o, way, q, k, v, *rest):
    keep, upstream = rest[0] if len(rest) > 1 else None, rest[-1]
    out, log_total = _flash(o, way, q, k, v, keep)
    k, v, scale = _shared(o, way, k), _shared(o, way, v), _scale(o, way, q.shape[-1])
    scores, bias = way.dot(q, k.mT), _bias(o, way, q.shape[-2], k.shape[-2], keep)
    if way.exp2:
        weights = torch.exp2(scores * (scale * LOG2_E) + bias - log_total)
    else:
        weights = torch.exp(scores * scale + bias - log_total)
    delta = 0 if way.has("softmax gradient lacks its sum") else way.sum(way.narrow(out) * upstream)
    slopes = weights * (way.dot(upstream, v.mT) - delta)
    slopes, late_scale = (slopes * scale, 1) if way.other else (slopes, scale)
    slopes = way.narrow(slopes)
    dq = way.dot(slopes, k, "query gradient") * late_scale
    dk = way.dot(slopes.mT, q, "key gradient") * late_scale
    dv = way.dot(way.narrow(weights).mT, upstream)
    if way.has("query gradient lacks the scale"):
        dq = dq / scale
    dk, dv = (way.stored(x).unflatten(1, (-1, o.groups)) for x in (dk, dv))
    if way.has("gradients of shared heads overwritten"):
        return dq, dk[:, :, -1], dv[:, :, -1]
    return dq, dk.sum(2), dv.sum(2)


FORWARD = Kind(_draw, _reference, _kernel)
GRADIENTS = Kind(_draw_gradients, lambda o: with_gradients(_reference(o), 3), _gradients_kernel)
