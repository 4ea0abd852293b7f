"""SGD, Adam and AdamW as one graph for each step, whichever of PyTorch's forms was asked for."""

import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from samebits.torch._mode import current_scope
from samebits.torch._schemas import Tensor
from samebits.torch._scope import Scope
from samebits.torch._stack import Observer, modes_of, without_modes
from samebits.torch.lowering.call import FLOATING, Call, layers, name_of
from samebits.torch.lowering.program import CallProgram

_CHOOSES_FORM = "_default_to_fused_or_foreach"


def _is_covered(scope: Scope, grads: list[Tensor], options: dict[str, Any]) -> bool:
    unusual = ["differentiable"] if torch.is_grad_enabled() else []
    if any(g.layout != torch.strided or not g.is_floating_point() for g in grads):
        unusual.append("sparse or complex gradients")
    elif any(name_of(g.dtype) not in FLOATING for g in grads):
        unusual.append("gradients of a storage type")
    if unusual:
        scope.lapse(f"an optimiser step with {' and '.join(unusual)}")
    return not unusual


def _unscale(grads: list[Tensor], options: dict[str, Any]) -> bool:
    """Does a gradient scaler's part of a fused step, and tells whether the step is to be taken."""
    if (found_inf := options.get("found_inf")) is not None and found_inf.item():
        return False
    if (scale := options.get("grad_scale")) is not None:
        # The scaler itself multiplies by this for an optimiser that is not fused.
        inverse = scale.double().reciprocal().float().reshape(())
        for grad in grads:
            grad.mul_(inverse.to(grad.device))
    return True


class _Update(NamedTuple):
    """Of one parameter, which comes first in both lists."""

    operands: Sequence[Tensor | None]
    written: Sequence[Tensor]
    settings: dict[str, Any]


def _batches(updates: Sequence[_Update]) -> Iterator[list[_Update]]:
    """Each is of one device, and has no parameter twice, since that one steps twice."""
    batches: dict[Any, dict[Any, _Update]] = {}
    for update in updates:
        parameter = update.written[0]
        address = parameter.data_ptr() or id(parameter)
        if address in batches.setdefault(parameter.device, {}):
            yield list(batches[parameter.device].values())
            batches[parameter.device] = {}
        batches[parameter.device][address] = update
    yield from (list(batch.values()) for batch in batches.values())


def _step(scope: Scope, name: str, updates: Sequence[_Update]) -> None:
    for batch in _batches(updates):
        call = Call([])
        tensors: list[Tensor] = []
        for operands, written, settings in batch:
            own = {id(x): x for x in (*operands, *written) if x is not None}
            values = {key: call.input(name_of(x.dtype), x.shape) for key, x in own.items()}
            tensors += own.values()
            results = layers(name, *(values.get(id(x)) for x in operands), **settings)
            for x, contents in zip(written, results, strict=False):
                call.update(values[id(x)], contents)
        program = CallProgram(name, call, [])
        endings = [each.watch_step(name, *x) for each in modes_of(Observer) for x in batch]
        with without_modes():
            host_call = program.host_call()
            if not host_call or host_call.run(tuple(tensors), scope.device) is NotImplemented:
                program.run(tensors, [], tensors[0].device, scope.device)
        for end in endings:
            end()
        torch.autograd.graph.increment_version([x for update in batch for x in update.written])


def _settings(options: dict[str, Any], numbers: str, flags: str) -> dict[str, Any]:
    return {name: float(options[name]) for name in numbers.split()} | {
        name: bool(options[name]) for name in flags.split()
    }


def _adam(
    scope: Scope,
    original: Callable[..., None],
    params: list[Tensor],
    grads: list[Tensor],
    exp_avgs: list[Tensor],
    exp_avg_sqs: list[Tensor],
    max_exp_avg_sqs: list[Tensor],
    state_steps: list[Tensor],
    **options: Any,
) -> None:
    if not _is_covered(scope, grads, options):
        lists = params, grads, exp_avgs, exp_avg_sqs, max_exp_avg_sqs, state_steps
        return original(*lists, **options)
    if not _unscale(grads, options):
        return
    settings = _settings(options, "lr weight_decay beta1 beta2 eps", "maximize")
    settings["decoupled"] = bool(options.get("decoupled_weight_decay"))
    updates = []
    with without_modes():
        # Every kernel counts exactly.
        steps = [int(step.add_(1)) for step in state_steps]
    for i, param in enumerate(params):
        state = [exp_avgs[i], exp_avg_sqs[i], *max_exp_avg_sqs[i : i + bool(options["amsgrad"])]]
        own = settings | {"step": steps[i]}
        updates.append(_Update([param, grads[i], *state], [param, *state], own))
    _step(scope, "adam_step", updates)


def _sgd(
    scope: Scope,
    original: Callable[..., None],
    params: list[Tensor],
    d_p_list: list[Tensor],
    momentum_buffer_list: list[Tensor | None],
    **options: Any,
) -> None:
    if not _is_covered(scope, d_p_list, options):
        return original(params, d_p_list, momentum_buffer_list, **options)
    if not _unscale(d_p_list, options):
        return
    settings = _settings(options, "lr weight_decay momentum dampening", "maximize nesterov")
    updates = []
    for i, (param, grad) in enumerate(zip(params, d_p_list, strict=True)):
        if not options["momentum"]:
            updates.append(_Update([param, grad], [param], settings))
            continue
        if (before := momentum_buffer_list[i]) is None:
            momentum_buffer_list[i] = torch.empty_like(param)
        updates.append(_Update([param, grad, before], [param, momentum_buffer_list[i]], settings))
    _step(scope, "sgd_step", updates)


def replacements() -> list[tuple[Any, str, Callable[..., Any]]]:
    """The functions that the optimisers' `step` calls, before it forks by device."""
    modules = [
        module for name, module in list(sys.modules.items()) if name.startswith("torch.optim.")
    ]
    return [
        # The other optimisers take their single-tensor form, as they do on a CPU.
        *(
            (module, _CHOOSES_FORM, lambda *_, **__: (False, False))
            for module in modules
            if hasattr(module, _CHOOSES_FORM)
        ),
        *(
            (module, name, lambda scope, original, *args, **kwargs: original(*args, **kwargs))
            for module in modules
            if hasattr(module, name := module.__name__.rpartition(".")[2].lstrip("_"))
            and name not in ("adam", "sgd")
        ),
        (importlib.import_module("torch.optim.adam"), "adam", _adam),
        (importlib.import_module("torch.optim.sgd"), "sgd", _sgd),
    ]


def refuse_others(optimiser: Any, args: Any, kwargs: Any) -> None:
    """Another library's optimiser may take another formula on a GPU, unless told which."""
    if torch.compiler.is_dynamo_compiling() or (scope := current_scope()) is None:
        return
    bases = set(type(optimiser).__mro__) - {torch.optim.Optimizer}
    if any(kind.__module__.startswith("torch.optim") for kind in bases):
        return
    if any(group.get("foreach", False) is None for group in optimiser.param_groups):
        scope.lapse(f"{type(optimiser).__name__} without foreach=True or foreach=False")
