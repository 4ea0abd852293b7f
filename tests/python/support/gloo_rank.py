"""Runs jobs in real Gloo groups on the loopback interface. As a script, it starts the ranks."""

import importlib
import os
import pickle
import subprocess
import sys
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import samebits as sb
from samebits.torch import _exchange

SLICE_BYTES = _exchange.SLICE_BYTES
RANKS = 4
GROUPS = [(2,), (0, 3), (1, 2, 3), (0, 1, 2, 3)]
LAYOUTS = {
    "plain": lambda x: x,
    "transposed": lambda x: x.T.contiguous().T,
    "every other": lambda x: torch.stack([x, x], -1)[..., 0],
    "conjugate": lambda x: x.conj_physical().conj(),
    "parameter": torch.nn.Parameter,
    "sparse": lambda x: x.to_sparse(),
    "masked": lambda x: torch.masked.masked_tensor(x, x > 0),
    "expanded": lambda x: x[:1].expand(x.shape),
    "list": lambda x: x.tolist(),
}


def reduce(group, terms, op="sum", layout="plain", inside=False, slice_bytes=SLICE_BYTES):
    """The tensor afterwards, and the error if there was one."""
    _exchange.SLICE_BYTES = slice_bytes
    tensor = LAYOUTS[layout](torch.from_dlpack(sb.to_device(terms, "cpu")))
    try:
        with sb.torch.reproducible() if inside else nullcontext():
            sb.torch.all_reduce(tensor, getattr(dist.ReduceOp, op, op), group)
    except (TypeError, ValueError) as error:
        return None if layout != "plain" else sb.to_device(tensor, "cpu").numpy(), error
    return sb.to_device(tensor.detach(), "cpu").numpy(), None


def gradients(group, batch, inside):
    """This rank's own, and those that the hook leaves, at each of two steps."""
    steps = []
    with sb.torch.reproducible() if inside else nullcontext():
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(5, 7), torch.nn.ReLU(), torch.nn.Linear(7, 3))
        shared = DistributedDataParallel(model, process_group=group, bucket_cap_mb=1e-4)
        shared.register_comm_hook(group, sb.torch.all_reduce_hook)
        for x in torch.from_numpy(batch):
            own = torch.autograd.grad(model(x).square().sum(), list(model.parameters()))
            model.zero_grad()
            shared(x).square().sum().backward()
            steps.append((joined(own), joined(p.grad for p in model.parameters())))
    return steps


def joined(tensors):
    return torch.cat([x.flatten() for x in tensors]).numpy()


def run(jobs, folder):
    """A job is a function, its group's ranks, and their keywords. Gives each rank's outcomes."""
    (folder / "jobs").write_bytes(pickle.dumps(dict(jobs)))
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([sys.executable, __file__, folder], env=environment, timeout=300, check=True)
    return [pickle.loads((folder / str(rank)).read_bytes()) for rank in range(RANKS)]


def main(rank, folder):
    dist.init_process_group(
        "gloo", (folder / "store").as_uri(), timedelta(seconds=120), world_size=RANKS, rank=rank
    )
    groups = {members: dist.new_group(list(members)) for members in GROUPS[:-1]}
    outcomes = {}
    for name, (function, members, calls) in pickle.loads((folder / "jobs").read_bytes()).items():
        if rank in members:
            outcomes[name] = function(groups.get(members), **calls[members.index(rank)])
    (folder / str(rank)).write_bytes(pickle.dumps(outcomes))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    # The ranks are forked, so that they share the seconds that the imports take.
    importlib.import_module("torch._dynamo")
    torch.multiprocessing.start_processes(main, (Path(sys.argv[1]),), RANKS, start_method="fork")
