"""The programs of recent calls."""

import threading
from collections import OrderedDict
from typing import Any

from samebits._core import KnownCalls
from samebits.torch.lowering.program import CallProgram

# A pooling program holds a table as large as an image, and a data set may have images of any size.
_BUDGET_BYTES = 256 << 20
_MOST_PROGRAMS = 4096
_BYTES_OF_ANY_PROGRAM = _BUDGET_BYTES // _MOST_PROGRAMS


class ProgramCache:
    """The oldest programs make room for new ones."""

    def __init__(self) -> None:
        self._programs: OrderedDict[Any, CallProgram] = OrderedDict()
        self._changing = threading.Lock()
        self.bytes = 0
        self.get = self._programs.get
        self.known = KnownCalls(2 * _MOST_PROGRAMS)
        """The short path to them, which also knows the calls that are left to PyTorch."""

    def add(self, key: Any, program: CallProgram) -> None:
        # Waiting could hang a process that was forked while another thread held the lock.
        if not self._changing.acquire(blocking=False):
            return
        try:
            if self._programs.setdefault(key, program) is program:
                self.bytes += _bytes_of(program)
            if self.bytes <= _BUDGET_BYTES:
                return
            # The short path has to be learnt again, so room is made for many at once.
            self.known.clear()
            while self.bytes > _BUDGET_BYTES * 3 // 4 and len(self._programs) > 1:
                self.bytes -= _bytes_of(self._programs.popitem(last=False)[1])
        finally:
            self._changing.release()


def _bytes_of(program: CallProgram) -> int:
    return _BYTES_OF_ANY_PROGRAM + program.constant_bytes
