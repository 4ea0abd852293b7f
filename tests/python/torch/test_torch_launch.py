"""`enable()` and `samebits launch` put a whole process inside, with its threads and workers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import samebits as sb

# The sum is 1 inside, and 0 in PyTorch.
PROBE = """
import sys, threading, multiprocessing, torch
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

def probe(*_):
    return int(torch.tensor([1e8, 1, -1e8]).sum())
"""
EVERYWHERE = """
class Probes(torch.utils.data.Dataset):
    __getitem__ = probe
    def __len__(self): return 1

if __name__ == "__main__":
    found = [probe(), ThreadPoolExecutor().submit(probe).result()]
    for method in ("fork", "spawn"):
        pool = ProcessPoolExecutor(1, multiprocessing.get_context(method))
        found.append(pool.submit(probe).result())
    found += map(int, torch.utils.data.DataLoader(Probes(), num_workers=1))
    print(found, sys.argv[1:], sys.path[0] == __import__("os").getcwd())
    sys.exit(7)
"""


@pytest.fixture
def run(tmp_path):
    def run_script(text, *launcher, arguments=()):
        (tmp_path / "script.py").write_text(PROBE + text)
        return subprocess.run(
            [sys.executable, *launcher, "script.py", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(Path(sb.__file__).parents[1])},
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run_script


LAUNCH = "-m", "samebits", "launch"


def test_a_script_keeps_its_arguments_and_status_and_is_inside_everywhere(run):
    arguments = ["--axis", "-2", "--device", "x", "--help"]
    done = run(EVERYWHERE, *LAUNCH, arguments=arguments)
    assert (done.returncode, done.stdout) == (7, f"{[1] * 5} {arguments} True\n"), done.stderr


def test_each_rank_of_torchrun_is_inside(run):
    torchrun = "torchrun", "--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1"
    done = run("sys.stdout.write(f'{probe()}{sys.argv[1]};')", *LAUNCH, *torchrun, arguments=["a"])
    assert done.stdout == "1a;1a;", done.stderr


def test_enable_reaches_running_threads_and_leaves_a_contexts_settings(run):
    script = """
import samebits as sb
pool = ThreadPoolExecutor(1)
found = [pool.submit(probe).result()]
with sb.torch.reproducible():
    sb.torch.enable(strict=False)
    try:
        torch.ones(1).i0()
    except sb.torch.NotReproducible:
        found.append("strict")
sb.torch.enable(strict=False)
found += [probe(), pool.submit(probe).result()]
pool.submit(lambda: torch.ones(1).i0()).result()
print(found)
sb.torch.enable()
"""
    done = run(script)
    assert done.stdout == "[0, 'strict', 1, 1]\n", done.stderr
    assert "other arguments" in done.stderr
    assert "PyTorch itself computed these" in done.stderr and "i0" in done.stderr


def test_a_missing_script_or_device_is_bad_usage(run):
    for launcher, cause in ([*LAUNCH, "gone.py"], "gone.py"), ([*LAUNCH, "--device=tpu"], "tpu"):
        done = run("", *launcher)
        assert done.returncode == 2 and cause in done.stderr


def test_a_refusal_names_the_users_line():
    x = torch.eye(2, requires_grad=True)
    with sb.torch.reproducible(), pytest.raises(sb.torch.NotReproducible) as raised:
        torch.nn.functional.fractional_max_pool2d(x[None], 1, 1)
    line = raised.traceback[0].lineno + 1
    assert f"{__file__}:{line} (torch.nn.functional.fractional_max_pool2d(x" in str(raised.value)
    assert raised.value.operation == "aten.fractional_max_pool2d.default"
    assert "out of" not in str(raised.value)


def test_a_thread_that_enable_reached_may_end_at_exit():
    script = """
import atexit, sys, threading, time, samebits.torch
stop = threading.Event()
def wait():
    while not stop.wait(0.05): pass
thread = threading.Thread(target=wait, daemon=True)
atexit.register(lambda: (stop.set(), thread.join()))
thread.start()
samebits.torch.enable()
time.sleep(0.2)
sys.setswitchinterval(5)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
