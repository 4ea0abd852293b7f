"""The graph of a reference function, which grows as the function runs, and the verdict on it."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from threading import get_ident
from types import ModuleType
from typing import Any, NamedTuple, ParamSpec, Protocol, TypeVar

from samebits import _core
from samebits._arrays import NUMBERS, Array, observe, typed_like
from samebits._arrays.torch_tensors import is_torch
from samebits._core import Tensor, Value
from samebits._printed import Printing, printing_of
from samebits._report import Report, report_from

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class Question(NamedTuple):
    name: str
    outputs: Sequence[Array]
    """None stands for one that is not to be judged."""
    rules: str
    declarations: dict[str, Any]
    is_audit: bool = False


class ReferenceGraph:
    def __init__(self) -> None:
        self.graph = _core.Graph.of_definitions()
        self.inputs: list[Tensor] = []
        self._printings: list[Printing | None] = []
        self._steps: list[tuple[int, str, bool]] = []

    def input(self, x: Array, printing: Printing | None = None) -> Value:
        """It reads `x` when it is judged, so `x` must not change until then."""
        self.inputs.append(observe("judge", x))
        self._printings.append(printing)
        return self.graph.input(self.inputs[-1].dtype, self.inputs[-1].shape)

    def begin_step(self, text: str) -> None:
        """The nodes that follow belong to this call."""
        self._steps.append((self.graph.node_count, text, False))

    def note_no_doubles(self) -> None:
        """The current call takes and gives no float64, so any that it works in are ours alone."""
        self._steps[-1] = *self._steps[-1][:2], True

    def judge(
        self,
        results: Sequence[Value | None],
        question: Question,
        ours: Sequence[Array] = (),
        alternatives: Sequence[Sequence[Array]] = (),
    ) -> Report:
        if len(results) != len(question.outputs):
            raise ValueError(
                f"judge: the reference gives {len(results)} arrays, but there are "
                f"{len(question.outputs)} outputs"
            )
        pairs = list(zip(results, question.outputs, strict=True))
        if any(x is None and got is not None for x, got in pairs):
            raise ValueError("judge: there is an output where the reference gives None")
        judged = [(x, got) for x, got in pairs if x is not None and got is not None]
        if not judged:
            raise ValueError("judge: expected an output, got none")

        def kept(arrays: Sequence[Array]) -> list[Tensor]:
            chosen = zip(arrays, question.outputs, strict=False)
            return [observe("judge", x) for x, got in chosen if got is not None]

        fields = _core.judge_function(
            question.name,
            [x for x, _ in judged],
            self.inputs,
            self._steps,
            [observe("judge", typed_like("judge", got, x.dtype)) for x, got in judged],
            kept(ours),
            [kept(arrays) for arrays in alternatives],
            question.rules,
            question.declarations,
            self._printings,
            [printing_of(got) for _, got in judged],
            question.is_audit,
        )
        return report_from(question.name, fields)


def flattened_arrays(results: Any) -> list[Array]:
    """What a function gave, in order. A list of numbers is one array."""
    if isinstance(results, Mapping):
        results = tuple(results.values())
    is_array = isinstance(results, list) and all(type(x) in (*NUMBERS, list) for x in results)
    if is_array or not isinstance(results, tuple | list):
        return [results]
    return [x for item in results for x in flattened_arrays(item)]


def is_for_torch(reference: Any, inputs: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
    if "torch" not in sys.modules:
        return False
    arrays = flattened_arrays((*inputs, *keywords.values()))
    if any(map(is_torch, arrays)):
        return True
    # Arrays of another kind become tensors, unless the reference itself names our operations.
    function = getattr(reference, "func", reference)
    names = getattr(function, "__globals__", {})
    used = [names.get(name) for name in getattr(getattr(function, "__code__", 0), "co_names", ())]
    neighbours = [function, *type(function).__mro__, *names.values()]
    return "samebits" not in map(_package_of, used) and "torch" in map(_package_of, neighbours)


def _package_of(x: Any) -> str:
    name = x.__name__ if isinstance(x, ModuleType) else getattr(x, "__module__", None)
    return str(name).partition(".")[0]


class Tracer(Protocol):
    def trace(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Calls one of our operations, and adds it to the graph."""


tracers: dict[int, Tracer] = {}
"""For each thread that is running a reference."""


@contextmanager
def traced_by(tracer: Tracer | None) -> Iterator[None]:
    thread = get_ident()
    outer = tracers.pop(thread, None)
    try:
        tracers.update({thread: tracer} if tracer else {})
        yield
    finally:
        tracers.pop(thread, None)
        tracers.update({thread: outer} if outer else {})


def traceable(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Lets a reference use a public operation."""

    @wraps(function)
    def either(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        if tracers and (trace := tracing(function.__name__, function)):
            return trace(*args, **kwargs)  # type: ignore[no-any-return]
        return function(*args, **kwargs)

    return either


def tracing(name: str, function: Callable[..., Any]) -> Callable[..., Any] | None:
    """What takes the function's place, if this thread is running a reference."""
    tracer = tracers.get(get_ident())
    return None if tracer is None else partial(tracer.trace, name, function)
