"""One case, checked and then timed beside its peers."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

import samebits
from bench import memory, targets
from bench.peers import PEERS, cpu_peers
from bench.timing import Call, median_seconds
from samebits._cases import function_named, keywords, outputs_of
from samebits._core import Case

_OURS = "samebits"


class WrongAnswer(Exception):
    pass


@dataclass(frozen=True)
class Result:
    case: str
    seconds: float
    peer_seconds: dict[str, float]
    target: targets.Target | None
    threads: int | None = None
    extra_bytes: int | None = None
    byte_limit: int | None = None


def on_cpu(case: Case, device: str, threads: int) -> Result:
    samebits.set_num_threads(threads)
    torch.set_num_threads(threads)
    # Copied, since our allocator aligns better than the one behind a user's arrays.
    arrays = [np.array(tensor.numpy()) for tensor in case.inputs()]
    # Users leave the device out, and naming it takes time that shows in the shortest call.
    placement = {} if device == "cpu" else {"device": device}
    ours = partial(function_named(case.operation), *arrays, **keywords(case), **placement)
    _check_answer(case, ours)
    target = targets.cpu_target(case, device)
    peers = cpu_peers(case.operation, arrays, keywords(case), target.ahead_of if target else None)
    with np.errstate(all="ignore"):  # NumPy's sum overflows on terms that cancel.
        seconds = median_seconds({_OURS: ours, **peers})
    return Result(
        case=case.name,
        seconds=seconds.pop(_OURS),
        peer_seconds=seconds,
        target=target,
        threads=threads,
        extra_bytes=memory.extra_bytes(case, device, threads),
        byte_limit=targets.memory_limit(case, arrays, threads),
    )


def on_gpu(case: Case, device: str) -> Result:
    tensors = [torch.from_dlpack(tensor).to(device) for tensor in case.inputs()]
    calls: dict[str, Call] = {
        _OURS: partial(function_named(case.operation), *tensors, **keywords(case))
    }
    if bind := PEERS.get(case.operation, {}).get("torch"):
        calls["torch"] = bind(*tensors, **keywords(case))
    _check_answer(case, calls[_OURS])
    seconds = median_seconds(calls, finish=partial(torch.cuda.synchronize, device))
    return Result(case.name, seconds.pop(_OURS), seconds, targets.GPU_TARGETS.get(case.operation))


def _check_answer(case: Case, ours: Call) -> None:
    expected = case.run(case.inputs(), "cpu:reference")
    if list(map(samebits.digest, outputs_of(ours()))) != list(map(samebits.digest, expected)):
        raise WrongAnswer(f"our answer to {case.name} is not the reference's")
