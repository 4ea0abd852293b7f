"""Selections and sorts."""

import math
from functools import partial

from samebits.torch._schemas import Dims, axes_of
from samebits.torch.lowering.call import FLOATING, REAL, Call, Uncovered, Value, layer, layers
from samebits.torch.lowering.table import rule


def _extreme(name: str, call: Call, x: Value, dim: Dims = None, keepdim: bool = False) -> Value:
    return layer(name, x, axes_of(dim))


def _along(
    name: str, default: int | None, call: Call, x: Value, dim: int | None = None, *_: bool
) -> list[Value]:
    return layers(name, x, default if dim is None else dim)


def _selection(overloads: str, name: str, default: int | None = None) -> None:
    rule(overloads, types=REAL)(partial(_along, name, default))


for _name in ("max", "min"):
    rule(f"{_name} a{_name}", types=REAL)(partial(_extreme, _name))
    _selection(f"{_name}.dim", f"{_name}_with_index")
    _selection(f"arg{_name}", f"arg{_name}")
    _selection(f"cum{_name}", f"cum{_name}", -1)
_selection("mode", "mode", -1)
_selection("median.dim", "median_low")


@rule("aminmax", types=REAL)
def _both_extremes(
    call: Call, x: Value, dim: int | None = None, keepdim: bool = False
) -> list[Value]:
    if {call.dtype, call.dtype_of(1)} != {x.dtype}:
        raise RuntimeError(f"Expected out tensors to have the dtype {x.dtype}")
    return [layer(name, x, axes_of(dim)) for name in ("min", "max")]


@rule("median", types=REAL)
def _median(call: Call, x: Value) -> Value:
    if math.prod(x.shape):
        return layer("median_low", x)
    if call.dtype not in FLOATING:
        raise Uncovered("of no integers")
    return call.filled(math.nan)


@rule("kthvalue", types=REAL)
def _kthvalue(call: Call, x: Value, k: int, dim: int = -1, keepdim: bool = False) -> list[Value]:
    return layers("kthvalue", x, k, dim)


@rule("sort sort.stable", types=REAL)
def _sort(
    call: Call, x: Value, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> list[Value]:
    return layers("sort", x, dim, descending)


@rule("topk", types=REAL)
def _topk(
    call: Call, x: Value, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> list[Value]:
    return layers("topk", x, k, dim, largest)
