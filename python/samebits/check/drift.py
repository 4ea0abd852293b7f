"""Finds the operations whose bits change with what should not matter. Nothing is judged here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import samebits
from samebits._terminal import show_progress
from samebits.check.attempt import REPEATS
from samebits.check.probe import Operand, Probe
from samebits.check.probes import types_of
from samebits.check.probes.drift import drift_probes
from samebits.check.report import heading
from samebits.check.serve import Outputs
from samebits.check.targets.target import Target
from samebits.check.worker import Worker

FACTORS = ("run", "threads", "layout", "batch size", "instruction set")
_THREAD_COUNTS = (2, 3)
# XLA reads the last.
_THREAD_VARIABLES = (
    "SAMEBITS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "NPROC",
)
_LAYOUTS = ("transposed", "strided", "offset")
_SMALLER_BATCHES = (1, 3)
_SHARED_BY_THE_BATCH = {("index_add", "index"), ("matmul", "y")}


@dataclass
class _Row:
    op: str
    dtype: str
    changes: dict[str, bool | None] = field(default_factory=lambda: dict.fromkeys(FACTORS))
    """None for a factor that could not be varied."""
    baselines: dict[int, list[str]] = field(default_factory=dict)
    crashed: bool = False
    reason: str | None = None

    def run(self, worker: Worker, probe: Probe, repeats: int = 1) -> list[Outputs]:
        if self.crashed:
            return []
        runs = worker.run(probe, repeats)
        if runs.stopped:
            self.crashed = runs.stopped.how != "unsupported"
            settings = [f"{name}={value}" for name, value in worker.target.environment.items()]
            self.reason = runs.stopped.reason
            if self.crashed:
                self.reason += f" ({probe}, with {' '.join(settings)})"
        return runs.outputs

    def note(self, factor: str, changed: bool) -> None:
        self.changes[factor] = bool(self.changes[factor]) or changed

    def compare(self, factor: str, results: list[Outputs], baseline: list[str]) -> None:
        for outputs in results:
            self.note(factor, _digests(outputs) != baseline)


def drift_report(target: Target, ops: Sequence[str], seed: int, timeout: float) -> dict[str, Any]:
    rows = [_Row(op, types_of(op)[0]) for op in ops]
    variants = list(_variants(target))

    def each_probe(stage: int, label: str) -> Iterator[tuple[_Row, int, Probe]]:
        for done, row in enumerate(rows):
            show_progress((stage + done / len(rows)) / (1 + len(variants)), f"{label}: {row.op}")
            for place, probe in enumerate(drift_probes(row.op, row.dtype, seed)):
                yield row, place, probe

    with Worker(_with_threads(target, 1), timeout) as worker:
        report = heading(worker, seed)
        for row, place, probe in each_probe(0, "layout and batch size"):
            _vary_the_input(worker, row, place, probe)
    for stage, (factor, variant) in enumerate(variants, start=1):
        with Worker(variant, timeout) as worker:
            for row, place, probe in each_probe(stage, factor):
                if place in row.baselines:
                    results = row.run(worker, probe, REPEATS if factor == "threads" else 1)
                    row.compare(factor, results, row.baselines[place])
                    if len(results) > 1:
                        row.note("run", True)
    return report | _conclusion(rows, target)


def _vary_the_input(worker: Worker, row: _Row, place: int, probe: Probe) -> None:
    results = row.run(worker, probe, REPEATS)
    if not results:
        return
    row.baselines[place] = baseline = _digests(results[0])
    row.note("run", len(results) > 1)
    for layout in _LAYOUTS:
        operands = tuple(Operand(x.values, layout) for x in probe.operands)
        row.compare("layout", row.run(worker, replace(probe, operands=operands)), baseline)
    for size in _SMALLER_BATCHES if probe.kind == "batch" else ():
        operands = tuple(
            x if (probe.op, name) in _SHARED_BY_THE_BATCH else Operand(x.values[:size])
            for name, x in probe.named_operands.items()
        )
        part = _digests(tuple(x[:size] if x is not None and x.ndim else x for x in results[0]))
        row.compare("batch size", row.run(worker, replace(probe, operands=operands)), part)


def _digests(outputs: Outputs) -> list[str]:
    return [samebits.digest(x) for x in outputs if x is not None]


def _with_threads(target: Target, count: int) -> Target:
    return replace(
        target,
        setup=f"{target.setup}\n{(target.set_threads or '').format(count)}",
        environment=dict.fromkeys(_THREAD_VARIABLES, str(count)),
    )


def _variants(target: Target) -> Iterator[tuple[str, Target]]:
    for count in _THREAD_COUNTS if target.set_threads is not None else ():
        yield "threads", _with_threads(target, count)
    alone = _with_threads(target, 1)
    for choice in target.instruction_sets:
        if isinstance(choice, str):
            yield "instruction set", replace(alone, setup=f"{alone.setup}\n{choice}")
        else:
            yield "instruction set", replace(alone, environment={**alone.environment, **choice})


def _conclusion(rows: Sequence[_Row], target: Target) -> dict[str, Any]:
    results = []
    for row in rows:
        verdict = "drifting" if any(row.changes.values()) else "identical"
        verdict = "crashed" if row.crashed else verdict if row.baselines else "unsupported"
        # Only our own rules promise the same bits.
        ok = not row.crashed and (verdict != "drifting" or target.rules != "samebits")
        reason = row.reason if verdict in ("crashed", "unsupported") else None
        outcome = {"verdict": verdict, "ok": ok, "changes": row.changes, "reason": reason}
        results.append({"op": row.op, "dtype": row.dtype, **outcome})
    ran = [row for row in rows if row.baselines]
    notes = [f"{row.op} crashed: {row.reason}" for row in rows if row.crashed]
    if absent := [row.op for row in rows if not row.baselines and not row.crashed]:
        notes.append(f"Unsupported: {', '.join(absent)}")
    if fixed := [name for name in FACTORS if all(row.changes[name] is None for row in rows)]:
        notes.append(f"Could not be varied: {', '.join(fixed)}")
    changed = sum(any(row.changes.values()) for row in ran)
    return {
        "ok": all(result["ok"] for result in results),
        "summary": f"The bits changed in {changed} of {len(ran)} operations",
        "factors": list(FACTORS),
        "results": results,
        "notes": notes,
    }
