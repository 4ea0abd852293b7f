"""Prints results as a Markdown table, each row as soon as it is measured."""

import os
import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import torch

import samebits
from bench.contests import Result
from bench.targets import FRAMEWORKS
from bench.timing import ROUNDS
from samebits import _core
from samebits.cli.devices import find_device

_COLUMNS = (
    "Case",
    "Threads",
    "Ours",
    "Peers",
    "Compared with",
    "Ratio",
    "Target",
    "Result",
    "Extra memory",
    "Limit",
)
_BLANK = "-"
_NOTES = f"""
Times are medians of {ROUNDS} interleaved samples. A ratio is the peer's time over ours, against the
fastest peer unless the target names one. Extra memory is the peak resident memory of a first call,
beyond its inputs and outputs; Linux counts it to within a few hundred KiB."""


def print_report(device: str, results: Iterable[Result]) -> None:
    print(_setting(device), _line(_COLUMNS), _line("---" for _ in _COLUMNS), sep="\n", flush=True)
    for result in results:
        print(_line(cells(result).values()), flush=True)
    print(_NOTES)


def cells(result: Result) -> dict[str, str]:
    row = dict.fromkeys(_COLUMNS, _BLANK)
    peers, target = result.peer_seconds, result.target
    row["Case"] = f"`{result.case}`"
    row["Threads"] = str(result.threads or _BLANK)
    row["Ours"] = _duration(result.seconds)
    if peers:
        rival = (target and target.against) or min(peers, key=peers.__getitem__)
        ratio = peers[rival] / result.seconds
        row["Peers"] = ", ".join(f"{name} {_duration(time)}" for name, time in peers.items())
        row["Compared with"] = rival
        row["Ratio"] = f"{ratio:.2f}"
        if target:
            row["Target"] = f"{target.ratio:.3g}"
            met = ratio >= target.ratio
            if target.ahead_of:
                row["Target"] += f", and ahead of {target.ahead_of}"
                met = met and result.seconds < peers[target.ahead_of]
            if target.over_frameworks:
                second = min(peers[name] for name in FRAMEWORKS if name in peers) / result.seconds
                row["Ratio"] += f"; {second:.2f}"
                row["Target"] += (
                    f"; {target.over_frameworks:.3g} against {' and '.join(FRAMEWORKS)}"
                )
                met = met and second >= target.over_frameworks
            row["Result"] = "met" if met else "**missed**"
    if result.extra_bytes is not None:
        row["Extra memory"] = _size(result.extra_bytes)
        row["Limit"] = "O(threads)" if result.byte_limit is None else _size(result.byte_limit)
    return row


def _setting(device: str) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    on_cpu = device.startswith("cpu")
    packages = ("numpy", "scipy", "ml_dtypes", "xsum", "pyfftw", "ducc0") if on_cpu else ()
    versions = [
        f"samebits {samebits.__version__} (kernel hash {_core.kernel_hash()})",
        f"Python {platform.python_version()}",
        f"torch {torch.__version__} ({torch.backends.cpu.get_cpu_capability()})",
        *(f"{package} {version(package)}" for package in packages),
    ]
    return (
        f"- Host: {model[1] if model else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start\n"
        f"- Device: {device} ({find_device(device).description})\n"
        f"- Versions: {', '.join(versions)}\n"
    )


def _line(words: Iterable[str]) -> str:
    return f"| {' | '.join(words)} |"


def _duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if seconds * scale >= 0.9995:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def _size(count: int) -> str:
    return f"{count / 2**20:.1f} MiB" if count >= 2**20 else f"{count / 2**10:.0f} KiB"
