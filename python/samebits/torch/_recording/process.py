"""Records a whole process for `samebits launch`: each thread in a file of its own."""

import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from samebits._traces.files import POOLED, check_files
from samebits._traces.format import part_of
from samebits.torch import _patches
from samebits.torch._recording.log import Log
from samebits.torch._recording.mode import recorded_in, recording

_WORKERS = "Processes that the run started, such as a DataLoader's workers, were not recorded."
_POOLS = "concurrent.futures.thread", "multiprocessing.pool"


@contextmanager
def recording_process(file: Path, against: Path | None, is_rank: bool) -> Iterator[Log]:
    rank, ranks = (int(os.environ[x]) for x in ("RANK", "WORLD_SIZE")) if is_rank else (0, 1)
    if rank:
        file, against = part_of(file, f"rank{rank}"), against and part_of(against, f"rank{rank}")
    check_files(file, against)
    log = Log(file, against)
    for other in range(1, 0 if rank else ranks):
        log.add_part(f"rank{other}")
    threads = _Threads(log)
    _patches.install()
    _patches.wrap(threading.Thread, "start", threads.start)
    _patches.wrap(threading.Thread, "_bootstrap_inner", threads.run)
    _patches.wrap(BaseProcess, "start", partial(_start_process, log))
    with recorded_in(log):
        try:
            yield log
        finally:
            threads.close()


def _start_process(log: Log, original: Callable[[Any], None], process: Any) -> None:
    log.note(_WORKERS)
    original(process)


class _Threads:
    def __init__(self, main: Log) -> None:
        self._main = main
        self._lock = threading.Lock()
        self._started: Counter[str] = Counter()
        self._logs: dict[str, Log] = {}

    def start(self, original: Callable[[Any], None], thread: Any) -> None:
        """A thread is known by its function, so that a library's threads shift no number."""
        if self._main.is_open:
            target = getattr(thread, "_target", None) or type(thread)
            word = re.sub(r"[^A-Za-z0-9]", "", getattr(target, "__name__", ""))[:40]
            stem = POOLED if getattr(target, "__module__", "") in _POOLS else f"thread-{word}-"
            with self._lock:
                self._started[stem] += 1
                thread._samebits_part = f"{stem}{self._started[stem]}"
        original(thread)

    def run(self, original: Callable[[Any], None], thread: Any) -> None:
        if (part := getattr(thread, "_samebits_part", None)) is None:
            return original(thread)
        try:
            with recording(lambda: self._logs.get(part) or self._open(part)):
                return original(thread)
        finally:
            if log := self._logs.get(part):
                log.close(None)

    def close(self) -> None:
        for log in list(self._logs.values()):
            log.close(None)

    def _open(self, part: str) -> Log:
        main = self._main
        if not main.is_open:
            return main
        against = main.against and part_of(main.against, part)
        has_twin = against is not None and against.is_file()
        self._logs[part] = Log(part_of(main.file, part), against if has_twin else None)
        main.add_part(part)
        return self._logs[part]
