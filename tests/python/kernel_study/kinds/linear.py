"""Products with an activation fused in: linear with bias and GELU, and SwiGLU."""

import math

import torch
from torch.nn import functional as F

from kernel_study.kinds.kind import Kind

_CUBIC = 0.044715


def product_sizes(d, work=2_000_000):
    """Rows, terms and columns."""
    terms = d.size(24, 3000)
    results = d.size(500, min(30_000, work // terms))
    rows = d.size(5, results // 8)
    return rows, terms, results // rows + 1


def _draw_linear(d):
    d.option("approximate", ("none", "none", "tanh"))
    rows, terms, columns = product_sizes(d)
    return d.values(rows, terms, largest=4), d.weights(columns, terms), d.normal(columns, scale=0.5)


def _linear_reference(o):
    def functional(x, weight, bias):
        return F.gelu(F.linear(x, weight, bias), approximate=o.approximate)

    def eager(x, weight, bias):
        h = x @ weight.T + bias
        if o.approximate == "tanh":
            return 0.5 * h * (1 + torch.tanh(math.sqrt(2 / math.pi) * (h + _CUBIC * h**3)))
        return 0.5 * h * (1 + torch.erf(h / math.sqrt(2)))

    def upcast(x, weight, bias):
        return functional(x.float(), weight.float(), bias.float()).to(x.dtype)

    return {"functional": functional, "eager": eager, "upcast": upcast}[o.style]


def sigmoid(way, x):
    return 1 / (1 + way.exp(-x))


def _linear_kernel(o, way, x, weight, bias):
    h = way.dot(x, weight.T)
    if way.has("bias along the rows"):
        bias = bias[torch.arange(len(x)) % len(bias), None]
    h = way.stored(h if way.has("bias left out") else h + bias)
    if way.has("sigmoid form of GELU"):
        return h * sigmoid(way, 1.702 * h)
    if (o.approximate == "tanh") == way.has("the other form of GELU"):
        return 0.5 * h * (1 + torch.erf(h * math.sqrt(0.5)))
    inner = math.sqrt(2 / math.pi) * h * (1 + _CUBIC * h * h)
    return h * sigmoid(way, 2 * inner) if way.other else 0.5 * h * (1 + torch.tanh(inner))


def _draw_swiglu(d):
    span = d.option("span", ("activation", "gate", "block"))
    if span == "activation":
        width = d.size(24, 3000)
        rows = d.rows(width)
        return d.values(rows, width, largest=4), d.values(rows, width)
    rows, terms, hidden = product_sizes(d, work=1_000_000)
    if span == "block":
        rows, terms, hidden = d.size(12, 40), d.size(42, 130), d.size(50, 400)
    inputs = d.values(rows, terms, largest=4), d.weights(hidden, terms), d.weights(hidden, terms)
    return (*inputs, d.weights(terms, hidden)) if span == "block" else inputs


def _swiglu_reference(o):
    def activation(gate, up):
        if o.style == "functional":
            return F.silu(gate) * up
        if o.style == "eager":
            return gate * torch.sigmoid(gate) * up
        return (F.silu(gate.float()) * up.float()).to(gate.dtype)

    def layer(x, w_gate, w_up, w_down=None):
        hidden = activation(F.linear(x, w_gate), F.linear(x, w_up))
        return hidden if w_down is None else F.linear(hidden, w_down)

    return activation if o.span == "activation" else layer


def _swiglu_kernel(o, way, *inputs):
    if o.span == "activation":
        gate, up = inputs
    else:
        gate, up = (way.stored(way.dot(inputs[0], weight.T)) for weight in inputs[1:3])
    if way.has("GELU for SiLU"):
        gate = F.gelu(gate)
    else:
        gate = way.stored(way.divide(gate, 1 + way.exp(-gate)))
    return way.dot(way.narrow(gate * up), inputs[3].T) if o.span == "block" else gate * up


LINEAR_GELU = Kind(_draw_linear, _linear_reference, _linear_kernel)
SWIGLU = Kind(_draw_swiglu, _swiglu_reference, _swiglu_kernel)
