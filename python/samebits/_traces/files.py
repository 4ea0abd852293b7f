"""Compares two trace files, and those of their other ranks and threads."""

from collections import deque
from dataclasses import replace
from pathlib import Path

from samebits._traces.alignment import Alignment
from samebits._traces.comparison import Comparison
from samebits._traces.format import Trace, part_of, refuse_other_file
from samebits._traces.report import TraceDifference, report_on
from samebits._wording import counted, listed

POOLED = "thread-pool-"
"""How the part of a thread of `concurrent.futures` or `multiprocessing.pool` begins."""


def check_files(file: Path, against: Path | None) -> None:
    """Raises ValueError now, and not after hours of a run."""
    refuse_other_file(file)
    if against is None:
        return
    deque(Trace(against).events(), maxlen=0)
    # The traces of ranks and threads are named after the first.
    ours, theirs = file.resolve(), against.resolve()
    is_part = any(
        str(x).startswith((f"{y}.rank", f"{y}.thread")) for x, y in ((ours, theirs), (theirs, ours))
    )
    if is_part or (file.exists() and file.samefile(against)):
        raise ValueError(f"{file}: would replace the trace to compare against; name another file")


def diff_traces(a: Path, b: Path, *, with_ranks: bool = True) -> TraceDifference:
    """The report is on the part where a difference most likely began."""
    reports: list[TraceDifference] = []
    notes: list[str] = []
    _add_parts(a, b, None, with_ranks, reports, notes)
    if not any(any(report.counts.values()) for report in reports):
        raise ValueError(f"neither {a} nor {b} holds a call, so there is nothing to compare")
    chosen = min(reports, key=_rank)
    for title, others in (
        ("No difference in", [x for x in reports if x.ok]),
        ("Not the same either", [x for x in reports if not x.ok and _counts(x)]),
        (
            "Other calls or inputs, as when a pool's threads share the work by chance",
            [x for x in reports if not x.ok and not _counts(x)],
        ),
    ):
        if parts := [_title(x) for x in others if x is not chosen]:
            notes.append(f"{title}: {listed(parts)}.")
    return replace(chosen, notes=chosen.notes + notes, text="\n".join([chosen.text, *notes]))


def _add_parts(
    a: Path,
    b: Path,
    part: str | None,
    with_ranks: bool,
    reports: list[TraceDifference],
    notes: list[str],
) -> None:
    first, second = Trace(a), Trace(b)
    comparison = Comparison(first, second)
    alignment = Alignment(first.events(), comparison)
    for event in second.events():
        alignment.push(event)
    alignment.finish()
    comparison.finish()
    reports.append(report_on(comparison, first, second, part))
    missing = []
    for each in dict.fromkeys(first.parts + second.parts):
        if each.startswith("rank") and not with_ranks:
            continue
        files = part_of(a, each), part_of(b, each)
        name = f"{part}.{each}" if part else each
        if each in first.parts and each in second.parts and all(map(Path.is_file, files)):
            _add_parts(*files, name, with_ranks, reports, notes)
        else:
            missing.append(name)
    if missing:
        notes.append(f"Not compared, since a run has no trace of them here: {listed(missing)}.")


def is_chance(part: str, kind: str, name: str | None) -> bool:
    """Whether a difference may only show that a pool gave a thread other work."""
    return POOLED in part and kind != "output" and not name


def _counts(report: TraceDifference) -> bool:
    first = report.first_difference
    return first is None or not is_chance(report.part or "", first.kind, first.name)


def _title(report: TraceDifference) -> str:
    calls = counted(report.counts["matched"], "call")
    return f"{report.part or 'the first thread of the first process'} ({calls})"


def _rank(report: TraceDifference) -> tuple[int, ...]:
    """What one rank computed wrongly reaches the others later, and as an input."""
    first = report.first_difference
    if not _counts(report):
        return (3,)
    if first is None:
        return (1 + report.ok, not report.counts["matched"])
    return 0, first.backward_passes - first.backward, first.kind != "output", first.call
