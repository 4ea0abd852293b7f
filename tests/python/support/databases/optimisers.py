"""The optimiser database: each of its settings, with no `foreach` argument and with either."""

import copy
import inspect
import itertools

import torch
from torch.testing._internal.common_optimizers import optim_db

from databases.comparing import Differs, Tally, compare
from samebits.torch import reproducible

ENTRIES = {entry.optim_cls.__name__: entry for entry in optim_db}
_STEPS = 7


def _train(entry, settings, dtype=torch.float32):
    def numbers(*shape):
        return ((torch.arange(torch.Size(shape).numel()) * 7 % 11 - 4) / 8).reshape(shape).to(dtype)

    parameters = [numbers(3, 4).requires_grad_(), numbers(4, 2).requires_grad_()]
    optimiser = entry.optim_cls(parameters, **copy.deepcopy(settings))

    def closure():
        optimiser.zero_grad()
        loss = (numbers(5, 3) @ parameters[0] @ parameters[1] - 1).square().mean()
        loss.backward()
        for x in parameters if entry.only_supports_sparse_grads else ():
            x.grad = x.grad.to_sparse()
        return loss

    for _ in range(_STEPS):
        optimiser.step(closure)
    return parameters


def _takes_one_formula(entry, settings):
    with reproducible():
        results = [_train(entry, settings | {"foreach": form}) for form in (None, False)]
    if not all(map(torch.equal, *results)):
        raise Differs("the default is not the single-tensor form")


def check(name, every=1):
    """On one of each so many settings."""
    entry, tally = ENTRIES[name], Tally(name)
    has_forms = "foreach" in inspect.signature(entry.optim_cls).parameters
    for sample in itertools.islice(entry.optim_inputs_func(device="cpu"), 0, None, every):
        for form in [{}, {"foreach": True}][: 1 + has_forms]:
            with tally.checking(sample.desc):
                settings = sample.kwargs | form
                compare(lambda wide, own=settings: _train(entry, own, _type(wide)))
        if has_forms:
            with tally.checking(sample.desc):
                _takes_one_formula(entry, sample.kwargs)
    return tally.outcome()


def _type(widened):
    return torch.float64 if widened else torch.float32
