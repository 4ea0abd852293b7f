"""Finds, among the pairs and gaps of an alignment, where two runs first differ and how."""

from dataclasses import dataclass, field
from typing import Literal

from samebits._traces.divergence import Divergence, differing, distance_at
from samebits._traces.events import HASH, Event, draws, hashes_in
from samebits._traces.format import Decoder

Kind = Literal["output", "input", "call"]

_MOST_NAMES = 1 << 16


@dataclass
class Found:
    """A pair that differs, or the first calls of a gap."""

    kind: Kind
    a: Event | None
    b: Event | None
    operand: int | None = None
    """The first input or output that differs."""
    name: str | None = None
    distance: float | None = None
    """Of the results; after a gap, of the first ones that differ."""
    gap: tuple[list[Event], list[Event]] | None = field(default=None, repr=False)
    boundary: Event | None = None
    """The end of the module around a gap, if its results differ."""

    @property
    def event(self) -> Event:
        event = self.b or self.a
        assert event is not None
        return event


class Comparison:
    """The listener of an alignment."""

    def __init__(self, a: Decoder, b: Decoder) -> None:
        self._traces = a, b
        self.first: Found | None = None
        self.following: Found | None = None
        """After a first difference in the calls, one in the values that is not its consequence."""
        self.suspended: Found | None = None
        """A gap that counts only if the module around it returns other bits."""
        self.draw: Found | None = None
        """One outside modules, which counts unless the model shows that it does not depend on it.

        Initial weights are often drawn and then loaded, and every DataLoader draws a seed.
        """
        self.idle_draw: Found | None = None
        """The first that did not count."""
        self.values_agree = True
        self.matched = 0
        self.differing = 0
        self.unmatched = [0, 0]
        self.uncompared = [0, 0]
        """The calls after the other run had stopped early."""
        self.harmless_gaps = 0
        self.state: list[str] = []
        """The parameters and buffers that differ when they are first used."""
        self.divergence = Divergence()
        self._used: set[str] = set()

    def pair(self, a: Event, b: Event) -> None:
        site = b.site
        if site.is_boundary:
            return self._pair_boundaries(a, b)
        self.matched += 1
        for i, operand in enumerate(site.inputs):
            if operand.name and operand.name not in self._used:
                self._first_use(a, b, i)
        # Other arguments do not count if they give the same bits, since defaults vary by release.
        has_same_bits = a.outputs == b.outputs and a.inputs == b.inputs
        if has_same_bits and (not self.values_agree or _forms(a) == _forms(b)):
            return None
        self.differing += 1
        outputs = differing(a.outputs, b.outputs)
        if self.values_agree:
            found = _classified(a, b, outputs)
            is_outside = not (site.in_module or site.backward or self.first or found.name)
            if is_outside and (draws(b) or (self.draw and found.kind == "input")):
                self.draw = self.draw or found
                return None
            self._values_differ(found)
        if outputs:
            self.divergence.add(a, b, outputs)
        return None

    def gap(self, a: list[Event], b: list[Event], at_end: bool) -> None:
        a, b = ([x for x in events if not x.site.is_boundary] for events in (a, b))
        has_stopped = at_end and self._traces[bool(a)].ending != ""
        counts = self.uncompared if has_stopped else self.unmatched
        counts[0] += len(a)
        counts[1] += len(b)
        if has_stopped or not (a or b) or self.first or self.suspended:
            return
        if _end_alike(a, b):
            self.harmless_gaps += 1
            return
        found = Found("call", a[0] if a else None, b[0] if b else None, gap=(a, b))
        if all(x.site.in_module and not x.site.backward for x in (*a, *b)):
            self.suspended = found
        else:
            self.first, self.draw = self.draw or found, None

    def finish(self) -> None:
        self.first = self.first or self.draw or self.suspended
        self.draw = self.suspended = None
        self.divergence.extend_to(self._traces[1].calls)

    def _pair_boundaries(self, a: Event, b: Event) -> None:
        self.divergence.add_module(b.site.module)
        if outputs := differing(a.outputs, b.outputs):
            if self.values_agree:
                distance = max(distance_at(a, b, i) for i in outputs)
                self._values_differ(Found("input", a, b, outputs[0], distance=distance))
            self.divergence.add(a, b, outputs)
        elif not b.site.module:
            self._dismiss_draw()
        if (found := self.suspended) and _encloses(b, found):
            self.suspended = None
            self.harmless_gaps += 1
        elif (found := self.first) and found.gap and not found.boundary and _encloses(b, found):
            found.boundary = b
            found.distance = max((distance_at(a, b, i) for i in outputs), default=None)

    def _values_differ(self, found: Found) -> None:
        self.values_agree = False
        if self.suspended or (found.kind == "output" and found.event.site.in_module):
            self._dismiss_draw()
        self.first = self.first or self.draw or self.suspended or found
        is_drawn = self.draw is not None and self.draw.kind == "output"
        if self.first is not found and (found.kind != "input" or (found.name and not is_drawn)):
            self.following = found
        self.draw = self.suspended = None

    def _dismiss_draw(self) -> None:
        self.idle_draw, self.draw = self.idle_draw or self.draw, None

    def _first_use(self, a: Event, b: Event, at: int) -> None:
        name = b.site.inputs[at].name
        if len(self._used) >= _MOST_NAMES:
            return
        self._used.add(name)
        ours, theirs = (x.inputs[at * HASH.size :][: HASH.size] for x in (b, a))
        if theirs and ours != theirs and a.site.inputs[at].name:
            self.state.append(name)
            # It had no name yet where it was loaded or computed.
            first = self.first
            if first and first.kind == "input" and not first.name:
                made = hashes_in(first.event.inputs + first.event.outputs)
                first.name = name if ours in made else None


def _classified(a: Event, b: Event, outputs: list[int]) -> Found:
    distance = max((distance_at(a, b, i) for i in outputs), default=None)
    if len(a.inputs) != len(b.inputs):
        return Found("call", a, b, distance=distance)
    inputs = set(differing(a.inputs, b.inputs))
    pairs = enumerate(zip(a.site.inputs, b.site.inputs, strict=True))
    if inputs := inputs | {i for i, (x, y) in pairs if x.form != y.form}:
        at = min(inputs, key=lambda i: (not b.site.inputs[i].name, i))
        return Found("input", a, b, at, b.site.inputs[at].name or None, distance)
    if a.arguments != b.arguments:
        return Found("call", a, b, distance=distance)
    return Found("output", a, b, outputs[0] if outputs else None, distance=distance)


def _forms(event: Event) -> list[str]:
    return [x.form for x in event.site.inputs + event.site.outputs]


def _end_alike(a: list[Event], b: list[Event]) -> bool:
    """Whether each side also computes what the other computes last."""

    def covers(events: list[Event], last: Event) -> bool:
        made = {result for event in events for result in hashes_in(event.outputs)}
        return bool(last.outputs) and made.issuperset(hashes_in(last.outputs))

    return bool(a and b) and covers(a, b[-1]) and covers(b, a[-1])


def _encloses(boundary: Event, found: Found) -> bool:
    path = boundary.site.module
    starts = [x.site for x in (found.a, found.b) if x]
    return all(
        site.in_module
        and not site.backward
        and (not path or f"{site.module}.".startswith(f"{path}."))
        for site in starts
    )
