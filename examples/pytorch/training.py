"""The command line and the loop that the examples share."""

import argparse
import contextlib
import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import torch

import samebits

Training = Callable[[int, str], tuple[Any, list[float]]]
"""From a number of steps and a PyTorch device to the trained model and each step's loss."""


def hash_of(tensors: Iterable[Any]) -> str:
    return hashlib.sha256("".join(map(samebits.digest, tensors)).encode()).hexdigest()


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Train, and print a hash of the weights.")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--on", default="cpu", help="the PyTorch device of the tensors")
    parser.add_argument("--device", help="where samebits computes, such as opencl:0")
    return parser


def main(train: Training) -> None:
    parser = command_line()
    parser.add_argument("--plain", action="store_true", help="use PyTorch's own kernels")
    options = parser.parse_args()

    # This line is all that samebits asks for.
    context = samebits.torch.reproducible(device=options.device)

    with contextlib.nullcontext() if options.plain else context:
        torch.manual_seed(0)
        model, losses = train(options.steps, options.on)
    print(f"loss {losses[0]:.4f} -> {losses[-1]:.4f}")
    print(f"weights {hash_of(model.state_dict().values())}")
