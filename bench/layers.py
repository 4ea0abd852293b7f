"""Layers inside `reproducible()`. Run as a module, it prints the memory that one of them takes."""

import random
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

import samebits
from bench import in_mode
from bench.contests import WrongAnswer
from bench.memory import peak_beyond_outputs
from bench.results import Entry, Result
from bench.targets import Target
from samebits.torch import reproducible

Work = Callable[[], Any]

_MIB = 1 << 20


class Layer(NamedTuple):
    name: str
    make: Callable[[], Work]
    target: float | None
    repeats: int = 1
    mib_per_thread: int | None = None
    is_checked: bool = True
    """Whether a call gives the same answer each time."""


def _add(with_number: bool) -> Work:
    x = torch.randn(10)
    return (lambda: x + random.random()) if with_number else partial(torch.add, x, x)


def _linear(dtype: Any, tokens: int = 1, offset: int = 0) -> Work:
    """Three weights outgrow the last cache, as a model's do. They may lie at an odd address."""
    weights = [torch.randn(8192, 2048).to(dtype) for _ in range(3)]
    if offset:
        files = (bytearray(offset) + w.view(torch.uint8).numpy().tobytes() for w in weights)
        weights = [torch.frombuffer(f, dtype=dtype, offset=offset).view(8192, -1) for f in files]
    x = torch.randn(tokens, 2048).to(dtype)
    return lambda: tuple(functional.linear(x, weight) for weight in weights)


def _layer(function: Callable[..., Any], *shapes: tuple[int, ...], backward: bool = False) -> Work:
    operands = [torch.randn(shape, requires_grad=backward) for shape in shapes]
    if not backward:
        return partial(function, *operands)
    grad = torch.randn_like(function(*operands))
    return lambda: ((y := function(*operands)).detach(), *torch.autograd.grad(y, operands, grad))


def _attention(shape: tuple[int, ...], backward: bool = False) -> Work:
    causal = partial(functional.scaled_dot_product_attention, is_causal=True)
    return _layer(causal, shape, shape, shape, backward=backward)


def _convolution(size: int, groups: int, backward: bool = False, samples: int = 8) -> Work:
    same = partial(functional.conv2d, padding=size // 2, groups=groups)
    return _layer(same, (samples, 64, 56, 56), (64, 64 // groups, size, size), backward=backward)


def _training_step() -> Work:
    net = nn.Sequential(
        nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)
    )
    optimiser = torch.optim.Adam(net.parameters())
    x, labels = torch.randn(64, 64), torch.randint(10, (64,))

    def step() -> None:
        optimiser.zero_grad()
        functional.cross_entropy(net(x), labels).backward()
        optimiser.step()

    return step


_SHORT, _LONG = (1, 12, 1024, 64), (1, 4, 4096, 64)

LAYERS = [
    Layer("add [10]", partial(_add, False), 0.12, repeats=500),
    Layer("add [10] and a new number", partial(_add, True), 0.12, repeats=500, is_checked=False),
    Layer("linear 3 x [8192,2048], one token", partial(_linear, torch.float32), 0.9),
    Layer("linear 3 x [8192,2048], one token, bfloat16", partial(_linear, torch.bfloat16), 0.9),
    Layer(
        "linear 3 x [8192,2048], one token, unaligned",
        partial(_linear, torch.float32, 1, 1),
        0.9,
        mib_per_thread=1,
    ),
    Layer("linear 3 x [8192,2048], four tokens", partial(_linear, torch.float32, 4), 0.9),
    Layer("causal attention [1,12,1024,64]", partial(_attention, _SHORT), 0.9),
    Layer("causal attention [1,4,4096,64]", partial(_attention, _LONG), 0.8, mib_per_thread=6),
    Layer(
        "causal attention [1,4,4096,64] and its gradient",
        partial(_attention, _LONG, True),
        None,
        mib_per_thread=20,
    ),
    Layer("convolution 3x3 [8,64,56,56]", partial(_convolution, 3, 1), 1, mib_per_thread=2),
    Layer(
        "convolution 3x3 [8,64,56,56] and its gradient",
        partial(_convolution, 3, 1, True),
        None,
        mib_per_thread=4,
    ),
    Layer("depthwise convolution 3x3 [8,64,56,56]", partial(_convolution, 3, 64), 0.7),
    Layer(
        "depthwise convolution 3x3 [8,64,56,56] and its gradient",
        partial(_convolution, 3, 64, True),
        None,
    ),
    Layer(
        "depthwise convolution 7x7 [24,64,56,56]",
        partial(_convolution, 7, 64, samples=24),
        0.7,
        mib_per_thread=2,
    ),
    Layer(
        "a training step of a 64-wide MLP with Adam",
        _training_step,
        0.5,
        repeats=20,
        is_checked=False,
    ),
]


def entries() -> Iterator[Entry]:
    return (Entry(layer.name, partial(_measure, layer)) for layer in LAYERS)


def _measure(layer: Layer, thread_counts: Sequence[int]) -> Iterator[Result]:
    work = layer.make()
    if layer.is_checked:
        _require_close(layer.name, reproducible()(work)(), work())
    target = None if layer.target is None else Target(layer.target)
    for threads in thread_counts:
        result = in_mode.contest(layer.name, work, target, threads, repeats=layer.repeats)
        if layer.mib_per_thread and threads == max(thread_counts):
            probe = [sys.executable, "-m", __name__, layer.name, str(threads)]
            limit = layer.mib_per_thread * threads * _MIB
            result = replace(
                result, extra_bytes=int(subprocess.check_output(probe)), byte_limit=limit
            )
        yield result


def _require_close(name: str, ours: Any, theirs: Any) -> None:
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    for x, y in pairs:
        if not (x - y).norm() <= max(torch.finfo(y.dtype).eps, 1e-5) * y.norm():
            raise WrongAnswer(f"our answer to {name} is not PyTorch's")


def _measure_here(name: str, threads: str) -> int:
    (layer,) = (layer for layer in LAYERS if layer.name == name)
    work = layer.make()
    samebits.set_num_threads(int(threads))
    with reproducible():
        # This starts the threads and imports what PyTorch needs for its meta kernels.
        _attention((1, 2, 256, 64), backward=True)()
        _convolution(1, 1, backward=True, samples=1)()
        return peak_beyond_outputs(work)


if __name__ == "__main__":
    print(_measure_here(*sys.argv[1:]))
