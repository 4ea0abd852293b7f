"""PyTorch code inside `reproducible()`, timed beside the same code outside."""

from collections.abc import Callable
from typing import Any

import torch

import samebits
from bench.results import Result
from bench.targets import Target
from bench.timing import Call, median_seconds
from samebits.torch import reproducible


def contest(
    name: str,
    work: Call,
    target: Target | None,
    threads: int,
    *,
    repeats: int = 1,
    others: dict[str, Call] | None = None,
) -> Result:
    """`others` are further peers, or ours in place of `work` inside the mode.

    A short call is repeated inside one context, as a program would.
    """
    samebits.set_num_threads(threads)
    torch.set_num_threads(threads)

    def repeated(call: Call) -> Callable[[], Any]:
        def run() -> None:
            for _ in range(repeats):
                call()

        return run

    calls = {"samebits": reproducible()(repeated(work)), "torch": repeated(work)}
    calls |= {peer: repeated(call) for peer, call in (others or {}).items()}
    seconds = {peer: time / repeats for peer, time in median_seconds(calls).items()}
    return Result(name, seconds.pop("samebits"), seconds, target, threads)
