"""`audit()`: PyTorch runs its own kernels, and the judge rules on each call that it knows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from samebits._report import Report
from samebits.torch import _patches, _stack
from samebits.torch._judging import regions
from samebits.torch._judging.calls import can_judge, judge_call
from samebits.torch._judging.foreign import must_avoid_nan, report_on_nan
from samebits.torch._judging.tracer import tensors_in
from samebits.torch._modules import ModulePaths
from samebits.torch._routing import run_pytorchs
from samebits.torch._schemas import (
    Arguments,
    Keywords,
    Operator,
    has_no_data,
    is_composite,
    schema_of,
    split_as_pytorch,
)
from samebits.torch.lowering.table import Fallback, Rule, entry_of


@dataclass(frozen=True)
class Failure:
    """A call whose result the judge rejected. `str()` says it in words."""

    op: str
    """PyTorch's name, such as "aten.addmm.default"."""
    module: str
    """The path in `named_modules()`. It is empty for the outermost module, and outside any."""
    report: Report
    """The judge's report on the call."""
    backward: bool = False
    """Whether the call is in a backward pass."""

    def __str__(self) -> str:
        place = f" in {self.module}" if self.module else ""
        return f"{self.op}{place}{', in the backward pass' * self.backward}:\n{self.report}"


@dataclass
class Audit:
    """What `audit()` has found so far. `str()` says it in words."""

    failures: list[Failure] = field(default_factory=list)
    """The calls that the judge rejected, in order."""
    judged: Counter[str] = field(default_factory=Counter)
    """The number of calls that were judged, by operation."""
    unjudged: Counter[str] = field(default_factory=Counter)
    """The number of calls that the judge has no formula for, by operation."""
    inconclusive: Counter[str] = field(default_factory=Counter)
    """Calls that passed with results for which a pass means little. They count as judged."""

    @property
    def first_failure(self) -> Failure | None:
        """The earliest of `failures`, or None."""
        return self.failures[0] if self.failures else None

    def __str__(self) -> str:
        lines = [f"{self.judged.total()} calls judged, of which {len(self.failures)} failed."]
        if self.failures:
            lines.append(f"The first is {self.first_failure}")
        for title, calls in (
            ("Inconclusive in part", self.inconclusive),
            ("Not judged", self.unjudged),
        ):
            if calls:
                names = ", ".join(f"{op} ({count})" for op, count in calls.items())
                lines.append(f"{title}: {names}.")
        return "\n".join(lines)


def _with_targets_copied(func: Operator, args: Arguments, kwargs: Keywords) -> Arguments:
    """The arguments that share memory with what the call writes would not outlast it."""
    if not func._schema.is_mutable:
        return args
    given = dict(zip((each.name for each in func._schema.arguments), args, strict=False), **kwargs)
    targets = tensors_in([given.get(each.name) for each in func._schema.arguments if each.is_write])
    written = {x.untyped_storage()._cdata for x in targets}
    with _stack.without_modes():
        return tree_map_only(  # type: ignore[no-any-return]
            torch.Tensor, lambda x: x.clone() if x.untyped_storage()._cdata in written else x, args
        )


class _AuditMode(regions.RegionWatcher):
    def __init__(self, found: Audit, paths: ModulePaths) -> None:
        super().__init__()
        self._found = found
        self._paths = paths

    def note_region(self, report: Report | None) -> None:
        self._record(regions.NAME, report)

    def handle(
        self, func: Operator, types: Sequence[type], args: Arguments, kwargs: Keywords
    ) -> Any:
        if is_composite(func):
            with _stack.reentering(self, func):
                return split_as_pytorch(func, *args, **kwargs)
        lowering, is_exact = entry_of(func)
        # Integer arithmetic is judged too, but a mere move to another device or layout is not.
        moves = not isinstance(lowering, Rule) or schema_of(func).stem in ("_to_copy", "copy")
        is_dry_run = any(map(has_no_data, tensors_in(args, kwargs)))
        if isinstance(lowering, Fallback) or is_dry_run or (moves and is_exact(args, kwargs)):
            return run_pytorchs(func, args, kwargs)
        if not can_judge(func, args, kwargs):
            return self._run_unjudged(func, args, kwargs)
        before = _with_targets_copied(func, args, kwargs)
        result = run_pytorchs(func, args, kwargs)
        self._record(
            str(func), judge_call(func, before, kwargs, args[0] if result is None else result)
        )
        return result

    def _run_unjudged(self, func: Operator, args: Arguments, kwargs: Keywords) -> Any:
        must_be_numbers = must_avoid_nan(func, args, kwargs)
        result = run_pytorchs(func, args, kwargs)
        self._record(str(func), report_on_nan(func, result) if must_be_numbers else None)
        return result

    def _record(self, op: str, report: Report | None) -> None:
        if report is None:
            self._found.unjudged[op] += 1
            return
        self._found.judged[op] += 1
        if report.ok and report.inconclusive:
            self._found.inconclusive[op] += 1
        if not report.ok:
            backward = torch._C._current_autograd_node() is not None
            self._found.failures.append(Failure(op, self._paths.current(), report, backward))


@contextmanager
def audit() -> Iterator[Audit]:
    """A context in which the judge rules on each of this thread's PyTorch calls.

    PyTorch runs its own kernels, on any device. Each call is judged on the inputs that it really
    had, so one faulty kernel gives one failure. The context gives an `Audit`, which collects the
    failures; none is raised.
    """
    found, paths = Audit(), ModulePaths()
    mode = _AuditMode(found, paths)
    _patches.install()
    with ExitStack() as undo:
        paths.watch(undo)
        _stack.push(mode)
        undo.callback(_stack.remove, mode)
        yield found
