"""Builds this folder's C++, and runs a function in a fresh process with chosen drivers."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build" / "platform"
NVRTC_WRAPPER = BUILD / "libstandin_nvrtc.so"
CORES = len(os.sched_getaffinity(0))

# Only so that a hang becomes a failure.
_LIMIT_SECONDS = 1800
_CALL = """
import importlib, json, sys
module, name, arguments = json.loads(sys.argv[1])
print(json.dumps(getattr(importlib.import_module(module), name)(*arguments)))
"""


def output_of(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def build():
    options = [f"-DPython_EXECUTABLE={sys.executable}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    output_of(["cmake", "-S", HERE, "-B", BUILD, "-G", "Ninja", *options])
    output_of(["cmake", "--build", BUILD])


def prepended(variable, folder):
    return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def standin_variables():
    """What puts the stand-in in the place of the CUDA driver."""
    return {
        "LD_LIBRARY_PATH": prepended("LD_LIBRARY_PATH", BUILD),
        "SAMEBITS_NVRTC": str(NVRTC_WRAPPER),
    }


class Processes:
    """Drivers read their settings once, and faults end the process, so each call gets its own."""

    def __init__(self, **variables):
        self._variables = {"PYTHONPATH": prepended("PYTHONPATH", HERE), **variables}

    def attempt(self, function, *arguments, **variables):
        """Calls a module's function on JSON arguments. A variable given as None is unset."""
        call = json.dumps([function.__module__, function.__name__, arguments])
        merged = {**os.environ, **self._variables, **variables}
        return subprocess.run(
            [sys.executable, "-c", _CALL, call],
            env={name: str(value) for name, value in merged.items() if value is not None},
            capture_output=True,
            text=True,
            timeout=_LIMIT_SECONDS,
            check=False,
        )

    def __call__(self, function, *arguments, **variables):
        """The function's result, from a process that must end well."""
        done = self.attempt(function, *arguments, **variables)
        assert done.returncode == 0, f"exit status {done.returncode}\n{done.stderr}"
        return json.loads(done.stdout.splitlines()[-1])
