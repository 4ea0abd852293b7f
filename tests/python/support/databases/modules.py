"""The module database, in float32, in training and in evaluation."""

import copy
import itertools

import torch
from torch.testing._internal.common_modules import module_db
from torch.utils._pytree import tree_leaves

from databases.comparing import Tally, compare, copied, derivatives

ENTRIES = {entry.name: entry for entry in module_db}


def _is_random(model):
    def draws(part):
        kind = type(part).__name__
        rate = part.p if "Dropout" in kind else getattr(part, "dropout", 0)
        return "Fractional" in kind or (
            part.training and (kind == "RReLU" or (isinstance(rate, float) and rate > 0))
        )

    return any(map(draws, model.modules()))


def _compare(model, inputs, order):
    def run(widened):
        own = copy.deepcopy(model).to(torch.float64 if widened else torch.float32)
        args, kwargs = copied((inputs.args, inputs.kwargs), widened)
        results = own(*args, **kwargs)
        if order == 0:
            return results, list(own.buffers())
        leaves = [*tree_leaves((args, kwargs)), *own.parameters()]
        return derivatives(results, [x for x in leaves if getattr(x, "requires_grad", 0)], order)

    compare(run, values=not _is_random(model), strides=order == 0)


def check(name, every=1):
    """On one of each so many samples."""
    entry, tally = ENTRIES[name], Tally(name)
    for training in (True, False)[: 1 + entry.train_and_eval_differ]:
        torch.manual_seed(1)
        samples = entry.module_inputs_func(entry, "cpu", torch.float32, True, training)
        for sample in itertools.islice(samples, 0, None, every):
            if sample.forward_input is None:
                continue
            made = sample.constructor_input
            model = entry.module_cls(*made.args, **made.kwargs).train(training)
            if entry.is_lazy:
                model(*sample.forward_input.args, **sample.forward_input.kwargs)
            for order in (0, 1, 2)[: 2 + entry.supports_gradgrad]:
                with tally.checking(f"derivative {order}" if order else "values"):
                    _compare(model, sample.forward_input, order)
    return tally.outcome()
