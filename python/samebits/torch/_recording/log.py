"""The trace that one thread writes, and its comparison with another run's as it grows."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from samebits._report import Report
from samebits._traces.events import Site
from samebits._traces.format import Writer
from samebits._wording import counted, printable
from samebits.torch._recording.bundle import SavedCall
from samebits.torch._recording.settings import Settings
from samebits.torch._recording.watch import Watch


class Log:
    """A device's thread writes to it too, in the backward pass."""

    def __init__(self, file: Path, against: Path | None) -> None:
        self.file = file.absolute()
        self.against = against and against.absolute()
        self.calls = 0
        self.reports: dict[int, Report] = {}
        """The judge's, by the number of the call."""
        self._process: int | None = os.getpid()
        self._lock = threading.RLock()
        self._notes: set[str] = set()
        self._has_parts = False
        self._settings = Settings()
        self._writer = Writer(file)
        self._watch = (
            Watch(self._writer, self.file, self.against, self.reports) if self.against else None
        )

    def __str__(self) -> str:
        rest = f" The rest is in {self.file.name}.*; keep them together." if self._has_parts else ""
        return f"{counted(self.calls, 'call')} recorded in {printable(str(self.file))}.{rest}"

    @property
    def is_open(self) -> bool:
        """A forked worker inherits the mode, and must not write."""
        return self._process == os.getpid()

    @property
    def saves_calls(self) -> bool:
        return self._watch is not None and not self._watch.is_over

    def read_settings(self, device: Any) -> None:
        if self._settings.have_changed(device):
            self.remark("settings", self._settings.current)

    def add(
        self,
        site: Site,
        fingerprints: bytes,
        arguments: str,
        save: Callable[[], SavedCall] | None = None,
    ) -> None:
        def write() -> None:
            self.calls += not site.is_boundary
            event = self._writer.event(site, fingerprints, arguments)
            if self._watch and event:
                self._watch.push(event, save)

        self._if_open(write)

    def note(self, sentence: str) -> None:
        if sentence not in self._notes:
            self._notes.add(sentence)
            self.remark("note", sentence)

    def add_part(self, part: str) -> None:
        self._has_parts = True
        self.remark("part", part)

    def remark(self, kind: str, value: Any) -> None:
        self._if_open(lambda: self._writer.remark(kind, value))

    def close(self, error: BaseException | None) -> None:
        is_failure = error is not None and not (isinstance(error, SystemExit) and not error.code)
        ending = type(error).__name__ if is_failure else ""

        def write() -> None:
            if self._watch:
                self._watch.finish(ending)
            self._writer.remark("end", ending)
            self._stop()

        self._if_open(write)

    def _if_open(self, write: Callable[[], object]) -> None:
        # A fork could have copied the lock while it was held.
        if not self.is_open:
            return
        with self._lock:
            try:
                if self.is_open:
                    write()
            except BaseException:
                # After Ctrl-C or a full disk, a further record could follow half of this one.
                self._stop()
                raise

    def _stop(self) -> None:
        self._process = None
        self._writer.close()
