"""Tells the library where pip keeps NVRTC, which PyTorch and CuPy install off the loader's path."""

import importlib.util
from pathlib import Path

from samebits import _core


def register_pip_directories() -> None:
    spec = importlib.util.find_spec("nvidia")
    for root in (spec and spec.submodule_search_locations) or []:
        for library in sorted(Path(root).glob("*/lib/libnvrtc.so.*")):
            _core.add_nvrtc_directory(str(library.parent))
