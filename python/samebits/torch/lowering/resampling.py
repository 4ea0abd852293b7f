"""Resizing, and sampling at the points of a grid."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch

from samebits import _core
from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import FLOATING, Call, Value, layer, layers
from samebits.torch.lowering.formulas import rule_with_defaults
from samebits.torch.lowering.table import composite, rule


class _Method(NamedTuple):
    filter: str
    antialias: bool = False

    @property
    def picks(self) -> bool:
        return self.filter.startswith("nearest")

    def axes(self, lengths: Sequence[int], options: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        """The layer's arguments for each axis. `options` end with a scale for each."""
        align_corners = not self.picks and options[0]
        scales = options[-len(lengths) :]
        for axis, (length, scale) in enumerate(zip(lengths, scales, strict=True), -len(lengths)):
            yield axis, length, self.filter, align_corners, self.antialias, scale


def _resize(method: _Method, call: Call, x: Value, size: Sequence[int], *options: Any) -> Value:
    y = x if method.picks else call.widen(x)[0]
    for arguments in reversed(list(method.axes(size, options))):
        y = layer("resize", y, *arguments)
    # A cast to bytes saturates, but would cut the fraction.
    return y if method.picks or x.dtype in FLOATING else _core.map("round", [y])


def _resize_gradient(
    method: _Method, call: Call, grad: Value, _: Any, shape: Sequence[int], *options: Any
) -> Value:
    (grad,) = call.widen(grad)
    for arguments in method.axes(shape[2:], options):
        grad = layer("resize_gradient", grad, *arguments)
    return grad


for _name, _method in {
    **{f"upsample_nearest{n}d": _Method("nearest") for n in (1, 2, 3)},
    **{f"_upsample_nearest_exact{n}d": _Method("nearest_exact") for n in (1, 2, 3)},
    **{f"upsample_{name}": _Method("linear") for name in ("linear1d", "bilinear2d", "trilinear3d")},
    "upsample_bicubic2d": _Method("cubic"),
    "_upsample_bilinear2d_aa": _Method("linear", antialias=True),
    "_upsample_bicubic2d_aa": _Method("cubic", antialias=True),
}.items():
    rule_with_defaults(_name, partial(_resize, _method), types=FLOATING | {"uint8"})
    rule_with_defaults(f"{_name}_backward", partial(_resize_gradient, _method))


@rule("grid_sampler_2d grid_sampler_3d")
def _grid_sample(call: Call, x: Value, grid: Value, *modes: Any) -> Value:
    if x.dtype != grid.dtype:
        raise RuntimeError(f"expected input and grid of one dtype, got {x.dtype} and {grid.dtype}")
    return layer("grid_sample", *call.widen(x, grid), *modes)


@rule("grid_sampler_2d_backward grid_sampler_3d_backward")
def _grid_sample_gradients(
    call: Call, grad: Value, x: Value, grid: Value, *modes: Any
) -> list[Value | None]:
    operands = [
        each.cast("float64" if x.dtype == "float64" else "float32") for each in (grad, x, grid)
    ]
    of_x, of_grid = layers("grid_sample_gradient", *operands, *modes[:-1])
    return [of_x if modes[-1][0] else None, of_grid]


@composite("affine_grid_generator")
def _affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool) -> Tensor:
    def centres(length: int) -> Tensor:
        end = 0 if length <= 1 else 1 if align_corners else 1 - 1 / length
        return torch.linspace(-end, end, length, dtype=theta.dtype, device=theta.device)

    coordinates = torch.meshgrid(*map(centres, size[2:]), indexing="ij")[::-1]
    points = torch.stack([*coordinates, torch.ones_like(coordinates[0])], -1)
    return (points.flatten(0, -2) @ theta.mT).unflatten(1, size[2:])
