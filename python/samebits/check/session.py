"""The two kinds of judged run, each from a target to its report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from samebits.check.attempt import REPEATS, examine, repeat_crash
from samebits.check.bundle import read_bundle, write_bundle
from samebits.check.findings import findings_of, shrink_examples
from samebits.check.grouping import sites_of
from samebits.check.known import Entry
from samebits.check.report import build_report
from samebits.check.survey import Cell, survey
from samebits.check.targets import find_target, is_file
from samebits.check.targets.target import Target
from samebits.check.worker import Worker

_REPLAYS_IF_INTERMITTENT = 200


def check(
    target: Target,
    ops: Sequence[str],
    *,
    seed: int,
    large: bool,
    timeout: float,
    known: Sequence[Entry],
    bundles: Path,
) -> dict[str, Any]:
    with Worker(target, timeout) as worker:
        cells, sites = survey(worker, ops, seed, large)
        findings = findings_of(sites, [*known, *_documented(target)])
        shrink_examples(worker, findings)
    taken = set()
    for number, finding in enumerate(findings, start=1):
        name = f"{finding.name}-{number}" if finding.name in taken else finding.name
        taken.add(name)
        finding.bundle = bundles / name
        write_bundle(finding.bundle, target, worker.version, finding.example)
    return build_report(worker, seed, cells, findings, known)


def replay(
    path: Path,
    name: str | None,
    imports: Sequence[str],
    *,
    rules: str | None,
    declarations: Mapping[str, str | bool],
    timeout: float,
    known: Sequence[Entry],
) -> dict[str, Any]:
    bundle = read_bundle(path)
    if name is None and (is_file(bundle.target) or set(bundle.imports) - set(imports)):
        words = [bundle.target, *(f"--import {module}" for module in bundle.imports)]
        raise ValueError(
            f"{path}: a bundle cannot choose code to run, so name the target yourself; "
            f"it was made with {' '.join(words)!r}"
        )
    name = name or bundle.target
    # A target of another name has other promises to keep.
    same = name == bundle.target or is_file(name)
    if same:
        rules, declarations = rules or bundle.rules, {**bundle.declarations, **declarations}
    target = find_target(name, imports, rules, declarations)
    with Worker(target, timeout) as worker:
        repeats = _REPLAYS_IF_INTERMITTENT if bundle.intermittent else REPEATS
        attempt = examine(worker, bundle.probe, repeats)
        if attempt.stop == "crash":
            attempt = repeat_crash(worker, attempt)
    cell = Cell(bundle.probe.op, bundle.probe.dtype, causes=attempt.causes)
    cell.add(attempt)
    findings = findings_of(sites_of([attempt] if attempt.failed else []), known)
    return build_report(worker, None, [cell], findings, known)


def _documented(target: Target) -> list[Entry]:
    return [Entry(fault=cause) for cause in target.documented]
