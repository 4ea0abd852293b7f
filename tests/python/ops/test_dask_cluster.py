"""The same on a real dask.distributed cluster, on the loopback interface."""

import os
import signal
from fractions import Fraction

import dask
import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import oracle
import samebits as sb
from inputs import FLOATS, awkward
from terms import hard

MEMORY_LIMIT = 384 << 20
WORKERS = 2


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def assert_all_match(x, chunked, axis):
    ops = ["sum", "mean", "var", "argmax", "argmin", "mode"]
    results = dask.compute(*(getattr(sb.dask, op)(chunked, axis) for op in ops))
    for op, got in zip(ops, results, strict=True):
        got = tuple(map(np.asarray, got)) if op == "mode" else np.asarray(got)
        oracle.assert_same_bits(got, getattr(oracle, op)(x, axis), op)


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype(np.int64)], ids=str)
def test_hostile_data(client, dtype):
    x = np.concatenate([hard(dtype, (150, 24), 0), awkward(dtype, (150, 12), 0)], 1)
    assert_all_match(x, da.from_array(x, ((70, 1, 39, 40), 20)), 0)


def test_a_killed_worker_changes_nothing(client, tmp_path):
    mark = tmp_path / "killed"

    def kill_once(chunk, block_id):
        if block_id == (5, 0) and not mark.exists():
            mark.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    x = hard(np.dtype(np.float32), (400, 24), 0)
    assert_all_match(x, da.from_array(x, (40, -1)).map_blocks(kill_once, meta=x[:0, :0]), 0)
    client.wait_for_workers(WORKERS)
    assert int(mark.read_text()) not in client.run(os.getpid).values()


def test_an_array_of_ten_times_the_workers_memory(client):
    length = 1 << 21
    count = 10 * WORKERS * MEMORY_LIMIT // (8 * length)

    def make(block_id):
        chunk = np.full(length, 0.1 * (block_id[0] + 1))
        chunk[0] = 1e300 * (-1) ** block_id[0]
        return chunk

    client.wait_for_workers(WORKERS)
    before = client.run(os.getpid)
    x = da.map_blocks(make, chunks=((length,) * count,), meta=np.empty(0))
    assert x.nbytes >= 10 * WORKERS * MEMORY_LIMIT and count % 2 == 0
    exact = sum(Fraction(0.1 * (i + 1)) for i in range(count)) * (length - 1)
    assert sb.dask.sum(x).compute() == float(exact)
    assert client.run(os.getpid) == before, "a worker ran out of memory"


def test_the_workers_threads_can_be_set(client):
    client.run(sb.set_num_threads, 3)
    assert set(client.run(sb.get_num_threads).values()) == {3}
