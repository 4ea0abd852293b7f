"""Turns one call into a program by its rule, remembers that program, and runs it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._C import _get_dispatch_mode, _TorchDispatchModeKey

from samebits.torch._schemas import (
    Arguments,
    Keywords,
    Operator,
    Tensor,
    has_no_data,
    is_plain,
    leaves,
    schema_of,
)
from samebits.torch.lowering.cache import ProgramCache
from samebits.torch.lowering.call import (
    COMPLEX,
    INTEGRAL,
    Call,
    Parameter,
    Uncovered,
    Value,
    name_of,
    require_type,
)
from samebits.torch.lowering.forms import meta_forms, outline_of
from samebits.torch.lowering.program import CallProgram
from samebits.torch.lowering.table import Decomposition, Fallback, Rule, entry_of
from samebits.torch.lowering.targets import apart_from, checked_targets, integer_result, targets_of

_CPU = torch.device("cpu")

programs = ProgramCache()


def compute(
    func: Operator, args: Arguments, kwargs: Keywords, device: str | None, *, learns: bool = False
) -> Any:
    """Runs an overload by its rule. Raises `Uncovered`.

    With `learns`, the short path takes such calls from now on, if it can.
    """
    lowering = entry_of(func).lowering
    rule = lowering.whole if isinstance(lowering, Decomposition) else lowering
    assert isinstance(rule, Rule)
    tensors = dense_tensors(args, kwargs)
    home = home_of(tensors, kwargs)
    if is_dry_run(tensors, home):
        return func(*args, **kwargs)
    schema = schema_of(func)
    numbers: list[float] = []
    general = _with_parameters(args, kwargs, numbers) if rule.takes_numbers else (args, kwargs)
    key = outline_of(func, *general)
    if (program := programs.get(key)) is None:
        targets = checked_targets(func, args, kwargs)
        if (exact := integer_result(func, args, kwargs)) is not None:
            out = targets[0] if targets[0].shape == exact.shape else targets[0].resize_(exact.shape)
            return compute(torch.ops.aten.copy_.default, (out, exact), {}, device)
        call = Call(meta_forms(func, args, kwargs))
        results = build(call, rule, general[0], schema.options(general[1]))
        program = CallProgram(schema.name, call, results, targets)
        programs.add(key, program)
    is_short = learns and home is _CPU and not (schema.outs or rule.check or rule.verify)
    if is_short and (host_call := program.host_call(in_place=schema.in_place)):
        described = func, args, kwargs, rule.takes_numbers
        programs.known.remember(*described, host_call)
        if (result := programs.known.run(*described, device)) is not NotImplemented:
            return result
    if rule.check:
        rule.check(*args)
    targets = targets_of(func, args, kwargs)
    if schema.outs:
        tensors = dense_tensors(args, schema.options(kwargs))
        if any(form and form.shape != x.shape for x, form in zip(targets, program.forms)):  # noqa: B905
            # Whether `out` may grow depends on its being an operand, which no outline tells.
            tensors = apart_from(checked_targets(func, args, kwargs), tensors, program.forms)
    outputs = program.run(tensors, targets, home, device, _generator_of(args, kwargs), numbers)
    if rule.verify:
        rule.verify(outputs, *args, **schema.options(kwargs))
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def takes_numbers(func: Operator) -> bool:
    """Whether the values of a call's Python numbers are left out of its outline."""
    lowering = entry_of(func).lowering
    return lowering.takes_numbers if isinstance(lowering, Rule) else isinstance(lowering, Fallback)


def leave_to_pytorch(func: Operator, args: Arguments, kwargs: Keywords) -> None:
    """Tells the short path that all calls with this outline are exact."""
    programs.known.remember(func, args, kwargs, takes_numbers(func), None)


def _with_parameters(
    args: Arguments, kwargs: Keywords, numbers: list[float]
) -> tuple[Arguments, Keywords]:
    """Moves the numbers to the list, in the order in which the short path finds them."""

    def general(x: Any) -> Any:
        if type(x) not in (int, float) or x in (0, 1):
            return x
        numbers.append(x)
        return Parameter(len(numbers) - 1, type(x))

    return [general(x) for x in args], {name: general(x) for name, x in kwargs.items()}


def build(
    call: Call,
    rule: Rule,
    args: Arguments,
    options: Keywords,
    value_of: Callable[[Tensor], Value] | None = None,
) -> list[Value | None]:
    """Adds a call to its graph. By default each tensor is a new input, in the arguments' order."""
    if call.forms[0] is not None:
        require_type(call.dtype, rule.types)

    def lowered(x: Any) -> Any:
        if isinstance(x, torch.Tensor):
            if (dtype := name_of(x.dtype)) not in INTEGRAL:
                require_type(dtype, rule.types)
            return value_of(x) if value_of else call.input(dtype, x.shape)
        if isinstance(x, list | tuple):
            return [lowered(item) for item in x]
        if isinstance(x, torch.Generator):
            return None
        if isinstance(x, complex) and not rule.types >= COMPLEX:
            raise Uncovered("for a complex number")
        return name_of(x) if isinstance(x, torch.dtype) else x

    positional = lowered(args)
    named = {name: lowered(x) for name, x in options.items() if name != "generator"}
    results = rule.build(call, *positional, **named)
    return [results] if isinstance(results, Value) else list(results)


def _generator_of(args: Arguments, kwargs: Keywords) -> Any:
    """A few overloads take it as their last argument, and the others by name."""
    return args[-1] if args and type(args[-1]) is torch.Generator else kwargs.get("generator")


def dense_tensors(args: Arguments, kwargs: Keywords) -> list[Tensor]:
    tensors = [x for x in leaves(args, kwargs) if isinstance(x, torch.Tensor)]
    if not all(map(is_plain, tensors)):
        raise Uncovered("for a tensor that is not dense")
    return tensors


def home_of(tensors: Sequence[Tensor], kwargs: Keywords) -> Any:
    """Where the results live. A 0-d tensor on the CPU may join those of any device."""
    if (named := kwargs.get("device")) is not None:
        return _CPU if named == _CPU else torch.empty(0, device=named).device
    for x in tensors:
        if not x.is_cpu:
            return x.device
    return _CPU


def is_dry_run(tensors: Sequence[Tensor], home: Any) -> bool:
    """Whether the call only works out shapes. Raises `Uncovered` if a tracer would miss it."""
    if home is not _CPU and home.type == "meta":
        return True
    if any(map(has_no_data, tensors)) or _get_dispatch_mode(_TorchDispatchModeKey.FAKE):
        return True
    if torch._C._is_tracing() or _get_dispatch_mode(_TorchDispatchModeKey.PROXY):
        raise Uncovered("while PyTorch is tracing, which would record the result as a constant")
    return False
