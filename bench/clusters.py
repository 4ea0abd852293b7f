"""all_reduce, GradientSum and the Dask sum, timed beside the plain ways. All is on loopback."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import torch
import torch.distributed as dist
from dask.distributed import Client, LocalCluster, wait

import samebits
import samebits.dask
from bench import training_steps
from bench.contests import WrongAnswer
from bench.results import Entry, Result
from bench.targets import CLUSTER_TARGETS
from bench.timing import ROUNDS, Call
from samebits.torch import all_reduce, reproducible

_LENGTH = 2**24
_SHAPE = (2**16, 2**12)
_CHUNK = (2**12, 2**12)


def _medians(calls: Mapping[str, Call], prepare: Call) -> Any:
    """One call a sample, as ranks must agree on the number of calls. The first round warms up."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS + 1):
        for name, call in calls.items():
            prepare()
            start = time.perf_counter()
            call()
            samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def _rank(rank: int, ranks: int, store: str, work: Call, results: Any) -> None:
    samebits.set_num_threads(1)
    torch.set_num_threads(1)
    dist.init_process_group("gloo", store, world_size=ranks, rank=rank)
    seconds = work()
    if rank == 0:
        results.put(seconds)
    dist.destroy_process_group()


def _gloo_entry(name: str, subject: str, work: Call, ranks: int) -> Entry:
    case = f"{name} {subject} on {ranks} {'rank' if ranks == 1 else 'ranks'}"

    def measure(_: Sequence[int]) -> Iterator[Result]:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        results = torch.multiprocessing.get_context("spawn").SimpleQueue()
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "store").as_uri()
            torch.multiprocessing.spawn(_rank, (ranks, store, work, results), ranks)
        seconds = results.get()
        yield Result(case, seconds.pop("samebits"), seconds, CLUSTER_TARGETS[name], 1)

    return Entry(case, measure)


def _time_all_reduce() -> Any:
    terms = samebits.random_normal((0, 0), (dist.get_world_size(), _LENGTH))
    own = torch.from_numpy(terms[dist.get_rank()])
    tensor = own.clone()
    all_reduce(tensor)
    if samebits.digest(tensor) != samebits.digest(samebits.sum(terms, 0)):
        raise WrongAnswer("all_reduce is not the sum on one machine")

    def prepare() -> None:
        tensor.copy_(own)
        dist.barrier()

    def on_all_ranks(reduce: Callable[[Any], object]) -> None:
        reduce(tensor)
        dist.barrier()

    calls = {"samebits": all_reduce, "Gloo": dist.all_reduce}
    return _medians({name: partial(on_all_ranks, call) for name, call in calls.items()}, prepare)


def _time_steps(model: str) -> Any:
    with reproducible():
        return _medians(training_steps.checked_steps(model), dist.barrier)


def _dask_contests(_: Sequence[int]) -> Iterator[Result]:
    """On chunks that are already in the workers' memory, so that only the sum is timed."""
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(samebits.set_num_threads, 1)
        for dtype in ("float32", "float64"):
            lazy = da.random.default_rng(0).standard_normal(_SHAPE, chunks=_CHUNK, dtype=dtype)
            # Drawn again here, since gathering `x` would move all its chunks to one worker.
            whole = lazy.compute(scheduler="synchronous")
            wait(x := lazy.persist())
            for axis in (None, 0):
                calls = {"samebits": samebits.dask.sum, "Dask": da.sum}
                timed = {name: partial(_computed, call, x, axis) for name, call in calls.items()}
                if not np.array_equal(timed["samebits"](), samebits.sum(whole, axis)):
                    raise WrongAnswer("the Dask sum is not the sum on one machine")
                seconds = _medians(timed, partial(time.sleep, 0.2))
                case = f"Dask sum {dtype}{list(_SHAPE)} axis={axis} on 2 workers"
                yield Result(case, seconds.pop("samebits"), seconds, CLUSTER_TARGETS["sum"], 1)


def _computed(reduce: Callable[..., Any], x: Any, axis: int | None) -> Any:
    return reduce(x, axis).compute()


def entries() -> Iterator[Entry]:
    """Each process has one thread, whatever numbers are asked for."""
    for ranks in (2, 4):
        yield _gloo_entry("all_reduce", f"float32[{_LENGTH}]", _time_all_reduce, ranks)
    for model in training_steps.MODELS:
        for ranks in (1, 2):
            yield _gloo_entry("GradientSum", f"step of {model}", partial(_time_steps, model), ranks)
    yield Entry("Dask sum", _dask_contests)
