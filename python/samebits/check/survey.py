"""Puts every probe of every operation and type to a target."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from samebits._terminal import show_progress
from samebits.check.attempt import BEHAVIOURS, VERDICTS, Attempt, examine
from samebits.check.grouping import Site, ranked_causes, sites_of
from samebits.check.probe import Probe
from samebits.check.probes import probes_of, types_of
from samebits.check.probes.large import LARGE_TYPES, large_probes
from samebits.check.probes.rows import TILED
from samebits.check.probes.values import Values
from samebits.check.worker import Worker

_MOST_CRASHES = 3


@dataclass
class Cell:
    """The outcome for one operation in one type."""

    op: str
    dtype: str
    verdict: str = "unsupported"
    causes: list[str] = field(default_factory=list)
    behaviour: str = "steady"
    cases: int = 0
    failed: int = 0
    declined: int = 0
    reason: str | None = None
    """Why the target declined the first case that it did."""

    def add(self, attempt: Attempt) -> None:
        if attempt.verdict == "unsupported":
            self.declined += 1
            self.reason = self.reason or attempt.detail
            return
        self.cases += 1
        self.failed += attempt.failed
        self.verdict = max(self.verdict, attempt.verdict, key=VERDICTS.index)
        self.behaviour = max(self.behaviour, attempt.behaviour, key=BEHAVIOURS.index)


def survey(
    worker: Worker, ops: Sequence[str], seed: int, large: bool
) -> tuple[list[Cell], list[Site]]:
    total = sum(len(types_of(op)) for op in ops)
    cells: list[Cell] = []
    sites: list[Site] = []
    for op in ops:
        row = _Row(worker, op)
        for dtype in types_of(op):
            show_progress((len(cells) + len(row.cells)) / total, f"{op} {dtype}")
            row.fill(dtype, probes_of(op, dtype, seed))
        supported = [cell.dtype for cell in row.cells.values() if cell.cases]
        for dtype in [name for name in LARGE_TYPES.get(op, ()) if large and name in supported][:1]:
            show_progress((len(cells) + len(row.cells)) / total, f"{op} {dtype}, large")
            row.fill(dtype, large_probes(op, Values(op, dtype, seed)))
        cells += row.cells.values()
        sites += sites_of(row.failures)
    return cells, sites


class _Row:
    """One operation, in type after type."""

    def __init__(self, worker: Worker, op: str) -> None:
        self.cells: dict[str, Cell] = {}
        self.failures: list[Attempt] = []
        self._worker, self._op = worker, op
        self._takes_plainest = False

    def fill(self, dtype: str, probes: Iterable[Probe]) -> None:
        # Every type could cost as long a wait again.
        if any(attempt.stop == "hang" for attempt in self.failures):
            return
        cell = self.cells.setdefault(dtype, Cell(self._op, dtype))
        # A crash costs a new process, so probes like it are passed over.
        fatal_kinds: set[str] = set()
        # A large failure takes seconds to judge, so one is enough.
        failed_tiled = False
        for probe in probes:
            if probe.kind in fatal_kinds or (probe.kind == TILED and failed_tiled):
                continue
            is_plainest = not cell.cases and not cell.declined
            attempt = examine(self._worker, probe)
            cell.add(attempt)
            self.failures += [attempt] if attempt.failed else []
            failed_tiled |= attempt.failed and probe.kind == TILED
            fatal_kinds |= {probe.kind} if attempt.stop else set()
            if attempt.stop == "hang" or len(fatal_kinds) == _MOST_CRASHES:
                break
            if self._worker.lacks(self._op) or (is_plainest and self._settles_the_type(attempt)):
                break
        cell.causes = ranked_causes(each for each in self.failures if each.probe.dtype == dtype)

    def _settles_the_type(self, plainest: Attempt) -> bool:
        if plainest.verdict == "unsupported":
            # It is the type that was refused, if the same call ran in another.
            return self._takes_plainest
        self._takes_plainest = True
        return plainest.stop is not None
