"""The process's edges: its exit, Ctrl-C, and the end of its memory."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

DAEMONS = """
import threading
import numpy as np
import samebits as sb

x = np.random.default_rng(0).normal(size=(300, 300)).astype(np.float32)
calls = [
    lambda: sb.sum(x, device={device!r}),
    lambda: sb.exp(x.astype(np.float16), device={device!r}),
    lambda: sb.fft.fft(x, device={device!r}),
    lambda: sb.judge("sum", x, x.sum()),
    lambda: sb.digest(x),
]
started = threading.Barrier(len(calls) + 1)

def repeat(call):
    call()
    started.wait()
    while True:
        call()

for call in calls:
    threading.Thread(target=repeat, args=[call], daemon=True).start()
started.wait()
"""

LATE_CALLS = """
import atexit
import numpy as np

atexit.register(lambda: print(sb.sum(x, device={device!r})))
import samebits as sb

x = np.ones(1_000_000, np.float32)
kept = sb.to_device(x, {device!r})
sb.sum(kept)
"""

# Each limit fails another of a call's allocations, until one is enough.
SHORT_OF_MEMORY = """
import resource
import numpy as np
import samebits as sb

sb.set_num_threads(2)
x = np.random.default_rng(0).normal(size=1 << 20).astype(np.float32)
square, places = x.reshape(1024, 1024), np.arange(x.size)
calls = {
    "argsort": lambda: sb.argsort(x),
    "mode": lambda: sb.mode(x).indices,
    "cumsum": lambda: sb.cumsum(square, 0),
    "index_add": lambda: sb.index_add(x, places, x),
    "fft": lambda: sb.fft.fft(x[:300_007]),
    "matmul": lambda: sb.matmul(square, square),
    "softmax": lambda: sb.softmax(square, 0),
    "judge": lambda: np.array(sb.judge("cumsum", x, x).ok),
    "Accumulator": lambda: sb.Accumulator("float32", (1 << 16,)).result(),
}
sb.sum(x)  # The C library itself ends a process that cannot give a new thread its storage.
for name, call in calls.items():
    for refusals, spare in enumerate(2**18 * 1.6 ** np.arange(20)):
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + int(spare), -1))
        try:
            got = call()
            break
        except MemoryError as error:
            assert str(error).startswith(name), error
        finally:
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    assert refusals and sb.digest(got) == sb.digest(call()), name
print("done")
"""


def run(program, *variables):
    command = ["env", *variables, sys.executable, "-c", program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout, done.stderr


def test_daemon_threads_may_be_inside_a_call_at_exit():
    assert run(DAEMONS.format(device="cpu")) == (0, "", "")


def test_a_call_at_exit_works(device):
    assert run(LATE_CALLS.format(device=device)) == (0, "1e+06\n", "")


def test_running_out_of_memory_is_an_error_that_spoils_nothing():
    # Otherwise the heap would serve a call from what an earlier one freed.
    unpooled = "MALLOC_MMAP_THRESHOLD_=65536", "MALLOC_ARENA_MAX=1"
    assert run(SHORT_OF_MEMORY, *unpooled) == (0, "done\n", "")


def test_ctrl_c_ends_one_long_call_and_keeps_the_old_output(tmp_path):
    x, out = tmp_path / "x.npy", tmp_path / "out.npy"
    words = ["run", "matmul", x, x, "-o", out, "--device", "cpu:reference"]
    np.save(x, np.ones((4000, 4000), np.float16))
    out.write_text("old")
    # A shell starts background jobs with this signal ignored, and children inherit that.
    command = ["env", "--default-signal=INT", sys.executable, "-m", "samebits", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            while "x.npy" not in Path(f"/proc/{process.pid}/maps").read_text():
                assert process.poll() is None
                time.sleep(0.05)
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            _, err = process.communicate(timeout=30)  # The product would take many minutes.
        finally:
            process.kill()
    assert (process.returncode, err) == (130, b"")
    assert sorted(tmp_path.iterdir()) == [out, x]
    assert out.read_text() == "old"
