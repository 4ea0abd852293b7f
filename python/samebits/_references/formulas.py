"""Our own operations as nodes of a reference's graph."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from samebits import _core
from samebits._arrays import NUMBERS, Array, observe
from samebits._core import Tensor, Value
from samebits._operations import LAYERS, PRIMITIVES
from samebits._references.graph import ReferenceGraph, flattened_arrays, traced_by

# The judge knows what kind of step an opaque node is by these names, or else by its own.
_KINDS = {"index_add": "added", "sort": "moved"}


def add_call(
    reference_graph: ReferenceGraph,
    name: str,
    function: Callable[..., Any],
    arguments: dict[str, Any],
    results: Sequence[Array],
) -> list[Value]:
    """`arguments` has a value for each array, and `results` are what the call gave."""
    examples = [observe("judge", x) for x in results]
    value = _formula(reference_graph, name, arguments, examples[0].dtype)
    if value is not None:
        return [value.cast(examples[0].dtype).reshape(examples[0].shape)]
    arrays = [key for key, x in arguments.items() if isinstance(x, Value)]
    # The judge repeats the call in doubles, whatever type was asked for.
    settings = {key: x for key, x in arguments.items() if key not in (*arrays, "dtype", "device")}

    def repeat(tensors: list[Tensor]) -> list[Tensor]:
        with traced_by(None):
            return flattened_arrays(function(**dict(zip(arrays, tensors, strict=True)), **settings))

    operands = [arguments[key] for key in arrays]
    return reference_graph.graph.callback(_KINDS.get(name, name), operands, examples, repeat)


def bound(function: Callable[..., Any], args: Any, kwargs: Any) -> dict[str, Any]:
    """All the arguments by name."""
    call = inspect.signature(function).bind(*args, **kwargs)
    call.apply_defaults()
    if call.arguments.pop("out", None) is not None:
        raise TypeError("judge: a reference cannot pass out= to our operations")
    return dict(call.arguments)


def _formula(
    reference_graph: ReferenceGraph, name: str, given: dict[str, Any], dtype: str
) -> Value | None:
    """None for an operation that stays one opaque step."""
    x = given.get("x")
    if name == "astype":
        return x
    if name in PRIMITIVES:
        return _primitive(reference_graph, name, given["operands"], dtype)
    if name in (*LAYERS, "softmax", "log_softmax"):
        return _core.layer(name, [], {key: given[key] for key in given.keys() - {"device"}})[0]
    if not isinstance(x, Value) or "complex" in x.dtype or "float" not in dtype:
        return None
    if name == "matmul":
        bias = given["bias"]
        return x.matmul(
            given["y"], reference_graph.graph.scalar(bias, dtype) if type(bias) in NUMBERS else bias
        )
    if name in ("sum", "mean", "max"):
        return x.cast(x.dtype if "float" in x.dtype else dtype).reduce(name, given["axis"], dtype)
    wide = x.cast("float64" if "float64" in (x.dtype, dtype) else "float32")
    if name in ("var", "std"):
        return _core.layer(name, [wide, given["axis"], given["correction"]], {})[0]
    if name == "norm":
        return _core.layer("vector_norm", [wide, 2, given["axis"]], {})[0]
    if name == "vecdot" and "complex" not in dtype:
        pair = [_with_axis_last(each.cast(wide.dtype), given["axis"]) for each in (x, given["y"])]
        return _core.layer(name, pair, {})[0]
    return None


def _primitive(
    reference_graph: ReferenceGraph, name: str, operands: Sequence[Any], dtype: str
) -> Value:
    if name == "abs":
        return _core.map(name, operands)
    # A number keeps its digits beside a 16-bit array.
    has_number = not all(isinstance(x, Value) for x in operands)
    working = "float32" if has_number and dtype in ("float16", "bfloat16") else dtype
    typed = [
        x.cast(working) if isinstance(x, Value) else reference_graph.graph.scalar(x, working)
        for x in operands
    ]
    return _core.map(name, typed)


def _with_axis_last(x: Value, axis: int) -> Value:
    order = list(range(x.ndim))
    order.append(order.pop(axis))
    return x.permute(order)
