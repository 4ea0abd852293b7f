"""The judge's verdict on one call that PyTorch ran."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from samebits._judge import judge
from samebits._operations import OPERATIONS
from samebits._references.graph import Question, ReferenceGraph
from samebits._report import Report
from samebits.torch import _stack
from samebits.torch._judging.fused import FusedKernel, fused_kernel_of
from samebits.torch._judging.reference import Unjudgeable, judge_reference
from samebits.torch._judging.settings import declared_by_settings
from samebits.torch._judging.tracer import is_dense, lower, tensors_in
from samebits.torch._schemas import (
    Arguments,
    Keywords,
    Operator,
    Tensor,
    has_no_data,
    names,
    schema_of,
)
from samebits.torch.lowering.call import Uncovered, Value, layer_calls, name_of
from samebits.torch.lowering.program import in_form
from samebits.torch.lowering.table import Fallback, Rule, entry_of

# Their later results are saved in a form of the kernel's own, or are one of several tied places.
_FIRST_RESULT_ONLY = names("""
    _ctc_loss _embedding_bag _embedding_bag_forward_only log_sigmoid_forward nanmedian
    nll_loss_forward nll_loss2d_forward
""")


def can_judge(func: Operator, args: Arguments, kwargs: Keywords) -> bool:
    lowering = entry_of(func).lowering
    # To repeat a draw would also move the program's generator on.
    is_random = torch.Tag.nondeterministic_seeded in func.tags
    is_covered = lowering is not None and not isinstance(lowering, Fallback) and not is_random
    has_data = all(is_dense(x) and not has_no_data(x) for x in tensors_in(args, kwargs))
    return has_data and (is_covered or fused_kernel_of(func) is not None)


def judge_call(func: Operator, args: Arguments, kwargs: Keywords, result: Any) -> Report | None:
    """`args` must hold what they held before the call. None means that there is no judge for it.

    For a call that returns nothing, `result` is what it wrote.
    """
    if not can_judge(func, args, kwargs):
        return None
    lowering, outputs = entry_of(func).lowering, tensors_in(result)
    if not outputs:
        return None
    if schema_of(func).stem in _FIRST_RESULT_ONLY:
        outputs[1:] = [None] * len(outputs[1:])
    question = Question(str(func), outputs, "torch", declared_by_settings(func, args), True)
    try:
        with apart_from_the_program():
            if fused := fused_kernel_of(func):
                return _judge_fused(fused, func, args, kwargs, result, question)
            if isinstance(lowering, Rule) and _has_form(lowering, func, args, kwargs, outputs[0]):
                return _judge_by_rule(lowering, func, args, kwargs, result, question)
            return _judge_by_steps(func, args, kwargs, question)
    except (Uncovered, Unjudgeable):
        return None


def _has_form(
    rule: Rule, func: Operator, args: Arguments, kwargs: Keywords, result: Tensor
) -> bool:
    """Integer arithmetic that we leave to PyTorch is held to its kernel for the CPU."""
    return name_of(result.dtype) in rule.types or not entry_of(func).is_exact(args, kwargs)


@contextmanager
def apart_from_the_program() -> Iterator[None]:
    """A mode is called with autograd cut off, which a reference with a gradient needs."""
    nothing = DispatchKeySet(DispatchKey.Undefined)
    usual = DispatchKeySet(DispatchKey.BackendSelect) | DispatchKeySet(DispatchKey.ADInplaceOrView)
    no_autocast = nothing | DispatchKeySet(DispatchKey.AutocastCPU)
    with (
        _stack.without_modes(),
        torch.inference_mode(False),
        torch._C._ForceDispatchKeyGuard(usual, no_autocast),
        torch.no_grad(),
    ):
        yield


def _judge_fused(
    kernel: FusedKernel,
    func: Operator,
    args: Arguments,
    kwargs: Keywords,
    result: Any,
    question: Question,
) -> Report | None:
    given = {each.name: each.default_value for each in func._schema.arguments}
    given |= dict(zip(given, args, strict=False)) | dict(kwargs)
    outputs = list(result) if isinstance(result, tuple) else [result]
    question = question._replace(outputs=outputs[: kernel.results])
    report = judge_reference(kernel.reference, (), given, question)
    if report.ok or kernel.forward is None or given.get("out") is None:
        return report
    # A gradient that was handed a wrong result is not to blame.
    premise = judge_reference(kernel.forward, (), given, question._replace(outputs=[given["out"]]))
    return report if premise.ok else None


def _judge_by_steps(
    func: Operator, args: Arguments, kwargs: Keywords, question: Question
) -> Report:
    def call(*args: Any, **kwargs: Any) -> Any:
        result = func(*args, **kwargs)
        return tensors_in(args[0] if result is None else result)

    return judge_reference(call, args, kwargs, question)


def _judge_by_rule(
    rule: Rule, func: Operator, args: Arguments, kwargs: Keywords, result: Any, question: Question
) -> Report | None:
    reference_graph, operands = ReferenceGraph(), []

    def read(x: Tensor) -> Value:
        operands.append((reference_graph.input(x), x))
        return operands[-1][0]

    reference_graph.begin_step("")
    with layer_calls() as calls:
        made = lower(reference_graph, read, rule, func, args, kwargs, result)
    # An input that the call updates has its old contents here.
    made = [(x, value) for x, value in made if any(x is each for each in question.outputs)]
    report = _judge_by_name(*calls[0], operands, made, args, kwargs) if len(calls) == 1 else None
    if report is not None:
        return replace(report, op=question.name)
    made = [(x, value) for x, value in made if x.numel() == _size_of(value) and x.numel() > 0]
    if not made:
        return judge("astype", torch.empty(0), torch.empty(0), dtype="float32")
    values = [in_form(value, name_of(x.dtype), x.shape) for x, value in made]
    return reference_graph.judge(values, question._replace(outputs=[x for x, _ in made]))


def _size_of(value: Value) -> int:
    return int(torch.Size(value.shape).numel())


def _judge_by_name(
    name: str,
    given: dict[str, Any],
    operands: Sequence[tuple[Value, Tensor]],
    made: Sequence[tuple[Tensor, Value]],
    args: Arguments,
    kwargs: Keywords,
) -> Report | None:
    """Selections have rules for ties, and transforms have bounds, that a graph does not show."""
    name = name.removesuffix("_with_index")
    operation = OPERATIONS.get(name)
    is_transform = "fft" in name
    if operation is None or not (is_transform or operation.outputs != ("values",)):
        return None
    if len(operands) != 1 or given.pop("x") is not operands[0][0]:
        return None
    given |= {key: bool(kwargs[key]) for key in ("stable",) if kwargs.get(key)}
    if name == "topk" and args[4:]:
        given["sorted"] = args[4]
    if name not in ("max", "min") and not is_transform:
        given.setdefault("axis", None)
    return judge(name, operands[0][1], tuple(x for x, _ in made), rules="torch", **given)
