"""Rotary embedding, from positions or from tables of cosines and sines."""

import math

import torch

from kernel_study.draws import choose
from kernel_study.kinds.kind import Kind


def _angles(base, positions, width):
    frequencies = 1.0 / base ** (torch.arange(0, width, 2).float() / width)
    return torch.outer(positions.float(), frequencies)


def _draw(d):
    base, given = (
        d.option("base", (10_000.0, 500_000.0)),
        d.option("given", ("positions", "tables")),
    )
    d.option("pairs", ("halves", "neighbours"))
    heads, width = choose(d.rng, (2, 3, 5)), choose(d.rng, (16, 40, 64, 80, 128))
    length = d.rows(heads * width)
    x, positions = d.values(heads, length, width), torch.arange(length) + d.size(1, 4000) - 1
    if given == "positions":
        return x, positions
    angles = _angles(base, positions, width)
    return x, angles.cos().to(d.dtype), angles.sin().to(d.dtype)


def _turned(pairs, x, cos, sin):
    if pairs == "halves":
        first, second = x.chunk(2, dim=-1)
        swapped = torch.cat((-second, first), dim=-1)
        return x * torch.cat((cos, cos), dim=-1) + swapped * torch.cat((sin, sin), dim=-1)
    even, odd = x[..., 0::2], x[..., 1::2]
    return torch.stack((even * cos - odd * sin, odd * cos + even * sin), dim=-1).flatten(-2)


def _reference(o):
    def from_tables(x, cos, sin):
        if o.style == "upcast":
            return _turned(o.pairs, x.float(), cos.float(), sin.float()).to(x.dtype)
        return _turned(o.pairs, x, cos.to(x.dtype), sin.to(x.dtype))

    def from_positions(x, positions):
        angles = _angles(o.base, positions, x.shape[-1])
        return from_tables(x, angles.cos(), angles.sin())

    return from_tables if o.given == "tables" else from_positions


def _kernel(o, way, x, *given):
    half = x.shape[-1] // 2
    if o.given == "positions":
        positions, exponents = given[0].float(), torch.arange(half) / -half
        base = o.base * way.pick(0.1, 5, 100) if way.has("another base") else o.base
        frequencies = torch.exp2(exponents * math.log2(base)) if way.exp2 else base**exponents
        if way.has("positions in bfloat16"):
            positions = positions.bfloat16().float()
        if way.has("frequencies in bfloat16"):
            frequencies = frequencies.bfloat16().float()
        angles = positions[:, None] * frequencies
        given = way.stored(angles.cos()), way.stored(angles.sin())
    cos, sin = given
    in_halves = (o.pairs == "halves") != way.has("the other pairing")
    left, right = (
        (slice(half), slice(half, None)) if in_halves else (slice(0, None, 2), slice(1, None, 2))
    )
    a, b, out = x[..., left], x[..., right], torch.empty_like(x)
    # A fused multiply-add leaves one of the two products unrounded.
    fused = torch.float64 if way.other else torch.float32
    out[..., left] = a.to(fused) * cos - way.stored(b * sin)
    out[..., right] = b.to(fused) * cos + way.stored(a * sin)
    return out


ROTARY = Kind(_draw, _reference, _kernel)
