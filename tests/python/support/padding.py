"""The ways in which a token can meet a language model. Each returns the logits of the same tokens.

A model takes tokens, their positions, a mask of [sample, 1, query, key] and a cache.
"""

import torch


def causal(count, window=None):
    distance = torch.arange(count)[:, None] - torch.arange(count)
    return ((distance >= 0) & (distance < (window or count)))[None, None]


def alone(model, tokens, window=None):
    return model(tokens[None], torch.arange(len(tokens))[None], causal(len(tokens), window))[0]


def padded(model, tokens, margins, window=None):
    """One batch, with each pair of left and right margins."""
    length = len(tokens) + sum(margins[0])
    rows = torch.stack([torch.nn.functional.pad(tokens, margin) for margin in margins])
    positions = torch.stack([torch.arange(length) - left for left, _ in margins])
    is_real = (positions >= 0) & (positions < len(tokens))
    logits = model(
        rows, positions.where(is_real, 0), causal(length, window) & is_real[:, None, None]
    )
    return logits[is_real].unflatten(0, (len(margins), -1))


def packed(model, tokens, before, after, window=None):
    parts = [tokens.flip(0)[:before], tokens, tokens[:after]]
    owners = torch.cat([torch.full_like(part, i) for i, part in enumerate(parts)])
    positions = torch.cat([torch.arange(len(part)) for part in parts])
    mask = causal(len(owners), window) & (owners[:, None] == owners)
    return model(torch.cat(parts)[None], positions[None], mask)[0, owners == 1]
