"""The OpInfo database, in float32."""

import itertools
import re

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

from databases.comparing import Differs, Tally, compare, copied, derivatives
from samebits.torch import NotReproducible, reproducible

ENTRIES = {op.full_name: op for op in op_db if torch.float32 in op.supported_dtypes("cpu")}

# Their values are random, or were never written.
_FORM_ONLY = re.compile(
    r"(new_)?empty|rand|normal|uniform|bernoulli|multinomial|exponential|geometric|cauchy"
    r"|log_normal|.*dropout|.*rrelu|.*fractional_max|(svd|pca)_lowrank|resize"
)
# Among equal elements, PyTorch may choose another.
_MAY_TIE = re.compile(r"mode|kthvalue|(nan)?median|topk|sort|argsort|msort")


def _call(function, sample, widened):
    first, args, kwargs = copied((sample.input, sample.args, sample.kwargs), widened)
    return function(first, *args, **kwargs), (first, args, kwargs)


def _is_random(op, sample):
    if op.name == "nn.functional.multi_head_attention_forward":
        return sample.args[9] > 0
    return bool(_FORM_ONLY.match(op.full_name) or sample.kwargs.get("dropout_p"))


def _values(op, sample):
    def run(widened):
        results, _ = _call(op.op, sample, widened)
        return results[0] if _MAY_TIE.fullmatch(op.name) and isinstance(results, tuple) else results

    # The strides of a transform depend on the library that PyTorch was built with.
    is_transform = op.name.startswith("fft.")
    compare(
        run, values=not _is_random(op, sample) and op.name != "argsort", strides=not is_transform
    )


def _gradients(op, sample, order):
    def run(widened):
        results, given = _call(op.op, sample, widened)
        leaves = [x for x in tree_leaves(given) if getattr(x, "requires_grad", False)]
        return derivatives(sample.output_process_fn_grad(results), leaves, order)

    is_unique = not _MAY_TIE.fullmatch(op.name) or _has_no_ties(sample.input)
    compare(run, values=is_unique and not _is_random(op, sample), strides=False)


def _has_no_ties(x):
    return x.detach().unique().numel() == x.numel()


def _in_place(op, sample):
    def run(widened):
        result, (first, *_) = _call(op.inplace_variant, sample, widened)
        return first, result is first

    compare(run, values=not _is_random(op, sample))


def _into_out(op, sample):
    try:
        model, _ = _call(op.op, sample, False)
    except Exception:
        return

    def run(widened):
        out = tree_map(
            lambda y: torch.zeros(0, dtype=copied(y, widened).dtype),
            tuple(model) if isinstance(model, tuple) else model,
        )
        _call(lambda *args, **kwargs: op.op(*args, **kwargs, out=out), sample, widened)
        return out[0] if _MAY_TIE.fullmatch(op.name) and isinstance(out, tuple) else out

    compare(run, values=not _is_random(op, sample) and op.name != "argsort", strides=False)


def _rejects(op, case):
    try:
        _call(op.op, case.sample_input, False)
    except case.error_type:
        pass
    else:
        return
    try:
        with reproducible():
            _call(op.op, case.sample_input, False)
    except NotReproducible:
        return
    except (case.error_type, RuntimeError, IndexError, ValueError):
        return
    raise Differs(f"no error for '{case.error_regex}'")


def check(name, every=1):
    """On one of each so many samples."""
    op, tally = ENTRIES[name], Tally(name)

    def samples(**options):
        torch.manual_seed(1)
        drawn = op.sample_inputs("cpu", torch.float32, **options)
        return list(itertools.islice(drawn, 0, None, every))

    for sample in samples():
        with tally.checking("values"):
            _values(op, sample)
        if op.inplace_variant is not None and not sample.broadcasts_input:
            with tally.checking("in place"):
                _in_place(op, sample)
        if op.supports_out:
            with tally.checking("out"):
                _into_out(op, sample)
    if op.supports_autograd and torch.float32 in op.supported_backward_dtypes("cpu"):
        for sample in samples(requires_grad=True):
            for order in (1, 2)[: 1 + op.supports_gradgrad]:
                with tally.checking(f"derivative {order}"):
                    _gradients(op, sample, order)
    for case in op.error_inputs("cpu") if op.error_inputs_func else ():
        with tally.checking(f"error {case.error_regex[:40]}"):
            _rejects(op, case)
    return tally.outcome()
