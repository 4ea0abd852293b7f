"""The GPT of gpt.py trains to the same weights on any number of ranks.

Run it alone or under torchrun. With --checkpoint, a run can go on with another number of ranks.
"""

import os
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from gpt import Model, loss_on_a_batch
from training import command_line, hash_of

import samebits

MICRO_BATCHES = 8


def train(steps: int, on: str, checkpoint: Path | None = None, group: Any = None) -> Model:
    """Up to step number `steps`, from the checkpoint if there is one."""
    rank, ranks = 0, 1
    if dist.is_initialized():
        rank, ranks = dist.get_rank(group), dist.get_world_size(group)
    torch.manual_seed(0)  # Every rank starts from the same weights.
    model = Model().to(on)
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-3)
    done = 0
    if checkpoint and checkpoint.exists():
        done, weights, moments = torch.load(checkpoint, map_location="cpu")
        model.load_state_dict(weights)
        optimiser.load_state_dict(moments)

    total = samebits.torch.GradientSum(model.parameters(), group)
    for step in range(done, steps):
        optimiser.zero_grad()
        for part in range(rank, MICRO_BATCHES, ranks):
            # The text and the dropout depend on the micro-batch, and not on who computes it.
            torch.manual_seed(1 + step * MICRO_BATCHES + part)
            loss_on_a_batch(model, on).backward()
            total.add()
        total.finish(mean=True)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()

    if checkpoint and rank == 0 and done < steps:
        draft = checkpoint.with_name(checkpoint.name + ".draft")
        torch.save((steps, model.state_dict(), optimiser.state_dict()), draft)
        draft.replace(checkpoint)
    return model


if __name__ == "__main__":
    parser = command_line()
    parser.add_argument("--checkpoint", type=Path, help="read if it exists, and written at the end")
    options = parser.parse_args()
    if "RANK" in os.environ:
        dist.init_process_group("gloo")
    with samebits.torch.reproducible(device=options.device):
        model = train(options.steps, options.on, options.checkpoint)
    if os.environ.get("RANK", "0") == "0":
        print(f"weights {hash_of(model.state_dict().values())}")
    if dist.is_initialized():
        dist.destroy_process_group()
