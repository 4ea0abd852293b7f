"""What a comparison of two traces has found: as objects, as JSON and in words."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from samebits._report import json_form
from samebits._traces.comparison import Comparison, Found, Kind
from samebits._traces.divergence import Divergence
from samebits._traces.events import RANDOM_STATE, Event, statistics_of
from samebits._traces.format import Trace
from samebits._wording import columns, counted, listed, printable

TRACE_REPORT_VERSION = 1

_SIDES = "first", "second"
_HEADLINES = {
    "output": "the same inputs gave another output",
    "input": "an input came in different",
    "call": "the programs went different ways",
}
_RULINGS = {
    "identical": "is what samebits computes",
    "valid": "is legal, and may differ by a tie",
    "rounding": "is within honest rounding",
    "suspect": "is probably a bug",
    "wrong": "is a bug",
}
_JUMPS_SHOWN = 10
_CALLS_SHOWN = 6
_CHARACTERS_SHOWN = 200
# The projections of a float32 tensor are summed in float32.
_RESOLUTION = 1e-6


@dataclass(frozen=True)
class FirstDifference:
    """The first call at which two runs differ. `str()` says it in words."""

    op: str
    """PyTorch's name, such as "aten.addmm.default"."""
    module: str
    """The path in `named_modules()`. It is empty for the outermost module, and outside any."""
    source: str
    """FILE:LINE. In the backward pass, it is the line of the forward call."""
    backward: bool
    """Whether the call is in a backward pass."""
    kind: Kind
    """"output" if the same inputs gave another output, "input" if a tensor came in different,
    or "call" if the programs went different ways.
    """
    report: Any
    """The judge's report on the call, or None. It is in its JSON form if read from a trace."""
    name: str | None
    """The name of the parameter or buffer that came in different, or None."""
    call: int
    """The call's number in the run."""
    backward_passes: int
    """The number of backward passes that had begun."""
    distance: float | None
    """The estimated relative rms of the differences between the results."""
    bundle: str | None
    """The folder in which the call was saved, or None."""
    text: str = field(repr=False)
    """All this in words, as `str()` gives it."""

    def __str__(self) -> str:
        return self.text


class Jump(NamedTuple):
    op: str
    module: str
    source: str
    backward: bool
    call: int
    backward_passes: int
    before: float
    after: float
    times: int


@dataclass(frozen=True)
class TraceDifference:
    ok: bool
    """Whether nothing differs, and nothing was left uncompared."""
    first_difference: FirstDifference | None
    next_difference: FirstDifference | None
    part: str | None
    """The rank or thread that all this is about, unless it is the first."""
    counts: dict[str, int]
    state: list[str]
    settings: dict[str, tuple[str | None, str | None]]
    jumps: list[Jump]
    notes: list[str]
    text: str = field(repr=False)
    _summary: str = field(repr=False)
    _divergence: Divergence = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        fields = {
            name: vars(x) if isinstance(x, FirstDifference) else x for name, x in vars(self).items()
        }
        return json_form({"kind": "traces", **fields}) | {"version": TRACE_REPORT_VERSION}


def report_on(comparison: Comparison, a: Trace, b: Trace, part: str | None) -> TraceDifference:
    first, following = (
        _described(found, a, b) if found else None
        for found in (comparison.first, comparison.following)
    )
    counts = {
        "matched": comparison.matched,
        "differing": comparison.differing,
        "only_in_a": comparison.unmatched[0],
        "only_in_b": comparison.unmatched[1],
        "uncompared": sum(comparison.uncompared),
    }
    is_whole = None not in (a.ending, b.ending) and not counts["uncompared"]
    summary = (f"In {part}: " if part else "") + _summary(counts, first is not None, is_whole)
    settings = _other_settings(comparison.first, a, b)
    jumps = [
        Jump(*x.event.site[:4], x.event.number, x.event.passes, x.before, x.after, x.times)
        for x in comparison.divergence.jumps.values()
    ]
    notes = _notes(comparison, a, b)
    lines = [summary]
    for title, difference in ("First", first), ("Next", following):
        if difference:
            lines += ["", f"{title} difference: {difference}"]
    if comparison.state:
        lines += ["", f"Different at their first use: {listed(comparison.state)}."]
    for title, rows in (
        ("Settings that differ:", settings_table(settings)),
        ("Where the distance jumps:", jumps_table(jumps[:_JUMPS_SHOWN])),
    ):
        if rows:
            lines += ["", title, *(f"  {line}" for line in columns(rows))]
    if len(jumps) > _JUMPS_SHOWN:
        lines.append(f"  --json and --html give {len(jumps) - _JUMPS_SHOWN:,} more.")
    if first and not jumps and comparison.divergence.has_differed:
        lines += ["", "The distance never jumps beyond what rounding and the inputs explain."]
    return TraceDifference(
        first is None and is_whole,
        first,
        following,
        part,
        counts,
        comparison.state,
        settings,
        jumps,
        notes,
        "\n".join([*lines, *[""] * bool(notes), *notes]),
        summary,
        comparison.divergence,
    )


def settings_table(settings: dict[str, tuple[str | None, str | None]]) -> list[tuple[str, ...]]:
    rows = [
        (printable(name), *(printable("unset" if x is None else x) for x in values))
        for name, values in settings.items()
    ]
    return [("setting", *_SIDES), *rows] if rows else []


def jumps_table(jumps: list[Jump]) -> list[tuple[str, ...]]:
    rows = [
        (
            f"{x.call:,}",
            printable(x.op),
            printable(x.module),
            _when(x.backward, x.backward_passes),
            # Only a float64 result can jump to less than the resolution of float32.
            *(spelled_distance(d, x.after < _RESOLUTION or not d) for d in (x.before, x.after)),
            f"{x.times:,}",
        )
        for x in jumps
    ]
    return [("call", "operation", "module", "when", "from", "to", "times"), *rows] if rows else []


def spelled_distance(distance: float, is_fine: bool = False) -> str:
    return f"{distance:.1g}" if is_fine or distance >= _RESOLUTION else f"under {_RESOLUTION:.0e}"


def _summary(counts: dict[str, int], differs: bool, is_whole: bool) -> str:
    matched = counted(counts["matched"], "call")
    if not differs:
        return f"The runs agree in {matched}{'' if is_whole else ', as far as both go'}."
    alone = [
        f"{counts[f'only_in_{x}']:,} only in the {y}" for x, y in zip("ab", _SIDES, strict=True)
    ]
    rest = f"; {' and '.join(alone)}" if counts["only_in_a"] or counts["only_in_b"] else ""
    return f"The runs differ, in {counts['differing']:,} of {matched} that both made{rest}."


def _other_settings(
    first: Found | None, a: Trace, b: Trace
) -> dict[str, tuple[str | None, str | None]]:
    """A script may change them, so they are those at the first difference."""
    x = first.a.settings if first and first.a else a.settings
    y = first.b.settings if first and first.b else b.settings
    return {name: (x.get(name), y.get(name)) for name in x | y if x.get(name) != y.get(name)}


def _notes(comparison: Comparison, a: Trace, b: Trace) -> list[str]:
    notes = []
    for side, trace in zip(_SIDES, (a, b), strict=True):
        after = f"after {counted(trace.calls, 'call')}"
        if trace.ending is None:
            notes.append(f"The {side} trace is cut short {after}: its run died, or is not over.")
        elif trace.ending:
            notes.append(f"The {side} run ended with {printable(trace.ending)} {after}.")
    if count := comparison.harmless_gaps:
        notes.append(f"In {counted(count, 'place')} the runs got the same bits by other calls.")
    if draw := comparison.idle_draw:
        notes.append(
            f"Random draws differ from call {draw.event.number:,} on, at "
            f"{printable(draw.event.site.source)}, but the model did not show it. "
            "They are passed over."
        )
    return [*notes, *map(printable, dict.fromkeys([*a.notes, *b.notes]))]


def _when(backward: bool, passes: int) -> str:
    if backward:
        return f"in backward pass {passes:,}"
    return f"after backward pass {passes:,}" if passes else ""


def _described(found: Found, a: Trace, b: Trace) -> FirstDifference:
    event, site = found.event, found.event.site
    rulings = [
        (side, trace.rulings[x.number])
        for side, trace, x in zip(_SIDES, (a, b), (found.a, found.b), strict=True)
        if x and not x.site.is_boundary and x.number in trace.rulings
    ]
    place = [f"{site.op} in {site.module}" if site.module else site.op]
    place += filter(None, [f"call {event.number:,}", _when(site.backward, event.passes)])
    lines = [", ".join(place), *[f"at {site.source}"] * bool(site.source), *_details(found)]
    for side, ruling in rulings:
        lines += _ruling(side, ruling, found.kind)
    if not rulings and found.kind == "output":
        lines.append("Record a run with --against, and the judge will rule on this call.")
    latest = rulings[-1][1] if rulings else {}
    return FirstDifference(
        site.op,
        site.module,
        site.source,
        site.backward,
        found.kind,
        latest.get("report"),
        found.name,
        event.number,
        event.passes,
        found.distance,
        latest.get("bundle") or None,
        "\n  ".join([f"{_HEADLINES[found.kind]}.", *map(printable, lines)]),
    )


def _details(found: Found) -> list[str]:
    results = (found.boundary or found.event).site.outputs
    is_fine = bool(found.distance) and all(x.form.startswith("float64") for x in results)
    apart = None if found.distance is None else spelled_distance(found.distance, is_fine)
    if found.gap:
        lines = [_calls(side, events) for side, events in zip(_SIDES, found.gap, strict=True)]
        if found.boundary:
            module = found.boundary.site.module or "the outermost module"
            outcome = f"a distance of {apart}" if apart else "the same bits"
            lines.append(f"They meet again at the end of {module}, with {outcome}.")
        return lines
    assert found.a and found.b
    pair = found.a, found.b
    if found.kind == "call":
        lines = [f"The {side} has {_arguments(x)}." for side, x in zip(_SIDES, pair, strict=True)]
    elif found.b.site.is_boundary:
        lines = ["The module returned a tensor that differs, and no recorded call made it so."]
    elif found.kind == "input":
        lines = [_input(found, *pair)]
    else:
        lines = []
    if apart is None:
        lines.append("The results have the same bits.")
    else:
        lines.append(f"The distance between the results is {apart}.")
    if found.kind == "output":
        lines += _statistics(pair, found.operand or 0)
    return lines


def _calls(side: str, events: list[Event]) -> str:
    if not events:
        return f"The {side} makes no call here."
    rest = len(events) - _CALLS_SHOWN
    shown = ", ".join(x.site.op for x in events[:_CALLS_SHOWN])
    return f"The {side} calls {shown}{f' and {rest:,} more' if rest > 0 else ''}."


def _arguments(event: Event) -> str:
    text = event.arguments.decode(errors="backslashreplace")
    text = text[:_CHARACTERS_SHOWN] + "..." * (len(text) > _CHARACTERS_SHOWN)
    return counted(len(event.site.inputs), "input") + (f" and {text}" if text else "")


def _input(found: Found, a: Event, b: Event) -> str:
    x, y = (event.site.inputs[found.operand or 0] for event in (a, b))
    if y.label == RANDOM_STATE:
        return f"It is {RANDOM_STATE}: the seeds, the earlier draws or the kinds of device differ."
    what = f"the argument {y.label}, {' against '.join(dict.fromkeys([x.form, y.form]))}"
    if found.name:
        return f"It is {found.name} ({what})."
    return f"It is {what}, which was loaded, or made or changed where no call was recorded."


def _statistics(pair: tuple[Event, Event], output: int) -> list[str]:
    rows = [("", "result", "mean", "rms", "largest", "not finite")]
    for side, event in zip(_SIDES, pair, strict=True):
        if output < len(event.site.outputs):
            numbers = (f"{x:.6g}" for x in statistics_of(event, output)[:4])
            rows.append((side, event.site.outputs[output].form, *numbers))  # type: ignore[arg-type]
    return [f"  {line}" for line in columns(rows)]


def _ruling(side: str, ruling: dict[str, Any], kind: Kind) -> list[str]:
    lines = []
    if report := ruling["report"]:
        verdict = report["verdict"]
        judge = "The judge" if kind == "output" else "The judge, on this call alone"
        lines.append(f"{judge}: the {side} run's result {_RULINGS.get(verdict, verdict)}.")
        if verdict in ("suspect", "wrong"):
            lines += [f"  {line}" for line in report["text"].splitlines()]
        elif kind == "output":
            lines.append("It has not seen the other result. For that, record that run --against.")
    lines += filter(None, [ruling["remark"]])
    if ruling["bundle"]:
        lines.append(f"The call is saved in {ruling['bundle']}, with reproduce.py.")
    return lines
