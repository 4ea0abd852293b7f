"""Trains a small model with rotary positions from a checkpoint. It knows nothing of samebits.

The arguments are the checkpoint, which is made if it is missing, and the number of steps.
"""

import sys
from pathlib import Path

import torch
from transformers import LlamaConfig, LlamaForCausalLM

folder, steps = Path(sys.argv[1]), int(sys.argv[2])
if not folder.exists():
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "vocab_size": 99}
    heads = {"num_attention_heads": 2, "head_dim": 128, "rope_theta": 1e6}
    LlamaForCausalLM(LlamaConfig(**sizes, **heads)).save_pretrained(folder)
torch.manual_seed(0)
model = LlamaForCausalLM.from_pretrained(folder).train()
optimiser = torch.optim.AdamW(model.parameters())
for _ in range(steps):
    tokens = torch.randint(99, (2, 16))
    optimiser.zero_grad()
    model(tokens, labels=tokens).loss.backward()
    optimiser.step()
