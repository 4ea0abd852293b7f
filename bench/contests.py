"""One case, checked and then timed beside its peers."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch

import samebits
from bench import bandwidth, memory, targets
from bench.peers import PEERS, cpu_peers
from bench.results import Entry, Result
from bench.timing import Call, median_seconds
from samebits._arrays import Array, observe
from samebits._cases import function_named, keywords, large_cases, outputs_of
from samebits._core import Case, digest_of

_OURS, _BARE = "samebits", "bare"


class WrongAnswer(Exception):
    pass


def entries(device: str) -> Iterator[Entry]:
    def measure(case: Case, thread_counts: Sequence[int]) -> Iterator[Result]:
        if device.startswith("cpu"):
            yield from on_cpu(case, device, thread_counts)
        else:
            yield on_gpu(case, device)

    return (Entry(case.name, partial(measure, case)) for case in large_cases())


def on_cpu(case: Case, device: str, thread_counts: Sequence[int]) -> Iterator[Result]:
    # Copied, since our allocator aligns better than the one behind a user's arrays.
    arrays = [np.array(tensor.numpy()) for tensor in case.inputs()]
    # Users leave the device out, and naming it takes time that shows in the shortest call.
    placement = {} if device == "cpu" else {"device": device}
    target = targets.cpu_target(case, device)
    for threads in thread_counts:
        samebits.set_num_threads(threads)
        torch.set_num_threads(threads)
        calls = {_OURS: _checked_call(case, arrays, **placement)}
        calls |= cpu_peers(case.operation, arrays, keywords(case), target and target.ahead_of)
        if case.name in targets.MEMORY_BOUND:
            calls[_BARE] = bandwidth.bare_call(arrays, case.operation == "add", threads)
        with np.errstate(all="ignore"):  # NumPy's sum overflows on terms that cancel.
            seconds = median_seconds(calls)
        # Scratch grows with the threads, so the most of them tell the most.
        is_weighed = threads == max(thread_counts)
        yield Result(
            case=case.name,
            seconds=seconds.pop(_OURS),
            bare_seconds=seconds.pop(_BARE, None),
            peer_seconds=seconds,
            target=target,
            threads=threads,
            extra_bytes=memory.extra_bytes(case, device, threads) if is_weighed else None,
            byte_limit=targets.memory_limit(case, arrays, threads),
        )


def on_gpu(case: Case, device: str) -> Result:
    tensors = [torch.from_dlpack(tensor).to(device) for tensor in case.inputs()]
    calls = {_OURS: _checked_call(case, tensors)}
    if bind := PEERS.get(case.operation, {}).get("torch"):
        calls["torch"] = bind(*tensors, **keywords(case))
    seconds = median_seconds(calls, finish=partial(torch.cuda.synchronize, device))
    return Result(case.name, seconds.pop(_OURS), seconds, targets.GPU_TARGETS.get(case.operation))


def _checked_call(case: Case, inputs: Sequence[Array], **placement: str) -> Call:
    """The call that a user makes. A layer's digest also covers what it saves for its gradient."""
    whole = function_named(case.operation)
    public = getattr(samebits.nn, case.operation, whole)
    ours = partial(public, *inputs, **keywords(case), **placement)
    results = outputs_of(ours())
    if public is not whole:
        results += outputs_of(whole(*inputs, **keywords(case), **placement))[len(results) :]
    if digest_of([observe("bench", output) for output in results]) != case.golden:
        raise WrongAnswer(f"our answer to {case.name} is not the reference's")
    return ours
