"""Targets whose functions have our names and arguments: a user's file, and samebits itself."""

from pathlib import Path

import samebits
from samebits._machine import find_device
from samebits._operations import OPERATIONS
from samebits.check.targets.numpy_like import numpy_instruction_sets
from samebits.check.targets.pytorch import TORCH_INSTRUCTION_SETS
from samebits.check.targets.target import Target

_IMPORT_FILE = """\
import importlib.util, sys
sys.path.insert(0, {folder!r})
spec = importlib.util.spec_from_file_location("checked_file", {file!r})
backend = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(backend)
"""


def _call(function: str, op: str, more: str = "") -> str:
    return f"{function}({', '.join(OPERATIONS[op].inputs)}{{keywords}}{{out}}{more})"


def file_target(name: str, rules: str | None) -> Target:
    file = Path(name).expanduser().resolve()
    if not file.is_file():
        raise ValueError(f"{name}: there is no such file")
    return Target(
        name=name,
        rules="any",
        setup=_IMPORT_FILE.format(folder=str(file.parent), file=str(file)),
        version="getattr(backend, '__version__', '')",
        calls={op: _call(f"backend.{op}", op) for op in OPERATIONS},
        get="np.asanyarray(r)",  # Keeps a mask, for the worker to refuse.
        # Under other rules it is they that say which tie is due.
        declines=lambda probe: "ties" in probe.arguments and rules != "samebits",
        refusal=r"^[\w ]*\b(NotImplemented|Type)Error\b|'checked_file' has no attribute",
        device=None,
        instruction_sets=[*numpy_instruction_sets(), *TORCH_INSTRUCTION_SETS],
    )


def samebits_target(device: str = "cpu") -> Target:
    device = find_device(device).name
    paths = [each.name for each in samebits.devices() if each.name.startswith("cpu:")]
    return Target(
        name=f"samebits:{device}",
        rules="samebits",
        setup=f"import samebits as sb\ndevice = {device!r}",
        version="sb.__version__",
        calls={
            op: _call(f"sb.fft.{op}" if "fft" in op else f"sb.{op}", op, ", device=device")
            for op in OPERATIONS
        },
        device=device,
        instruction_sets=[f"device = {path!r}" for path in paths if "cpu" in device],
    )
