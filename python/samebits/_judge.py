"""The judge's Python face. The judging itself is in C++."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from samebits import _core
from samebits._arrays import Array, observe, typed_like

REPORT_FORMAT_VERSION = 1

_RETURN_VALUES_FIRST = ("max", "min", "mode")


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
    counts: dict[str, int]
    inconclusive: int
    findings: list[Finding]
    """The worst few places, worst first."""
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        # Otherwise `assert judge(...)` could never fail.
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        findings = [
            {**found._asdict(), "position": list(found.position)} for found in self.findings
        ]
        return {"version": REPORT_FORMAT_VERSION, **vars(self), "findings": findings}


def judge(
    op: str, inputs: Array, outputs: Array, *, rules: str = "any", **arguments: Any
) -> Report:
    """Decide whether somebody else's `outputs` are a legal result of `op` on `inputs`.

    `op` is a function's name and `arguments` are that function's. `inputs` and `outputs` are each
    an array or a tuple of arrays; an output that was not recorded may be None. `rules` is "any"
    (every tie is legal), "torch", "numpy", "onnx" (what that project documents) or "samebits" (only
    our bits pass). An explicit `ties=` or `index=` binds under all rules.
    """
    given = [observe("judge", x) for x in _as_tuple(inputs)]
    got = list(_as_tuple(outputs))
    if op in _RETURN_VALUES_FIRST and given and got:
        got[0] = typed_like("judge", got[0], given[0].dtype)
    tensors = [None if output is None else observe("judge", output) for output in got]
    report = _core.judge(op, given, tensors, rules, arguments)
    return Report(
        op=op,
        rules=report.rules,
        verdict=report.verdict,
        ok=report.ok,
        causes=report.causes,
        counts=dict(report.counts),
        inconclusive=report.inconclusive,
        findings=[
            Finding(found.position, found.verdict, found.detail) for found in report.findings
        ],
        text=report.text(),
    )


def _as_tuple(arrays: Array) -> tuple[Array, ...]:
    return arrays if isinstance(arrays, tuple) else (arrays,)
