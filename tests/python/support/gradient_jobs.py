"""What one rank does in the tests of GradientSum. A group of None serves a lone process too."""

import importlib
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import torch
import torch.distributed as dist

import samebits as sb
from samebits.torch import _exchange

EXAMPLES = Path(__file__).resolve().parents[3] / "examples" / "pytorch"


def tensor_of(array):
    return torch.from_dlpack(sb.to_device(array, "cpu"))


def array_of(tensor):
    return None if tensor is None else sb.to_device(tensor.detach(), "cpu").numpy()


def parameters_like(arrays):
    return [torch.zeros_like(tensor_of(array), requires_grad=True) for array in arrays]


def feed(total, parameters, micro_batches):
    """Each micro-batch has an array or None for each parameter."""
    for gradients in micro_batches:
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = None if gradient is None else tensor_of(gradient)
        total.add()
        assert all(parameter.grad is None for parameter in parameters)


def summed(group, like, micro_batches, mean=False, device=None, slice_bytes=_exchange.SLICE_BYTES):
    """The gradients that result. With a device, it is done inside `reproducible()`."""
    parameters = parameters_like(like)
    total = sb.torch.GradientSum(parameters, group)
    with (
        mock.patch.object(_exchange, "SLICE_BYTES", slice_bytes),
        sb.torch.reproducible(device=device) if device else nullcontext(),
    ):
        feed(total, parameters, micro_batches)
        total.finish(mean=mean)
    return [array_of(parameter.grad) for parameter in parameters]


def refused(group, like, mean=False, frozen=False, forgets=False):
    """The error of `finish`, and the gradients that a second try gives."""
    parameters = parameters_like(like)
    total = sb.torch.GradientSum(parameters, group)
    feed(total, parameters, [like])
    for parameter in parameters:
        parameter.requires_grad_(not frozen)
        parameter.grad = torch.ones_like(parameter) if forgets else None
    errors = []
    for wants_mean in (mean, False):
        try:
            total.finish(mean=wants_mean)
        except ValueError as error:
            errors.append(str(error))
            for parameter in parameters:
                parameter.requires_grad_().grad = None
    return errors, [array_of(parameter.grad) for parameter in parameters]


def trained(group, steps, checkpoint=None):
    """The example's hash, and the bytes that this rank sent for each parameter and step."""
    sys.path.append(str(EXAMPLES))
    example = importlib.import_module("gpt_ranks")
    sb.set_num_threads(1)
    torch.set_num_threads(1)
    with (
        mock.patch.object(dist, "all_to_all_single", wraps=dist.all_to_all_single) as transfers,
        sb.torch.reproducible(),
    ):
        model = example.train(steps, "cpu", checkpoint, group)
    # No rank may go on to read a checkpoint that is not yet written.
    dist.barrier(group)
    sent = sum(call.args[1].nbytes for call in transfers.call_args_list)
    count = sum(parameter.numel() for parameter in model.parameters())
    return example.hash_of(model.state_dict().values()), sent / count / steps
