"""Products that are a few of the plain ones: bilinear, outer, grouped and scaled."""

from typing import Any

import torch

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.call import Uncovered
from samebits.torch.lowering.contractions import matmul
from samebits.torch.lowering.table import composite, decomposition, on_integers

aten = torch.ops.aten


@composite("bilinear")
def _bilinear(x: Tensor, y: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if (
        weight.dim() != 3
        or (x.shape[-1:] + y.shape[-1:]) != weight.shape[1:]
        or x.shape[:-1] != y.shape[:-1]
    ):
        raise RuntimeError(
            f"bilinear(): the shapes {list(x.shape)} and {list(y.shape)} do not suit a weight of "
            f"the shape {list(weight.shape)}"
        )
    halfway = matmul(x, weight.transpose(0, 1).flatten(1)).unflatten(-1, weight.shape[::2])
    result = matmul(halfway, y.unsqueeze(-1)).squeeze(-1)
    return result if bias is None else result + bias


@decomposition("addbmm", exact=on_integers)
def _addbmm(bias: Tensor, x: Tensor, y: Tensor, **factors: Any) -> Tensor:
    if x.dim() != 3 or y.dim() != 3 or x.shape[::2] != y.shape[:2]:
        raise RuntimeError(f"Incompatible batches {list(x.shape)} and {list(y.shape)} for addbmm")
    return bias.addmm(x.transpose(0, 1).flatten(1), y.flatten(0, 1), **factors)


@decomposition("addr", exact=on_integers)
def _addr(bias: Tensor, x: Tensor, y: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    if x.dim() != 1 or y.dim() != 1:
        raise RuntimeError("addr: Expected 1-D arguments vec1 and vec2")
    bias = bias.expand(len(x), len(y))
    return (
        (bias * beta if beta else torch.zeros_like(bias))
        .addcmul(x[:, None], y, value=alpha)
        .contiguous()
    )


@decomposition("linalg_cross", exact=on_integers)
def _cross(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    if x.dim() != y.dim() or x.shape[dim] != 3 or y.shape[dim] != 3 or x.dtype != y.dtype:
        raise RuntimeError("linalg.cross: inputs must have one type and rank, and a length of 3")
    return (x.roll(-1, dim) * y.roll(1, dim) - x.roll(1, dim) * y.roll(-1, dim)).contiguous()


@composite("_grouped_mm")
def _grouped_product(
    x: Tensor,
    y: Tensor,
    offs: Tensor | None = None,
    bias: Tensor | None = None,
    out_dtype: Any = None,
) -> Tensor:
    """`offs` are the ends of the groups, along the axis that a matrix shares among them."""
    ranks = x.dim(), y.dim()
    if not set(ranks) <= {2, 3} or (offs is None) != (ranks == (3, 3)) or bias is not None:
        raise RuntimeError(
            "expected operands of 2 or 3 dimensions, offs beside any of 2, and no bias"
        )
    if out_dtype not in (None, x.dtype):
        raise RuntimeError("Grouped gemm output dtype must match `mat_a` dtype")
    if offs is None:
        return x.bmm(y)
    ends = offs.tolist()
    sizes = [end - start for start, end in zip([0, *ends], ends, strict=False)]

    def groups(z: Tensor, axis: int) -> Any:
        if z.dim() == 3:
            return z.unbind()
        return z.split([*sizes, z.shape[axis] - sum(sizes)], axis)[:-1]

    axis = {(2, 3): 0, (3, 2): 1}.get(ranks)
    pairs = zip(groups(x, 1 if axis is None else 0), groups(y, axis or 0), strict=True)
    products = [a.mm(b) for a, b in pairs]
    if axis is None:
        return torch.stack(products)
    # PyTorch leaves what lies past the last group unwritten. Here it is zero.
    rest = (x if axis == 0 else y).shape[axis] - sum(sizes)
    return aten.constant_pad_nd(
        torch.cat(products, axis), (0, 0, 0, rest) if axis == 0 else (0, rest)
    )


@decomposition("_scaled_mm")
def _scaled_product(
    x: Tensor,
    y: Tensor,
    x_scale: Tensor,
    y_scale: Tensor,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    out_dtype: Any = None,
    use_fast_accum: bool = False,
) -> Tensor:
    for scale, whole in ((x_scale, (len(x), 1)), (y_scale, (1, y.shape[1]))):
        if scale.dtype != torch.float32 or (scale.numel() != 1 and scale.shape != whole):
            raise Uncovered("with a scale for each block")
    result = x.float().mm(y.float()) * x_scale * y_scale
    result = result if bias is None else result + bias
    dtype = out_dtype or x.dtype
    if scale_result is not None and dtype.itemsize == 1:
        raise Uncovered("with a scale for the result, which PyTorch's devices apply in other ways")
    return result.to(dtype)
