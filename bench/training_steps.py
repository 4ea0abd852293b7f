"""A training step of 8 micro-batches, with GradientSum and with plain accumulation."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

import samebits
from bench.contests import WrongAnswer
from bench.timing import Call
from samebits.torch import GradientSum
from samebits.torch._stack import without_modes

_MICRO_BATCHES = 8
_VOCABULARY, _WIDTH, _TOKENS = 8192, 512, 128

Task = tuple[Any, Callable[[], Any]]
"""A model, and its loss on a random micro-batch."""


def _example_gpt() -> Task:
    sys.path.append(str(Path(__file__).parents[1] / "examples/pytorch"))
    gpt = importlib.import_module("gpt")
    model = gpt.Model()
    return model, partial(gpt.loss_on_a_batch, model, "cpu")


def _transformer() -> Task:
    """One short sequence at a time is a hard case: there is little work for each parameter."""
    layers = [torch.nn.TransformerEncoderLayer(_WIDTH, 8, batch_first=True) for _ in range(4)]
    model = torch.nn.Sequential(
        torch.nn.Embedding(_VOCABULARY, _WIDTH), *layers, torch.nn.Linear(_WIDTH, _VOCABULARY)
    )

    def loss() -> Any:
        tokens, labels = torch.randint(_VOCABULARY, (2, _TOKENS))
        return torch.nn.functional.cross_entropy(model(tokens[None])[0], labels)

    return model, loss


MODELS = {"the example GPT": _example_gpt, "a transformer of 21M parameters": _transformer}


def checked_steps(name: str) -> dict[str, Call]:
    """Every rank of the default group calls this, and then the steps in the same order."""
    torch.manual_seed(0)
    model, loss = MODELS[name]()
    parameters = list(model.parameters())
    optimiser = torch.optim.AdamW(parameters, lr=1e-4)
    total = GradientSum(parameters)
    own = range(dist.get_rank(), _MICRO_BATCHES, dist.get_world_size())

    def seeded_loss(micro_batch: int) -> Any:
        torch.manual_seed(micro_batch)
        return loss()

    def exactly() -> None:
        for micro_batch in own:
            seeded_loss(micro_batch).backward()
            total.add()
        total.finish()

    def plainly() -> None:
        for micro_batch in own:
            seeded_loss(micro_batch).backward()
        if dist.get_world_size() > 1:
            # `reproducible()` would refuse PyTorch's own all-reduce.
            with without_modes():
                for transfer in [dist.all_reduce(one.grad, async_op=True) for one in parameters]:
                    transfer.wait()

    def step(accumulate: Call) -> None:
        optimiser.zero_grad()
        accumulate()
        optimiser.step()

    exactly()
    each = [torch.autograd.grad(seeded_loss(i), parameters) for i in range(_MICRO_BATCHES)]
    for parameter, terms in zip(parameters, zip(*each, strict=True), strict=True):
        if samebits.digest(parameter.grad) != samebits.digest(samebits.sum(torch.stack(terms), 0)):
            raise WrongAnswer("GradientSum is not the sum on one machine")
    return {"samebits": partial(step, exactly), "plain": partial(step, plainly)}
