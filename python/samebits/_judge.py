"""The judge's Python interface. The judging itself is in C++."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from samebits import _core
from samebits._arrays import NUMBERS, Array, observe, typed_like
from samebits._dtypes import dtype_name
from samebits._operations import LAYERS, OPERATIONS
from samebits._printed import printing_of
from samebits._random import typed_key
from samebits._references.graph import Question, flattened_arrays, is_for_torch
from samebits._references.traced import judge_traced
from samebits._report import Finding as Finding  # Pickles from 0.1.0 name it here.
from samebits._report import Report, report_from

RULES = ("any", "torch", "numpy", "onnx", "samebits")
DECLARATIONS = ("operands", "accumulate", "partials", "fast_maths")

Reference = Callable[..., Any]

_RETURN_INDICES_FIRST = [name for name, of in OPERATIONS.items() if of.outputs[0] != "values"]


def judge(
    op: str | Reference, inputs: Array, outputs: Array, *, rules: str = "any", **arguments: Any
) -> Report:
    """Decide whether somebody else's `outputs` are a legal result of `op` on `inputs`.

    Args:
        op: The name of one of our functions or layers, or a reference: a PyTorch function or
            module, or a function written with our operations.
        inputs: An array, or a tuple of the operation's arguments.
        outputs: An array or a tuple of arrays, with None for one that was not recorded.
        rules: Which ties are legal: "any", what "torch", "numpy" or "onnx" documents, or only the
            bits of "samebits". An explicit `ties=`, `index=` or `stable=` binds under all rules.
        **arguments: The operation's own keywords, and declarations of precision that is given up
            on purpose. `operands=`, `accumulate=` and `partials=` name a narrower format, such as
            "tf32", and `fast_maths=True` allows CUDA's intrinsics.

    Returns:
        The verdict, with the likely causes of a failure.
    """
    for name in arguments.keys() & {"operands", "accumulate", "partials"}:
        arguments[name] = dtype_name(arguments[name])
    if not callable(op):
        return _judge_by_name(op, inputs, outputs, rules, arguments)
    declarations = {name: arguments.pop(name) for name in DECLARATIONS if name in arguments}
    name = getattr(op, "__name__", type(op).__name__)
    question = Question(name, flattened_arrays(outputs), rules, declarations)
    given = _as_list(inputs)
    if not is_for_torch(op, given, arguments):
        return judge_traced(op, given, arguments, question)
    # PyTorch is optional, and its part of the package is built on this one.
    judge_reference = import_module("samebits.torch._judging.reference").judge_reference
    report: Report = judge_reference(op, given, arguments, question)
    return report


def _judge_by_name(
    op: str, inputs: Array, outputs: Array, rules: str, arguments: dict[str, Any]
) -> Report:
    is_random = isinstance(op, str) and op.startswith("random_")
    given, got = _as_list(typed_key(inputs) if is_random else inputs), _as_list(outputs)
    if op == "matmul" and (bias := arguments.pop("bias", None)) is not None:
        given.append(bias)
    if "dtype" in arguments:
        arguments["dtype"] = dtype_name(arguments["dtype"])
    is_layer = isinstance(op, str) and op in LAYERS
    if is_layer and any(x is None for x in given):
        arguments |= zip(LAYERS[op].optional, given[len(LAYERS[op].inputs) :], strict=False)
        given = given[: len(LAYERS[op].inputs)]
    for name in arguments.keys() & {"weight", "bias", "mask"}:
        arguments[name] = None if arguments[name] is None else observe("judge", arguments[name])
    # A lone number is an array. Beside an array, it takes that one's type.
    beside_array = not all(type(x) in NUMBERS for x in given) and op != "index_add" and not is_layer
    operands = [x if beside_array and type(x) in NUMBERS else observe("judge", x) for x in given]
    if op not in _RETURN_INDICES_FIRST and got and type(got[0]) in (*NUMBERS, list, tuple):
        # Python numbers have no type of their own, so they take that of our result.
        due = _core.judged_type(op, operands, arguments)
        got[0] = typed_like("judge", got[0], due)
    fields = _core.judge(
        op,
        operands,
        [None if output is None else observe("judge", output) for output in got],
        rules,
        arguments,
        [printing_of(x) for x in given],
        [printing_of(x) for x in got],
    )
    return report_from(op, fields)


def assert_valid(
    op: str | Reference, inputs: Array, outputs: Array, *, rules: str = "any", **arguments: Any
) -> None:
    """Raise AssertionError, with the judge's report, unless the outputs are a legal result."""
    __tracebackhide__ = True
    report = judge(op, inputs, outputs, rules=rules, **arguments)
    if not report.ok:
        raise AssertionError(str(report))


def _as_list(arrays: Array) -> list[Array]:
    return list(arrays) if isinstance(arrays, tuple) else [arrays]
