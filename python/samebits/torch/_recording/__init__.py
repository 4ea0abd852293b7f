"""`record()`: a trace of each call, to be compared with that of another run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from samebits._traces.files import check_files, diff_traces
from samebits._traces.report import FirstDifference, TraceDifference
from samebits.torch._recording.log import Log
from samebits.torch._recording.mode import recorded_in

FileName = str | os.PathLike[str]


class Recording:
    """What `record()` has found, once its block has ended. `str()` says it in words."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._compared: TraceDifference | None = None

    @property
    def first_difference(self) -> FirstDifference | None:
        """None if the runs agree, or if there is no other run."""
        if self._log.against is None:
            return None
        if self._compared is None:
            raise RuntimeError("first_difference is known once the block of record() has ended")
        first = self._compared.first_difference
        if first is None or first.report is None:
            return first
        return replace(first, report=self._log.reports.get(first.call))

    def __str__(self) -> str:
        return str(self._compared or self._log)

    def _compare(self) -> None:
        if self._log.against is not None:
            self._compared = diff_traces(self._log.against, self._log.file)


@contextmanager
def record(file: FileName, *, against: FileName | None = None) -> Iterator[Recording]:
    """Writes a trace of the calls that this thread makes inside, and of their backward passes.

    With `against`, another run's trace, it also finds the first call that differs, has the judge
    rule on it, and saves it with its tensors in a folder beside `file`.
    """
    other = None if against is None else Path(against)
    check_files(Path(file), other)
    log = Log(Path(file), other)
    run = Recording(log)
    try:
        with recorded_in(log, notes_threads=True):
            yield run
    except Exception:
        # It may be the very sign of the difference, and no error of ours must take its place.
        with suppress(ValueError):
            run._compare()
        raise
    run._compare()
