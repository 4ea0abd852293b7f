"""The judge's Python face. The judging itself is in C++."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from samebits import _core
from samebits._arrays import NUMBERS, Array, observe, typed_like
from samebits._dtypes import dtype_name
from samebits._operations import OPERATIONS
from samebits._printed import printing_of
from samebits._random import typed_key

REPORT_FORMAT_VERSION = 1
RULES = ("any", "torch", "numpy", "onnx", "samebits")

_CHARTS = ("map", "histogram")
_RETURN_INDICES_FIRST = [name for name, of in OPERATIONS.items() if of.outputs[0] != "values"]


class Finding(NamedTuple):
    """One result that is not identical to ours; `position` leaves out the reduced axes."""

    position: tuple[int, ...]
    verdict: str
    detail: str


@dataclass(frozen=True)
class Report:
    """What the judge decided. `str(report)` says it in plain words."""

    op: str
    rules: str
    verdict: str
    """The worst over all results: identical, valid, rounding, suspect or wrong."""
    ok: bool
    causes: list[str]
    """The known faults that explain the failures, best first; empty when none does."""
    explanations: dict[str, str] = field(repr=False)
    shape: tuple[int, ...]
    counts: dict[str, int]
    inconclusive: int
    findings: list[Finding]
    """The worst few places, worst first."""
    notes: list[str]
    text: str = field(repr=False)
    _map: dict[str, Any] = field(repr=False)
    _histogram: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        # Otherwise `assert judge(...)` could never fail.
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return json_form(vars(self))


def json_form(fields: dict[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if hasattr(value, "_asdict"):
            value = value._asdict()
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value

    public = {name: value for name, value in fields.items() if not name.startswith("_")}
    return {"version": REPORT_FORMAT_VERSION, **plain(public)}


def with_private_charts(fields: dict[str, Any]) -> dict[str, Any]:
    """Their cells and bins suit the HTML page, and may change with it."""
    return {f"_{name}" if name in _CHARTS else name: value for name, value in fields.items()}


def judge(
    op: str, inputs: Array, outputs: Array, *, rules: str = "any", **arguments: Any
) -> Report:
    """Decide whether somebody else's `outputs` are a legal result of `op` on `inputs`.

    `op` is a function's name and `arguments` are that function's. `inputs` and `outputs` are each
    an array or a tuple of arrays; an output that was not recorded may be None. `rules` is "any"
    (every tie is legal), "torch", "numpy", "onnx" (what that project documents) or "samebits" (only
    our bits pass). An explicit `ties=`, `index=` or `stable=` binds under all rules. `operands=`
    and `accumulate=` declare a narrower precision that is intended, such as "tf32".
    """
    is_random = isinstance(op, str) and op.startswith("random_")
    given, got = _as_list(typed_key(inputs) if is_random else inputs), _as_list(outputs)
    if op == "matmul" and (bias := arguments.pop("bias", None)) is not None:
        given.append(bias)
    for name in arguments.keys() & {"dtype", "operands", "accumulate"}:
        arguments[name] = dtype_name(arguments[name])
    # A lone number is an array. Beside an array, it takes that one's type.
    beside_array = not all(type(x) in NUMBERS for x in given) and op != "index_add"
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
    fields["findings"] = [Finding(*found) for found in fields["findings"]]
    return Report(op=op, causes=list(fields["explanations"]), **with_private_charts(fields))


def assert_valid(
    op: str, inputs: Array, outputs: Array, *, rules: str = "any", **arguments: Any
) -> None:
    """Raise AssertionError, with the judge's report, unless the outputs are a legal result."""
    __tracebackhide__ = True
    report = judge(op, inputs, outputs, rules=rules, **arguments)
    if not report.ok:
        raise AssertionError(str(report))


def _as_list(arrays: Array) -> list[Array]:
    return list(arrays) if isinstance(arrays, tuple) else [arrays]
