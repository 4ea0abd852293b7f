"""Steps of a decomposition that have derivatives of their own."""

from typing import Any

import torch
from torch._C import _functorch
from torch._functorch.pyfunctorch import retrieve_current_functorch_interpreter
from torch._subclasses.functional_tensor import FunctorchFunctionalizeAPI

from samebits.torch._schemas import Tensor


class Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """Its `backward` and `tangent` are made of differentiable operations, so every order works."""

    generate_vmap_rule = True

    @classmethod
    def apply(cls, *args: Any) -> Any:
        transform = _functorch.peek_interpreter_stack()
        if not transform or transform.key() != _functorch.TransformType.Functionalize:
            return super().apply(*args)
        # `functionalize` has no rule for such a class. Ours write nothing, and so can skip it.
        api = FunctorchFunctionalizeAPI(retrieve_current_functorch_interpreter())
        args = api.unwrap_tensors(args)
        with api.redispatch_to_next():
            result = cls.apply(*args)
        return api.wrap_tensors(result)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)

    @classmethod
    def jvp(cls, ctx: Any, *tangents: Any) -> Any:
        # PyTorch turns this off here, which makes a second forward derivative zero.
        with torch.autograd.forward_ad._set_fwd_grad_enabled(True):
            return cls.tangent(ctx, *tangents)


def is_transformed() -> bool:
    """Whether `torch.func` or forward-mode derivatives are at work."""
    return bool(
        _functorch.peek_interpreter_stack() is not None
        or torch.autograd.forward_ad._current_level >= 0
    )


def primals(ctx: Any) -> list[Any]:
    """The saved inputs without the tangents that are being propagated."""
    return [None if x is None else _primal(x) for x in ctx.saved_tensors]


def _primal(x: Tensor) -> Tensor:
    if not _functorch.is_batchedtensor(x):
        return torch.autograd.forward_ad.unpack_dual(x).primal
    # `vmap` has no rule for this, so it is done beneath the batch.
    axis, level = _functorch.maybe_get_bdim(x), _functorch.maybe_get_level(x)
    return _functorch._add_batch_dim(_primal(_functorch.get_unwrapped(x)), axis, level)
