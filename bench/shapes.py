"""Every operation on shapes that no kernel was tuned for, timed beside PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

import samebits
from bench.contests import WrongAnswer
from bench.peers import as_torch
from bench.results import Entry, Result
from bench.targets import ORDINARY_TARGET, TUNED_SHAPES
from bench.timing import median_seconds
from samebits._cases import function_named, outputs_of

Array = NDArray[Any]


class Shape(NamedTuple):
    sizes: tuple[int, ...]
    axis: int = -1
    dtype: str = "float32"
    view: str = ""

    def array(self, seed: int) -> Array:
        stored = {"transposed": self.sizes[::-1], "sliced": (*self.sizes[:-1], 2 * self.sizes[-1])}
        # Copied, since our allocator aligns better than the one behind a user's arrays.
        normal = samebits.random_normal((seed, 0), stored.get(self.view, self.sizes))
        x = np.array(samebits.astype(normal, self.dtype))
        return x.T if self.view == "transposed" else x[..., ::2] if self.view == "sliced" else x

    def __str__(self) -> str:
        return f"{self.dtype}[{','.join(map(str, self.sizes))}] {self.view}".rstrip()


class Contest(NamedTuple):
    operation: str
    shapes: tuple[Shape, ...]
    keywords: dict[str, Any]
    peer: Callable[..., object]

    @property
    def name(self) -> str:
        options = (f"{name}={value}" for name, value in self.keywords.items())
        return " ".join([self.operation, *map(str, self.shapes), *options])


_ODD = (1021, 2053)
SHAPES = (
    Shape(_ODD),
    Shape(_ODD, 0),
    Shape((67, 131, 259), 1),
    Shape((400003, 5)),
    Shape((400003, 5), 0),
    Shape(_ODD, view="transposed"),
    Shape(_ODD, view="sliced"),
    Shape(_ODD, dtype="float16"),
    Shape(_ODD, dtype="bfloat16"),
    Shape(_ODD, dtype="float64"),
    Shape((32, 100)),
    Shape((20480, 2053)),
)
_ALONG_AN_AXIS: dict[str, Callable[..., object]] = {
    "argmax": torch.argmax,
    "max": torch.amax,
    "mode": torch.mode,
    "sort": torch.sort,
    "argsort": partial(torch.argsort, stable=True),
    "median_low": torch.median,
    "cummax": torch.cummax,
    "sum": torch.sum,
    "mean": torch.mean,
    "var": torch.var,
    "norm": torch.linalg.vector_norm,
    "cumsum": torch.cumsum,
    "softmax": torch.softmax,
    "log_softmax": torch.log_softmax,
}
_PRODUCTS = (
    (Shape((509, 1021)), Shape((1021, 515))),
    (Shape((509, 1021), view="transposed"), Shape((1021, 515), view="transposed")),
    (Shape((509, 1021), view="sliced"), Shape((1021, 515))),
    (Shape((509, 1021), dtype="float16"), Shape((1021, 515), dtype="float16")),
    (Shape((1, 2053)), Shape((2053, 1021))),
    (Shape((1, 2053)), Shape((2053, 1021), view="transposed")),
    (Shape((8, 2053)), Shape((2053, 1021), view="transposed")),
    (Shape(_ODD), Shape((2053,))),
    (Shape((5, 400003)), Shape((400003, 5))),
    (Shape((400003, 5)), Shape((5, 5))),
    (Shape((96, 127, 64)), Shape((96, 64, 127))),
    (Shape((50021, 4, 4)), Shape((50021, 4, 4))),
    (Shape((32, 100)), Shape((100, 32))),
)


def contests() -> Iterator[Contest]:
    for shape in SHAPES:
        one, two, axis = (shape,), (shape, shape), {"axis": shape.axis}
        for name, peer in _ALONG_AN_AXIS.items():
            yield Contest(name, one, axis, partial(peer, dim=shape.axis))
        yield Contest("topk", one, {"k": 3, **axis}, partial(torch.topk, k=3, dim=shape.axis))
        yield Contest("vecdot", two, axis, partial(torch.linalg.vecdot, dim=shape.axis))
        # PyTorch has no 16-bit transforms on the CPU.
        for name in () if "16" in shape.dtype else ("fft", "rfft"):
            yield Contest(name, one, axis, partial(getattr(torch.fft, name), dim=shape.axis))
        if shape.axis == -1:
            yield Contest("add", two, {}, torch.add)
            yield Contest(
                "multiply", (shape, Shape(shape.sizes[-1:], -1, shape.dtype)), {}, torch.mul
            )
            to = "float32" if shape.dtype != "float32" else "bfloat16"
            yield Contest(
                "astype", one, {"dtype": to}, partial(torch.Tensor.to, dtype=getattr(torch, to))
            )
            for name in ("exp", "tanh"):
                yield Contest(name, one, {}, getattr(torch, name))
    for pair in _PRODUCTS:
        yield Contest("matmul", pair, {}, torch.matmul)


def entries(tuned: bool) -> Iterator[Entry]:
    """The few that a kernel was tuned for count among the single operations."""
    chosen = (one for one in contests() if (one.name in TUNED_SHAPES) == tuned)
    return (Entry(one.name, partial(_measure, one)) for one in chosen)


def _measure(contest: Contest, thread_counts: Sequence[int]) -> Iterator[Result]:
    target = TUNED_SHAPES.get(contest.name, ORDINARY_TARGET)
    arrays = [shape.array(seed) for seed, shape in enumerate(contest.shapes)]
    function = partial(function_named(contest.operation), **contest.keywords)
    expected = _digests(function(*map(np.ascontiguousarray, arrays), device="cpu:portable"))
    peer = partial(contest.peer, *map(as_torch, arrays))
    for threads in thread_counts:
        samebits.set_num_threads(threads)
        torch.set_num_threads(threads)
        if _digests(function(*arrays)) != expected:
            raise WrongAnswer(f"our answer to {contest.name} is not the portable path's")
        seconds = median_seconds({"samebits": partial(function, *arrays), "torch": peer})
        yield Result(contest.name, seconds.pop("samebits"), seconds, target, threads)


def _digests(result: object) -> list[str]:
    return list(map(samebits.digest, outputs_of(result)))
