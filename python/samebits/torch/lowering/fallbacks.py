"""The operations that PyTorch may run itself, since every kernel of theirs gives the same bits."""

import operator
from functools import partial, reduce
from typing import Any

import torch

from samebits._arrays import torch_cuda
from samebits.torch._schemas import (
    Arguments,
    Keywords,
    Operator,
    Tensor,
    has_no_data,
    is_inexact,
    leaves,
    schema_of,
)
from samebits.torch.lowering.call import Uncovered
from samebits.torch.lowering.rules import compute, leave_to_pytorch
from samebits.torch.lowering.table import (
    Entry,
    Fallback,
    Function,
    copy_out,
    decomposition,
    enter,
    fallback,
    on_integers,
)

# They make tensors.
fallback("""
    empty.memory_format empty_like empty_strided empty_permuted new_empty new_empty_strided zeros
    zeros_like new_zeros ones ones_like new_ones full full_like new_full eye eye.m scalar_tensor
    zero _efficientzerotensor _new_zeros_with_same_feature_meta tril_indices triu_indices
""")

# They move elements without changing one.
fallback("""
    clone _unsafe_view _reshape_copy resize resize_as set set.source_Storage
    set.source_Storage_storage_offset set.source_Tensor _pin_memory repeat flip roll rot90 tril triu
    diag_embed constant_pad_nd reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d
    reflection_pad3d replication_pad3d _lazy_clone _pack_padded_sequence _chunk_cat
    native_channel_shuffle
    pixel_shuffle pixel_unshuffle im2col channel_shuffle unsafe_split.Tensor unsafe_split_with_sizes
    index.Tensor _unsafe_index.Tensor index_select take embedding masked_select masked_scatter
    masked_scatter_backward slice_backward select_backward diagonal_backward complex _conj_physical
    conj_physical.out conj_physical_ repeat_interleave.Tensor
""")

# They look at elements, or at what describes them.
fallback("""
    unique_consecutive unique_dim_consecutive nonzero_static
    nonzero count_nonzero count_nonzero.dim_IntList all all.dim all.dims any any.dim any.dims isnan
    isinf isposinf isneginf signbit logical_not logical_and logical_or logical_xor equal
    isin.Scalar_Tensor isin.Tensor_Scalar isin.Tensor_Tensor searchsorted.Scalar searchsorted.Tensor
    bucketize.Scalar bucketize.Tensor _local_scalar_dense _is_all_true _is_any_true _assert_async
    _assert_async.msg _assert_tensor_metadata _assert_scalar is_same_size is_set_to is_pinned
    record_stream _has_same_storage_numel _nested_tensor_from_mask_left_aligned sym_size sym_stride
    sym_numel sym_storage_offset prim::device prim::layout
""")

# They move elements between processes.
fallback("""
    c10d::broadcast_ c10d::allgather_ c10d::_allgather_base_ c10d::alltoall_ c10d::alltoall_base_
    c10d::gather_ c10d::scatter_ c10d::send c10d::recv_ c10d::barrier c10d::monitored_barrier_
""")

fallback(
    """
    gcd lcm bitwise_not bitwise_and.Scalar bitwise_and.Scalar_Tensor
    bitwise_and.Tensor bitwise_or.Scalar bitwise_or.Scalar_Tensor bitwise_or.Tensor
    bitwise_xor.Scalar bitwise_xor.Scalar_Tensor bitwise_xor.Tensor bitwise_left_shift.Scalar_Tensor
    bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar bitwise_right_shift.Scalar_Tensor
    bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar __lshift__.Scalar __lshift__.Tensor
    __rshift__.Scalar __rshift__.Tensor __ilshift__.Scalar __ilshift__.Tensor __irshift__.Scalar
    __irshift__.Tensor addmm.dtype _int_mm c10d::allreduce_
    """,
    exact=on_integers,
)


def _promoting_pair(first: int, args: Arguments) -> tuple[int, Any]:
    return first, torch.result_type(*args[first : first + 2])


def _promoting_list(args: Arguments) -> tuple[int, Any]:
    return 0, reduce(torch.promote_types, [x.dtype for x in args[0]] or [torch.get_default_dtype()])


def _filling(position: int, args: Arguments) -> tuple[int, Any]:
    return position, args[0].dtype


_PROMOTIONS: dict[str, Function] = {
    "eq.Scalar ne.Scalar lt.Scalar le.Scalar gt.Scalar ge.Scalar": partial(_promoting_pair, 0),
    "eq.Tensor ne.Tensor lt.Tensor le.Tensor gt.Tensor ge.Tensor": partial(_promoting_pair, 0),
    "where.self": partial(_promoting_pair, 1),
    "cat stack block_diag": _promoting_list,
    "fill.Scalar fill.Tensor slice_scatter select_scatter": partial(_filling, 1),
    "diagonal_scatter as_strided_scatter": partial(_filling, 1),
    "masked_fill.Scalar masked_fill.Tensor": partial(_filling, 2),
    "index_fill.int_Scalar index_fill.int_Tensor": partial(_filling, 3),
}

for _overloads, _promote in _PROMOTIONS.items():
    enter(_overloads, Entry(Fallback(_promote)))


# PyTorch has these for integers on the CPU alone.
_PRODUCTS = frozenset({"mm", "bmm", "mv", "dot", "addmm"})


def _is_on_cuda(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and torch_cuda.holds(x)


def run_exact(func: Operator, args: Arguments, kwargs: Keywords) -> Any:
    schema = schema_of(func)
    if schema.stem not in _PRODUCTS or not all(map(_is_on_cuda, args)):
        leave_to_pytorch(func, args, kwargs)
        return func(*args, **kwargs)
    product = getattr(torch, schema.stem)(*(x.cpu() for x in args), **schema.options(kwargs))
    if schema.in_place or schema.outs:
        return copy_out(kwargs.get("out", args[0]), product)
    return product.to(args[0].device)


def run_fallback(
    lowering: Fallback, func: Operator, args: Arguments, kwargs: Keywords, device: str | None
) -> Any:
    first, common = lowering.promote(args)
    if "out" in kwargs and is_inexact(kwargs["out"]) and kwargs["out"].dtype != common:
        raise Uncovered("into an `out` of another type")

    def cast(x: Any) -> Any:
        if isinstance(x, list | tuple):
            return [cast(item) for item in x]
        if not isinstance(x, torch.Tensor) or x.dtype == common or has_no_data(x):
            return x
        if not is_inexact(x) and not is_inexact(common):
            return x
        if x.is_complex() and not common.is_complex and x.dim() == 0 and x.imag != 0:
            raise RuntimeError(f"value cannot be converted to type {common} without overflow")
        return compute(torch.ops.aten._to_copy.default, (x,), {"dtype": common}, device)

    converted = [*args[:first], *map(cast, args[first:])]
    if schema_of(func).in_place and converted[0] is not args[0]:
        raise Uncovered("in place, on mixed types")
    if all(map(operator.is_, leaves(converted, {}), leaves(args, {}))):
        leave_to_pytorch(func, args, kwargs)
    return func(*converted, **kwargs)


def _view_into(view: Operator, x: Tensor, *args: Any, out: Any) -> Any:
    views = view(x, *args)
    if isinstance(views, torch.Tensor):
        return copy_out(out, views)
    if len(out) != len(views):
        raise RuntimeError(f"expected an out of {len(views)} tensors, got {len(out)}")
    for target, each in zip(out, views, strict=True):
        copy_out(target, each)


for _overload, _view in {
    "narrow_copy.out": torch.ops.aten.narrow.default,
    "split_with_sizes_copy.out": torch.ops.aten.split_with_sizes.default,
    "unbind_copy.int_out": torch.ops.aten.unbind.int,
}.items():
    decomposition(_overload)(partial(_view_into, _view))
