"""Matrix and vector products."""

from typing import Any

from samebits.torch.lowering.call import COMPLEX, NUMBERS, Call, Value, layer
from samebits.torch.lowering.operators import define
from samebits.torch.lowering.table import on_integers, rule

vecdot_operator = define(
    "vecdot(Tensor x, Tensor y) -> Tensor", lambda x, y: x.new_empty(x.shape[:-1])
)


def _require_one_type(*factors: Value) -> None:
    types = [x.dtype for x in factors]
    if len(set(types)) > 1:
        raise RuntimeError(f"expected the operands to have the same dtype, but got {types}")


@rule("mm bmm mv", exact=on_integers)
@rule("mm.dtype bmm.dtype", exact=on_integers)
def _product(call: Call, x: Value, y: Value, out_dtype: Any = None) -> Value:
    _require_one_type(x, y)
    return x.cast(call.dtype).matmul(y)


@rule("addmm", exact=on_integers)
@rule("baddbmm addmv")
def _product_with_bias(
    call: Call, bias: Value, x: Value, y: Value, beta: float = 1, alpha: float = 1
) -> Value:
    _require_one_type(bias, x, y)
    if alpha == 1 and beta in (0, 1):
        return x.matmul(y, bias if beta else None)
    return layer("scaled_matmul", x, y, bias, float(alpha), float(beta))


@rule("vdot", types=NUMBERS)
@rule(vecdot_operator, types=NUMBERS)
def _conjugate_dot(call: Call, x: Value, y: Value) -> Value:
    _require_one_type(x, y)
    return layer("vecdot", x, y)


@rule("dot", types=NUMBERS, exact=on_integers)
def _dot(call: Call, x: Value, y: Value) -> Value:
    return _conjugate_dot(call, layer("conjugate", x) if x.dtype in COMPLEX else x, y)
