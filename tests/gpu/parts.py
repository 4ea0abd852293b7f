"""The parts of `make gpu-check`. Each needs only the build, so that it can be run alone."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from steps import ROOT

GPU = "cuda:0"
HERE = ROOT / "tests" / "gpu"
EXAMPLES = ROOT / "examples" / "pytorch"
SELFTEST = [sys.executable, "-m", "samebits", "selftest", "--device"]
DIGESTS = [sys.executable, HERE / "digests.py", GPU]
PYTEST = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
SANITIZERS = ["memcheck", "racecheck", "synccheck", "initcheck"]


class Machine(NamedTuple):
    devices: list[str]
    rehearsing: bool


def digests(steps, machine):
    steps.run(f"golden digests on {GPU}", [*SELFTEST, GPU])
    if machine.rehearsing:
        steps.run(f"the smallest large cases on {GPU}", [*DIGESTS, "large", "[600,100]"])
    else:
        steps.run(f"large cases on {GPU}", [*DIGESTS, "large"])
    steps.run("golden digests on cpu", [*SELFTEST, "cpu"])
    if machine.rehearsing:
        steps.run("one warning that Highway is missing", [sys.executable, HERE / "rehearsal.py"])


def arrays(steps, machine):
    def test(framework, *words):
        command = [*PYTEST, HERE / "test_arrays.py", *words, "--framework", framework]
        steps.run(f"{framework} arrays", command)

    for framework in ["mock"] if machine.rehearsing else ["torch", "cupy", "numba"]:
        test(framework, HERE / "test_side_streams.py")
    if machine.rehearsing:
        steps.omit("torch, cupy and numba arrays", "they need a GPU")
        test("jax-on-cpu", HERE / "test_jax.py", "-k", "not in_place")
    else:
        test("jax", HERE / "test_jax.py")


def training(steps, machine):
    backend = "gloo" if machine.rehearsing else "nccl"
    command = [*PYTEST, HERE / "test_one_rank.py", "--backend", backend]
    steps.run(f"all_reduce on one rank of {backend}", command)
    if machine.rehearsing:
        steps.omit("PyTorch's allocator and graphs", "they need a GPU")
    else:
        steps.run("PyTorch's allocator and graphs", [*PYTEST, HERE / "test_pytorch.py"])
    # Each example must end at the hash that every CPU path gives.
    placements = [f"--device {GPU}"] if machine.rehearsing else ["--on cuda", f"--device {GPU}"]
    for line in (EXAMPLES / "hashes.txt").read_text().splitlines():
        script, *options, digest = line.split()
        for placement in placements:
            command = [sys.executable, EXAMPLES / script, *options, *placement.split()]
            steps.run(f"hash of {script} {placement}", command, printing=digest)


def opencl(steps, machine):
    devices = [name for name in machine.devices if name.startswith("opencl:")]
    for device in devices:
        steps.run(f"golden digests on {device}", [*SELFTEST, device], optional=True)
    if not devices:
        steps.omit("golden digests on OpenCL", "no OpenCL device is present")


def check(steps, machine):
    target = "numpy" if machine.rehearsing else "cupy"
    command = [sys.executable, HERE / "check_target.py", target]
    steps.run(f"samebits check {target}", command, show=True, optional=True)


def bench(steps, machine):
    where = ["float32[10]", "--threads", "1"] if machine.rehearsing else ["--device", GPU]
    command = [sys.executable, "-m", "bench", *where]
    steps.run(f"benchmark {' '.join(where)}", command, show=True, optional=True)


def sanitizer(steps, machine):
    # This also fills the kernel cache, so that the four tools need not compile.
    if not steps.run(f"small cases on {GPU}", [*DIGESTS, "small"]):
        return
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin"
    program = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path=toolkit)
    if program is None or machine.rehearsing:
        steps.omit("compute-sanitizer", "it needs a GPU" if program else "it is not installed")
        return

    def run(tool):
        steps.run(
            f"compute-sanitizer {tool}",
            [program, "--tool", tool, "--error-exitcode", "9", *DIGESTS, "small"],
            optional=True,
            # Some sandboxes do not let it attach.
            excuse="Device not supported",
            # Its reports start as its banner does, and digests.py names each wrong case.
            alarm=r"^(=+ (?!COMPUTE-SANITIZER)|wrong: )",
        )

    with ThreadPoolExecutor(len(SANITIZERS)) as pool:
        list(pool.map(run, SANITIZERS))


PARTS = {
    part.__name__: part for part in (digests, arrays, training, opencl, check, bench, sanitizer)
}
