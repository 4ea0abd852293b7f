"""Attention gives a token the same bits whatever closed keys lie before or after its own."""

import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import padding
from samebits.torch import reproducible
from torch_values import assert_same_tensors, noise

LENGTH, WIDTH, HEADS = 300, 16, 2


class Model(nn.Module):
    """`remember(layer, k, v)` plays the cache, and returns the keys and values to attend to."""

    def __init__(self, closing):
        super().__init__()
        self.closing = closing
        self.tokens, self.places = nn.Embedding(50, WIDTH), nn.Embedding(LENGTH, WIDTH)
        self.qkv = nn.ModuleList(nn.Linear(WIDTH, 3 * WIDTH) for _ in range(2))
        self.head = nn.Linear(WIDTH, 50)

    def forward(self, tokens, positions, mask, remember=lambda layer, k, v: (k, v)):
        x = self.tokens(tokens) + self.places(positions)
        if self.closing is not False:
            closed = torch.finfo(x.dtype).min if self.closing == "lowest" else self.closing
            mask = x.new_zeros(mask.shape).masked_fill(~mask, closed)
        for layer, qkv in enumerate(self.qkv):
            parts = qkv(F.rms_norm(x, (WIDTH,))).unflatten(-1, (3, HEADS, -1))
            q, k, v = parts.permute(2, 0, 3, 1, 4)
            heads = F.scaled_dot_product_attention(q, *remember(layer, k, v), mask)
            x = x + heads.transpose(1, 2).flatten(2)
        return self.head(x)


def decoded(model, tokens, window, is_static):
    """The last tokens, one at a time. A static cache is longer than needed, and full of NaN."""
    prompt, dtype = LENGTH - 3, model.head.weight.dtype
    cache = torch.full((2, 2, 1, HEADS, LENGTH + 250, WIDTH // HEADS), math.nan, dtype=dtype)
    logits = []
    for start, end in [(0, prompt), *((i, i + 1) for i in range(prompt, LENGTH))]:
        kept = slice(None) if is_static else slice(max(start + 1 - (window or end), 0), end)

        def remember(layer, k, v, start=start, end=end, kept=kept):
            cache[layer, ..., start:end, :] = torch.stack([k, v])
            return cache[layer, ..., kept, :]

        mask = padding.causal(cache.shape[-2], window)[..., start:end, kept]
        logits.append(
            model(tokens[None, start:end], torch.arange(start, end)[None], mask, remember)
        )
    return torch.cat(logits, 1)[0]


@pytest.mark.parametrize(
    ("dtype", "closing", "window"),
    [
        (torch.float32, False, None),
        (torch.float32, "lowest", 270),
        (torch.float32, -math.inf, 40),
        (torch.bfloat16, "lowest", None),
        (torch.bfloat16, False, 270),
    ],
)
def test_a_tokens_logits_do_not_depend_on_how_it_arrives(dtype, closing, window):
    with reproducible():
        torch.manual_seed(0)
        model, tokens = Model(closing).to(dtype), torch.randint(50, (LENGTH,))
        in_training = padding.alone(model, tokens, window)
        with torch.inference_mode():
            ways = [
                padding.alone(model, tokens, window),
                *padding.padded(model, tokens, [(0, 230), (1, 229), (230, 0)], window),
                padding.packed(model, tokens, 37, 20, window),
                decoded(model, tokens, window, is_static=False),
                decoded(model, tokens, window, is_static=True),
            ]
    assert in_training.requires_grad and in_training.isfinite().all()
    assert_same_tensors(ways, [in_training] * len(ways))


def with_margins(x, before, after, filling):
    return F.pad(x, (0, 0, before, after), value=filling)


@pytest.mark.parametrize("filling", [0.5, math.nan, math.inf])
@pytest.mark.parametrize(("count", "before"), [(40, 230), (600, 1), (600, 300)])
def test_results_and_gradients_ignore_closed_keys(count, before, filling):
    operands = [noise(2, 3, size, 4, seed=i) for i, size in enumerate([5, count, count])]
    q, k, v = (x.requires_grad_() for x in operands)
    is_open = F.pad(torch.ones(count, dtype=torch.bool), (before, 9))[None]

    def run(*given):
        result = F.scaled_dot_product_attention(q, *given)
        return result, *torch.autograd.grad(result, operands, noise(2, 3, 5, 4, seed=7))

    with reproducible():
        got = run(*(with_margins(x, before, 9, filling) for x in (k, v)), is_open)
        assert_same_tensors(got, run(k, v))


def test_a_later_token_cannot_spoil_an_earlier_one():
    q, k, v = (noise(1, 6, 4, seed=i) for i in range(3))
    with reproducible():
        want = F.scaled_dot_product_attention(q[:, :5], k[:, :5], v[:, :5], is_causal=True)
        k[:, 5] = v[:, 5] = math.nan
        got = F.scaled_dot_product_attention(q, k, v, is_causal=True)
    assert_same_tensors(got[:, :5], want)
    assert got[:, 5].isnan().all()


def test_a_row_without_an_open_key():
    q, k, v = (noise(size, 4, seed=i) for i, size in enumerate([3, 300, 300]))
    mask = torch.full((3, 300), -math.inf)
    mask[1], mask[2, 100:] = torch.finfo().min, torch.finfo().min
    with reproducible():
        got = F.scaled_dot_product_attention(q, k, v, mask)
        shares = torch.stack([torch.zeros(300), *mask[1:].softmax(-1)])
        assert_same_tensors(got, shares @ v)


@pytest.mark.parametrize("need_weights", [True, False])
@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])
def test_multihead_attention_ignores_padding(need_weights, grad_mode):
    layer, x = nn.MultiheadAttention(8, 2, batch_first=True).eval(), noise(1, 40, 8)
    longer = with_margins(x, 230, 5, math.nan)
    with reproducible(), grad_mode():
        want = layer(x, x, x, need_weights=need_weights)[0]
        got = layer(x, longer, longer, longer[..., 0].isnan(), need_weights)[0]
    assert_same_tensors(got, want)


def test_vmap_gives_the_bits_of_the_batch():
    q, k, v = (noise(3, 2, size, 4, seed=i) for i, size in enumerate([5, 300, 300]))
    mask = torch.arange(300) >= torch.tensor([0, 7, 100]).view(3, 1, 1, 1)
    with reproducible():
        got = torch.vmap(F.scaled_dot_product_attention)(q, k, v, mask)
        assert_same_tensors(got, F.scaled_dot_product_attention(q, k, v, mask))
