"""The report as JSON. The terminal, the page and the JUnit file are all made from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from samebits import __version__
from samebits._wording import counted
from samebits.check.findings import Finding
from samebits.check.known import Entry
from samebits.check.probes import TYPES, types_of
from samebits.check.script import reproducing_script
from samebits.check.survey import Cell
from samebits.check.targets.target import Target
from samebits.check.worker import Worker

FORMAT_VERSION = 1


def heading(worker: Worker, seed: int | None) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "samebits": __version__,
        "target": worker.target.name,
        "target_version": worker.version,
        "rules": worker.target.rules,
        "declarations": dict(worker.target.declarations),
        "seed": seed,
    }


def build_report(
    worker: Worker,
    seed: int | None,
    cells: Sequence[Cell],
    findings: Sequence[Finding],
    known: Sequence[Entry],
) -> dict[str, Any]:
    new = sum(not finding.known for finding in findings)
    cases = sum(cell.cases for cell in cells)
    ops = len({cell.op for cell in cells if cell.cases})
    counts = f"{counted(cases, 'case')} of {counted(ops, 'operation')}"
    if new < len(findings):
        counts = f"{len(findings) - new} known; {counts}"
    if new:
        summary = f"FAILED: {counted(new, 'new finding' if known else 'finding')} ({counts})"
    else:
        summary = (
            f"Passed ({counts})" if cases else "FAILED: nothing was checked, as all is unsupported"
        )
    return {
        **heading(worker, seed),
        "ok": cases > 0 and not new,
        "summary": summary,
        "results": [asdict(cell) for cell in cells],
        "findings": [_record(finding, worker.target) for finding in findings],
        "notes": _notes(worker.target, cells, findings, known),
    }


class Matrix(NamedTuple):
    types: list[str]
    rows: dict[str, dict[str, dict[str, Any]]]
    """The results by operation and type."""
    unsupported: list[str]
    """The operations that ran in no type. They have no row."""


def matrix(report: dict[str, Any]) -> Matrix:
    rows: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for result in report["results"]:
        rows[result["op"]][result["dtype"]] = result
    supported = {each["op"] for each in report["results"] if each["verdict"] != "unsupported"}
    ran = {op: row for op, row in rows.items() if op in supported}
    types = [name for name in TYPES if any(name in row for row in ran.values())]
    return Matrix(types, ran, [op for op in rows if op not in ran])


def _record(finding: Finding, target: Target) -> dict[str, Any]:
    example = finding.example
    places = defaultdict(list)
    for site in finding.sites:
        places[site.op].append(site.dtype)
    ops_by_types = defaultdict(list)
    for op, types in places.items():
        ops_by_types[", ".join(types)].append(op)
    return {
        "fault": finding.fault,
        "verdict": finding.verdict,
        "causes": finding.causes,
        "known": finding.known,
        "behaviour": example.behaviour if example.runs > 1 else "unknown",
        "advice": _advice(finding, target),
        "places": dict(places),
        "where": [f"{', '.join(ops)} in {types}" for types, ops in ops_by_types.items()],
        "failed": sum(site.failures for site in finding.sites),
        "example": str(example.probe),
        "detail": example.detail.rstrip(),
        "log": example.log.strip(),
        "script": reproducing_script(target, example),
        "bundle": None if finding.bundle is None else str(finding.bundle),
    }


def _advice(finding: Finding, target: Target) -> str:
    example = finding.example
    if example.runs == 1:
        return "It was run only once. If it was merely slow, raise --timeout."
    if example.behaviour == "steady":
        return f"Steady: all {example.runs} runs failed, so look at the kernel's logic."
    device = f" --device {target.device}" if target.device else ""
    where = ", in different places" if example.failed_runs == example.runs else ""
    return (
        f"Intermittent: {example.failed_runs} of {example.runs} runs failed{where}, which points "
        f"to a race or the hardware. Run `samebits selftest{device} --minutes 10` next: if that "
        "fails too, suspect the hardware."
    )


def _notes(
    target: Target, cells: Sequence[Cell], findings: Sequence[Finding], known: Sequence[Entry]
) -> list[str]:
    notes = []
    if drifting := dict.fromkeys(cell.op for cell in cells if cell.behaviour == "drifting"):
        notes.append(
            "Drifting from run to run but always legal, as with a free order of additions: "
            f"{', '.join(drifting)}. This is no fault."
        )
    for finding in findings:
        if finding.fault in target.documented:
            notes.append(
                f"{target.name} documents {finding.fault}, so it counts as known; "
                f"--rules {target.rules} makes it fail."
            )
        if finding.fault == "hang":
            for site in finding.sites:
                if site.dtype != types_of(site.op)[-1]:
                    notes.append(f"After the hang, {site.op} was not tried in its other types.")
    sites = [site for finding in findings for site in finding.sites]
    ran = [(cell.op, cell.dtype) for cell in cells if cell.cases]
    idle = [
        str(entry)
        for entry in known
        if any(entry.op in ("*", op) and entry.dtype in ("*", dtype) for op, dtype in ran)
        and not any(map(entry.covers, sites))
    ]
    if idle:
        notes.append(f"Known failures that did not occur: {'; '.join(idle)}.")
    return notes
