"""Operations on lists of tensors, which give the bits of one call for each tensor."""

from collections import defaultdict
from functools import partial
from typing import Any

import torch

from samebits.torch._schemas import Operator, Tensor, is_plain, schema_of
from samebits.torch.lowering.call import Uncovered
from samebits.torch.lowering.overloads import find
from samebits.torch.lowering.table import Decomposition, Entry, enter

_PREFIX = "aten::_foreach_"
_MOST_STACKED = 1 << 24

# The clamps also take numbers and work in place, which `maximum` and `minimum` do not.
_RENAMED = {"norm": "linalg_vector_norm", "maximum": "clamp_min", "minimum": "clamp_max"}


def _norms_by_stacks(tensors: list[Tensor], order: float = 2, dtype: Any = None) -> list[Tensor]:
    """A norm does not depend on its neighbours, so small tensors of one shape share a call."""
    alike = defaultdict(list)
    for i, x in enumerate(tensors):
        is_small = is_plain(x) and 0 < x.numel() <= _MOST_STACKED // 16
        alike[(x.shape, x.dtype, x.device) if is_small else i].append(i)
    norm = partial(torch.ops.aten.linalg_vector_norm, dtype=dtype)
    norms = {}
    for group in alike.values():
        if len(group) == 1:
            norms[group[0]] = norm(tensors[group[0]], order)
            continue
        step = _MOST_STACKED // tensors[group[0]].numel()
        for stack in (group[first : first + step] for first in range(0, len(group), step)):
            rows = torch.stack([tensors[i] for i in stack]).reshape(len(stack), -1)
            norms.update(zip(stack, norm(rows, order, [1]).unbind(), strict=True))
    return [norms[i] for i in range(len(tensors))]


def _one_at_a_time(func: Operator, *args: Any, **kwargs: Any) -> list[Tensor] | None:
    schema = schema_of(func)
    stem = schema.stem.removeprefix("_foreach_")
    each = getattr(torch.ops.aten, _RENAMED.get(stem, stem) + "_" * schema.in_place, None)
    if each is None or schema.outs:
        raise Uncovered("on lists")
    # The last argument of these is a keyword of the operation on one tensor.
    keyword = {("addcmul", 4): "value", ("addcdiv", 4): "value", ("norm", 3): "dtype"}.get(
        (stem, len(args))
    )
    if keyword and isinstance(args[-1], torch.Tensor):
        args = (*args[:-1], args[-1].tolist())
    counts = [len(argument) for argument in args if isinstance(argument, list | tuple)]
    if len(set(counts)) > 1 or not counts[0]:
        raise RuntimeError(f"{schema.name} expects lists of one length above 0, got {counts}")
    if stem == "norm" and not any(x.requires_grad for x in args[0]):
        return _norms_by_stacks(*args, **kwargs)
    results = []
    for i in range(counts[0]):
        own = [x[i] if isinstance(x, list | tuple) else x for x in args]
        last = {keyword: own.pop()} if keyword else {}
        results.append(each(*own, **last, **kwargs))
    return None if schema.in_place else results


for _name in torch._C._dispatch_get_all_op_names():
    if _name.startswith(_PREFIX) and (_func := find(_name)):
        enter(_func, Entry(Decomposition(partial(_one_at_a_time, _func))), with_variants=False)
