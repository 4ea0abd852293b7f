"""What to ask the judge about an operation that PyTorch ran."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch

from samebits.torch._kernels.convolution import Geometry
from samebits.torch._kernels.fourier import FORWARD_NORMS, INVERSE_NORMS
from samebits.torch._kernels.pointwise import SAME_NAMES
from samebits.torch._kernels.reductions import Dims, axes_of
from samebits.torch._schemas import Tensor


class Question(NamedTuple):
    op: str
    inputs: tuple[Any, ...]
    outputs: Any
    arguments: dict[str, Any]


def _elementwise(op: str, result: Tensor, *operands: Any) -> Question:
    def typed(x: Any) -> Any:
        if not isinstance(x, torch.Tensor) or x.dtype == result.dtype or op == "abs":
            return x
        return x.item() if x.dim() == 0 and len(operands) > 1 else x.to(result.dtype)

    given = [typed(x) for x in operands]
    if not any(isinstance(x, torch.Tensor) for x in given):
        given[0] = result.new_tensor(given[0])
    return Question(op, tuple(given), result, {})


def _add(op: str, result: Tensor, x: Any, y: Any, alpha: Any = 1) -> Question:
    if alpha == 1:
        return _elementwise(op, result, x, y)
    return _elementwise("fma", result, y, alpha if op == "add" else -alpha, x)


def _divide(result: Tensor, x: Any, y: Any, rounding_mode: str | None = None) -> Question | None:
    return None if rounding_mode else _elementwise("divide", result, x, y)


def _power(result: Tensor, x: Any, exponent: Any) -> Question | None:
    is_square = isinstance(exponent, int | float) and exponent == 2
    return _elementwise("multiply", result, x, x) if is_square else None


def _total(
    op: str, result: Tensor, x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: Any = None
) -> Question:
    return Question(op, (x.to(result.dtype),), result, {"axis": axes_of(dim)})


def _spread(
    op: str,
    result: Tensor,
    x: Tensor,
    dim: Dims = None,
    correction: Any = None,
    keepdim: bool = False,
) -> Question:
    arguments = {"axis": axes_of(dim), "correction": 1 if correction is None else correction}
    return Question(op, (x,), result, arguments)


def _norm(
    result: Tensor,
    x: Tensor,
    order: Any = 2,
    dim: Dims = None,
    keepdim: bool = False,
    dtype: Any = None,
) -> Question | None:
    arguments = {"axis": axes_of(dim), "dtype": result.dtype}
    return Question("norm", (x,), result, arguments) if order == 2 else None


def _along(
    op: str, default: int | None, result: Any, x: Tensor, dim: Dims = None, keepdim: bool = False
) -> Question:
    return Question(op, (x,), result, {"axis": default if dim is None else axes_of(dim)})


def _softmax(op: str, result: Tensor, x: Tensor, dim: int, _: Any = None) -> Question:
    return Question(op, (x.to(result.dtype),), result, {"axis": dim})


def _sort(
    result: Any, x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> Question:
    arguments = {"axis": dim, "descending": descending, "stable": bool(stable)}
    return Question("sort", (x,), result, arguments)


def _topk(
    result: Any, x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Question:
    return Question(
        "topk", (x,), result, {"k": k, "axis": dim, "largest": largest, "sorted": sorted}
    )


def _declared(x: Tensor, kind: str) -> dict[str, Any]:
    """The narrower precision that PyTorch's settings allow a product or a convolution."""
    backends = torch.backends
    if x.dtype == torch.float32:
        on_cuda = backends.cuda.matmul if kind == "matmul" else backends.cudnn.conv
        setting = (on_cuda if x.is_cuda else getattr(backends.mkldnn, kind)).fp32_precision
        return {"operands": {"tf32": "tf32", "bf16": "bfloat16"}.get(setting)}
    name = {torch.float16: "fp16", torch.bfloat16: "bf16"}.get(x.dtype)
    if (
        name
        and x.is_cuda
        and getattr(backends.cuda.matmul, f"allow_{name}_reduced_precision_reduction")
    ):
        return {"accumulate": x.dtype}
    return {}


def _product(result: Tensor, x: Tensor, y: Tensor) -> Question:
    return Question("matmul", (x, y), result, _declared(x, "matmul"))


def _product_with_bias(
    result: Tensor, bias: Tensor, x: Tensor, y: Tensor, beta: Any = 1, alpha: Any = 1
) -> Question | None:
    if alpha != 1 or beta not in (0, 1):
        return None
    return Question("matmul", (x, y, bias) if beta else (x, y), result, _declared(x, "matmul"))


def _convolution(
    result: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any
) -> Question | None:
    stride, padding, dilation, transposed, _, groups = settings
    if transposed:
        return None
    of = Geometry.of(weight.cpu(), stride, padding, dilation, groups)
    biases = () if bias is None else (bias.reshape(groups, -1, 1),)
    inputs = (of.filters(), of.columns(x.cpu(), result.shape[2:]), *biases)
    return Question("matmul", inputs, of.rows(result.cpu()), _declared(x, "conv"))


def _index_add(
    result: Tensor, x: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Any = 1
) -> Question | None:
    return Question("index_add", (x, index, source), result, {"axis": dim}) if alpha == 1 else None


def _transform(op: str, result: Tensor, x: Tensor, axes: Sequence[int], scaling: int) -> Question:
    norms = INVERSE_NORMS if op.startswith("i") else FORWARD_NORMS
    lengths = [(result if op == "irfftn" else x).shape[axis] for axis in axes]
    return Question(op, (x,), result, {"s": lengths, "axes": axes, "norm": norms[scaling]})


QUESTIONS: dict[str, Callable[..., Question | None]] = {
    **{name: partial(_elementwise, name) for name in SAME_NAMES.split()},
    "mul": partial(_elementwise, "multiply"),
    "neg": partial(_elementwise, "negative"),
    "add": partial(_add, "add"),
    "sub": partial(_add, "subtract"),
    "rsub": lambda result, x, y, alpha=1: _add("subtract", result, y, x, alpha),
    "div": _divide,
    "pow": _power,
    "reciprocal": lambda result, x: _elementwise("divide", result, 1, x),
    "relu": lambda result, x: _elementwise("maximum", result, x, 0),
    "_to_copy": lambda result, x, **_: Question("astype", (x,), result, {"dtype": result.dtype}),
    **{name: partial(_total, name) for name in ("sum", "mean", "cumsum")},
    **{name: partial(_spread, name) for name in ("var", "std")},
    "linalg_vector_norm": _norm,
    **{name: partial(_along, name, None) for name in ("argmax", "argmin", "max", "min")},
    **{name: partial(_along, name, -1) for name in ("mode", "cummax", "cummin")},
    "amax": partial(_along, "max", None),
    "amin": partial(_along, "min", None),
    "median": partial(_along, "median_low", None),
    "kthvalue": lambda result, x, k, dim=-1, keepdim=False: Question(
        "kthvalue", (x,), result, {"k": k, "axis": dim}
    ),
    "sort": _sort,
    "topk": _topk,
    **dict.fromkeys(["_softmax", "_safe_softmax"], partial(_softmax, "softmax")),
    "_log_softmax": partial(_softmax, "log_softmax"),
    **dict.fromkeys(["mm", "bmm", "mv", "dot"], _product),
    **dict.fromkeys(["addmm", "baddbmm", "addmv"], _product_with_bias),
    "convolution": _convolution,
    "index_add": _index_add,
    "_fft_c2c": lambda *given: _transform("fftn" if given[-1] else "ifftn", *given[:-1]),
    "_fft_r2c": lambda *given: _transform("rfftn" if given[-1] else "fftn", *given[:-1]),
    "_fft_c2r": lambda *given: _transform("irfftn", *given[:-1]),
}
"""By ATen name. Each takes the result and then the arguments, and gives None if it cannot ask."""
