"""The flags of `samebits launch` that record and audit. tests/models has the longer trials."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import samebits as sb
from samebits.cli import main

SCRIPT = """
import os, signal, sys, threading, torch
x = torch.tensor([1e8, 1, -1e8])
print(int(x.sum()))
work = threading.Thread(target=lambda: (x.sum(), x * float(sys.argv[1])))
work.start()
if sys.argv[2:]:
    work.join()
    os.kill(os.getpid(), signal.SIGKILL)
"""


def launch(*words):
    return subprocess.run(
        [sys.executable, "-m", "samebits", "launch", *words],
        env=os.environ | {"PYTHONPATH": str(Path(sb.__file__).parents[1])},
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("script.py").write_text(SCRIPT)


def test_a_plain_run_is_compared_with_a_killed_one_under_enable(capsys):
    killed = launch("--record", "a", "script.py", "2", "kill")
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    done = launch("--plain", "--audit", "--record", "b", "--against", "a", "script.py", "3")
    assert (done.returncode, done.stdout) == (1, "0\n"), done.stderr
    for words in (
        "calls judged, of which 0 failed",
        "aten.sum.default, call 1\n  at script.py:4",
        "second run's result is within honest rounding",
        "first trace is cut short after 1 call",
        "Not the same either: thread-lambda-1",
    ):
        assert words in done.stderr
    assert Path("b.call1/reproduce.py").is_file()
    assert main(["diff", "a.thread-lambda-1", "b.thread-lambda-1"]) == 1
    assert "in 2 of 2 calls" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--against a", "needs --record"),
        ("--record script.py", "is no trace"),
        ("--record b --against gone", "no such file"),
        ("--plain --no-strict", "--plain"),
    ],
)
def test_bad_usage_is_refused_before_the_script_starts(words, cause, capsys, monkeypatch):
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("it started"))
    assert main(["launch", *words.split(), "script.py"]) == 2
    assert cause in capsys.readouterr().err
