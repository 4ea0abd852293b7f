"""Runs one probe several times, has the results judged, and says whether they hold steady."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

import samebits
from samebits._dtypes import is_floating
from samebits._wording import type_and_shape
from samebits.check.probe import Array, Probe
from samebits.check.serve import Outputs
from samebits.check.targets.target import Target
from samebits.check.worker import Runs, Worker

VERDICTS = ("unsupported", "identical", "valid", "rounding", "suspect", "wrong", "crashed")
FAILING = ("suspect", "wrong", "crashed")
BEHAVIOURS = ("steady", "drifting", "intermittent")

REPEATS = 3
_REPEATS_OF_A_FAILURE = 8


@dataclass(frozen=True)
class Attempt:
    probe: Probe
    verdict: str
    detail: str
    """The judge's text on the worst run, or why there was no result."""
    causes: list[str] = field(default_factory=list)
    behaviour: str = "steady"
    runs: int = 0
    failed_runs: int = 0
    varies: bool = False
    outputs: Outputs = ()
    position: tuple[int, ...] | None = None
    """Where the worst result lies, or None if the outputs have the wrong type or shape."""
    severity: int = 0
    """Grows by one as the largest error doubles, up to far beyond honest rounding."""
    stop: str | None = None
    """Either "crash" or "hang", if there was no result."""
    log: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict in FAILING


class _Ruling(NamedTuple):
    verdict: str
    text: str
    causes: list[str]
    places: list[tuple[int, ...]]
    """The worst few that fail."""
    failures: int
    severity: int = 0


def try_probe(worker: Worker, probe: Probe, repeats: int = REPEATS) -> Attempt:
    return _assess(probe, [worker.run(probe, repeats)], worker.target)


def examine(worker: Worker, probe: Probe, repeats: int = REPEATS) -> Attempt:
    """As `try_probe`, with more runs of a failure, to see whether it comes and goes."""
    runs = worker.run(probe, 1 if probe.padding else repeats)
    attempt = _assess(probe, [runs], worker.target)
    if not attempt.failed or attempt.stop or attempt.behaviour == "intermittent":
        return attempt
    more = worker.run(probe, 1 if probe.padding else _REPEATS_OF_A_FAILURE - REPEATS)
    return _assess(probe, [runs, more], worker.target, attempt)


def repeat_crash(worker: Worker, attempt: Attempt) -> Attempt:
    """Each run costs a new process, so only a finding's example gets them."""
    again = [try_probe(worker, attempt.probe, 1) for _ in range(REPEATS - 1)]
    runs = attempt.runs + len(again)
    failed = attempt.failed_runs + sum(each.failed for each in again)
    behaviour = "steady" if failed == runs else "intermittent"
    return replace(attempt, runs=runs, failed_runs=failed, behaviour=behaviour)


def bits_of(outputs: Outputs) -> tuple[object, ...]:
    return tuple(x if x is None else (x.dtype.name, x.shape, x.tobytes()) for x in outputs)


def _assess(
    probe: Probe, batches: list[Runs], target: Target, earlier: Attempt | None = None
) -> Attempt:
    results = [pair for runs in batches for pair in zip(runs.outputs, runs.counts, strict=True)]
    total = sum(count for _, count in results)
    if (stopped := batches[-1].stopped) and stopped.how != "unsupported":
        return Attempt(
            probe,
            "crashed",
            stopped.reason,
            behaviour="intermittent" if total else "steady",
            runs=total + 1,
            failed_runs=1,
            stop=stopped.how,
            log=stopped.log,
        )
    if not results:
        return Attempt(probe, "unsupported", str(stopped))
    varies = any(bits_of(outputs) != bits_of(results[0][0]) for outputs, _ in results[1:])
    if earlier and not varies:
        return replace(earlier, runs=total, failed_runs=total)

    judged = [(_judge(probe, outputs, target), outputs, count) for outputs, count in results]
    worst, outputs, _ = max(judged, key=lambda entry: VERDICTS.index(entry[0].verdict))
    failed_runs = sum(count for ruling, _, count in judged if ruling.verdict in FAILING)
    if not failed_runs:
        behaviour = "drifting" if varies else "steady"
    elif failed_runs < total or (varies and _wanders([ruling for ruling, _, _ in judged])):
        behaviour = "intermittent"
    else:
        behaviour = "steady"
    return Attempt(
        probe,
        worst.verdict,
        worst.text,
        worst.causes,
        behaviour,
        total,
        failed_runs,
        varies,
        outputs,
        worst.places[0] if worst.places else None,
        worst.severity,
    )


def _wanders(rulings: list[_Ruling]) -> bool:
    """Whether no place fails in every run."""
    if any(len(ruling.places) != ruling.failures for ruling in rulings):
        return False
    return not set.intersection(*(set(ruling.places) for ruling in rulings))


def _judge(probe: Probe, outputs: Outputs, target: Target) -> _Ruling:
    def verdict_on(outputs: Outputs) -> _Ruling:
        report = samebits.judge(
            probe.op,
            probe.inputs(),
            outputs,
            rules=target.rules,
            **probe.arguments,
            **target.declarations,
        )
        places = [tuple(found.position) for found in report.findings if found.verdict in FAILING]
        failures = report.counts["suspect"] + report.counts["wrong"]
        severity = max((i for i, n in enumerate(report._histogram["counts"]) if n), default=0)
        return _Ruling(report.verdict, str(report), report.causes, places, failures, severity)

    try:
        return verdict_on(outputs)
    except (TypeError, ValueError):
        ours = probe.our_outputs()
    verdict_on(ours)  # This raises too, unless it is the target's outputs that were refused.
    try:
        may_narrow = probe.op != "astype" and target.rules != "samebits"
        narrowed = tuple(map(_narrowed, outputs, ours)) if may_narrow else ()
        return verdict_on(narrowed + outputs[len(narrowed) :])
    except (TypeError, ValueError) as error:
        got = ", ".join("None" if x is None else type_and_shape(x) for x in outputs)
        text = f"{probe.op}: wrong (returned {got or 'nothing'}): {error}"
        return _Ruling("wrong", text, [], [], 1)


def _narrowed(got: Array | None, ours: Array) -> Array | None:
    """A library may promote a result to a wider floating type. That is no numerical fault."""
    floating = is_floating(ours.dtype) or ours.dtype.kind == "c"
    if got is None or not floating or got.dtype.kind != ours.dtype.kind.replace("V", "f"):
        return got
    if got.dtype.itemsize <= ours.dtype.itemsize or got.dtype in (np.longdouble, np.clongdouble):
        return got
    narrow: Array = samebits.astype(got, ours.dtype)
    return narrow
