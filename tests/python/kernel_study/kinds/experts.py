"""A mixture of experts with top-k routing."""

import torch
from torch.nn import functional as F

from kernel_study.draws import choose
from kernel_study.kinds.kind import Kind
from kernel_study.kinds.linear import sigmoid


def _draw(d):
    d.option("form", ("dense", "loop"))
    d.option("top", (1, 2, 2, 3))
    d.option("renormalise", (False, True))
    count, tokens = choose(d.rng, (4, 6, 8)), d.size(20, 90)
    width, hidden = d.size(25, 90), d.size(17, 70)
    router = d.normal(count, width, scale=width**-0.5)
    if d.option("twins", (False, False, True)):
        # Two experts whose scores differ by about one rounding make many near ties.
        nudge = d.normal(width, scale=torch.finfo(d.dtype).eps).double()
        router[1] = router[0].double() * (1 + nudge)
    x = d.values(tokens, width, largest=3)
    return x, router, d.weights(count, hidden, width), d.weights(count, width, hidden)


def _reference(o):
    def routed(x, router):
        logits = F.linear(x.float(), router.float()) if o.style == "upcast" else F.linear(x, router)
        dtype = None if o.style == "eager" else torch.float32
        weights, chosen = torch.topk(F.softmax(logits, dim=-1, dtype=dtype), o.top, dim=-1)
        if o.renormalise:
            weights = weights / weights.sum(dim=-1, keepdim=True)
        return weights.to(x.dtype), chosen

    def dense(x, router, w_in, w_out):
        weights, chosen = routed(x, router)
        gates = x.new_zeros(len(x), len(router)).scatter(1, chosen, weights)
        hidden = F.silu(torch.einsum("td,ehd->teh", x, w_in))
        return (torch.einsum("teh,edh->ted", hidden, w_out) * gates[..., None]).sum(dim=1)

    def loop(x, router, w_in, w_out):
        weights, chosen = routed(x, router)
        out = torch.zeros_like(x)
        for expert in range(len(router)):
            tokens, places = torch.nonzero(chosen == expert, as_tuple=True)
            y = F.linear(F.silu(F.linear(x[tokens], w_in[expert])), w_out[expert])
            out.index_add_(0, tokens, y * weights[tokens, places, None])
        return out

    return dense if o.form == "dense" else loop


def _kernel(o, way, x, router, w_in, w_out):
    """Tokens are grouped by expert, and each token's results are summed at the end."""
    logits = way.dot(x, router.T, "router")
    # To round scores that the reference takes care to keep in float32 would be a fault.
    logits = logits if o.style == "upcast" else way.stored(logits)
    scores = way.exp(logits - logits.amax(-1, keepdim=True))
    # Either of two equal scores may win.
    order = logits.argsort(dim=-1, descending=not way.other, stable=True)
    chosen = (order.flip(-1) if way.other else order)[:, : o.top]
    weights = scores.gather(1, chosen)
    renormalise = o.renormalise and not way.has("weights not renormalised")
    weights = way.divide(weights, way.sum(weights if renormalise else scores))
    results = torch.zeros(*chosen.shape, x.shape[-1])
    for expert in chosen.unique():
        tokens, places = torch.nonzero(chosen == expert, as_tuple=True)
        if way.has("tokens beyond an expert's capacity dropped"):
            capacity = chosen.numel() // len(router) + 1
            tokens, places = tokens[:capacity], places[:capacity]
        h = way.stored(way.dot(x[tokens], w_in[expert].T))
        y = way.dot(way.narrow(h * sigmoid(way, h)), w_out[expert].T)
        results[tokens, places] = way.stored(y * weights[tokens, places, None])
    return results[:, :-1].sum(1) if way.has("last choice of expert lost") else results.sum(1)


EXPERTS = Kind(_draw, _reference, _kernel)
