"""The processor and the libraries on which a run is made."""

import os
import platform
import re
from importlib.metadata import distributions
from pathlib import Path

import torch

import samebits
from bench.results import Setting
from samebits import _core
from samebits._machine import find_device

_PEERS = ("numpy", "scipy", "ml_dtypes", "xsum", "pyfftw", "ducc0", "dask", "transformers")


def setting(device: str) -> Setting:
    installed = {package.name.lower(): package.version for package in distributions()}
    return Setting(
        processor=_processor(),
        cores=len(os.sched_getaffinity(0)),
        load=os.getloadavg()[0],
        device=f"{device} ({find_device(device).description})",
        versions={
            "samebits": f"{samebits.__version__} (kernel hash {_core.kernel_hash()})",
            "Python": platform.python_version(),
            "torch": f"{torch.__version__} ({torch.backends.cpu.get_cpu_capability()})",
            **{name: installed[name] for name in _PEERS if name in installed},
        },
    )


def _processor() -> str:
    """A virtual machine may give only the brand's name, so the numbers tell the generation."""
    facts = dict(re.findall(r"(?m)^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    if "model name" not in facts or "cpu family" not in facts:
        return platform.machine()
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
