"""Triton kernels, run by its interpreter."""

import math

import torch
import triton
import triton.language as tl

if not triton.knobs.runtime.interpret:
    raise ImportError("set TRITON_INTERPRET=1 before Python starts, to run Triton's kernels")

_TILE = 64


@triton.jit
def _tile(pointer, rows, height, columns, width):
    """The addresses and the mask of a tile of a contiguous matrix."""
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    return pointer + rows[:, None] * width + columns[None, :], inside


@triton.jit
def _load(pointer, rows, height, columns, width):
    addresses, inside = _tile(pointer, rows, height, columns, width)
    return tl.load(addresses, mask=inside, other=0.0)


@triton.jit
def _store(pointer, rows, height, columns, width, values):
    addresses, inside = _tile(pointer, rows, height, columns, width)
    tl.store(addresses, values.to(pointer.dtype.element_ty), mask=inside)


@triton.jit
def _softmax_kernel(x, y, height, width, scale, TILE: tl.constexpr, WIDTH: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, WIDTH)
    values = _load(x, rows, height, columns, width).to(tl.float32) * scale
    values = tl.where(columns[None, :] < width, values, float("-inf"))
    powers = tl.exp(values - tl.max(values, 1)[:, None])
    _store(y, rows, height, columns, width, powers / tl.sum(powers, 1)[:, None])


@triton.jit
def _norm_kernel(x, weight, bias, y, height, width, eps, TILE: tl.constexpr, WIDTH: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, WIDTH)
    inside = columns[None, :] < width
    values = _load(x, rows, height, columns, width).to(tl.float32)
    if bias is not None:
        values = tl.where(inside, values - tl.sum(values, 1)[:, None] / width, 0.0)
    values *= tl.rsqrt(tl.sum(values * values, 1) / width + eps)[:, None]
    values *= tl.load(weight + columns[None, :], mask=inside, other=0.0)
    if bias is not None:
        values += tl.load(bias + columns[None, :], mask=inside, other=0.0)
    _store(y, rows, height, columns, width, values)


@triton.jit
def _linear_gelu_kernel(x, weight, bias, y, height, width, terms, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, terms, TILE):
        inner = start + tl.arange(0, TILE)
        a, b = _load(x, rows, height, inner, terms), _load(weight, columns, width, inner, terms)
        total = tl.dot(a, tl.trans(b), total, input_precision="ieee")
    total += tl.load(bias + columns, mask=columns < width, other=0.0)[None, :]
    _store(y, rows, height, columns, width, 0.5 * total * (1 + tl.erf(total * 0.5**0.5)))


@triton.jit
def _swiglu_kernel(gate, up, y, count, TILE: tl.constexpr):
    places = tl.program_id(0) * TILE + tl.arange(0, TILE)
    inside = places < count
    g = tl.load(gate + places, mask=inside, other=0.0).to(tl.float32)
    activated = (g * tl.sigmoid(g)).to(y.dtype.element_ty)
    tl.store(y + places, activated * tl.load(up + places, mask=inside, other=0.0), mask=inside)


@triton.jit
def _attention_kernel(
    q, k, v, y, height, keys, width, groups, scale, ahead, behind, TILE: tl.constexpr
):
    head, columns = tl.program_id(1), tl.arange(0, TILE)
    rows, shared = tl.program_id(0) * TILE + columns, head // groups * keys * width
    queries = _load(q + head * height * width, rows, height, columns, width)
    top, total = tl.full((TILE,), -1e30, tl.float32), tl.zeros((TILE,), tl.float32)
    out = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, keys, TILE):
        places = start + columns
        block = _load(k + shared, places, keys, columns, width)
        scores = tl.dot(queries, tl.trans(block), input_precision="ieee") * scale
        distance = rows[:, None] - places[None, :]
        seen = (places[None, :] < keys) & (distance >= -ahead) & (distance < behind)
        scores = tl.where(seen, scores, float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, shrink = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        block = _load(v + shared, places, keys, columns, width)
        out = tl.dot(weights.to(block.dtype), block, out * shrink[:, None], input_precision="ieee")
        top, total = new_top, total * shrink + tl.sum(weights, 1)
    total = tl.where(rows < height, total, 1.0)
    _store(y + head * height * width, rows, height, columns, width, out / total[:, None])


def _by_rows(kernel, x, *operands, constant):
    y, width = torch.empty_like(x), triton.next_power_of_2(x.shape[1])
    tile = max(1, 8192 // width)
    kernel[(triton.cdiv(len(x), tile),)](x, *operands, y, *x.shape, constant, tile, width)
    return y


def _softmax(o, x):
    return _by_rows(_softmax_kernel, x, constant=o.scale)


def _norm(o, x, weight, bias=None):
    return _by_rows(_norm_kernel, x, weight, bias, constant=o.eps)


def _linear_gelu(o, x, weight, bias):
    y = x.new_empty(len(x), len(weight))
    grid = tuple(triton.cdiv(side, _TILE) for side in y.shape)
    _linear_gelu_kernel[grid](x, weight, bias, y, *y.shape, x.shape[1], _TILE)
    return y


def _swiglu(o, gate, up):
    y, tile = torch.empty_like(gate), _TILE * _TILE
    _swiglu_kernel[(triton.cdiv(y.numel(), tile),)](gate, up, y, y.numel(), tile)
    return y


def _attention(o, q, k, v):
    (batch, heads, height, width), keys, y = q.shape, k.shape[-2], torch.empty_like(q)
    scale = (o.scale or width**-0.5) * math.log2(math.e)
    ahead, behind = keys * (o.mask == "none"), o.window if o.mask == "window" else height
    grid = triton.cdiv(height, _TILE), batch * heads
    _attention_kernel[grid](q, k, v, y, height, keys, width, o.groups, scale, ahead, behind, _TILE)
    return y


_KERNELS = {
    "attention": (_attention, {"mask": ("none", "causal", "window")}),
    "softmax": (_softmax, {}),
    "rms_norm": (_norm, {}),
    "layer_norm": (_norm, {}),
    "linear_gelu": (_linear_gelu, {"approximate": "none"}),
    "swiglu": (_swiglu, {"span": "activation"}),
}
# The interpreter computes with NumPy, which has no bfloat16.
OFFERS = [(kind, {"dtype": ("float32", "float16"), **own}) for kind, (_, own) in _KERNELS.items()]


def run(problem):
    return _KERNELS[problem.kind][0](problem.o, *problem.inputs)
