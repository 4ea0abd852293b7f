"""Joins the graphs of several calls into one program."""

import logging
import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch.fx.node import map_arg

from samebits import _core
from samebits.torch import _stack
from samebits.torch._compiler.code import function_of
from samebits.torch._compiler.nodes import Node
from samebits.torch._compiler.views import RESHAPES, VIEWS
from samebits.torch._mode import current_scope
from samebits.torch._schemas import Arguments, Form, Keywords, Operator, Tensor, schema_of
from samebits.torch.lowering.call import NUMBERS, Call, Uncovered, Value, name_of, require_type
from samebits.torch.lowering.forms import forms_of, on_meta, outline_of
from samebits.torch.lowering.program import CallProgram, allocate, in_form
from samebits.torch.lowering.rules import build
from samebits.torch.lowering.table import Rule, entry_of

aten = torch.ops.aten

_log = logging.getLogger("samebits.compile")

_MOST_OUTLINES = 64


class Stretch:
    """Calls that become one program for each outline of their inputs."""

    def __init__(
        self,
        inputs: Sequence[Node],
        nodes: Sequence[Node],
        results: Sequence[Node],
        is_static: bool,
    ) -> None:
        self.inputs = inputs
        self.results = results
        self._nodes = nodes
        self._is_static = is_static
        values = (
            x for node in nodes for x in torch.utils._pytree.tree_leaves(node.meta.get("val"))
        )
        self._home = next(x.device for x in values if isinstance(x, torch.Tensor))
        self._known = _core.KnownCalls(_MOST_OUTLINES)
        self._programs: dict[Any, CallProgram | None] = {}
        self._seen: set[Any] = set()

    def run(self, *inputs: Any) -> Any:
        scope = current_scope()
        # Another mode has to see each call.
        if scope is None or torch._C._len_torch_dispatch_stack() > 1:
            return self._call_by_call(*inputs)
        mode = _stack.pop()
        try:
            results = self._known.run(None, inputs, {}, False, scope.device)
            if results is NotImplemented:
                results = self._run_new(inputs, scope.device)
        finally:
            _stack.push(mode)
        if results is NotImplemented:
            return self._call_by_call(*inputs)
        return (results,) if isinstance(results, torch.Tensor) else results

    @cached_property
    def _call_by_call(self) -> Any:
        return function_of({}, self.inputs, self._nodes, self.results)

    def _run_new(self, inputs: tuple[Any, ...], device: str | None) -> Any:
        key = outline_of(None, inputs, {})
        if key not in self._programs:
            for table in (self._seen, self._programs):
                if len(table) >= _MOST_OUTLINES:
                    table.clear()
            # The length of a cache, for one, never comes a second time.
            if not self._is_static and key not in self._seen:
                self._seen.add(key)
                return NotImplemented
            self._programs[key] = self._lower(inputs)
        if (program := self._programs[key]) is None:
            return NotImplemented
        if self._home.type == "cpu" and (host_call := program.host_call()):
            self._known.remember(None, inputs, {}, False, host_call)
        if (results := self._known.run(None, inputs, {}, False, device)) is not NotImplemented:
            return results
        try:
            return program.run(
                [x for x in inputs if isinstance(x, torch.Tensor)], [], self._home, device
            )
        except Uncovered:
            return NotImplemented

    def _lower(self, inputs: Arguments) -> CallProgram | None:
        try:
            joined = _Joined(self.inputs, inputs)
            for node in self._nodes:
                joined.add(node)
            return joined.program(self.results)
        except (Uncovered, RuntimeError, IndexError, ValueError) as reason:
            # Call by call, it gets just the refusal or the error that it gets without compiling.
            _log.info("a stretch runs call by call: %s", reason)
            return None


class _Joined:
    """Each tensor is followed on the meta device, and has a value in the graph."""

    def __init__(self, nodes: Sequence[Node], inputs: Arguments) -> None:
        self._call = Call([])
        self._metas = dict(zip(nodes, on_meta(list(inputs)), strict=True))
        self._values: dict[int, Value] = {}
        for x in self._metas.values():
            if isinstance(x, torch.Tensor):
                require_type(name_of(x.dtype), NUMBERS)
                self._values[id(x)] = self._call.input(name_of(x.dtype), x.shape)

    def add(self, node: Node) -> None:
        args, kwargs = map_arg((node.args, node.kwargs), self._metas.__getitem__)
        func = node.target
        if func is operator.getitem:
            self._metas[node] = func(*args)
            return
        if func in VIEWS:
            metas = (aten.reshape.default if func in RESHAPES else func)(*args, **kwargs)
            shapes = metas.shape if isinstance(metas, torch.Tensor) else [x.shape for x in metas]
            values = VIEWS[func](self._value_of(args[0]), shapes, *args[1:])
        else:
            forms, values = self._computed(func, args, kwargs)
            metas = [
                None if x is None else allocate(form, "meta")
                for x, form in zip(values, forms, strict=True)
            ]
            if len(metas) == 1:
                metas, values = metas[0], values[0]
        self._metas[node] = metas
        pairs = (
            [(metas, values)]
            if isinstance(metas, torch.Tensor)
            else zip(metas, values, strict=True)
        )
        self._values.update((id(meta), value) for meta, value in pairs if meta is not None)

    def program(self, results: Sequence[Node]) -> CallProgram:
        metas = [self._metas[node] for node in results]
        self._call.forms = [
            None if x is None else Form(x.shape, x.stride(), x.dtype) for x in metas
        ]
        return CallProgram(
            "compiled", self._call, [None if x is None else self._value_of(x) for x in metas]
        )

    def _value_of(self, x: Tensor) -> Value:
        return self._values[id(x)]

    def _computed(self, func: Operator, args: Arguments, kwargs: Keywords) -> tuple[Any, Any]:
        call = Call(forms_of(func, args, kwargs), self._call.graph)
        rule, is_exact = entry_of(func)
        values: Sequence[Value | None]
        if func is aten.clone.default:
            values = [self._value_of(args[0])]
        elif func is aten.cat.default:
            values = [
                _core.concatenate(list(map(self._value_of, args[0])), args[1] if args[1:] else 0)
            ]
        elif isinstance(rule, Rule) and not is_exact(args, kwargs):
            values = build(call, rule, args, schema_of(func).options(kwargs), self._value_of)
        else:
            raise Uncovered("for these numbers")
        assert not call.updates
        self._call.draws += call.draws
        return call.forms, [
            None if x is None or form is None else in_form(x, name_of(form.dtype), form.shape)
            for x, form in zip(values, call.forms, strict=True)
        ]
