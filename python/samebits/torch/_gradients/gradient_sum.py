"""Gradients that do not depend on which rank computed which micro-batch, or in what order."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import torch
import torch.distributed as dist

from samebits._arrays.torch_tensors import unusual_kind
from samebits.torch._exchange import disagreeing_calls, first_rank_of_each
from samebits.torch._gradients.across_ranks import Reduction, Share
from samebits.torch._gradients.last_totals import is_last_total, watch_total
from samebits.torch._gradients.partial_sum import PartialSum, round_columns
from samebits.torch._mode import current_scope
from samebits.torch._schemas import Tensor
from samebits.torch._stack import uncompiled, without_modes

_REAL_TYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


class GradientSum:
    """The exact sum of the gradients of all micro-batches on all ranks of `group`.

    Call `add()` after each backward pass, and `finish()` on every rank before the optimiser's step.
    It can then be used for the next step. Without a process group, this process is the only rank.
    """

    def __init__(self, parameters: Iterable[Tensor], group: Any = None) -> None:
        if isinstance(parameters, torch.Tensor):
            parameters = [parameters]
        # A tied weight may be listed twice.
        self._parameters = list({id(one): one for one in parameters}.values())
        for parameter in self._parameters:
            if not isinstance(parameter, torch.Tensor):
                raise TypeError(f"GradientSum: expected tensors, got {type(parameter).__name__}")
            if not parameter.is_leaf:
                raise ValueError("GradientSum: a tensor that is not a leaf gets no gradient")
        self._group = group
        self._micro_batches = 0
        # Both are by the parameter's number. Fresh memory is slow, so that of a step serves again.
        self._sums: dict[int, PartialSum] = {}
        self._spare: dict[int, PartialSum] = {}

    @uncompiled
    def add(self) -> None:
        """Takes each `.grad` as that of one micro-batch, and sets it to None. Nothing is sent."""
        with _apart_from_the_program() as device:
            numbers = [i for i, one in enumerate(self._parameters) if one.grad is not None]
            for number in numbers:
                self._require_fit_gradient(number)
            for number in numbers:
                parameter = self._parameters[number]
                terms = _real(parameter.grad.detach())
                if number not in self._sums:
                    self._sums[number] = self._empty_sum(number, terms)
                self._sums[number].add(terms, device)
                parameter.grad = None
        self._micro_batches += 1

    @uncompiled
    def finish(self, *, mean: bool = False) -> None:
        """Sets each `.grad` to the exact sum, rounded once, or to None if no rank had one.

        With `mean`, the sum is first divided by the number of calls of `add()` on all ranks. If the
        ranks disagree on it or on their parameters, each raises a ValueError, and nothing changes.
        """
        with _apart_from_the_program() as device:
            is_alone = self._is_alone()
            if not is_alone:
                self._require_agreement(bool(mean))
            if not self._parameters:
                raise ValueError("GradientSum.finish: there are no parameters")
            micro_batches, spilling = self._census(is_alone)
            totals = self._totals(spilling, micro_batches if mean else 1, is_alone, device)
            for number, parameter in enumerate(self._parameters):
                _deliver(parameter, totals.pop(number, None))
        self._spare |= self._sums
        self._sums, self._micro_batches = {}, 0

    def _totals(
        self, spilling: dict[int, bool], divisor: int, is_alone: bool, device: str | None
    ) -> dict[int, Tensor]:
        totals = {number: _new_gradient(self._parameters[number]) for number in spilling}
        outs = {number: _real(total).view(-1) for number, total in totals.items()}
        if is_alone:
            for number, own in self._sums.items():
                round_columns(own.pairs, own.spills, divisor, outs[number], device)
        else:
            shares = [Share(self._sums.get(i), out, spilling[i]) for i, out in outs.items()]
            Reduction(self._group, self._home(), divisor, device).run(shares)
        return totals

    def _require_fit_gradient(self, number: int) -> None:
        gradient = self._parameters[number].grad
        if kind := unusual_kind(gradient):
            raise TypeError(
                f"GradientSum.add: parameter {number} needs a dense gradient, but has a {kind}"
            )
        if gradient.dtype not in _REAL_TYPES and not gradient.is_complex():
            raise TypeError(f"GradientSum.add: cannot sum parameter {number}'s {gradient.dtype}")
        if number in self._sums and not _suits(self._sums[number], _real(gradient.detach())):
            raise ValueError(
                f"GradientSum.add: parameter {number} changed its size or device within a step"
            )
        if is_last_total(gradient) and gradient.any():
            raise ValueError(
                f"GradientSum.add: the gradient of parameter {number} still holds the total of the "
                "last step; call zero_grad() between finish() and the next backward pass"
            )

    def _empty_sum(self, number: int, terms: Tensor) -> PartialSum:
        spare = self._spare.pop(number, None)
        if spare is None or not _suits(spare, terms):
            return PartialSum(terms.numel(), terms.device)
        spare.clear()
        return spare

    def _is_alone(self) -> bool:
        if self._group is None and not (dist.is_available() and dist.is_initialized()):
            return True
        if dist.get_rank(self._group) < 0:
            raise ValueError("GradientSum.finish: this process is not in the group")
        return bool(dist.get_world_size(self._group) == 1)

    def _home(self) -> Any:
        """NCCL sends only what lies on the rank's GPU."""
        devices = [parameter.device for parameter in self._parameters]
        return next((device for device in devices if device.type != "cpu"), torch.device("cpu"))

    def _require_agreement(self, mean: bool) -> None:
        own = [f"asks for the {'mean' if mean else 'sum'}", *map(_described, self._parameters)]
        calls = disagreeing_calls(own, self._home(), self._group)
        for line, versions in enumerate(zip_longest(*calls, fillvalue="has none")):
            if len(set(versions)) > 1:
                subject = f" on parameter {line - 1}" if line else ""
                raise ValueError(
                    f"GradientSum.finish: the ranks disagree{subject}: "
                    + first_rank_of_each(list(versions))
                )

    def _census(self, is_alone: bool) -> tuple[int, dict[int, bool]]:
        """Over all ranks, the count of micro-batches, and whether each gradient has spills."""
        sums = [self._sums.get(number) for number in range(len(self._parameters))]
        counts = [self._micro_batches, any(_is_untaken(one.grad) for one in self._parameters)]
        counts += [own is not None for own in sums] + [bool(own and own.spills) for own in sums]
        if not is_alone:
            tally = torch.tensor(counts, dtype=torch.int32, device=self._home())
            dist.all_reduce(tally, group=self._group)
            counts = tally.tolist()
        micro_batches, untaken, *rest = counts
        if untaken:
            raise ValueError(
                "GradientSum.finish: a rank has a gradient that would be lost; call add() after "
                "each backward pass, or drop the gradient with zero_grad()"
            )
        return micro_batches, {i: rest[len(sums) + i] > 0 for i in range(len(sums)) if rest[i]}


@contextmanager
def _apart_from_the_program() -> Iterator[str | None]:
    """No mode sees our steps. It gives the device on which `reproducible()` computes, if any."""
    scope = current_scope()
    # The sums outlive the call, and an inference tensor could not be written in a later one.
    with without_modes(), torch.inference_mode(False), torch.no_grad():
        yield scope.device if scope else None


def _real(x: Tensor) -> Tensor:
    return torch.view_as_real(x.resolve_conj()) if x.is_complex() else x


def _suits(own: PartialSum, terms: Tensor) -> bool:
    return bool(own.pairs.shape[1] == terms.numel() and own.pairs.device == terms.device)


def _is_untaken(gradient: Tensor | None) -> bool:
    if gradient is None or is_last_total(gradient):
        return False
    return bool(unusual_kind(gradient) or gradient.any())


def _gradient_type(parameter: Tensor) -> Any:
    return parameter.grad_dtype or parameter.dtype


def _described(parameter: Tensor) -> str:
    if torch.nn.parameter.is_lazy(parameter):
        return "has an uninitialised one"
    dtype = str(_gradient_type(parameter)).removeprefix("torch.")
    return f"has {'' if parameter.requires_grad else 'frozen '}{dtype}{list(parameter.shape)}"


def _new_gradient(parameter: Tensor) -> Tensor:
    return torch.empty(parameter.shape, dtype=_gradient_type(parameter), device=parameter.device)


def _deliver(parameter: Tensor, total: Tensor | None) -> None:
    """As from autograd, a gradient has its parameter's layout, on which fused optimisers rely."""
    if total is not None and not parameter.is_contiguous():
        total = torch.empty_like(parameter, dtype=total.dtype).copy_(total)
    parameter.grad = total
    if total is not None:
        watch_total(parameter)
