"""Builds samebits and checks it on this machine's GPU. It needs no network."""

import argparse
import ctypes
import json
import os
import shutil
import sys

import rehearsal
from parts import GPU, PARTS, Machine
from steps import ROOT, Steps

# A part must end within eight minutes, the build included. A rehearsal may have far fewer cores.
SECONDS_A_PART = 470
SECONDS_A_REHEARSED_PART = 1800

DESCRIBE = """
import json, samebits
devices = {device.name: device.description for device in samebits.devices()}
print(json.dumps([samebits._core.kernel_hash(), devices]))
"""


def why_no_gpu():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        return f"the CUDA driver did not load ({error})"
    if status := driver.cuInit(0):
        return f"the CUDA driver did not start (error {status})"
    if hasattr(driver, "standin_mark"):
        return "the CUDA driver on the loader's path is the tests' stand-in"
    return None


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument(
        "--rehearsal", action="store_true", help="use the CUDA stand-in; this is no GPU run"
    )
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"no part is named {unknown[0]}; choose from {', '.join(PARTS)}")
    return [part for part in PARTS if part in (options.parts or PARTS)], options.rehearsal


def set_environment(folder):
    def prepend(variable, *folders):
        given = [*map(str, folders), os.environ.get(variable)]
        os.environ[variable] = os.pathsep.join(filter(None, given))

    # A cold cache, so that this machine's compilers are what is checked.
    shutil.rmtree(folder / "kernel-cache", ignore_errors=True)
    os.environ["SAMEBITS_CACHE_DIR"] = str(folder / "kernel-cache")
    prepend("PYTHONPATH", folder / "python", ROOT / "tests" / "platform")
    # CMake and Ninja may be pip's, in an environment that was never activated.
    os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
    # A step that is stopped must already have printed what it found.
    os.environ["PYTHONUNBUFFERED"] = "1"
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"


def build(steps, folder, options):
    configure = ["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release"]
    configure += ["-DSAMEBITS_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}", *options]
    return steps.run("configure", configure) and steps.run("build", ["cmake", "--build", folder])


def main():
    parts, rehearsing = read_options()
    if not rehearsing and (obstacle := why_no_gpu()):
        sys.exit(f"gpu-check: no GPU: {obstacle}. Without one, try `make gpu-check-rehearsal`.")

    title = "gpu-check rehearsal, NOT A GPU RUN" if rehearsing else "gpu-check"
    print(title, flush=True)
    folder = ROOT / "build" / ("gpu-rehearsal" if rehearsing else "gpu")
    set_environment(folder)
    options = rehearsal.prepare(folder) if rehearsing else []

    steps = Steps(SECONDS_A_REHEARSED_PART if rehearsing else SECONDS_A_PART)
    kernel_hash, devices = "unknown", {}
    if build(steps, folder, options) and steps.run("devices", [sys.executable, "-c", DESCRIBE]):
        kernel_hash, devices = json.loads(steps.results["devices"].stdout.splitlines()[-1])
        for part in parts:
            print(f"Part: {part}", flush=True)
            PARTS[part](steps, Machine(list(devices), rehearsing))
            steps.restart_clock()

    print(f"\n{title}: summary\n{steps.table()}")
    print(f"GPU: {devices.get(GPU, 'none that samebits can use')}")
    print(f"Kernel hash: {kernel_hash}")
    print(f"{title} ({', '.join(parts)}): {steps.verdict()}")
    sys.exit(0 if steps.ok else 1)


if __name__ == "__main__":
    main()
