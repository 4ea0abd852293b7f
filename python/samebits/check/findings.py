"""Joins the sites of each fault into one finding, with a small example."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from samebits._terminal import show_progress
from samebits.check.attempt import VERDICTS, Attempt, examine, repeat_crash
from samebits.check.grouping import Site, best_example, ranked_causes, same_fault_key
from samebits.check.known import Entry
from samebits.check.shrink import shrink
from samebits.check.worker import Worker


@dataclass
class Finding:
    sites: list[Site]
    known: bool
    example: Attempt
    bundle: Path | None = None

    @property
    def fault(self) -> str:
        return self.sites[0].fault

    @property
    def verdict(self) -> str:
        return max((site.verdict for site in self.sites), key=VERDICTS.index)

    @property
    def causes(self) -> list[str]:
        causes = ranked_causes(site.example for site in self.sites)
        return sorted(causes, key=lambda cause: cause != self.fault)

    @property
    def name(self) -> str:
        return f"{self.example.probe.op}-{self.example.probe.dtype}-{self.fault}"


def findings_of(sites: Sequence[Site], known: Sequence[Entry]) -> list[Finding]:
    """New ones first. A known fault in a new place is a new finding."""
    groups = defaultdict(list)
    for site in sites:
        groups[any(entry.covers(site) for entry in known), same_fault_key(site)].append(site)
    findings = [
        Finding(group, is_known, best_example((site.example for site in group), fault))
        for (is_known, (fault, _)), group in groups.items()
    ]
    return sorted(findings, key=lambda found: (found.known, -VERDICTS.index(found.verdict)))


def shrink_examples(worker: Worker, findings: Sequence[Finding]) -> None:
    for place, finding in enumerate(findings):
        show_progress(place / len(findings), f"shrinking {finding.name}")
        finding.example = _shrunk(worker, finding.example)


def _shrunk(worker: Worker, attempt: Attempt) -> Attempt:
    if attempt.stop == "crash":
        attempt = repeat_crash(worker, attempt)
    small = shrink(worker, attempt)
    if small is attempt:
        return attempt
    if attempt.stop or attempt.behaviour == "intermittent":
        return replace(
            small, behaviour=attempt.behaviour, runs=attempt.runs, failed_runs=attempt.failed_runs
        )
    confirmed = examine(worker, small.probe)
    return confirmed if confirmed.failed else attempt
