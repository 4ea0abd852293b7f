"""Runs commands against a deadline, and keeps their outcomes for the summary."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
_FAILURE_LINES = 60


class Result(NamedTuple):
    status: str
    note: str
    stdout: str = ""


class Steps:
    def __init__(self, seconds):
        self._seconds = seconds
        self.results = {}
        self.restart_clock()

    def restart_clock(self):
        self._deadline = time.monotonic() + self._seconds

    @property
    def ok(self):
        return all(result.status != "FAILED" for result in self.results.values())

    def run(
        self, name, command, *, show=False, printing="", optional=False, excuse=None, alarm=None
    ):
        """Whether the command passed.

        One that fails saying `excuse` counts as not run. So does an `optional` one that is out of
        time, unless it has printed a line that matches `alarm`.
        """
        start = time.monotonic()
        status, stdout, stderr = self._execute(command)
        output = stdout + stderr
        note = "out of time" if status is None else f"{time.monotonic() - start:.0f} s"
        passed = status == 0 and printing in stdout
        if passed:
            self._keep(name, Result("passed", note, stdout), stdout if show else "")
        elif excuse and excuse in output:
            self.omit(name, excuse)
        elif status is None and optional and not (alarm and re.search(alarm, output, re.MULTILINE)):
            self._keep(name, Result("not run", note), stdout if show else "")
        else:
            tail = "\n".join(output.splitlines()[-_FAILURE_LINES:])
            self._keep(name, Result("FAILED", note, stdout), tail)
        return passed

    def omit(self, name, reason):
        self._keep(name, Result("not run", reason))

    def verdict(self):
        omitted = sum(result.status == "not run" for result in self.results.values())
        if not self.ok:
            return "FAILED"
        return f"passed, with {omitted} not run" if omitted else "passed"

    def table(self):
        return "\n".join(map(self._line, self.results))

    def _execute(self, command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "errors": "replace"}
        try:
            process = subprocess.Popen(command, cwd=ROOT, start_new_session=True, **pipes)
        except OSError as error:
            return 127, "", str(error)
        try:
            output = process.communicate(timeout=max(self._deadline - time.monotonic(), 0))
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as reason:
            # Its children too, which would keep the pipes open.
            os.killpg(process.pid, signal.SIGKILL)
            if isinstance(reason, KeyboardInterrupt):
                raise
            return None, *process.communicate()
        return process.returncode, *output

    def _keep(self, name, result, details=""):
        self.results[name] = result
        print(f"{self._line(name)}\n{details}".rstrip(), flush=True)

    def _line(self, name):
        return f"  {self.results[name].status:8} {name} ({self.results[name].note})"
