"""Keeps a function that is compiled with our back end inside the mode, and Dynamo from changing it.

Dynamo runs whatever it cannot compile as it is, and that too must have our bits.
"""

from collections.abc import Callable
from functools import partial, wraps
from inspect import isfunction
from typing import Any

import torch
from torch._C._dynamo.guards import set_is_in_mode_without_ignore_compile_internals
from torch._dynamo import config, eval_frame, variables

from samebits.torch import _patches
from samebits.torch._mode import close_scope, compiled, current_scope, open_scope
from samebits.torch._scope import Scope
from samebits.torch._stack import uncompiled

Function = Callable[..., Any]

# Otherwise a Python float would become a tensor, and NumPy's calls PyTorch's.
_SETTINGS = {"specialize_float": True, "trace_numpy": False}


def install(backend: Function) -> None:
    _patches.install()
    _patches.wrap(eval_frame._TorchDynamoContext, "__call__", partial(_adopt, backend))
    handlers = variables.TorchInGraphFunctionVariable._get_handlers()
    handlers.setdefault(torch.cuda.is_current_stream_capturing, _deny_capturing)
    # Dynamo splits these into steps that round differently. Later releases can be told not to.
    if hasattr(config, "enable_dynamo_decompositions"):
        _SETTINGS["enable_dynamo_decompositions"] = False
    else:
        for name in ("method_add_", "method_addcmul_", "method_addcdiv_"):
            _patches.wrap(variables.TensorVariable, name, _unless_ours)
    for function in handlers.keys() & {torch.addcdiv, torch._foreach_lerp_, torch._foreach_pow}:
        handlers[function] = partial(_unless_ours, handlers[function])
    for function in (
        torch.compiler.is_compiling,
        torch.compiler.is_dynamo_compiling,
        torch._dynamo.is_compiling,
    ):
        if function in handlers:
            handlers[function] = partial(_deny_compiling, handlers[function])


def _deny_capturing(*_: Any) -> Any:
    """Libraries ask this when they are not compiled, and Dynamo cannot trace it."""
    return variables.ConstantVariable.create(False) if compiled.scope else None


def _deny_compiling(original: Function, function: Any, tracer: Any) -> Any:
    """A library may take other steps when it is compiled. Only `fullgraph` leaves it no choice."""
    package = tracer.f_globals.get("__name__", "").partition(".")[0]
    if (
        compiled.scope
        and package not in ("torch", "samebits")
        and not tracer.output.root_tx.one_graph
    ):
        return variables.ConstantVariable.create(False)
    return original(function, tracer)


def _unless_ours(original: Function, *args: Any, **kwargs: Any) -> Any:
    return None if compiled.scope else original(*args, **kwargs)


def _adopt(backend: Function, original: Function, context: Any, target: Any) -> Any:
    """A module is compiled through a function, which comes here too."""
    result, inner = original(context, target), context.callback
    while hasattr(inner, "_torchdynamo_orig_backend"):
        inner = inner._torchdynamo_orig_backend
    if getattr(inner, "compiler_fn", inner) is not backend or not isfunction(result):
        return result
    if options := getattr(inner, "kwargs", None):
        raise TypeError(f"the samebits back end takes no {' or '.join(options)}")
    _patches.our_compilers.add(context.callback)
    # A library's eager steps may be more than Dynamo can trace. Such a frame then runs as it is.
    configure = config._make_closure_patcher(**_SETTINGS, suppress_errors=not context.fullgraph)

    @wraps(result)
    @uncompiled
    def run_inside(*args: Any, **kwargs: Any) -> Any:
        outer, inherited = compiled.scope, current_scope()
        scope = inherited or Scope(None, strict=True)
        if inherited is None:
            open_scope(scope)
        restore_config = configure()
        try:
            compiled.scope = scope
            # The guards were made without the mode, and have to overlook it.
            set_is_in_mode_without_ignore_compile_internals(False)
            return result(*args, **kwargs)
        finally:
            restore_config()
            compiled.scope = outer
            set_is_in_mode_without_ignore_compile_internals(outer is None)
            if inherited is None:
                close_scope(scope)

    # An outer compiled function would take these calls for its own, perhaps with another back end.
    vars(run_inside).pop("_torchdynamo_inline")
    vars(run_inside).update(_torchdynamo_disable=True)
    return run_inside
