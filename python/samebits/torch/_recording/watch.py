"""Compares a run with an earlier one as it goes, so as to catch a call while its tensors exist."""

from collections.abc import Callable
from pathlib import Path

from samebits._report import Report
from samebits._traces.alignment import Alignment
from samebits._traces.comparison import Comparison
from samebits._traces.events import Event
from samebits._traces.files import is_chance
from samebits._traces.format import Decoder, Trace, Writer
from samebits.torch._recording.bundle import SavedCall, judge_and_write

_MOST_BYTES_HELD = 1 << 30
"""For calls that the alignment has not yet decided on. The first of them is always held."""


class Watch:
    def __init__(
        self, writer: Writer, file: Path, against: Path, reports: dict[int, Report]
    ) -> None:
        self.is_over = False
        self._writer, self._file, self._reports = writer, file, reports
        self._own = writer.echo = Decoder()
        other = Trace(against)
        self._events = other.events()
        self._comparison = Comparison(other, self._own)
        self._alignment = Alignment(self._events, self._comparison)
        self._held: dict[int, SavedCall] = {}
        self._bytes_held = 0
        self._ruled: set[int] = set()

    def push(self, event: Event, save: Callable[[], SavedCall] | None) -> None:
        self._alignment.push(event)
        is_wanted = event.number in self._numbers() or (
            self._alignment.waiting and self._bytes_held < _MOST_BYTES_HELD
        )
        if save and is_wanted:
            self._held[event.number] = save()
            self._bytes_held += self._held[event.number].size
        self._rule()
        if not self._comparison.values_agree:
            self._stop()
        elif self._held and not self._alignment.waiting:
            self._held = {n: self._held[n] for n in self._numbers() if n in self._held}
            self._bytes_held = 0

    def finish(self, ending: str) -> None:
        if not self.is_over:
            self._own.ending = ending
            self._writer.echo = None
            self._alignment.finish()
            self._comparison.finish()
            self._rule()
            self._stop()

    def _numbers(self) -> list[int]:
        comparison = self._comparison
        found = comparison.first, comparison.following, comparison.suspended, comparison.draw
        return [x.b.number for x in found if x and x.b and not x.b.site.is_boundary]

    def _rule(self) -> None:
        for found in filter(None, (self._comparison.first, self._comparison.following)):
            event = found.b
            if not event or event.site.is_boundary or event.number in self._ruled:
                continue
            self._ruled.add(event.number)
            if is_chance(self._file.name, found.kind, found.name):
                continue
            folder = self._file.with_name(f"{self._file.name}.call{event.number}")
            report, ruling = judge_and_write(self._held.pop(event.number, None), event, folder)
            if report is not None:
                self._reports[event.number] = report
            self._writer.remark("ruling", ruling)

    def _stop(self) -> None:
        self.is_over = True
        self._writer.echo = None
        self._held.clear()
        self._events.close()
