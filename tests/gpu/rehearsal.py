"""Makes this machine look like one with a GPU and GCC 13, and without Highway, GoogleTest or MPFR.

As a script, it checks that such a build warns of its slow CPU kernels, and only once.
"""

import importlib
import os
import shutil
import subprocess
import sys

from steps import ROOT

HIDDEN_HEADERS = ["hwy/highway.h", "gtest/gtest.h", "gmock/gmock.h", "mpfr.h"]


def gcc_13():
    """The system's, or the one that scripts/setup.sh unpacked."""
    return shutil.which("g++-13") or next((ROOT / ".env-gcc13" / "bin").glob("*-g++"))


def prepare(folder):
    """Puts the stand-in in this process's environment, and returns options for CMake."""
    sys.path.append(str(ROOT / "tests" / "platform"))
    harness = importlib.import_module("harness")
    harness.build()
    os.environ.update(harness.standin_variables())

    # The compiler looks in the system's folders whatever CMake is told, so these come first.
    for header in HIDDEN_HEADERS:
        decoy = folder / "hidden" / header
        decoy.parent.mkdir(parents=True, exist_ok=True)
        decoy.write_text('#error "A GPU machine may not have this header"\n')
    return [
        f"-DCMAKE_CXX_COMPILER={gcc_13()}",
        "-DSAMEBITS_WERROR=ON",
        # Ubuntu's compiler fortifies by default, which brings warnings and checks of its own.
        f"-DCMAKE_CXX_FLAGS=-I{folder / 'hidden'} -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2",
        f"-DCMAKE_IGNORE_PATH=/usr/include;/usr/local/include;{sys.prefix}/include",
        "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON",
    ]


def check_warning():
    command = [sys.executable, "-c", "import samebits as sb; sb.argmax([1, 2]); sb.mode([1, 2])"]
    stderr = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    if stderr.count("built without Highway") != 1:
        sys.exit(f"expected one warning that Highway is missing, got {stderr!r}")


if __name__ == "__main__":
    check_warning()
