"""Records the ATen calls that a graph of Dynamo's would make inside the mode, backward ones too."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import torch
from torch._C import DispatchKey
from torch._dispatch.python import enable_python_dispatcher
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import _disable_current_modes

from samebits.torch._compiler.nodes import Node
from samebits.torch._mode import compiled, inside
from samebits.torch._schemas import Tensor, is_plain
from samebits.torch._scope import Scope

_log = logging.getLogger("samebits.compile")

aten = torch.ops.aten

_AS_VIEWS = {
    aten.as_strided_.default: aten.as_strided.default,
    aten.squeeze_.dim: aten.squeeze.dim,
    aten.t_.default: aten.t.default,
    aten.transpose_.default: aten.transpose.int,
    aten.unsqueeze_.default: aten.unsqueeze.default,
}
_PYTHONS_OWN_KEYS = (DispatchKey.Autograd, DispatchKey.CompositeImplicitAutograd)


class Trace(NamedTuple):
    module: Any
    """It holds the constants."""
    inputs: list[Node]
    forward: list[Node]
    outputs: list[Any]
    tangents: dict[int, Node]
    """The gradient that comes to each output that has one."""
    backward: list[Node]
    terms: list[tuple[int, Node]]
    """Each use of an input gives a term of its gradient. They are in autograd's order, and are left
    for it to add up, since uses outside the graph may come first."""


class _Untraceable(Exception):
    pass


def trace(module: Any, examples: Sequence[Any]) -> Trace | None:
    state = _global_state()
    try:
        return _trace(module, examples)
    except Exception as reason:
        # A true error comes again when the graph runs call by call.
        _log.info("a graph runs call by call: %s", reason)
        return None
    finally:
        _set_global_state(state)


def _global_state() -> tuple[Any, ...]:
    """What a graph may change for the code that follows it."""
    casts = [
        (kind, torch.is_autocast_enabled(kind), torch.get_autocast_dtype(kind))
        for kind in ("cpu", "cuda")
    ]
    return torch.is_grad_enabled(), casts


def _set_global_state(state: tuple[Any, ...]) -> None:
    torch._C._set_grad_enabled(state[0])
    for kind, is_enabled, dtype in state[1]:
        torch.set_autocast_enabled(kind, is_enabled)
        torch.set_autocast_dtype(kind, dtype)


def _trace(module: Any, examples: Sequence[Any]) -> Trace:
    _require_simple(module)
    fake_mode = torch._guards.TracingContext.get().fake_mode
    placeholders = module.graph.find_nodes(op="placeholder")
    places: list[list[int]] = []
    with _disable_current_modes(), fake_mode, _as_in_eager_mode():
        fakes = list(map(_fake, placeholders, examples))
        traced = make_fx(partial(_joint, module, places))(*fakes)
    *nodes, last = traced.graph.nodes
    for node in nodes:
        _make_plain(traced, node)
    flat = list(last.args[0])
    differentiable, users = places
    outputs = flat[: len(flat) - len(differentiable) - len(users)]
    tangents = dict(zip(differentiable, flat[len(outputs) :], strict=False))
    terms = list(zip(users, flat[len(flat) - len(users) :], strict=True))
    turn = min(map(nodes.index, tangents.values()), default=len(nodes))
    backward = [node for node in nodes[turn:] if node not in tangents.values()]
    inputs = nodes[: len(fakes)]
    return Trace(traced, inputs, nodes[len(fakes) : turn], outputs, tangents, backward, terms)


def _require_simple(module: Any) -> None:
    for node in module.graph.nodes:
        is_higher = isinstance(node.target, torch._ops.HigherOrderOperator)
        if is_higher and node.target.name() != "autograd_function_apply":
            raise _Untraceable(f"it has {node.target}")
    names = [getattr(each.target, "__name__", "") for each in module.graph.nodes]
    if names.count("_enter_autocast") != names.count("_exit_autocast"):
        raise _Untraceable("it ends inside autocast")


def _make_plain(traced: Any, node: Node) -> None:
    # A new tensor may as well be viewed as have its layout changed.
    if (
        node.target in _AS_VIEWS
        and node.args[0].op == "call_function"
        and len(node.args[0].users) == 1
    ):
        node.target = _AS_VIEWS[node.target]
    if (
        isinstance(node.target, torch._ops.OpOverload)
        and torch.Tag.inplace_view in node.target.tags
    ):
        raise _Untraceable(f"{node.target} changes a tensor's layout")
    if node.op == "get_attr" and type(getattr(traced, node.target)) is not torch.Tensor:
        raise _Untraceable("it has a constant that is not a plain tensor")


def _fake(placeholder: Node, example: Any) -> Any:
    model = placeholder.meta["example_value"]
    if isinstance(model, int | torch.SymInt):
        return model
    if type(example) not in (torch.Tensor, torch.nn.Parameter) or not is_plain(example):
        raise _Untraceable(f"an input is a {type(example).__name__} that is not plain")
    fake = torch.empty_strided(model.shape, model.stride(), dtype=model.dtype, device=model.device)
    return fake.requires_grad_(example.requires_grad)


@contextmanager
def _as_in_eager_mode() -> Iterator[None]:
    """Symbolic sizes need the dispatcher's Python side, which splits some calls its own way."""
    overloads = [getattr(packet, name) for packet in _packets() for name in packet._dir]
    hidden = [
        (func, key, func.py_kernels.pop(key))
        for func in overloads
        for key in _PYTHONS_OWN_KEYS
        if key in func.py_kernels
    ]
    try:
        for func, *_ in hidden:
            func._dispatch_cache.clear()
        with enable_python_dispatcher(), torch.autograd.set_multithreading_enabled(False):
            yield
    finally:
        for func, key, kernel in hidden:
            func.py_kernels[key] = kernel
            func._dispatch_cache.clear()


def _packets() -> list[Any]:
    """Those that have been asked for, which includes all that have a kernel in Python."""
    return [getattr(torch.ops.aten, name) for name in list(torch.ops.aten)]


def _joint(module: Any, places: list[list[int]], *inputs: Any) -> list[Any]:
    """The outputs, their tangents and the terms. `places` gets the numbers of the last two."""
    assert compiled.scope is not None
    state = _global_state()
    with inside(Scope(compiled.scope.device, strict=True)):
        outputs = list(module(*inputs))
        if _global_state() != state:
            raise _Untraceable("it changes the mode of autograd or of autocast")
        differentiable = [
            i for i, x in enumerate(outputs) if isinstance(x, torch.Tensor) and x.requires_grad
        ]
        roots = [outputs[i] for i in differentiable]
        _require_apart(roots, [*inputs, *outputs])
        tangents = [x.new_empty(x.shape) for x in roots]
        terms = _terms_of_gradients(roots, tangents, inputs) if roots else []
    places += differentiable, [number for number, _ in terms]
    return [*outputs, *tangents, *(term for _, term in terms)]


def _require_apart(roots: Sequence[Tensor], others: Sequence[Any]) -> None:
    """Autograd would not know that a later write to one of them changes the other."""
    owners = [x.untyped_storage()._cdata for x in others if isinstance(x, torch.Tensor)]
    if any(owners.count(x.untyped_storage()._cdata) > 1 or x.grad_fn is None for x in roots):
        raise _Untraceable("a result with a gradient is a view of another, or of an input")


def _terms_of_gradients(
    roots: Sequence[Tensor], tangents: Sequence[Tensor], inputs: Sequence[Any]
) -> list[tuple[int, Tensor]]:
    leaves = {
        id(x): i for i, x in enumerate(inputs) if isinstance(x, torch.Tensor) and x.requires_grad
    }
    terms: list[tuple[int, Tensor]] = []

    def note(edges: list[int | None], gradients: Sequence[Tensor | None], _: Any) -> None:
        terms.extend(
            (i, x) for i, x in zip(edges, gradients, strict=True) if i is not None and x is not None
        )

    nodes = list(dict.fromkeys(x.grad_fn for x in roots))
    seen = set(nodes)
    for node in nodes:
        earlier = [each for each, _ in node.next_functions]
        edges = [leaves.get(id(getattr(each, "variable", None))) for each in earlier]
        node.register_hook(partial(note, edges))
        nodes += dict.fromkeys(each for each in earlier if each is not None and each not in seen)
        seen.update(earlier)
    with torch._C._DisableAutocast():
        torch.autograd.grad(
            roots, [inputs[i] for i in leaves.values()], tangents, allow_unused=True
        )
    return terms
