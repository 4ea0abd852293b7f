"""Threads, ours or the caller's, never change a bit."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import oracle
import samebits as sb
from inputs import FLOAT32, THREADS, awkward, awkward_rows, mode_rows
from oracle import assert_same_bits

# Enough elements for the work to be shared out.
LENGTH = 300_000

FORK = """
import os, signal
import numpy as np
import samebits as sb

sb.set_num_threads(3)
x = np.zeros(1_000_000, np.float32)
x[[17, 900_000]] = 1
assert sb.argmax_first_last(x) == (17, 900_000)  # the pool's threads now exist
if (child := os.fork()) == 0:
    signal.alarm(60)  # a child that hangs must not outlive the test
    print(*sb.argmax_first_last(x), sb.mode(x).indices, flush=True)
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
print(*sb.argmax_first_last(x))
"""

FORK_DURING_CALLS = """
import os, signal, threading
import numpy as np
import samebits as sb

x, total = np.ones(1_000_000, np.float32), sb.Accumulator("float32")

def repeat(call):
    while True:
        call(x)

for call in (total.add, sb.sum):
    threading.Thread(target=repeat, args=[call], daemon=True).start()
for _ in range(10):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        total.add(x)
        os._exit(int(total.result(dtype="float64") != total.count or sb.sum(x) != x.size))
    assert os.waitpid(child, 0)[1] == 0
print("done")
"""


def run_python(program, **variables):
    """A fresh interpreter has none of the threads that PyTorch, JAX and OpenCL start here."""
    environment = os.environ | variables
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [
        ("float32", (13, 20_001), 1),
        ("float16", (40_001, 5), 1),
        ("int8", (30_001, 7), 0),
        ("float64", (5, 40_001), 0),
        ("uint32", (3, 259, 257), 1),
    ],
    ids=str,
)
def test_many_rows(assert_matches_oracle, set_threads, dtype, shape, axis):
    x = awkward(np.dtype(dtype), shape, axis)
    for count in THREADS:
        set_threads(count)
        for op in ("argmax", "argmin_first_last", "max", "mode"):
            assert_matches_oracle(op, x, axis=axis)


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_one_long_row(assert_matches_oracle, set_threads, dtype):
    rows, spreads = awkward_rows(np.dtype(dtype), LENGTH), mode_rows(np.dtype(dtype), LENGTH)
    for count in THREADS:
        set_threads(count)
        for row in (rows[0], *rows[-3:]):
            for op in ("argmin", "argmax_first_last", "max"):
                assert_matches_oracle(op, row)
        assert_matches_oracle("mode", spreads[3], return_counts=True)
        assert_matches_oracle("mode", spreads[9], ties="largest", index="first")


@pytest.mark.parametrize("count", THREADS[1:])
def test_a_tie_across_two_shares(device, set_threads, count):
    set_threads(count)
    for cut in range(LENGTH // count, LENGTH, LENGTH // count):
        x = np.full(LENGTH, -1, np.float32)
        x[[cut - 1, cut]] = -0.0, 0.0
        assert sb.argmax_first_last(x, device=device) == (cut - 1, cut)
        assert_same_bits(sb.max(x, device=device), x[cut - 1, ...])


def test_many_callers_at_once(device, set_threads):
    set_threads(3)
    inputs = [awkward(FLOAT32, (200 * (1 + seed % 2 * 9), 60), seed=seed) for seed in range(6)]

    def work(x):
        return *sb.argmax_first_last(x, 1, device=device), *sb.mode(x, device=device)

    with ThreadPoolExecutor(len(inputs)) as pool:
        results = list(pool.map(work, inputs * 3))
    wanted = [(*oracle.argmax_first_last(x, 1), *oracle.mode(x)) for x in inputs]
    assert_same_bits(tuple(results), tuple(wanted * 3))


def test_the_count_may_change_during_other_calls(set_threads):
    x = awkward_rows(FLOAT32, 30_000)
    want = oracle.argmax(x, 1)

    def work(count):
        set_threads(count)
        return sb.argmax(x, 1)

    with ThreadPoolExecutor(4) as pool:
        for got in pool.map(work, THREADS * 10):
            assert_same_bits(got, want)


@pytest.mark.parametrize("op", ["argmax", "mode", "median_low"])
def test_an_input_that_changes_meanwhile_never_gives_an_index_outside_it(op):
    x, done = np.zeros((20, 3000), FLOAT32), threading.Event()
    others = np.random.default_rng(0).standard_normal((2, *x.shape), FLOAT32)

    def scribble():
        while not done.is_set():
            x[...] = others[0]
            x[...] = others[1]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(scribble)
        try:
            for _ in range(100):
                try:
                    result = getattr(sb, op)(x, 1)
                except ValueError as error:
                    assert "changed during the call" in str(error)
                else:
                    indices = result if op == "argmax" else result.indices
                    assert ((indices >= 0) & (indices < 3000)).all()
        finally:
            done.set()


def test_the_callers_flush_to_zero_is_ignored_and_kept(device, set_threads):
    set_threads(3)
    x = np.zeros(LENGTH, np.float32)
    x[200_000] = 3e-41
    assert torch.set_flush_denormal(True)
    try:
        index = sb.argmax(x, device=device)
        still_flushing = x[200_000] * np.float32(2) == 0
    finally:
        torch.set_flush_denormal(False)
    assert index == 200_000
    assert still_flushing


def test_a_forked_child_gets_its_own_pool():
    assert run_python(FORK) == ["17", "900000", "999999", "17", "900000"]


def test_a_fork_may_come_while_other_threads_are_inside_calls():
    assert run_python(FORK_DURING_CALLS) == ["done"]


def test_the_count_can_be_read_back(set_threads):
    for count in THREADS:
        set_threads(count)
        assert sb.get_num_threads() == count


def test_the_count_can_come_from_the_environment():
    program = "import samebits; print(samebits.get_num_threads())"
    assert run_python(program, SAMEBITS_NUM_THREADS="5") == ["5"]


@pytest.mark.parametrize(("count", "error"), [(0, ValueError), (-1, ValueError), (2.0, TypeError)])
def test_a_bad_count_changes_nothing(set_threads, count, error):
    set_threads(3)
    with pytest.raises(error, match=r"^set_num_threads: "):
        set_threads(count)
    assert sb.get_num_threads() == 3
