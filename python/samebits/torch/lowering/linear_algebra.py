"""Factorisations, solves, inverses and determinants of real matrices."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch

from samebits.torch._schemas import Operator, Tensor, split_as_pytorch
from samebits.torch._stack import without_modes
from samebits.torch.lowering.call import Call, Uncovered, Value, layer, layers
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.overloads import find
from samebits.torch.lowering.table import composite, decomposition, fallback, rule

_TYPES = frozenset({"float32", "float64"})

fallback("_linalg_check_errors")


def _transposed_if(holds: bool, x: Value) -> Value:
    return x.permute((*range(x.ndim - 2), x.ndim - 1, x.ndim - 2)) if holds else x


def _raising_for_info(name: str) -> Callable[..., None]:
    def verify(results: Sequence[Tensor], *_: Any, check_errors: bool = False, **__: Any) -> None:
        if check_errors:
            torch.ops.aten._linalg_check_errors(results[-1], name, is_matrix=results[-1].dim() == 0)

    return verify


@rule("linalg_cholesky_ex", types=_TYPES, verify=_raising_for_info("torch.linalg.cholesky_ex"))
def _cholesky(call: Call, a: Value, *, upper: bool = False, check_errors: bool = False) -> Any:
    factor, info = layers("cholesky", _transposed_if(upper, a))
    return _transposed_if(upper, factor), info


def _old_cholesky(a: Tensor, upper: bool = False) -> Tensor:
    return torch.linalg.cholesky(a, upper=upper)


# Later releases have dropped it.
if _func := find("cholesky"):
    decomposition(_func)(_old_cholesky)


def _solved_by_cholesky(factor: Value, b: Value, upper: bool) -> Value:
    lower = _transposed_if(upper, factor)
    halfway = layer("solve_triangular", lower, b, False, False)
    return layer("solve_triangular", _transposed_if(True, lower), halfway, True, False)


@rule("cholesky_solve", types=_TYPES)
def _cholesky_solve(call: Call, b: Value, factor: Value, upper: bool = False) -> Value:
    return _solved_by_cholesky(factor, b, upper)


@rule("cholesky_inverse", types=_TYPES)
def _cholesky_inverse(call: Call, factor: Value, upper: bool = False) -> Value:
    return _solved_by_cholesky(factor, layer("identity_like", factor), upper)


def _require_pivoting(pivot: bool) -> None:
    if not pivot:
        raise Uncovered("without pivoting")


@rule("linalg_lu_factor_ex", types=_TYPES, verify=_raising_for_info("torch.linalg.lu_factor_ex"))
def _lu_factor(call: Call, a: Value, *, pivot: bool = True, check_errors: bool = False) -> Any:
    _require_pivoting(pivot)
    return layers("lu_factor", a)


@rule("linalg_lu", types=_TYPES)
def _lu(call: Call, a: Value, *, pivot: bool = True) -> list[Value]:
    _require_pivoting(pivot)
    return layers("lu_unpack", *layers("lu_factor", a)[:2])


@rule("lu_unpack", types=_TYPES)
def _lu_unpack(call: Call, lu: Value, pivots: Value, *wanted: bool) -> list[Value]:
    data, permutation = (*wanted, True, True)[:2] if len(wanted) != 1 else (wanted[0], True)
    results = layers(
        "lu_unpack", lu, pivots if permutation else call.typed(0, "int32").broadcast((0,))
    )
    pairs = enumerate(zip(results, (permutation, data, data), strict=True))
    return [x if is_wanted else call.filled(0, slot) for slot, (x, is_wanted) in pairs]


@rule("linalg_lu_solve", types=_TYPES)
def _lu_solve(
    call: Call, lu: Value, pivots: Value, b: Value, *, left: bool = True, adjoint: bool = False
) -> Value:
    x = layer("lu_solve", lu, pivots, _transposed_if(not left, b), adjoint == left)
    return _transposed_if(not left, x)


_solve_operator = define(
    "solve(Tensor a, Tensor b, *, bool left, bool check_errors)"
    " -> (Tensor, Tensor, Tensor, Tensor)",
    torch.ops.aten._linalg_solve_ex.default,
)


@rule(_solve_operator, types=_TYPES, verify=_raising_for_info("torch.linalg.solve_ex"))
def _solve(call: Call, a: Value, b: Value, *, left: bool, check_errors: bool) -> Any:
    lu, pivots, info = layers("lu_factor", a)
    if b.ndim == 1 or b.shape == a.shape[:-1]:
        b = b.reshape((*b.shape, 1))
    return _lu_solve(call, lu, pivots, b, left=left), lu, pivots, info


@cache
def _solves_with_transposed_factors() -> bool:
    """Some releases factor a contiguous matrix's transpose, and their derivatives expect that."""
    with without_modes():
        a = torch.tensor([[2.0, 1.0], [0.0, 1.0]], device="cpu")
        return bool(torch.ops.aten._linalg_solve_ex(a, a)[1][0, 1] == 0)


@decomposition("_linalg_solve_ex")
def _solve_for_autograd(
    a: Tensor, b: Tensor, *, left: bool = True, check_errors: bool = False
) -> Any:
    x, lu, pivots, info = _solve_operator(a, b, left=left, check_errors=check_errors)
    if a.is_contiguous() and _solves_with_transposed_factors():
        lu, pivots, _ = torch.linalg.lu_factor_ex(a.mT)
    return x, lu, pivots, info


def _solve_in_any_layout(func: Operator, a: Tensor, b: Tensor, **options: bool) -> Any:
    return split_as_pytorch(func, a.contiguous(), b, **options)


for _func in (torch.ops.aten.linalg_solve.default, torch.ops.aten.linalg_solve_ex.default):
    composite(_func)(partial(_solve_in_any_layout, _func))


@rule("linalg_inv_ex", types=_TYPES, verify=_raising_for_info("torch.linalg.inv_ex"))
def _inverse(call: Call, a: Value, *, check_errors: bool = False) -> tuple[Value, Value]:
    lu, pivots, info = layers("lu_factor", a)
    return layer("lu_solve", lu, pivots, layer("identity_like", a), False), info


# PyTorch's derivatives take the factors to be those of the transpose if the matrix is contiguous.
# Making it so keeps the layout from changing a bit.
composite("linalg_det")(lambda a: torch.ops.aten._linalg_det(a.contiguous())[0])
composite("linalg_slogdet")(lambda a: torch.ops.aten._linalg_slogdet(a.contiguous())[:2])


def _require_contiguous(a: Tensor) -> None:
    if not a.is_contiguous():
        raise Uncovered("of a matrix that is not contiguous")


@rule("_linalg_det", types=_TYPES, check=_require_contiguous)
def _determinant(call: Call, a: Value) -> list[Value]:
    factors = layers("lu_factor", _transposed_if(True, a))[:2]
    return [layer("lu_determinant", *factors), *factors]


@rule("_linalg_slogdet", types=_TYPES, check=_require_contiguous)
def _log_determinant(call: Call, a: Value) -> list[Value]:
    factors = layers("lu_factor", _transposed_if(True, a))[:2]
    return [*layers("lu_determinant", *factors)[1:], *factors]


@rule("linalg_solve_triangular", types=_TYPES)
def _solve_triangular(
    call: Call, a: Value, b: Value, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Value:
    a, b = (_transposed_if(not left, x) for x in (a, b))
    return _transposed_if(not left, layer("solve_triangular", a, b, upper == left, unitriangular))


@rule("triangular_solve", types=_TYPES)
def _old_solve_triangular(
    call: Call, b: Value, a: Value, upper: bool = True, transpose: bool = False, unit: bool = False
) -> tuple[Value, Value]:
    x = layer("solve_triangular", _transposed_if(transpose, a), b, upper != transpose, unit)
    return x, a.broadcast(call.form(1).shape)


@rule("linalg_qr", types=_TYPES)
def _qr(call: Call, a: Value, mode: str = "reduced") -> tuple[Value, Value]:
    q, r = layers("qr", a, mode == "complete")
    return call.filled(0) if mode == "r" else q, r
