"""A mode above `reproducible()` that adds each call of a reference to one graph."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from samebits import _core
from samebits._references.formulas import add_call, bound
from samebits._references.graph import ReferenceGraph, flattened_arrays, traced_by
from samebits.torch import _stack
from samebits.torch._callers import place_of_call
from samebits.torch._judging.exact_steps import (
    IGNORE_THEIR_INPUT,
    called_back,
    kind_of,
    native_value,
)
from samebits.torch._judging.memory import Memory, as_torch
from samebits.torch._routing import split
from samebits.torch._schemas import (
    Arguments,
    Form,
    Keywords,
    Operator,
    Tensor,
    is_composite,
    is_plain,
    names,
    schema_of,
)
from samebits.torch.lowering.call import Call, Uncovered, Value
from samebits.torch.lowering.rules import build
from samebits.torch.lowering.table import Decomposition, Rule, entry_of

# What a boolean mask holds decides the shape of their results, or of an operand.
_TAKE_MASKS = names("index index_put _index_put_impl masked_select masked_scatter")
_DATA_DEPENDENT = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}


def tensors_in(*values: Any) -> list[Tensor]:
    return [x for x in tree_leaves(values) if isinstance(x, torch.Tensor)]


def is_dense(x: Tensor) -> bool:
    return type(x).__torch_dispatch__ is torch.Tensor.__torch_dispatch__ and is_plain(x)


def lower(
    reference_graph: ReferenceGraph,
    read: Callable[[Tensor], Value],
    rule: Rule,
    func: Operator,
    args: Arguments,
    kwargs: Keywords,
    result: Any,
) -> list[tuple[Tensor, Value]]:
    """Each tensor that a finished call made or changed, with its value."""
    results = list(result) if isinstance(result, tuple) else [result]
    forms = [None if x is None else Form(x.shape, x.stride(), x.dtype) for x in results]
    call, operands = Call(forms, reference_graph.graph), []

    def value_of(x: Tensor) -> Value:
        operands.append(x)
        call.inputs.append(read(x))
        return call.inputs[-1]

    # PyTorch computes in the operands' type, whatever that of `out` is.
    typed = tensors_in(args, () if schema_of(func).outs and tensors_in(args) else results)
    if not any(x.dtype in (torch.float64, torch.complex128) for x in typed):
        reference_graph.note_no_doubles()
    values = build(call, rule, args, schema_of(func).options(kwargs), value_of)
    if call.draws:
        raise Uncovered("a call that draws random numbers")
    made = [
        (x, value)
        for x, value in zip(results, values, strict=True)
        if x is not None and value is not None
    ]
    return [*made, *((operands[number], value) for number, value in call.updates)]


def _converts(operands: Sequence[Tensor], results: Sequence[Tensor]) -> bool:
    """Then the judge must still see which type the data came in."""
    return len({x.dtype for x in (*operands, *results) if x.is_floating_point()}) > 1


class TracingMode(_stack.Mode):
    """With a `run`, whatever steers the reference takes its value from that noisy run."""

    def __init__(self, run: int | None = None) -> None:
        super().__init__()
        self.reference_graph = ReferenceGraph()
        self.memory = Memory(self.reference_graph)
        self.is_steered = False
        """Whether a computed value has decided a shape, or has reached Python."""
        self.has_turned = False
        """Whether the noisy run has changed such a value."""
        self._run = run
        self._places: dict[int, str] = {}

    @contextmanager
    def aside(self) -> Iterator[None]:
        with (
            _stack.without_modes(),
            torch._C.DisableTorchFunction(),
            traced_by(None),
            torch.no_grad(),
        ):
            yield

    def handle(
        self, func: Operator, types: Sequence[type], args: Arguments, kwargs: Keywords
    ) -> Any:
        lowering, is_exact = entry_of(func)
        exact = is_exact(args, kwargs)
        if not exact and (
            isinstance(lowering, Decomposition) or (not lowering and is_composite(func))
        ):
            with _stack.reentering(self, func):
                return split(lowering, func, args, kwargs)
        if not all(map(is_dense, tensors_in(args, kwargs))):
            raise Uncovered(f"{func} on a tensor that is not dense")
        with self.aside():
            self._begin_step(func)
            args = self._with_steering_fixed(func, args)
            if schema_of(func).stem not in IGNORE_THEIR_INPUT:
                for x in tensors_in(args, kwargs):
                    self.memory.touch(x)
        with traced_by(None):
            result = func(*args, **kwargs)
        with self.aside():
            rule = lowering if isinstance(lowering, Rule) and not exact else None
            self._record(rule, func, args, kwargs, result)
        return result

    def _begin_step(self, func: Operator) -> None:
        """A gradient's step is named by the line of the call that it is the gradient of."""
        if (node := torch._C._current_autograd_node()) is None:
            place = place_of_call()
            self._places.setdefault(torch.autograd._get_sequence_nr() - 1, place)
        else:
            forward = self._places.get(node._sequence_nr(), "")
            place = f", in the backward pass at {node.name()}{forward}"
        self.reference_graph.begin_step(f"{func}{place}")

    def _with_steering_fixed(self, func: Operator, args: Arguments) -> Arguments:
        if schema_of(func).stem in _TAKE_MASKS:
            masks = tree_map_only(
                torch.Tensor, lambda x: self.steered(x) if x.dtype == torch.bool else x, args[1]
            )
            return [args[0], masks, *args[2:]]
        is_ours = isinstance(entry_of(func).lowering, Rule)
        if is_ours or _DATA_DEPENDENT.isdisjoint(func.tags):
            return args
        return tree_map_only(torch.Tensor, self.steered, args)  # type: ignore[no-any-return]

    def steered(self, x: Tensor) -> Tensor:
        """A copy that is an input of the graph, since no run can follow where it leads."""
        if self.memory.is_given(x) or x.numel() == 0:
            return x
        self.is_steered = True
        if self._run is None:
            return x.detach().clone()
        noisy = _core.value_in_run(self.memory.read(x), self.reference_graph.inputs, self._run)
        other = as_torch(noisy).to(x.dtype, copy=True)
        self.has_turned |= not torch.equal(other, x)
        return other

    def _record(
        self, rule: Rule | None, func: Operator, args: Arguments, kwargs: Keywords, result: Any
    ) -> None:
        memory, schema = self.memory, schema_of(func)
        if rule is not None:
            for x, value in lower(
                self.reference_graph, memory.read, rule, func, args, kwargs, result
            ):
                memory.write(x, value)
            return
        results, operands = tensors_in(result), tensors_in(args, schema.options(kwargs))
        if "empty" in schema.stem:
            # What it happens to hold could look like a NaN among the inputs.
            results[0].zero_()
        shared = {x.untyped_storage()._cdata for x in operands}
        is_view = not schema.writes and all(x.untyped_storage()._cdata in shared for x in results)
        if is_view or torch.Tag.inplace_view in func.tags or schema.stem in IGNORE_THEIR_INPUT:
            return
        if (
            all(map(memory.is_given, (*operands, *results)))
            and kind_of(func, args, kwargs) in ("moved", "searchsorted")
            and not _converts(operands, results)
        ):
            for x in results if schema.writes else ():
                memory.forget(x)
            return
        graph = self.reference_graph.graph
        native = (
            native_value(graph, memory.read, func, args, results[0]) if results[0].numel() else None
        )
        values = (
            called_back(graph, memory.read, func, args, kwargs, results)
            if native is None
            else [native]
        )
        for x, each in zip(results, values, strict=True):
            memory.write(x, each)

    def trace(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """One of samebits' own operations, inside a reference that has tensors."""
        given = bound(function, args, kwargs)
        is_recorded = torch.is_grad_enabled() and any(x.requires_grad for x in tensors_in(given))

        def value_of(x: Any) -> Any:
            if isinstance(x, torch.Tensor):
                return self.memory.read(x)
            return self.reference_graph.input(x) if hasattr(x, "__array__") else x

        with self.aside():
            # With a gradient at stake, the operation refuses as it does anywhere.
            with torch.set_grad_enabled(is_recorded):
                result = function(**given)
            self.reference_graph.begin_step(f"sb.{name}{place_of_call()}")
            results = flattened_arrays(result)
            values = add_call(
                self.reference_graph, name, function, tree_map(value_of, given), results
            )
            for x, value in zip(results, values, strict=True):
                if isinstance(x, torch.Tensor):
                    self.memory.write(x, value)
        return result
