"""Sorts failures into faults, so that one fault is one finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from samebits.check.attempt import VERDICTS, Attempt
from samebits.check.probes import FAMILIES, PLAIN_KINDS, TYPES
from samebits.check.probes.rows import TILED

UNEXPLAINED = "unexplained"
INTERMITTENT = "intermittent"

# Other faults can come from a flag or a function that every kernel shares.
_OF_ONE_FORMULA = (UNEXPLAINED, "intermediate_overflow", "cancellation", "wrong_scale")
_SHARING_A_FORMULA = [
    "argmax argmin argmax_first_last argmin_first_last",
    "max min",
    "sort argsort",
    "cummax cummin",
    "var std",
    "add subtract",
    "maximum minimum",
    "sin cos",
    " ".join(op for op in FAMILIES if "fft" in op),
]
_FORMULAS = {op: names for names in _SHARING_A_FORMULA for op in names.split()}
# On its special input, the first of each line cannot be told from the others.
_SYMPTOM_OF = {
    "flush_to_zero": ("narrow_operands", "start_value"),
    "nan_dropped": ("terms_skipped",),
    "tie_rule": ("tail_skipped", "start_value"),
}


@dataclass(frozen=True)
class Site:
    """One fault as it shows in one operation and type."""

    op: str
    dtype: str
    fault: str
    """A cause, or "unexplained", "intermittent", "crash" or "hang"."""
    failures: int
    verdict: str
    example: Attempt


def ranked_causes(attempts: Iterable[Attempt]) -> list[str]:
    scores: dict[str, float] = defaultdict(float)
    for attempt in attempts:
        for rank, cause in enumerate(attempt.causes):
            scores[cause] += 1 / (1 + rank)
    return sorted(scores, key=lambda cause: -scores[cause])


def sites_of(failures: Sequence[Attempt]) -> list[Site]:
    """The failures are of one operation, so a fault's name does not depend on `--ops`."""
    groups = defaultdict(list)
    # A type that passes all plain input does not have the fault of a type that fails on it.
    broken = {attempt.probe.dtype for attempt in failures if attempt.probe.kind in PLAIN_KINDS}
    for is_broken in (True, False):
        part = [attempt for attempt in failures if (attempt.probe.dtype in broken) == is_broken]
        for attempt, fault in zip(part, _faults(_without_chance_fits(part)), strict=True):
            groups[attempt.probe.op, attempt.probe.dtype, fault].append(attempt)
    return [
        Site(
            op,
            dtype,
            fault,
            len(attempts),
            max((attempt.verdict for attempt in attempts), key=VERDICTS.index),
            best_example(attempts, fault),
        )
        for (op, dtype, fault), attempts in sorted(
            groups.items(), key=lambda g: TYPES.index(g[0][1])
        )
    ]


def same_fault_key(site: Site) -> tuple[str, str]:
    if site.fault == "crash":
        # Messages tend to end with the type or the size.
        return site.fault, re.sub(r"\d+", "", site.example.detail)[:40]
    return site.fault, _FORMULAS.get(site.op, site.op) if site.fault in _OF_ONE_FORMULA else ""


def best_example(attempts: Iterable[Attempt], fault: str) -> Attempt:
    """The one that shows the fault most plainly."""
    return min(
        attempts,
        key=lambda attempt: (
            -attempt.failed_runs / attempt.runs,
            fault not in attempt.causes,
            attempt.causes[:1] != [fault],
            -VERDICTS.index(attempt.verdict),
            attempt.probe.kind == TILED,
            -attempt.severity,
            TYPES.index(attempt.probe.dtype),
            attempt.probe.size,
        ),
    )


def _without_chance_fits(failures: Sequence[Attempt]) -> Sequence[Attempt]:
    """Among many failures on plain input that nothing explains, some cause will fit a tiny one."""
    plain = [attempt for attempt in failures if attempt.probe.kind in PLAIN_KINDS]
    if 10 * sum(bool(attempt.causes) for attempt in plain) >= len(plain):
        return failures
    return [
        replace(attempt, causes=[]) if attempt.probe.kind in PLAIN_KINDS else attempt
        for attempt in failures
    ]


def _faults(failures: Sequence[Attempt]) -> list[str]:
    steady = [attempt for attempt in failures if attempt.behaviour != INTERMITTENT]
    leading = _leading_causes(steady)

    def named(attempt: Attempt) -> str | None:
        return next((fault for cause, fault in leading.items() if cause in attempt.causes), None)

    by_kind: dict[str, Counter[str]] = defaultdict(Counter)
    on_plain_input: dict[str, Counter[str]] = defaultdict(Counter)
    failing_kinds: dict[str, set[str]] = defaultdict(set)
    for attempt in steady:
        failing_kinds[attempt.probe.dtype].add(attempt.probe.kind)
        if fault := named(attempt):
            by_kind[attempt.probe.kind][fault] += 1
            if attempt.probe.kind in PLAIN_KINDS:
                on_plain_input[attempt.probe.dtype][fault] += 1

    def fault_of(attempt: Attempt) -> str:
        if attempt.stop or attempt.behaviour == INTERMITTENT:
            return attempt.stop or INTERMITTENT
        # A cause may fit a few failures by chance, or none fit. So go by the fault that this type
        # shows with no special value, if like input showed it too, or else by that input's own.
        alike = by_kind[attempt.probe.kind]
        plain = [fault for fault, _ in on_plain_input[attempt.probe.dtype].most_common(1)]
        if plain and (
            not alike or 4 * alike[plain[0]] > alike.total() or plain == [named(attempt)]
        ):
            return plain[0]
        if not alike:
            return UNEXPLAINED
        fault = alike.most_common(1)[0][0]
        # Another type's fault is not this one's, if this passes half of the input that shows it.
        shown_on = {kind for kind in PLAIN_KINDS if by_kind[kind][fault]}
        shared = shown_on & failing_kinds[attempt.probe.dtype]
        is_foreign = shown_on and 2 * len(shared) <= len(shown_on) and not named(attempt)
        return UNEXPLAINED if is_foreign else fault

    return _without_symptoms([(attempt.probe.dtype, fault_of(attempt)) for attempt in failures])


def _without_symptoms(faults: Sequence[tuple[str, str]]) -> list[str]:
    """Of (type, fault) pairs, with each fault replaced by one in that type that brings it about."""
    present = set(faults)
    return [
        next((root for root in _SYMPTOM_OF.get(fault, ()) if (dtype, root) in present), fault)
        for dtype, fault in faults
    ]


def _leading_causes(failures: Sequence[Attempt]) -> dict[str, str]:
    """Maps each cause, best first, to itself or to a better one that mostly comes with it."""
    leading: dict[str, str] = {}
    for cause in ranked_causes(failures):
        lists = [attempt.causes for attempt in failures if cause in attempt.causes]
        companions = (
            fault
            for better, fault in leading.items()
            if 2 * sum(better in causes for causes in lists) >= len(lists)
        )
        leading[cause] = next(companions, cause)
    return leading
