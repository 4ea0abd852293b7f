"""A token's logits in real language models, however it arrives. It downloads two models."""

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, StaticCache

import samebits as sb

NAMES = ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
TEXT = " ".join(f"Run {i} of the sum gave {i * i % 97} on another machine." for i in range(40))
LENGTH, DECODED = 290, 3


def padded(model, tokens, left, right):
    """Beside a longer row, as in a real batch."""
    mask = torch.nn.functional.pad(torch.ones_like(tokens), (left, right))
    row = torch.nn.functional.pad(tokens, (left, right))
    masks = torch.stack([mask, torch.ones_like(mask)])
    positions = (masks.cumsum(1) - 1).clamp(min=0)
    logits = model(torch.stack([row, row.flip(0)]), attention_mask=masks, position_ids=positions)
    return logits.logits[0, mask == 1]


def decoded(model, tokens, left=0, cache=None):
    mask = torch.nn.functional.pad(torch.ones_like(tokens), (left, 0))[None]
    row, positions = torch.nn.functional.pad(tokens, (left, 0))[None], (mask.cumsum(1) - 1).relu()
    ends, logits = range(left + LENGTH - DECODED, left + LENGTH + 1), []
    for start, end in zip([0, *ends], ends, strict=False):
        step = model(
            row[:, start:end],
            attention_mask=mask[:, :end],
            position_ids=positions[:, start:end],
            past_key_values=cache,
            use_cache=True,
        )
        cache = step.past_key_values
        logits.append(step.logits)
    return torch.cat(logits, 1)[0, left:]


def in_training(model, tokens):
    with torch.enable_grad():
        step = model.train()(tokens[None], labels=tokens[None])
        step.loss.backward()
    model.eval()
    return step.logits[0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_a_tokens_logits_do_not_depend_on_how_it_arrives(name, dtype):
    tokens = torch.tensor(AutoTokenizer.from_pretrained(name)(TEXT).input_ids[:LENGTH])
    assert len(tokens) == LENGTH
    without_dropout = {"attn_pdrop": 0, "embd_pdrop": 0, "resid_pdrop": 0} if "gpt2" in name else {}
    model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, **without_dropout).eval()
    with sb.torch.reproducible(), torch.no_grad():
        alone = sb.digest(model(tokens[None]).logits[0])
        ways = {
            "left-padded": padded(model, tokens, 37, 0),
            "right-padded": padded(model, tokens, 0, 37),
            "decoded": decoded(model, tokens),
            "decoded after padding": decoded(model, tokens, 230),
            "from a static cache": decoded(model, tokens, 1, StaticCache(model.config, 600)),
            "in training": in_training(model, tokens),
        }
    assert [way for way, logits in ways.items() if sb.digest(logits) != alone] == []
