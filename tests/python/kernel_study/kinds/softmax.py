"""Softmax and cross-entropy, which share their pass over a row."""

import torch
from torch.nn import functional as F

from kernel_study.kinds.kind import Kind
from kernel_study.way import padded

IGNORED = -100


def _top_and_total(way, x):
    if way.has("padding counted as zeros"):
        x = padded(x, way.block)
    if not way.other and not way.has("total not rescaled"):
        top = x.amax(-1, keepdim=True)
        return top, way.sum(way.exp(x - top))
    top, total = x[..., :1], 0
    for block in way.blocks(x.shape[-1], "sum"):
        new_top = torch.maximum(top, x[..., block].amax(-1, keepdim=True))
        total = total if way.has("total not rescaled") else total * way.exp(top - new_top)
        total, top = total + way.sum(way.exp(x[..., block] - new_top)), new_top
        if way.has("sum: kept in bfloat16"):
            total = total.bfloat16().float()
    return top, total


def _draw_softmax(d):
    d.option("scale", (1.0, 1.0, 0.125, 0.7))
    width = d.size(20, 4000)
    return (d.values(d.rows(width), width, largest=5),)


def _softmax_reference(o):
    def scaled(x):
        return x if o.scale == 1 else x * o.scale

    def functional(x):
        return F.softmax(scaled(x), dim=-1)

    def eager(x):
        x = scaled(x)
        numerator = torch.exp(x - x.max(dim=-1, keepdim=True).values)
        return numerator / numerator.sum(dim=-1, keepdim=True)

    def upcast(x):
        return torch.softmax(scaled(x.float()), dim=-1).to(x.dtype)

    return {"functional": functional, "eager": eager, "upcast": upcast}[o.style]


def _softmax_kernel(o, way, x):
    x = x * (o.scale * way.pick(0.5, 0.9, 1.1) if way.has("another softmax scale") else o.scale)
    if way.has("input in bfloat16"):
        x = x.bfloat16().float()
    top, total = _top_and_total(way, x)
    return way.divide(way.stored(way.exp(x - top)), total)


def _draw_cross_entropy(d):
    result = d.option("result", ("rows", "rows", "mean", "gradient"))
    d.option("smoothing", (0.0, 0.0, 0.1))
    classes = d.size(20, 3000 if result == "gradient" else 1000)
    rows = d.rows(classes) + 3 if result == "gradient" else d.size(150, 150_000 // classes)
    target = d.rng.integers(classes, size=rows)
    target[1:][d.rng.random(rows - 1) < d.option("ignored", (0.0, 0.2))] = IGNORED
    return d.values(rows, classes, largest=5), torch.from_numpy(target)


def _cross_entropy_reference(o):
    reduction = "none" if o.result == "rows" else "mean"

    def functional(logits, target):
        return F.cross_entropy(logits, target, reduction=reduction, label_smoothing=o.smoothing)

    def eager(logits, target):
        counted = target != IGNORED
        log_p = logits - torch.logsumexp(logits, dim=-1, keepdim=True)
        loss = -log_p.gather(-1, target.clamp(min=0)[:, None]).squeeze(-1)
        if o.smoothing:
            loss = (1 - o.smoothing) * loss - o.smoothing * log_p.mean(dim=-1)
        loss = loss * counted
        return loss if o.result == "rows" else loss.sum() / counted.sum()

    def upcast(logits, target):
        return functional(logits.float(), target).to(logits.dtype)

    loss_of = {"functional": functional, "eager": eager, "upcast": upcast}[o.style]

    def loss_and_gradient(logits, target):
        logits = logits.detach().requires_grad_()
        with torch.enable_grad():
            loss = loss_of(logits, target)
            return loss.detach(), torch.autograd.grad(loss, logits)[0]

    return loss_and_gradient if o.result == "gradient" else loss_of


def _cross_entropy_kernel(o, way, logits, target):
    counted, target = (target != IGNORED)[:, None], target.clamp(min=0)[:, None]
    smoothing, classes = o.smoothing * (not way.has("smoothing left out")), logits.shape[-1]
    top, total = _top_and_total(way, logits)
    expected = logits.gather(-1, target)
    if smoothing:
        expected = (1 - smoothing) * expected + smoothing / classes * way.sum(logits, "logits")
    loss = way.stored((top + torch.log(total) - expected) * counted)[:, 0]
    if o.result == "rows":
        return loss
    count = len(loss) if way.has("ignored rows counted in the mean") else counted.sum()
    mean = way.sum(loss, "losses")[0] / count
    if o.result == "mean":
        return mean
    wanted = F.one_hot(target[:, 0], classes) * (1 - smoothing) + smoothing / classes
    return mean, (way.divide(way.exp(logits - top), total) - wanted) * counted / count


SOFTMAX = Kind(_draw_softmax, _softmax_reference, _softmax_kernel)
CROSS_ENTROPY = Kind(_draw_cross_entropy, _cross_entropy_reference, _cross_entropy_kernel)
